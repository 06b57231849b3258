//! PGN: a streaming reader of main lines, and a writer.
//!
//! ```
//! use evobook_game::pgn::Reader;
//!
//! let text = "1. e4 e5 2. Ke3 1-0\n\n1. d4 {solid} d5 (1... Nf6) 0-1";
//! let games: Vec<_> = Reader::new(text.as_bytes()).map(Result::unwrap).collect();
//! assert_eq!(games[0].as_ref().unwrap_err().line, 1);
//! assert_eq!(games[1].as_ref().unwrap().moves.len(), 2);
//! ```

mod draft;
mod reader;
mod result;
mod tags;
mod vocabulary;
mod writer;
mod written;

use shakmaty::{Chess, Move};

pub use crate::lines::MAX_LINE;
use crate::{Outcome, Score};
pub use reader::Reader;
pub use tags::Tags;
pub use writer::{Movetext, book_moves, write_game, write_tag};
pub use written::{Branch, MAX_TREE, WrittenMoves};

/// The deepest nesting of variations that is read.
pub const MAX_NESTING: u32 = 256;
/// The most plies in a main line: more than the rules of chess allow a game.
pub const MAX_PLIES: usize = 20_000;
/// The most tags of one game.
pub const MAX_TAGS: usize = 256;

/// A game's tags and main line.
#[derive(Debug, Clone)]
pub struct Game {
    /// The line on which it begins, from 1.
    pub line: u64,
    pub tags: Tags,
    pub start: Chess,
    pub chess960: bool,
    /// Legal moves from `start`, up to the reader's ply cap or the first null move.
    pub moves: Vec<Move>,
    /// With [`Reader::with_scores`], the score in the comment after each move, up to the last comment.
    pub scores: Vec<Option<Score>>,
    pub has_null_move: bool,
    /// The whole main line, whatever the ply cap.
    pub written: WrittenMoves,
    /// The main line with its variations and marked mistakes, if the game has any.
    pub tree: Option<WrittenMoves>,
    /// The seconds that `%clk` shows after the first move.
    pub first_clock: Option<u32>,
    /// The game's result, or `None` for an unfinished game.
    pub outcome: Option<Outcome>,
}

/// A game that could not be read. The games around it are unaffected.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct BadGame {
    pub line: u64,
    pub reason: String,
}
