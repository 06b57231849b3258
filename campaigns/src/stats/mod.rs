//! The statistics of engine tests, as pure functions of pair counts.
//!
//! They use `libm`, so that every machine reaches the same verdict from the same games.

mod bisection;
mod figure;
mod pentanomial;
mod ratings;
mod sprt;
pub mod spsa;

pub use bisection::Bisection;
pub use figure::Figure;
pub use pentanomial::{Estimate, Gain, Pentanomial, gain};
pub use ratings::{Pairing, Rating, ratings, ratings_from};
pub use sprt::{Model, Sprt, SprtError, Verdict};

/// The half-width of a 95% interval, in standard deviations.
const Z95: f64 = 1.959_963_984_540_054;
/// Elo for each unit of log-odds.
const ELO_SCALE: f64 = 400.0 / std::f64::consts::LN_10;

fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-elo / ELO_SCALE))
}
