use std::array;
use std::f64::consts::SQRT_2;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{ELO_SCALE, Z95};

/// Cell `i` counts the pairs of games in which the tested engine scored `i` half points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pentanomial(pub [u64; 5]);

/// A difference in strength. The half-widths are `None` until two cells are occupied.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub elo: f64,
    pub elo95: Option<f64>,
    /// Normalized Elo: the score's excess in units of its spread.
    pub nelo: f64,
    pub nelo95: Option<f64>,
    /// The likelihood of superiority.
    pub los: f64,
    /// Whether these numbers mean anything. They do not where the pairs are too few or too one-sided.
    #[serde(default)]
    pub measurable: bool,
}

impl Pentanomial {
    pub fn pairs(&self) -> u64 {
        self.0
            .iter()
            .fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// These pairs less `part`, which must be among them.
    pub fn without(&self, part: Pentanomial) -> Pentanomial {
        Pentanomial(array::from_fn(|cell| self.0[cell] - part.0[cell]))
    }

    /// The same pairs from the opponent's side.
    pub fn reversed(&self) -> Pentanomial {
        Pentanomial(array::from_fn(|cell| self.0[4 - cell]))
    }

    /// The estimate that fishtest makes for a fixed number of different pairs.
    /// A campaign asks its [`Evidence`](super::Evidence).
    pub fn estimate(&self) -> Estimate {
        self.estimate_at(1.0)
    }

    /// The estimate where each game occurs `repetition` times.
    pub fn estimate_at(&self, repetition: f64) -> Estimate {
        let (pairs, shares) = self.shares();
        let pairs = pairs / repetition;
        let mean = mean(&shares);
        let deviation = moment(&shares, mean, 2).sqrt();
        let error = deviation / pairs.sqrt();
        let t = (mean - 0.5) / deviation;
        let skewness = moment(&shares, mean, 3) / (deviation * deviation * deviation);
        let kurtosis = moment(&shares, mean, 4) / (deviation * deviation * deviation * deviation);
        let t_variance = (1.0 - t * skewness + t * t * (kurtosis - 1.0) / 4.0).max(0.0) / pairs;
        let has_spread = self.0.iter().filter(|&&count| count > 0).count() > 1;
        Estimate {
            elo: elo(mean),
            elo95: has_spread.then(|| (elo(mean + Z95 * error) - elo(mean - Z95 * error)) / 2.0),
            nelo: NELO_SCALE * t,
            nelo95: has_spread.then(|| NELO_SCALE * Z95 * t_variance.sqrt()),
            los: libm::erfc((0.5 - mean) / error / SQRT_2) / 2.0,
            measurable: has_spread
                && self.pairs() as f64 / repetition >= MIN_PAIRS
                && (mean - 0.5).abs() + Z95 * error < 0.499,
        }
    }

    /// The mean and the variance of a pair's score.
    pub(super) fn score_and_variance(&self) -> (f64, f64) {
        let pairs = self.pairs().max(1) as f64;
        let shares = self.0.map(|count| count as f64 / pairs);
        let score = mean(&shares);
        (score, moment(&shares, score, 2))
    }

    /// The number of pairs and each cell's share. An empty cell counts 0.001, which keeps logarithms finite.
    pub(super) fn shares(&self) -> (f64, [f64; 5]) {
        let counts = self
            .0
            .map(|count| if count == 0 { 0.001 } else { count as f64 });
        let pairs: f64 = counts.iter().sum();
        (pairs, counts.map(|count| count / pairs))
    }
}

impl AddAssign for Pentanomial {
    fn add_assign(&mut self, other: Pentanomial) {
        self.0 = array::from_fn(|cell| self.0[cell] + other.0[cell]);
    }
}

/// Fewer pairs say next to nothing of their own spread.
const MIN_PAIRS: f64 = 5.0;

/// The score of a game in each cell.
pub(super) const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
/// Normalized Elo for each standard deviation of a pair's score.
pub(super) const NELO_SCALE: f64 = SQRT_2 * ELO_SCALE;

/// The mean score. It is summed as a lead over one half, so that rounding leaves an even match exactly even.
pub(super) fn mean(shares: &[f64; 5]) -> f64 {
    let lead = (shares[4] - shares[0]) / 2.0 + (shares[3] - shares[1]) / 4.0;
    0.5 + lead
}

pub(super) fn moment(shares: &[f64; 5], centre: f64, order: u32) -> f64 {
    let power = |base: f64| (0..order).fold(1.0, |product, _| product * base);
    shares
        .iter()
        .zip(SCORES)
        .map(|(share, score)| share * power(score - centre))
        .sum()
}

pub(super) fn elo(score: f64) -> f64 {
    let score = score.clamp(0.001, 0.999);
    ELO_SCALE * libm::log(score / (1.0 - score))
}
