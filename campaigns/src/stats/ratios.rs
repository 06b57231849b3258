//! The geometric mean of measured ratios, with its interval.

use serde::{Deserialize, Serialize};

use super::{Z95, student};

/// Logarithms are summed as whole numbers of this size, so that a stored sum is exact.
const UNIT: f64 = 1e-5;
/// A ratio beyond e to this power, either way, counts as that. It keeps the sums within their type.
const GREATEST_LOGARITHM: f64 = 10.0;
/// Fewer tell too little of their own spread.
const FEWEST: u64 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratios {
    count: u64,
    sum: i64,
    sum_of_squares: u64,
}

/// The mean of some ratios, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanRatio {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Ratios {
    pub fn add(&mut self, ratio: f64) {
        let logarithm = libm::log(ratio).clamp(-GREATEST_LOGARITHM, GREATEST_LOGARITHM);
        let units = (logarithm / UNIT).round() as i64;
        self.count += 1;
        self.sum += units;
        self.sum_of_squares += units.unsigned_abs().pow(2);
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean in which each group counts the same, however many ratios it has. It is `None` unless each has enough.
    pub fn mean_of(groups: &[Ratios]) -> Option<MeanRatio> {
        let fewest = groups.iter().map(|group| group.count).min()?;
        if fewest < FEWEST {
            return None;
        }
        let mut sum_of_means = 0.0;
        let mut sum_of_variances = 0.0;
        for group in groups {
            let count = group.count as f64;
            let mean = group.sum as f64 / count;
            let spread = (group.sum_of_squares as f64 - count * mean * mean).max(0.0);
            sum_of_means += mean;
            sum_of_variances += spread / (count - 1.0) / count;
        }
        let margin = Z95 * student(fewest as f64 - 1.0) * sum_of_variances.sqrt();
        let ratio = |units: f64| libm::exp(units * UNIT / groups.len() as f64);
        Some(MeanRatio {
            mean: ratio(sum_of_means),
            low: ratio(sum_of_means - margin),
            high: ratio(sum_of_means + margin),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(logarithms: &[f64]) -> Ratios {
        let mut ratios = Ratios::default();
        for logarithm in logarithms {
            ratios.add(logarithm.exp());
        }
        ratios
    }

    #[test]
    fn the_interval_is_students_and_each_group_counts_the_same() {
        // Their mean is 0.3 and its error 0.0707. Student's table gives 2.776 for four degrees of freedom.
        let spread = of(&[0.1, 0.2, 0.3, 0.4, 0.5]);
        let alone = Ratios::mean_of(&[spread]).unwrap();
        assert!((alone.mean.ln() - 0.3).abs() < 1e-9);
        assert!((alone.high.ln() - 0.3 - 2.776 * 0.070_71).abs() < 1e-3);
        let both = Ratios::mean_of(&[spread, of(&[-0.1; 50])]).unwrap();
        assert!((both.mean.ln() - 0.1).abs() < 1e-9);
        assert_eq!(Ratios::mean_of(&[of(&[0.1; 4])]), None);
    }
}
