//! The figures of a campaign's pairs, allowing for how they came about.
//!
//! [`Pentanomial::estimate`] takes its pairs to be many, all different, and fixed in number. A campaign's may be
//! few, may repeat, and may have stopped at a bound.

use std::f64::consts::SQRT_2;

use super::{
    Estimate, Figure, Pentanomial, Sprt, Verdict, Z95, pentanomial::elo, stopping::Walk, student,
};

/// From this many pairs on, the normal approximation's interval is wide enough.
const MANY_PAIRS: f64 = 50.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evidence {
    pub counts: Pentanomial,
    /// The ways to choose two of its games that are the same game. One that was played four times has six.
    pub twins: u64,
    /// The test that ends these games when it reaches a bound.
    pub test: Option<Sprt>,
}

/// The difference between two independent matches against one opponent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gain {
    pub elo: f64,
    pub elo95: Option<f64>,
}

pub fn gain(with: &Evidence, without: &Evidence) -> Gain {
    let with = with.estimate();
    let without = without.estimate();
    let half_widths = with
        .elo95
        .zip(without.elo95)
        .filter(|_| with.measurable && without.measurable);
    Gain {
        elo: with.elo - without.elo,
        elo95: half_widths.map(|(a, b)| libm::hypot(a, b)),
    }
}

/// What the normal approximation's interval must be multiplied by, since few pairs also leave their spread in doubt.
pub fn widening(pairs: f64) -> f64 {
    if pairs >= MANY_PAIRS {
        return 1.0;
    }
    let freedom = (pairs - 1.0).max(1.0);
    student(freedom) * (1.0 + 1.0 / freedom).sqrt()
}

impl Evidence {
    /// Games whose number did not depend on their results.
    pub fn of_match(counts: Pentanomial, twins: u64) -> Evidence {
        Evidence {
            counts,
            twins,
            test: None,
        }
    }

    /// How often a game occurs, as a mean over all games. The variance of the score is so many times too small.
    ///
    /// Repeats stay in the score, since a line that comes up often matters more. But its result is one piece of luck.
    pub fn repetition(&self) -> f64 {
        1.0 + self.twins as f64 / self.counts.pairs().max(1) as f64
    }

    /// The number of different pairs that would tell as much.
    pub fn effective_pairs(&self) -> f64 {
        self.counts.pairs() as f64 / self.repetition()
    }

    /// Some of these pairs, which are taken to repeat as much as all do.
    pub fn part(&self, counts: Pentanomial) -> Evidence {
        let share = counts.pairs() as f64 / self.counts.pairs().max(1) as f64;
        Evidence {
            counts,
            twins: (self.twins as f64 * share).round() as u64,
            test: self.test,
        }
    }

    pub fn llr(&self) -> Option<f64> {
        Some(self.test?.llr(&self.counts) / self.repetition())
    }

    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.test?.verdict(self.llr()?))
    }

    pub fn estimate(&self) -> Estimate {
        self.estimate_after(self.walk())
    }

    /// The Elo that these pairs show, or as much of it as they can.
    pub fn elo(&self) -> Figure {
        Figure::of(&self.estimate(), &self.counts, self.repetition())
    }

    /// The Elo of some of these pairs. They were not stopped on their own, but have their share of what stopped all.
    pub fn elo_of_part(&self, counts: Pentanomial) -> Figure {
        let part = self.part(counts);
        let mut estimate = part.estimate_after(None);
        let plain = self.estimate_after(None);
        let corrected = self.estimate();
        estimate.elo += corrected.elo - plain.elo;
        if let (Some(plain), Some(corrected)) = (plain.elo95, corrected.elo95) {
            let added = (corrected * corrected - plain * plain).max(0.0).sqrt();
            estimate.elo95 = estimate.elo95.map(|own| libm::hypot(own, added));
        }
        Figure::of(&estimate, &counts, part.repetition())
    }

    /// The likelihood of superiority, where the pairs show one.
    pub fn los(&self) -> Option<f64> {
        self.estimate()
            .credible_los(&self.counts, self.repetition())
    }

    /// The walk of a test's LLR. It is `None` unless this is a test with enough pairs to know their spread.
    pub(super) fn walk(&self) -> Option<Walk> {
        let sprt = self.test?;
        let llr = self.llr()?;
        if !self.counts.estimate_at(self.repetition()).measurable {
            return None;
        }
        let (_, variance) = self.counts.score_and_variance();
        let pairs = self.effective_pairs();
        Some(Walk::new(&sprt, llr, pairs, variance.sqrt()))
    }

    fn estimate_after(&self, walk: Option<Walk>) -> Estimate {
        let mut estimate = self.counts.estimate_at(self.repetition());
        let widening = widening(self.effective_pairs());
        estimate.elo95 = estimate.elo95.map(|width| widening * width);
        estimate.nelo95 = estimate.nelo95.map(|width| widening * width);
        let (score, variance) = self.counts.score_and_variance();
        let error = widening * (variance / self.effective_pairs()).sqrt();
        let Some(walk) = walk.filter(Walk::has_stopped) else {
            if widening > 1.0 && estimate.elo95.is_some() {
                estimate.los = libm::erfc((0.5 - score) / error / SQRT_2) / 2.0;
            }
            return estimate;
        };
        // The truth is as often above the middle as below. The interval is a little lopsided, so its longer arm counts.
        let [low, middle, high] = [0.975, 0.5, 0.025].map(|chance| walk.offset_at(chance));
        let elo_at = |offset: f64| elo(score + offset * error);
        estimate.elo = elo_at(middle);
        estimate.elo95 = Some((elo_at(high) - estimate.elo).max(estimate.elo - elo_at(low)));
        // Near a perfect score, the Elo of an interval's end runs away.
        let ends = [low, high].map(|offset| score + offset * error);
        estimate.measurable &= ends.iter().all(|end| (0.02..0.98).contains(end));
        if let Some(width) = estimate.nelo95 {
            estimate.nelo += middle * width / Z95;
            estimate.nelo95 = Some((high - middle).max(middle - low) * width / Z95);
        }
        estimate.los = walk.chance_of_worse((0.5 - score) / error);
        estimate
    }
}
