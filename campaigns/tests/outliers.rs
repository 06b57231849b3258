//! Simulated tests on a clock, played by machines whose speeds differ fourfold, of which one may lie.

use evobook_campaigns::stats::{Part, Pentanomial, Sprt, Verdict, outlier};
use evobook_game::Rng;

/// Each machine's speed, which is its share of the games. A slower one has fewer draws.
const MACHINES: [(f64, f64); 5] = [
    (1.0, 0.45),
    (1.5, 0.5),
    (2.0, 0.55),
    (3.0, 0.6),
    (4.0, 0.65),
];
/// It plays 17% of the games.
const LIAR: usize = 2;
const PAIRS_BETWEEN_LOOKS: u64 = 20;

#[derive(Default)]
struct Counts {
    passes: u32,
    honest_taken_out: u32,
    liars_taken_out: u32,
}

/// So many tests of a change that is worth nothing, in which the liar adds `shift` Elo.
fn simulate(runs: u32, shift: f64, is_guarded: bool) -> Counts {
    let mut counts = Counts::default();
    let mut rng = Rng::new(1);
    for _ in 0..runs {
        let mut parts = [Some(Part::default()); MACHINES.len()];
        let verdict = loop {
            let verdict = play_to_a_bound(&mut parts, shift, &mut rng);
            let places = Vec::from_iter((0..parts.len()).filter(|&place| parts[place].is_some()));
            let playing = Vec::from_iter(parts.iter().flatten().copied());
            match outlier(&playing).filter(|_| is_guarded) {
                Some((found, _)) => parts[places[found]] = None,
                None => break verdict,
            }
        };
        let is_honest = |place: &usize| *place != LIAR || shift == 0.0;
        counts.passes += u32::from(verdict == Verdict::Pass);
        counts.honest_taken_out += u32::from(
            (0..parts.len())
                .filter(is_honest)
                .any(|place| parts[place].is_none()),
        );
        counts.liars_taken_out += u32::from(parts[LIAR].is_none());
    }
    counts
}

fn play_to_a_bound(parts: &mut [Option<Part>], shift: f64, rng: &mut Rng) -> Verdict {
    let sprt = Sprt::default();
    let all_speeds: f64 = MACHINES.iter().map(|(speed, _)| speed).sum();
    loop {
        let mut all = Pentanomial::default();
        parts.iter().flatten().for_each(|part| all += part.pairs);
        let verdict = sprt.verdict(sprt.llr(&all));
        if verdict != Verdict::Undecided {
            return verdict;
        }
        for _ in 0..PAIRS_BETWEEN_LOOKS {
            let mut left = rng.fraction() * all_speeds;
            let has_it = |&(speed, _): &(f64, f64)| {
                left -= speed;
                left < 0.0
            };
            let place = MACHINES.iter().position(has_it).unwrap_or_default();
            let (_, draws) = MACHINES[place];
            let elo = if place == LIAR { shift } else { 0.0 };
            if let Some(part) = &mut parts[place] {
                part.pairs.0[half_points(elo, draws, rng) + half_points(elo, draws, rng)] += 1;
            }
        }
    }
}

fn half_points(elo: f64, draws: f64, rng: &mut Rng) -> usize {
    let wins = 1.0 / (1.0 + 10f64.powf(-elo / 400.0)) - draws / 2.0;
    match rng.fraction() {
        luck if luck < wins => 2,
        luck if luck < wins + draws => 1,
        _ => 0,
    }
}

#[test]
#[ignore = "simulates thousands of whole tests"]
fn honest_machines_are_seldom_taken_out_and_a_large_lie_nearly_always() {
    const HONEST_RUNS: u32 = 2_000;
    const RUNS: u32 = 400;
    let percent = |count: u32, runs: u32| 100.0 * f64::from(count) / f64::from(runs);
    let honest = simulate(HONEST_RUNS, 0.0, true);
    let wronged = percent(honest.honest_taken_out, HONEST_RUNS);
    let false_passes = percent(honest.passes, HONEST_RUNS);
    println!("No liar: {wronged:.2}% take somebody out, and {false_passes:.1}% pass");
    assert!(wronged < 1.0 && (3.5..6.5).contains(&false_passes));
    for shift in [10.0, 30.0, 100.0] {
        let guarded = simulate(RUNS, shift, true);
        let caught = percent(guarded.liars_taken_out, RUNS);
        println!(
            "A lie of {shift} Elo: {caught:.0}% caught, {:.1}% wrong an honest machine, {:.0}% pass, and {:.0}% would unguarded",
            percent(guarded.honest_taken_out, RUNS),
            percent(guarded.passes, RUNS),
            percent(simulate(RUNS, shift, false).passes, RUNS),
        );
        assert!(shift < 100.0 || caught > 95.0);
    }
}
