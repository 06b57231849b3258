//! The statistics of engine tests, as pure functions of pair counts.
//!
//! They use `libm`, so that every machine reaches the same verdict from the same games. A campaign's figures come
//! from its [`Evidence`], and sums over campaigns from their [`Measurement`]s.

mod bisection;
mod evidence;
mod figure;
mod measurement;
mod outliers;
mod pentanomial;
mod ratings;
mod ratios;
mod repeats;
mod sprt;
pub mod spsa;
mod stopping;

pub use bisection::Bisection;
pub use evidence::{Evidence, Gain, gain, widening};
pub use figure::Figure;
pub use measurement::{Measurement, measure};
pub(crate) use outliers::binomial_tail;
pub use outliers::{Deviation, Part, outlier, residual};
pub use pentanomial::{Estimate, Pentanomial};
pub use ratings::{Meeting, Pairing, Rating, ratings, ratings_from};
pub use ratios::{MeanRatio, Ratios};
pub use repeats::Runs;
pub use sprt::{Model, Sprt, SprtError, Verdict};

use evobook_game::Z95;

/// Elo for each unit of log-odds.
const ELO_SCALE: f64 = 400.0 / std::f64::consts::LN_10;

fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-elo / ELO_SCALE))
}

/// Student's 95% half-width as a multiple of the normal one, by its series in the degrees of freedom.
fn student(freedom: f64) -> f64 {
    const TERMS: [f64; 4] = [1.2104, 1.4401, 1.3040, 0.8110];
    let mut sum = 0.0;
    for term in TERMS.into_iter().rev() {
        sum = (sum + term) / freedom.max(1.0);
    }
    1.0 + sum
}

/// Tells serde to leave out a count of zero. It is for counts that stored data may lack.
pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}
