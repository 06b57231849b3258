use std::fmt;

use serde::{Deserialize, Serialize};

/// A search score, always from the side of the player who is to move in the searched position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    Cp(i16),
    /// Moves to mate: positive when the mover gives it.
    Mate(i16),
}

impl Score {
    /// Centipawns on one scale with mates, which lie beyond every other score.
    pub fn centipawns(self) -> i32 {
        match self {
            Score::Cp(centipawns) => centipawns.into(),
            Score::Mate(moves) if moves > 0 => 100_000 - i32::from(moves),
            Score::Mate(moves) => -100_000 - i32::from(moves),
        }
    }
}

/// As in PGN comments: `+0.21`, `-M3`.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Score::Cp(centipawns) => write!(f, "{:+.2}", f64::from(centipawns) / 100.0),
            Score::Mate(moves) => write!(f, "{}M{}", if moves > 0 { '+' } else { '-' }, moves.unsigned_abs()),
        }
    }
}
