//! Results in the form in which they can be added up, into ratings or a running total.
//!
//! Authors build on the changes that passed, and those had more good luck than bad. No single test shows it, since a
//! lucky pass looks like an earned one. But all tests together do, by how many came close to the other verdict.

use super::{ELO_SCALE, Evidence, Sprt, Verdict, Z95, pentanomial::elo, widening};

/// A score, and how much it tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    /// The number of different pairs, fixed beforehand, that would tell as much.
    pub pairs: f64,
    pub score: f64,
    /// The variance of one pair's score.
    pub variance: f64,
}

/// The tests that have the same bounds.
struct Pool {
    sprt: Sprt,
    passes: f64,
    /// What those that did not pass show of the luck of those that did, as a score.
    luck: f64,
    luck_variance: f64,
}

/// One measurement for each item of `all`.
/// `all` must have the tests that failed or are undecided too, since they correct those that passed.
pub fn measure(all: &[Evidence]) -> Vec<Measurement> {
    let pools = pools(all);
    let mut measurements = Vec::new();
    for evidence in all {
        let mut measurement = Measurement::plain(evidence);
        if let Some(walk) = evidence.walk().filter(|walk| walk.has_stopped()) {
            let error = measurement.error();
            let (offset, variance) = walk.unbiased();
            let mut score = measurement.score + offset * error;
            let mut variance = variance * error * error;
            if evidence.verdict() == Some(Verdict::Pass)
                && let Some(pool) = pools.iter().find(|pool| Some(pool.sprt) == evidence.test)
            {
                let own_luck = walk.luck() * error;
                score -= own_luck + pool.luck / pool.passes;
                variance += own_luck * own_luck + pool.luck_variance / pool.passes;
                // Near misses are few, and may be lacking by chance. A pass alone may have met either hypothesis.
                let doubt = walk.gap * error / 2.0;
                variance += doubt * doubt;
            }
            measurement.score = score.clamp(0.0, 1.0);
            measurement.pairs = measurement.variance / variance;
        }
        measurements.push(measurement);
    }
    measurements
}

fn pools(all: &[Evidence]) -> Vec<Pool> {
    let mut pools: Vec<Pool> = Vec::new();
    for evidence in all {
        let (Some(sprt), Some(walk)) = (evidence.test, evidence.walk()) else {
            continue;
        };
        let known = pools.iter().position(|pool| pool.sprt == sprt);
        let place = known.unwrap_or(pools.len());
        if known.is_none() {
            pools.push(Pool {
                sprt,
                passes: 0.0,
                luck: 0.0,
                luck_variance: 0.0,
            });
        }
        let pool = &mut pools[place];
        if evidence.verdict() == Some(Verdict::Pass) {
            pool.passes += 1.0;
        } else {
            let luck = walk.luck() * Measurement::plain(evidence).error();
            pool.luck += luck;
            pool.luck_variance += luck * luck;
        }
    }
    pools
}

impl Measurement {
    /// Allowing for repeats, but not for a test.
    pub(super) fn plain(evidence: &Evidence) -> Measurement {
        let (score, variance) = evidence.counts.score_and_variance();
        Measurement {
            pairs: evidence.effective_pairs(),
            score,
            variance,
        }
    }

    /// The Elo difference with the half-width of its 95% interval, or `None` if the pairs all ended alike.
    pub fn elo(&self) -> Option<(f64, f64)> {
        let slope = ELO_SCALE / (self.score * (1.0 - self.score));
        let half_width = Z95 * widening(self.pairs) * self.error() * slope;
        half_width
            .is_normal()
            .then(|| (elo(self.score), half_width))
    }

    /// The sum over its pairs of the squared distance from this score.
    pub(super) fn squares_about(&self, score: f64) -> f64 {
        let distance = self.score - score;
        self.pairs * (self.variance + distance * distance)
    }

    /// The measurement with one more pair, which is drawn.
    pub(super) fn with_a_draw(&self) -> Measurement {
        let pairs = self.pairs + 1.0;
        let score = (self.pairs * self.score + 0.5) / pairs;
        let squares = self.squares_about(score) + (0.5 - score) * (0.5 - score);
        Measurement {
            pairs,
            score,
            variance: squares / pairs,
        }
    }

    fn error(&self) -> f64 {
        (self.variance / self.pairs).sqrt()
    }
}
