//! Which of a row of commits lost strength, from games between any two of them.
//!
//! Halving the range by one test after another is ruined by a single wrong verdict. This keeps a probability for
//! each commit, and for there being no loss, and always plays the two commits that have half of it between them.

use super::{Evidence, Pairing, expected_score, pentanomial::SCORES};

/// The losses in Elo that are thought of, each as likely as the next.
const LOSSES: [f64; 9] = [10.0, 15.0, 22.0, 33.0, 50.0, 75.0, 115.0, 180.0, 300.0];
const CHANCE_OF_NO_LOSS: f64 = 0.1;
/// The variance of a pair's score is taken to be this, with the weight of so many pairs, until the games show it.
const FIRST_VARIANCE: f64 = 0.1;
const FIRST_PAIRS: f64 = 20.0;
const SURE: f64 = 0.99;

pub struct Bisection {
    /// The chance that each commit is the one that lost strength. The first cannot be, and holds the chance of no loss.
    pub chances: Vec<f64>,
}

impl Bisection {
    /// In each pairing, `first` is the later commit.
    pub fn of(commits: usize, pairings: &[Pairing]) -> Bisection {
        let sum = |pairing: &Pairing, term: fn(f64) -> f64| -> f64 {
            let cells = pairing.counts.0.iter().zip(SCORES);
            let terms = cells.map(|(&count, score)| count as f64 * term(score - 0.5));
            terms.sum::<f64>() / Evidence::of_match(pairing.counts, pairing.twins).repetition()
        };
        let sums: Vec<_> = pairings
            .iter()
            .map(|pairing| (sum(pairing, |_| 1.0), sum(pairing, |excess| excess)))
            .collect();
        let squares: f64 = pairings
            .iter()
            .map(|pairing| sum(pairing, |excess| excess * excess))
            .sum();
        let explained: f64 = sums
            .iter()
            .map(|(pairs, excess)| excess * excess / pairs.max(1.0))
            .sum();
        let freedom: f64 = sums.iter().map(|(pairs, _)| (pairs - 1.0).max(0.0)).sum();
        let variance =
            (squares - explained + FIRST_VARIANCE * FIRST_PAIRS) / (freedom + FIRST_PAIRS);

        // The pairs that span each commit, and their score above even.
        let mut spanning = vec![(0.0, 0.0); commits];
        for (pairing, (pairs, excess)) in pairings.iter().zip(sums) {
            for span in &mut spanning[pairing.second + 1..=pairing.first] {
                *span = (span.0 + pairs, span.1 + excess);
            }
        }
        let log_ratios = |&(pairs, excess): &(f64, f64)| {
            LOSSES
                .map(|loss| expected_score(-loss) - 0.5)
                .map(|shift| (shift * excess - pairs * shift * shift / 2.0) / variance)
        };
        let logs: Vec<_> = spanning.iter().map(log_ratios).collect();
        let top = logs.iter().flatten().copied().fold(0.0, f64::max);
        let prior = (1.0 - CHANCE_OF_NO_LOSS) / (commits - 1) as f64 / LOSSES.len() as f64;
        let mut chances: Vec<f64> = logs
            .iter()
            .map(|logs| logs.iter().map(|log| prior * libm::exp(log - top)).sum())
            .collect();
        chances[0] = CHANCE_OF_NO_LOSS * libm::exp(-top);
        let total: f64 = chances.iter().sum();
        Bisection {
            chances: chances.into_iter().map(|chance| chance / total).collect(),
        }
    }

    /// The commit that it is sure of; the first, if it is sure of no loss.
    pub fn verdict(&self) -> Option<usize> {
        self.chances.iter().position(|&chance| chance >= SURE)
    }

    /// The later and the earlier commit. Of equal choices it takes the nearest two, since other commits between them
    /// may have gained.
    pub fn next_pairing(&self) -> (usize, usize) {
        const COST_OF_A_COMMIT: f64 = 0.001;
        let mut best = (f64::MAX, (1, 0));
        for earlier in 0..self.chances.len() {
            let mut between = 0.0;
            for later in earlier + 1..self.chances.len() {
                between += self.chances[later];
                let information = between * (1.0 - between);
                let cost = -information * (1.0 - COST_OF_A_COMMIT * (later - earlier) as f64);
                if cost < best.0 {
                    best = (cost, (later, earlier));
                }
            }
        }
        best.1
    }
}
