//! How evenly the sound moves of a position share its weight.
//!
//! Every move that shares it needs its own preparation, so the book answers fewer moves for each that it mixes in.
//! Variety pays most where opponents have prepared, which is in the positions that most games reach.

use super::Rule;

/// Temperatures, as multiples of the book's variety: in a rare position, and at most in a common one.
const LEAST_TEMPERATURE: f64 = 0.3;
const GREATEST_TEMPERATURE: f64 = 2.2;
/// A position that this share of all games reaches is common.
const COMMON_SHARE: f64 = 0.3;
/// At the usual variety, the weights are sharpened until their entropy is this, plus so much times the share of all
/// games that reach the position. That leaves about three moves at the start, and two after 1. e4.
const ENTROPY: (f64, f64) = (0.45, 0.6);
/// Smaller weights, as shares of the greatest, become 0.
const LEAST_SEARCHED: f64 = 0.1;
const LEAST_UNSEARCHED: f64 = 0.005;
const BISECTIONS: usize = 8;

/// A move's weight falls by the factor e for each temperature by which its Expected lies below the best.
pub(super) struct Spread {
    least_temperature: f64,
    greatest_temperature: f64,
    most_entropy: f64,
    least_odds: f64,
}

impl Spread {
    /// `share` of all games reach the position.
    pub fn of_searched(rule: &Rule, share: f64) -> Spread {
        let commonness = (share / COMMON_SHARE).min(1.0);
        let range = GREATEST_TEMPERATURE - LEAST_TEMPERATURE;
        let greatest = LEAST_TEMPERATURE + range * commonness * commonness;
        Spread {
            least_temperature: rule.variety * LEAST_TEMPERATURE,
            greatest_temperature: rule.variety * greatest,
            most_entropy: (ENTROPY.0 + ENTROPY.1 * share) * rule.variety / Rule::default().variety,
            least_odds: LEAST_SEARCHED,
        }
    }

    pub fn of_unsearched(rule: &Rule) -> Spread {
        Spread {
            least_temperature: rule.variety,
            greatest_temperature: rule.variety,
            most_entropy: f64::INFINITY,
            least_odds: LEAST_UNSEARCHED,
        }
    }

    /// Each gap is how far a move's Expected lies below the best. The weights sum to 1.
    pub fn weights(&self, gaps: &[f64]) -> Vec<f64> {
        let mut low = self.least_temperature;
        let mut high = self.greatest_temperature;
        let widest = self.weights_at(gaps, high);
        if high < 1.05 * low || entropy(&widest) <= self.most_entropy {
            return widest;
        }
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            if entropy(&self.weights_at(gaps, middle)) > self.most_entropy {
                high = middle;
            } else {
                low = middle;
            }
        }
        self.weights_at(gaps, high)
    }

    fn weights_at(&self, gaps: &[f64], temperature: f64) -> Vec<f64> {
        let mut weights = Vec::with_capacity(gaps.len());
        for gap in gaps {
            let odds = libm::exp(-gap / temperature.max(f64::MIN_POSITIVE));
            weights.push(if odds < self.least_odds { 0.0 } else { odds });
        }
        let total: f64 = weights.iter().sum();
        for weight in &mut weights {
            *weight /= total;
        }
        weights
    }
}

fn entropy(weights: &[f64]) -> f64 {
    let shared = weights.iter().filter(|&&weight| weight > 0.0);
    shared.map(|&weight| -weight * libm::log(weight)).sum()
}
