//! How often the intervals hold, in seeded simulations of engines whose true strengths are known.
//!
//! Each test prints its figures beside the plain formula's, which takes all pairs to be different and fixed in number.
//! `EVOBOOK_SIMULATIONS=10` runs ten times as many.

mod repeats;
mod stopping;

use evobook_campaigns::stats::{Estimate, Evidence, Pairing, Pentanomial, ratings};
use evobook_game::Rng;

/// Counts the intervals that hold the truth.
#[derive(Default)]
struct Tally {
    intervals: u32,
    held: u32,
    error: f64,
    half_width: f64,
}

impl Tally {
    fn add(&mut self, truth: f64, elo: f64, half_width: Option<f64>) {
        let Some(half_width) = half_width else {
            return;
        };
        self.intervals += 1;
        self.held += u32::from((elo - truth).abs() <= half_width);
        self.error += elo - truth;
        self.half_width += half_width;
    }

    fn add_estimate(&mut self, truth: f64, estimate: &Estimate) {
        let half_width = estimate.elo95.filter(|_| estimate.measurable);
        self.add(truth, estimate.elo, half_width);
    }

    fn share(&self) -> f64 {
        f64::from(self.held) / f64::from(self.intervals)
    }

    fn mean_error(&self) -> f64 {
        self.error / f64::from(self.intervals)
    }

    /// Within what so many simulations can tell.
    #[track_caller]
    fn assert_holds(&self) {
        let doubt = 3.0 * (0.95 * 0.05 / f64::from(self.intervals)).sqrt();
        assert!(self.share() >= 0.945 - doubt, "{self}");
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{:.1}% of {} hold, off by {:+.1} ± {:.1}",
            100.0 * self.share(),
            self.intervals,
            self.mean_error(),
            self.half_width / f64::from(self.intervals)
        )
    }
}

fn runs(quick: u32) -> u32 {
    let factor = std::env::var("EVOBOOK_SIMULATIONS");
    quick * factor.map_or(1, |factor| factor.parse().unwrap())
}

fn score_of(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}

/// One game's half points, with 40% draws.
fn game(score: f64, rng: &mut Rng) -> usize {
    let luck = rng.fraction();
    if luck < 0.4 {
        1
    } else if luck < 0.2 + score {
        2
    } else {
        0
    }
}

fn play(elo: f64, pairs: u64, rng: &mut Rng) -> Pentanomial {
    let score = score_of(elo);
    let mut counts = Pentanomial::default();
    for _ in 0..pairs {
        counts.0[game(score, rng) + game(score, rng)] += 1;
    }
    counts
}

#[test]
fn a_short_match() {
    let mut rng = Rng::new(1);
    for pairs in [5, 10, 20, 50, 200] {
        let mut plain = Tally::default();
        let mut ours = Tally::default();
        for _ in 0..runs(2_000) {
            let counts = play(50.0, pairs, &mut rng);
            plain.add_estimate(50.0, &counts.estimate());
            ours.add_estimate(50.0, &Evidence::of_match(counts, 0).estimate());
        }
        println!("{} games: {ours}; plainly {plain}", 2 * pairs);
        ours.assert_holds();
    }
}

#[test]
fn a_short_round_robin() {
    let elos = [60.0, 20.0, -20.0, -60.0];
    let mut rng = Rng::new(2);
    for pairs in [2, 5, 20] {
        let mut ours = Tally::default();
        for _ in 0..runs(500) {
            let mut meetings = Vec::new();
            for (first, second) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
                let mut pairing = Pairing::new(first, second);
                pairing.counts = play(elos[first] - elos[second], pairs, &mut rng);
                meetings.push(pairing.meeting());
            }
            let rating = ratings(elos.len(), &meetings)[0];
            ours.add(elos[0], rating.elo, rating.elo95);
        }
        println!("A round robin of {} games: {ours}", 12 * pairs);
        ours.assert_holds();
    }
}
