//! Whether one contributor's results fail to repeat more often than the engine's own randomness explains.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};

/// The comparison is made again after each result that does not repeat, so the chance at one look must be tiny.
const CHANCE_FOR_THE_HONEST: f64 = 1e-5;

/// A number of runs of tasks, and how many of them came out differently when they were done again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs {
    pub all: u64,
    pub odd: u64,
}

impl Runs {
    pub fn note(&mut self, is_odd: bool) {
        self.all += 1;
        self.odd += u64::from(is_odd);
    }

    /// Whether chance cannot explain that so many of all the odd runs are these. It needs no guess of how random the
    /// engine is, since the others' runs show that.
    pub fn stand_out_from(self, others: Runs) -> bool {
        self.chance_beside(others) < CHANCE_FOR_THE_HONEST
    }

    /// The chance of at least this many odd runs if these runs were like `others`, by Fisher's exact test on one side.
    fn chance_beside(self, others: Runs) -> f64 {
        let both = self + others;
        let mut chance = 0.0;
        for odd in self.odd..=self.all.min(both.odd) {
            let ways = log_choose(self.all, odd) + log_choose(others.all, both.odd - odd);
            chance += libm::exp(ways - log_choose(both.all, both.odd));
        }
        chance
    }
}

impl Add for Runs {
    type Output = Runs;

    fn add(self, other: Runs) -> Runs {
        Runs {
            all: self.all + other.all,
            odd: self.odd + other.odd,
        }
    }
}

impl Sum for Runs {
    fn sum<I: Iterator<Item = Runs>>(runs: I) -> Runs {
        runs.fold(Runs::default(), Add::add)
    }
}

/// The logarithm of the number of ways to pick so many of all.
pub(super) fn log_choose(all: u64, picked: u64) -> f64 {
    let log_factorial = |number: u64| libm::lgamma(number as f64 + 1.0);
    log_factorial(all) - log_factorial(picked) - log_factorial(all - picked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chances_are_those_of_fishers_lady_tasting_tea() {
        let chance = |right| {
            let picked = Runs { all: 4, odd: right };
            picked.chance_beside(Runs {
                all: 4,
                odd: 4 - right,
            })
        };
        assert!((chance(4) - 1.0 / 70.0).abs() < 1e-12);
        assert!((chance(3) - 17.0 / 70.0).abs() < 1e-12);
        assert!((chance(0) - 1.0).abs() < 1e-12);
    }
}
