//! What few or one-sided pairs can honestly say.
//!
//! [`Estimate`] rests on the normal approximation. Where that fails, its numbers are
//! artefacts of the formula, such as an Elo of -1199.8 or a certainty from one pair.

use std::fmt;

use super::{
    Estimate, Pentanomial, Z95,
    pentanomial::{elo, mean},
};

/// An Elo difference, at 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    /// The difference and the half-width of its interval.
    Measured(f64, f64),
    Above(f64),
    Below(f64),
    /// Several pairs, all with one score, as between equal engines.
    Alike,
    Unknown,
}

impl Figure {
    /// `estimate` is that of `counts`, whose games each occur `repetition` times.
    pub fn of(estimate: &Estimate, counts: &Pentanomial, repetition: f64) -> Figure {
        if let Some(half_width) = estimate.elo95.filter(|_| estimate.measurable) {
            return Figure::Measured(estimate.elo, half_width);
        }
        // Wilson's interval takes a pair for a coin, which is the most that it can vary.
        let (pairs, shares) = counts.shares();
        let score = mean(&shares);
        let padding = Z95 * Z95 * repetition / pairs;
        let reach = (padding * (score * (1.0 - score) + padding / 4.0)).sqrt();
        let [low, high] =
            [-reach, reach].map(|reach| (score + padding / 2.0 + reach) / (1.0 + padding));
        match () {
            () if low > 0.5 => Figure::Above(elo(low)),
            () if high < 0.5 => Figure::Below(elo(high)),
            () if counts.pairs() > 1 && counts.0[2] == counts.pairs() => Figure::Alike,
            () => Figure::Unknown,
        }
    }
}

impl Estimate {
    /// The likelihood of superiority, and no surer than as many tosses of a coin that all fell alike.
    pub fn credible_los(&self, counts: &Pentanomial, repetition: f64) -> Option<f64> {
        let decisive = counts.pairs().saturating_sub(counts.0[2]);
        let doubt = libm::exp2(-1.0 - decisive as f64 / repetition);
        let figure = Figure::of(self, counts, repetition);
        let is_known = !matches!(figure, Figure::Alike | Figure::Unknown);
        is_known.then(|| self.los.clamp(doubt, 1.0 - doubt))
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Figure::Measured(elo, half_width) => write!(f, "{elo:.2} +- {half_width:.2}"),
            Figure::Above(elo) => write!(f, "above {:+.0}", elo.floor()),
            Figure::Below(elo) => write!(f, "below {:+.0}", elo.ceil()),
            Figure::Alike => f.write_str("undefined: every pair ended alike"),
            Figure::Unknown => f.write_str("too few games"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{Evidence, Sprt, Verdict};

    #[test]
    fn few_or_one_sided_pairs_claim_no_more_than_they_show() {
        let evidence = |counts| Evidence::of_match(Pentanomial(counts), 0);
        let said = |counts| (evidence(counts).elo().to_string(), evidence(counts).los());
        assert_eq!(said([0, 0, 0, 1, 0]), ("too few games".into(), None));
        assert_eq!(said([0, 0, 0, 1, 1]), ("too few games".into(), None));
        assert_eq!(
            said([0, 0, 9, 0, 0]),
            ("undefined: every pair ended alike".into(), None)
        );
        // Wilson's upper bound for 0 of 20 is 0.161, which is -287 Elo.
        assert_eq!(
            said([20, 0, 0, 0, 0]),
            ("below -286".into(), Some(0.5f64.powi(21)))
        );
        assert!(matches!(
            evidence([0, 0, 0, 1, 7]).elo(),
            Figure::Above(50.0..150.0)
        ));
        assert_eq!(said([0, 0, 20, 5, 0]).1, Some(1.0 - 1.0 / 64.0));
        assert!(matches!(
            evidence([120, 2400, 5100, 2600, 140]).elo(),
            Figure::Measured(..)
        ));
    }

    #[test]
    fn a_test_that_passes_by_a_landslide_gives_a_least_gain_and_no_absurd_interval() {
        let mut landslides = 0;
        for wins in 5..150 {
            let evidence = Evidence {
                counts: Pentanomial([1, 1, 4, 8, wins]),
                twins: 0,
                test: Some(Sprt {
                    elo0: 0.0,
                    elo1: 50.0,
                    ..Sprt::default()
                }),
            };
            match evidence.elo() {
                Figure::Measured(_, half_width) => assert!(half_width < 700.0, "{wins}"),
                Figure::Above(_) => {
                    landslides += u32::from(evidence.verdict() == Some(Verdict::Pass))
                }
                other => panic!("{other} after {wins}"),
            }
        }
        assert!(landslides > 0);
    }
}
