use std::fmt;

use serde::{Deserialize, Serialize};
use shakmaty::{Chess, san::San};

use crate::{Move, Outcome, Score};

/// A finished game, from the end of its opening.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameRecord {
    pub plies: Vec<Ply>,
    pub verdict: Verdict,
    /// The last UCI lines of an engine that lost by a fault.
    pub transcript: Option<String>,
    /// The percentage of the task's clocks that the sides had. Absent without a clock, and from the first
    /// release's workers, which did not say.
    #[serde(default)]
    pub clock_percent: Option<u16>,
    /// The nodes searched at each ply, if the game asked for them. A ply has 0 where the engine gave none.
    #[serde(default)]
    pub nodes: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ply {
    pub played: Move,
    /// The engine's score. It is absent for a book move, and when the engine gave none.
    pub score: Option<Score>,
    /// The depth that the search reached, which is 0 for a book move.
    pub depth: u8,
    pub millis: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    pub ending: Ending,
}

/// Why a game ended. Fingerprints hold the variant's index: add new ones last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Checkmate,
    Stalemate,
    InsufficientMaterial,
    FiftyMoves,
    Repetition,
    Resignation,
    AdjudicatedDraw,
    MoveCap,
    Tablebase,
    Timeout,
    Crash,
    Hang,
    IllegalMove,
}

impl Ply {
    pub fn from_book(played: Move) -> Ply {
        Ply {
            played,
            score: None,
            depth: 0,
            millis: 0,
        }
    }

    /// The move with its score and depth, as in a PGN.
    pub fn describe(&self, position: &Chess) -> String {
        let played = match self.played.legal_in(position) {
            Some(legal) => San::from_move(position, legal).to_string(),
            None => self.played.to_string(),
        };
        match self.score {
            Some(score) => format!("{played} {{{score}/{}}}", self.depth),
            None => played,
        }
    }
}

impl Ending {
    /// Whether the engine to move failed, which no replay of the moves can show.
    pub fn is_fault(self) -> bool {
        matches!(
            self,
            Ending::Timeout | Ending::Crash | Ending::Hang | Ending::IllegalMove
        )
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.ending {
            Ending::Checkmate => "checkmate",
            Ending::Stalemate => "stalemate",
            Ending::InsufficientMaterial => "insufficient material",
            Ending::FiftyMoves => "fifty moves",
            Ending::Repetition => "threefold repetition",
            Ending::Resignation => "resignation by adjudication",
            Ending::AdjudicatedDraw => "draw by adjudication",
            Ending::MoveCap => "move cap",
            Ending::Tablebase => "tablebase",
            Ending::Timeout if self.outcome == Outcome::Draw => {
                "timeout against insufficient material"
            }
            Ending::Timeout => "timeout",
            Ending::Crash => "engine crash",
            Ending::Hang => "engine hang",
            Ending::IllegalMove => "illegal move",
        })
    }
}
