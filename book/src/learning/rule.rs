//! The settings of the learning rule, which a book remembers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    /// The say of games in a move's Expected: 0 for none, and up to 1 for twice the usual.
    pub result_weight: f64,
    /// The largest share of training games that try a sound move other than the usual one.
    pub exploration: f64,
    /// How evenly close moves share the weight. With 0 the best one has it all.
    pub variety: f64,
    /// A position's first search gets this many times the limit of a game's move.
    pub search_factor: u32,
    /// How many of the engine's best replies are prepared for, beside those that were played.
    /// A position that is met often gets three times as many.
    pub cover: u16,
    /// The book's depth beyond the opening that training starts from.
    pub plies: u16,
    /// A move this many centipawns below the best is still sound.
    pub risk: u16,
}

impl Default for Rule {
    fn default() -> Rule {
        Rule {
            result_weight: 0.5,
            exploration: 0.3,
            variety: 0.01,
            search_factor: 4,
            cover: 5,
            plies: 32,
            risk: 50,
        }
    }
}

impl Rule {
    pub fn validate(&self) -> Result<(), String> {
        let settings = [
            ("result-weight", self.result_weight, 0.0..=1.0),
            ("exploration", self.exploration, 0.0..=4.0),
            ("variety", self.variety, 0.0..=1.0),
            ("search-factor", self.search_factor.into(), 1.0..=10_000.0),
            ("cover", self.cover.into(), 0.0..=16.0),
            ("risk", self.risk.into(), 0.0..=1_000.0),
            ("plies", self.plies.into(), 1.0..=200.0),
        ];
        for (name, value, range) in settings {
            if !range.contains(&value) {
                return Err(format!(
                    "{name} is {value}: give {} to {}",
                    range.start(),
                    range.end()
                ));
            }
        }
        Ok(())
    }

    /// How many times its measured say a game has.
    pub(super) fn trust_in_games(&self) -> f64 {
        self.result_weight / Rule::default().result_weight
    }
}
