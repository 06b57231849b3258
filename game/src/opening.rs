use serde::{Deserialize, Serialize};
use shakmaty::{CastlingMode, Chess, Position, PositionError, fen::Fen};

use crate::{Move, RuleError};

/// Where play begins: a position, and moves that are made before any player is asked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    /// The position to start from. When it is absent, play begins at the standard start.
    pub fen: Option<String>,
    pub chess960: bool,
    pub moves: Vec<Move>,
}

impl Opening {
    /// How castling is written to engines.
    pub fn castling_mode(&self) -> CastlingMode {
        CastlingMode::from_chess960(self.chess960)
    }

    /// The position before the opening's moves.
    pub fn root(&self) -> Result<Chess, RuleError> {
        let Some(fen) = &self.fen else {
            return Ok(Chess::default());
        };
        let bad = |cause: String| RuleError::BadFen {
            fen: fen.clone(),
            cause,
        };
        let parsed: Fen = fen.parse().map_err(|error| bad(format!("{error}")))?;
        parsed
            .into_position(self.castling_mode())
            .or_else(PositionError::ignore_too_much_material)
            .map_err(|error| bad(error.to_string()))
    }

    /// The position after the opening's moves.
    pub fn position(&self) -> Result<Chess, RuleError> {
        let mut position = self.root()?;
        for (ply, &played) in self.moves.iter().enumerate() {
            position.play_unchecked(
                played
                    .legal_in(&position)
                    .ok_or(RuleError::Illegal { played, ply })?,
            );
        }
        Ok(position)
    }

    /// The same start, with more moves.
    pub fn extended(&self, moves: impl IntoIterator<Item = Move>) -> Opening {
        let mut extended = self.clone();
        extended.moves.extend(moves);
        extended
    }
}
