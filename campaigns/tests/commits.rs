//! Ratings and bisections of commits whose true strengths are known, in simulated games.

use evobook_campaigns::stats::{
    Bisection, Model, Pairing, Pentanomial, Sprt, Verdict, ratings_from,
};
use evobook_game::Rng;

/// With 40% draws.
fn pair(elo: f64, rng: &mut Rng) -> Pentanomial {
    let win = 1.0 / (1.0 + 10f64.powf(-elo / 400.0)) - 0.2;
    let mut half_points = || match rng.fraction() {
        draw if draw < 0.4 => 1,
        other => 2 * usize::from(other < 0.4 + win),
    };
    let mut pair = Pentanomial::default();
    pair.0[half_points() + half_points()] = 1;
    pair
}

/// Its verdict and its games. It chooses anew after each eight pairs, as with so many in flight.
fn bisect(elos: &[f64], rng: &mut Rng) -> (usize, u64) {
    let mut pairings: Vec<Pairing> = Vec::new();
    loop {
        let bisection = Bisection::of(elos.len(), &pairings);
        if let Some(commit) = bisection.verdict() {
            return (
                commit,
                pairings
                    .iter()
                    .map(|pairing| 2 * pairing.counts.pairs())
                    .sum(),
            );
        }
        let (first, second) = bisection.next_pairing();
        let index = pairings
            .iter()
            .position(|known| (known.first, known.second) == (first, second))
            .unwrap_or_else(|| {
                pairings.push(Pairing::new(first, second));
                pairings.len() - 1
            });
        for _ in 0..8 {
            pairings[index].counts += pair(elos[first] - elos[second], rng);
        }
    }
}

/// The games of an SPRT of each commit against its parent, which knows the size of the loss and errs on 1% of them.
fn test_each(elos: &[f64], rng: &mut Rng) -> u64 {
    let sprt = Sprt {
        elo0: -30.0,
        elo1: 0.0,
        alpha: 0.01,
        beta: 0.01,
        model: Model::Logistic,
    };
    let test = |two: &[f64]| {
        let mut pairs = Pentanomial::default();
        while sprt.verdict(sprt.llr(&pairs)) == Verdict::Undecided {
            for _ in 0..8 {
                pairs += pair(two[1] - two[0], rng);
            }
        }
        2 * pairs.pairs()
    };
    elos.windows(2).map(test).sum()
}

#[test]
fn a_loss_of_30_among_32_commits_is_found_in_a_third_of_the_games_of_testing_each() {
    let mut rng = Rng::new(1);
    let mut found = 0;
    let mut games = 0;
    let mut others_games = 0;
    for culprit in (1..32).cycle().take(62) {
        let elos = Vec::from_iter((0..32).map(|commit| if commit < culprit { 0.0 } else { -30.0 }));
        let (verdict, played) = bisect(&elos, &mut rng);
        found += u32::from(verdict == culprit);
        games += played;
        others_games += test_each(&elos, &mut rng);
    }
    println!(
        "found {found} of 62, in {} games each; testing each commit takes {}",
        games / 62,
        others_games / 62
    );
    assert!(found >= 60 && 3 * games <= others_games);
}

#[test]
fn where_no_commit_lost_none_is_blamed() {
    let mut rng = Rng::new(2);
    let blamed = (0..10)
        .filter(|_| bisect(&[0.0, 5.0, 10.0, 10.0, 20.0, 30.0], &mut rng).0 != 0)
        .count();
    assert_eq!(blamed, 0);
}

#[test]
fn intervals_from_the_first_commit_hold_the_truth_95_times_in_100() {
    let elos = [0.0, 20.0, 15.0, 60.0, 90.0];
    let mut rng = Rng::new(3);
    let mut held = 0;
    for _ in 0..400 {
        let meetings = [(1, 0), (2, 1), (3, 2), (4, 3), (4, 1)].map(|(first, second)| {
            let mut pairing = Pairing::new(first, second);
            for _ in 0..150 {
                pairing.counts += pair(elos[first] - elos[second], &mut rng);
            }
            pairing.meeting()
        });
        let ratings = ratings_from(0, elos.len(), &meetings);
        assert_eq!((ratings[0].elo, ratings[0].elo95), (0.0, None));
        held += ratings
            .iter()
            .zip(elos)
            .skip(1)
            .filter(|(rating, elo)| (rating.elo - elo).abs() < rating.elo95.unwrap())
            .count();
    }
    println!("{held} of 1,600 intervals hold the truth");
    assert!((1_480..=1_560).contains(&held));
}
