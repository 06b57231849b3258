//! The games that one engine has lost by failing.

use std::{fmt, ops::AddAssign};

use evobook_game::Ending;
use serde::{Deserialize, Serialize};

use crate::{numbers::counted, stats::binomial_tail};

/// Two engines that fail equally often differ by more in fewer than this share of tests.
const CHANCE_OF_BAD_LUCK: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FaultCounts {
    pub crashes: u64,
    pub hangs: u64,
    pub illegal_moves: u64,
    pub time_losses: u64,
}

impl FaultCounts {
    pub fn are_none(both: &[FaultCounts; 2]) -> bool {
        *both == [FaultCounts::default(); 2]
    }

    pub fn add(&mut self, ending: Ending) {
        match ending {
            Ending::Crash => self.crashes += 1,
            Ending::Hang => self.hangs += 1,
            Ending::IllegalMove => self.illegal_moves += 1,
            Ending::Timeout => self.time_losses += 1,
            _ => {}
        }
    }

    /// Whether this engine breaks where `base` does not, or far more often. Losses on time are left to the score,
    /// since a busy machine causes them too.
    pub fn is_less_sound_than(self, base: FaultCounts) -> bool {
        match (self.breakdowns(), base.breakdowns()) {
            (0, _) => false,
            (_, 0) => true,
            (own, others) => {
                own > others && binomial_tail(own, own + others, 0.5) < CHANCE_OF_BAD_LUCK
            }
        }
    }

    pub fn breakdowns(self) -> u64 {
        self.crashes + self.hangs + self.illegal_moves
    }
}

impl AddAssign for FaultCounts {
    fn add_assign(&mut self, other: FaultCounts) {
        self.crashes += other.crashes;
        self.hangs += other.hangs;
        self.illegal_moves += other.illegal_moves;
        self.time_losses += other.time_losses;
    }
}

impl fmt::Display for FaultCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kinds = Vec::new();
        for (number, noun) in [
            (self.crashes, "crash"),
            (self.hangs, "hang"),
            (self.illegal_moves, "illegal move"),
            (self.time_losses, "timeout"),
        ] {
            if number > 0 {
                kinds.push(counted(number, noun));
            }
        }
        if kinds.is_empty() {
            return f.write_str("none");
        }
        f.write_str(&kinds.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crashes(crashes: u64) -> FaultCounts {
        FaultCounts {
            crashes,
            ..FaultCounts::default()
        }
    }

    #[test]
    fn a_fault_counts_against_a_patch_unless_its_base_fails_about_as_often() {
        for (own, base, is_less_sound) in [
            (0, 0, false),
            (0, 5, false),
            (1, 0, true),
            // Ten tosses give at most one head 11 times in 1,024, and eleven do 12 times in 2,048.
            (9, 1, false),
            (10, 1, true),
            (5_100, 5_000, false),
            (5_300, 5_000, true),
        ] {
            let found = crashes(own).is_less_sound_than(crashes(base));
            assert_eq!(found, is_less_sound, "{own} against {base}");
        }
        let mut slow = FaultCounts::default();
        slow.add(Ending::Timeout);
        assert!(!slow.is_less_sound_than(crashes(0)));
        slow += crashes(2);
        assert_eq!(slow.to_string(), "2 crashes, 1 timeout");
    }
}
