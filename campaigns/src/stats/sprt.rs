use std::array;

use serde::{Deserialize, Serialize};

use super::expected_score;
use super::pentanomial::{NELO_SCALE, Pentanomial, SCORES, mean, moment};

/// A sequential probability ratio test of `elo1` against `elo0`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sprt {
    pub elo0: f64,
    pub elo1: f64,
    /// The chance of passing a change that is worth `elo0`.
    pub alpha: f64,
    /// The chance of failing a change that is worth `elo1`.
    pub beta: f64,
    pub model: Model,
}

/// The scale on which the hypotheses are stated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    #[default]
    Normalized,
    Logistic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Undecided,
}

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum SprtError {
    #[error("the first SPRT bound must be below the second, as in 0,5; got {0},{1}")]
    Order(f64, f64),
    #[error("the SPRT bound {bound} is out of range: this model takes -{limit} to {limit}")]
    Range { bound: f64, limit: f64 },
    #[error("alpha and beta must be above 0 and add up to less than 1; got {0} and {1}")]
    ErrorRates(f64, f64),
}

impl Default for Sprt {
    fn default() -> Self {
        Sprt {
            elo0: 0.0,
            elo1: 5.0,
            alpha: 0.05,
            beta: 0.05,
            model: Model::Normalized,
        }
    }
}

impl Sprt {
    pub fn has_the_bounds_of(&self, other: &Sprt) -> bool {
        self.elo0 == other.elo0 && self.elo1 == other.elo1
    }

    pub fn validate(&self) -> Result<(), SprtError> {
        let limit = match self.model {
            // Not far past this, no distribution satisfies the first step of the fit.
            Model::Normalized => 200.0,
            Model::Logistic => 1000.0,
        };
        if let Some(bound) = [self.elo0, self.elo1]
            .into_iter()
            .find(|bound| !(-limit..=limit).contains(bound))
        {
            return Err(SprtError::Range { bound, limit });
        }
        if self.elo0 >= self.elo1 {
            return Err(SprtError::Order(self.elo0, self.elo1));
        }
        let rates_are_sound = self.alpha > 0.0 && self.beta > 0.0 && self.alpha + self.beta < 1.0;
        rates_are_sound
            .then_some(())
            .ok_or(SprtError::ErrorRates(self.alpha, self.beta))
    }

    /// The log-likelihood ratio between the likeliest distributions that satisfy each hypothesis.
    pub fn llr(&self, counts: &Pentanomial) -> f64 {
        let (pairs, shares) = counts.shares();
        let [null, alternative] = [self.elo0, self.elo1].map(|elo| match self.model {
            Model::Normalized => likeliest_with_normalized_elo(&shares, elo),
            Model::Logistic => tilt(
                &shares,
                &SCORES.map(|score| score - expected_score(elo)),
                &mut 0.0,
            ),
        });
        pairs
            * (0..5)
                .map(|cell| shares[cell] * libm::log(alternative[cell] / null[cell]))
                .sum::<f64>()
    }

    /// The LLR at which the test fails, and that at which it passes.
    pub fn bounds(&self) -> (f64, f64) {
        (
            libm::log(self.beta / (1.0 - self.alpha)),
            libm::log((1.0 - self.beta) / self.alpha),
        )
    }

    pub fn verdict(&self, llr: f64) -> Verdict {
        match self.bounds() {
            (_, upper) if llr >= upper => Verdict::Pass,
            (lower, _) if llr <= lower => Verdict::Fail,
            _ => Verdict::Undecided,
        }
    }
}

/// The constraint involves the distribution's own spread, so it is linearised and refitted until it settles.
fn likeliest_with_normalized_elo(shares: &[f64; 5], elo: f64) -> [f64; 5] {
    let t = elo / NELO_SCALE;
    let mut fitted = [0.2; 5];
    let mut multiplier = 0.0;
    for _ in 0..100 {
        let mean = mean(&fitted);
        let variance = moment(&fitted, mean, 2);
        let excess = t * variance.sqrt() / 2.0;
        let constraint = SCORES
            .map(|score| score - 0.5 - excess * (1.0 + (score - mean) * (score - mean) / variance));
        if constraint.iter().all(|&value| value <= 0.0)
            || constraint.iter().all(|&value| value >= 0.0)
        {
            break;
        }
        let previous = std::mem::replace(&mut fitted, tilt(shares, &constraint, &mut multiplier));
        if fitted
            .iter()
            .zip(previous)
            .all(|(now, before)| (now - before).abs() < 1e-9)
        {
            break;
        }
    }
    fitted
}

/// The likeliest distribution under which `constraint` averages zero.
///
/// Its Lagrange `multiplier` comes in as a first guess and is found by Newton's method, kept between
/// the two poles by bisection.
fn tilt(shares: &[f64; 5], constraint: &[f64; 5], multiplier: &mut f64) -> [f64; 5] {
    let mut low = -1.0 / constraint.iter().copied().fold(f64::MIN, f64::max);
    let mut high = -1.0 / constraint.iter().copied().fold(f64::MAX, f64::min);
    let mut root = if low < *multiplier && *multiplier < high {
        *multiplier
    } else {
        0.0
    };
    for _ in 0..200 {
        let mut value = 0.0;
        let mut slope = 0.0;
        for (share, g) in shares.iter().zip(constraint) {
            let term = g / (1.0 + root * g);
            value += share * term;
            slope += share * term * term;
        }
        *(if value > 0.0 { &mut low } else { &mut high }) = root;
        let newton = root + value / slope;
        if (newton - root).abs() <= 4.0 * f64::EPSILON * root.abs().max(1.0) {
            break;
        }
        let next = if low < newton && newton < high {
            newton
        } else {
            low.midpoint(high)
        };
        if next <= low || next >= high {
            break;
        }
        root = next;
    }
    *multiplier = root;
    let tilted: [f64; 5] = array::from_fn(|cell| shares[cell] / (1.0 + root * constraint[cell]));
    let total: f64 = tilted.iter().sum();
    tilted.map(|share| share / total)
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl std::fmt::Display for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
