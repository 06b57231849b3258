//! What a sequential test's stopping rule does to its figures.
//!
//! A test ends when luck has carried it to a bound, so its plain score lies too far out. Its LLR is close to a
//! Brownian motion between two walls, whose density is a sum over the start's mirror images in them. All here
//! follows from that sum. Distances are in standard errors of the test's score, which makes its length 1.

use std::f64::consts::SQRT_2;

use super::{Model, Sprt, Verdict, expected_score, pentanomial::NELO_SCALE};

/// A walk in steps passes a wall by this many standard deviations of a step, on average.
const OVERSHOOT: f64 = 0.583;
/// Hardly one test in a million lasts until its walls are closer, and the sums would lose their digits.
const MIN_WIDTH: f64 = 0.5;
/// An image that is this much further away than the end adds nothing.
const HORIZON: f64 = 9.0;

/// A test's LLR so far. A test that failed is turned over, so that a wall that was hit is always ahead.
pub(super) struct Walk {
    verdict: Verdict,
    end: f64,
    /// The distance from the start to the wall ahead.
    ahead: f64,
    /// The distance between the walls.
    width: f64,
    /// The distance between the test's two hypotheses.
    pub gap: f64,
}

impl Walk {
    /// `deviation` is that of one pair's score.
    pub fn new(sprt: &Sprt, llr: f64, pairs: f64, deviation: f64) -> Walk {
        let gap = match sprt.model {
            Model::Normalized => (sprt.elo1 - sprt.elo0) / NELO_SCALE,
            Model::Logistic => (expected_score(sprt.elo1) - expected_score(sprt.elo0)) / deviation,
        };
        let llr_per_error = gap * pairs.sqrt();
        let wall = |bound: f64| bound.abs() / llr_per_error + OVERSHOOT / pairs.sqrt();
        let (lower, upper) = sprt.bounds();
        let position = llr / llr_per_error;
        let verdict = sprt.verdict(llr);
        let (end, ahead, behind) = match verdict {
            Verdict::Pass => (position, position, wall(lower)),
            Verdict::Fail => (-position, -position, wall(upper)),
            Verdict::Undecided => (position, wall(upper), wall(lower)),
        };
        let stretch = (MIN_WIDTH / (ahead + behind)).max(1.0);
        Walk {
            verdict,
            end: stretch * end,
            ahead: stretch * ahead,
            width: stretch * (ahead + behind),
            gap: llr_per_error,
        }
    }

    pub fn has_stopped(&self) -> bool {
        self.verdict != Verdict::Undecided
    }

    /// The chance of a worse outcome than this one, if the true score were `offset` above the plain score.
    ///
    /// An earlier pass is better than a later one, and any pass is better than a failure. The test has stopped.
    pub fn chance_of_worse(&self, offset: f64) -> f64 {
        let drift = self.end + self.direction() * offset;
        let mut reached = 0.0;
        for turn in self.turns() {
            let image = self.end + 2.0 * turn * self.width;
            let distance = image.abs();
            for pull in [drift, -drift] {
                // The product is taken in logarithms, because one factor may overflow where the other is zero.
                let tail = libm::log(libm::erfc((distance - pull) / SQRT_2) / 2.0);
                reached += image.signum() * libm::exp(drift * self.end - pull * distance + tail);
            }
        }
        let reached = reached.clamp(0.0, 1.0);
        if self.verdict == Verdict::Pass {
            1.0 - reached
        } else {
            reached
        }
    }

    /// The offset at which a worse outcome has this chance. At 97.5% and 2.5% these are the ends of an interval.
    pub fn offset_at(&self, chance: f64) -> f64 {
        let mut low = -HORIZON;
        let mut high = HORIZON;
        for _ in 0..24 {
            let middle = f64::midpoint(low, high);
            if self.chance_of_worse(middle) > chance {
                low = middle;
            } else {
                high = middle;
            }
        }
        f64::midpoint(low, high)
    }

    /// The offset that makes the score right on average, as a sum of tests needs, and the variance of that score.
    ///
    /// The first step alone is unbiased, and this is its mean over all walks with this end. The test has stopped.
    pub fn unbiased(&self) -> (f64, f64) {
        let density = self.over_images(|_, image| image);
        let drift = self.over_images(|_, image| image * image - 1.0) / density;
        let squared = self.over_images(|_, image| image * (image * image - 3.0)) / density;
        let offset = self.direction() * (drift - self.end);
        (offset, drift * drift - squared)
    }

    /// Over all tests, this adds up on average to the luck in the unbiased scores of those that passed.
    ///
    /// That luck equals the rate at which a head start would raise the chance of a pass. So this is the density of
    /// near misses among the walks with this end: how likely the test was to have come out the other way.
    pub fn luck(&self) -> f64 {
        if self.has_stopped() {
            let near_misses = self.over_images(|turn, image| -2.0 * turn * (image * image - 1.0));
            return near_misses / self.over_images(|_, image| image);
        }
        let mut density = 0.0;
        let mut near_misses = 0.0;
        for turn in self.turns() {
            let image = self.end + 2.0 * turn * self.width;
            let mirrored = 2.0 * self.ahead - self.end + 2.0 * turn * self.width;
            density += self.weight(image) - self.weight(mirrored);
            near_misses += 2.0 * (turn + 1.0) * mirrored * self.weight(mirrored);
            near_misses -= 2.0 * turn * image * self.weight(image);
        }
        near_misses / density
    }

    fn direction(&self) -> f64 {
        if self.verdict == Verdict::Fail {
            -1.0
        } else {
            1.0
        }
    }

    /// The weighted sum of a term, which is given each image's number and its distance.
    fn over_images(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let mut sum = 0.0;
        for turn in self.turns() {
            let image = self.end + 2.0 * turn * self.width;
            sum += term(turn, image) * self.weight(image);
        }
        sum
    }

    fn turns(&self) -> impl Iterator<Item = f64> + use<> {
        let most = ((self.end.abs() + HORIZON) / (2.0 * self.width)).ceil() as i32;
        (-most..=most).map(f64::from)
    }

    /// The normal density at an image, as a multiple of that at the end.
    fn weight(&self, image: f64) -> f64 {
        libm::exp((self.end * self.end - image * image) / 2.0)
    }
}
