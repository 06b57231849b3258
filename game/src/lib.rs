//! Chess as an Evobook cluster sees it, on shakmaty. No async, no sockets.
//!
//! - Values with one meaning everywhere: [`Move`], [`PositionKey`], [`Score`], [`Outcome`], [`Hash`].
//! - [`job`]: self-contained work, and what comes back.
//! - [`Referee`]: the rules and adjudication, run alike by workers and by the coordinator.
//! - [`slice`]: the part of a book that a worker holds, and how it picks a move from it.
//! - File formats and notation, one module each.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod adjudication;
pub mod chess960;
mod chess_move;
pub mod epd;
pub mod fake_results;
pub mod job;
mod limit;
mod lines;
#[cfg(feature = "names")]
pub mod names;
pub mod notation;
mod opening;
pub mod openings;
mod outcome;
pub mod packing;
pub mod pgn;
pub mod polyglot;
mod position_key;
mod record;
mod referee;
mod rng;
mod rule_error;
mod score;
pub mod slice;
pub mod spare_copy;
pub mod training_data;

pub use adjudication::{Adjudication, DrawRule, ResignRule};
pub use chess_move::Move;
pub use evobook_hash::Hash;
pub use limit::{Limit, TimeControl};
pub use opening::Opening;
pub use outcome::{Outcome, Wdl, Z95};
pub use position_key::PositionKey;
pub use record::{Ending, GameRecord, Ply, Verdict};
pub use referee::{MAX_PLIES, Referee};
pub use rng::Rng;
pub use rule_error::RuleError;
pub use score::Score;
