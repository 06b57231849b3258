//! Tests that stop at a bound, alone and added up.

use evobook_campaigns::stats::{
    Evidence, Figure, Meeting, Model, Pairing, Pentanomial, Sprt, Verdict, measure, ratings_from,
};
use evobook_game::Rng;

use crate::{Tally, play, runs};

/// Wider than a real test's, which would only take longer.
const SPRT: Sprt = Sprt {
    elo0: 0.0,
    elo1: 20.0,
    alpha: 0.05,
    beta: 0.05,
    model: Model::Logistic,
};
/// No pair moves the LLR of these tests further, so it need not be worked out after each.
const LONGEST_STEP: f64 = 0.3;

fn test(sprt: Sprt, elo: f64, most_pairs: u64, rng: &mut Rng) -> Evidence {
    let (lower, upper) = sprt.bounds();
    let mut counts = Pentanomial::default();
    let mut llr = 0.0;
    while sprt.verdict(llr) == Verdict::Undecided && counts.pairs() < most_pairs {
        let safe_pairs = (f64::min(upper - llr, llr - lower) / LONGEST_STEP) as u64;
        counts += play(elo, safe_pairs.clamp(1, most_pairs - counts.pairs()), rng);
        llr = sprt.llr(&counts);
    }
    Evidence {
        counts,
        twins: 0,
        test: Some(sprt),
    }
}

#[test]
fn one_test() {
    let mut rng = Rng::new(3);
    let lopsided = Sprt {
        elo0: -30.0,
        elo1: 10.0,
        beta: 0.2,
        model: Model::Normalized,
        ..SPRT
    };
    let cases = [-10.0, 0.0, 10.0, 20.0, 30.0, 80.0].map(|elo| (SPRT, elo, u64::MAX));
    for (sprt, elo, most_pairs) in cases
        .into_iter()
        .chain([(SPRT, 20.0, 400), (lopsided, 0.0, u64::MAX)])
    {
        let mut plain = Tally::default();
        let mut ours = Tally::default();
        let mut too_high = 0;
        for _ in 0..runs(150) {
            let evidence = test(sprt, elo, most_pairs, &mut rng);
            let estimate = evidence.estimate();
            plain.add_estimate(elo, &evidence.counts.estimate());
            ours.add_estimate(elo, &estimate);
            too_high += u32::from(estimate.elo > elo);
        }
        let too_high = f64::from(too_high) / f64::from(runs(150));
        println!(
            "[{}, {}] at {elo} Elo: {ours}, too high in {too_high:.2}; plainly {plain}",
            sprt.elo0, sprt.elo1
        );
        ours.assert_holds();
        assert!((0.38..0.62).contains(&too_high));
    }
}

/// Tests changes one after another, and keeps those that pass. Gives the last commit's rating over the first,
/// plainly and as the rating list has it.
fn develop(changes: &[f64], most_pairs: u64, tallies: [&mut Tally; 2], rng: &mut Rng) {
    let tests = changes.iter().map(|&elo| test(SPRT, elo, most_pairs, rng));
    let tests: Vec<Evidence> = tests.collect();
    let mut truth = 0.0;
    let mut plain = Vec::new();
    let mut ours = Vec::new();
    for ((elo, evidence), result) in changes.iter().zip(&tests).zip(measure(&tests)) {
        if evidence.verdict() == Some(Verdict::Pass) {
            let mut pairing = Pairing::new(ours.len() + 1, ours.len());
            pairing.counts = evidence.counts;
            truth += elo;
            plain.push(pairing.meeting());
            ours.push(Meeting {
                result,
                ..pairing.meeting()
            });
        }
    }
    for (tally, meetings) in tallies.into_iter().zip([plain, ours]) {
        let last = ratings_from(0, meetings.len() + 1, &meetings)[meetings.len()];
        tally.add(truth, last.elo, last.elo95);
    }
}

#[test]
fn the_total_of_the_changes_that_passed() {
    let mut rng = Rng::new(4);
    for (what, mean, spread, most_pairs) in [
        ("worth nothing", 0.0, 0.0, u64::MAX),
        ("mostly bad", -5.0, 15.0, u64::MAX),
        ("mostly good", 25.0, 15.0, u64::MAX),
        ("cut short, as in train", 10.0, 10.0, 300),
    ] {
        let mut plain = Tally::default();
        let mut ours = Tally::default();
        for _ in 0..runs(20) {
            let changes = [(); 40].map(|()| mean + spread * rng.normal() as f64 / 65_536.0);
            develop(&changes, most_pairs, [&mut plain, &mut ours], &mut rng);
        }
        println!("40 changes, {what}: {ours}; plainly {plain}");
        ours.assert_holds();
        assert!(ours.mean_error().abs() < plain.mean_error() / 2.0);
    }
}

#[test]
fn a_contributor_who_played_half_of_a_test() {
    let mut rng = Rng::new(5);
    let mut ours = Tally::default();
    for _ in 0..runs(150) {
        let all = test(SPRT, 20.0, u64::MAX, &mut rng);
        let half = all
            .counts
            .0
            .map(|pairs| (0..pairs).map(|_| rng.below(2)).sum());
        if let Figure::Measured(elo, half_width) = all.elo_of_part(Pentanomial(half)) {
            ours.add(20.0, elo, Some(half_width));
        }
    }
    println!("Half of a test: {ours}");
    ours.assert_holds();
}
