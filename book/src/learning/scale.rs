//! Centipawns as players know them from lichess, which a review speaks in.

use evobook_game::{
    Score,
    job::{Engine, EngineId},
};
use serde::{Deserialize, Serialize};

/// A search is often wrong by less. Scaling the built-in engine's scores scales their noise too.
const MIN_MISTAKE: i32 = 50;
const MIN_SCALED_MISTAKE: i32 = 70;
/// Beyond this a game is decided. A slower win is no mistake, and a mate would outweigh every repeated one.
const DECISIVE: i32 = 600;
/// The built-in engine's losses in amateurs' openings are about 0.6 of Stockfish's.
const BUILTIN_PERCENT: i32 = 165;

/// What an engine's centipawn is worth, as a percentage of Stockfish's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scale(i32);

impl Default for Scale {
    fn default() -> Scale {
        Scale(100)
    }
}

impl Scale {
    pub fn of(engine: &Engine) -> Scale {
        match engine.id {
            EngineId::Builtin(_) => Scale(BUILTIN_PERCENT),
            _ => Scale::default(),
        }
    }

    /// Whether a move that has this [loss](Self::loss) counts as a mistake.
    pub fn is_a_mistake(self, loss: i32) -> bool {
        let least = if self == Scale::default() {
            MIN_MISTAKE
        } else {
            MIN_SCALED_MISTAKE
        };
        loss >= least
    }

    fn centipawns(self, score: Score) -> i32 {
        let scaled = score.centipawns().saturating_mul(self.0) / 100;
        scaled.clamp(-DECISIVE, DECISIVE)
    }

    /// What a move that scores `own` gives away.
    pub fn loss(self, best: Score, own: Score) -> i32 {
        (self.centipawns(best) - self.centipawns(own)).max(0)
    }
}
