//! Evobook's chess engine, for standard chess and Chess960: a library, and a UCI program in [`uci`].
//!
//! ```
//! use std::sync::atomic::AtomicBool;
//! use evobook_engine::{Engine, Limits, Position, Score};
//!
//! let mut position = Position::start();
//! for mv in ["f2f3", "e7e5", "g2g4"] {
//!     position.play(mv)?;
//! }
//! let mut limits = Limits::default();
//! limits.nodes = Some(1_000);
//! let result = Engine::new().search(&position, &limits, &AtomicBool::new(false));
//! assert_eq!(result.lines[0].moves, ["d8h4"]);
//! assert_eq!(result.lines[0].score, Score::Mate(1));
//! # Ok::<(), evobook_engine::IllegalMove>(())
//! ```
//!
//! `board` holds the rules, `eval` judges a position, `search` looks ahead, and `cpu` picks the instructions
//! that all three run on. `engine` joins them to the `options`, the opening `book` and the endgame `tablebase`.
//! Below them all lie `bitboard` and the evaluation's `weights`. `strength` weakens it, and `wdl` turns its
//! scores into chances.

#![warn(missing_docs)]

mod bench;
mod bitboard;
mod board;
mod book;
mod cpu;
mod engine;
mod eval;
mod heap;
mod options;
mod perft;
mod position;
mod search;
mod strength;
mod syzygy;
mod tablebase;
#[doc(hidden)]
pub mod training;
pub mod uci;
#[allow(missing_docs, reason = "it is public only to the trainer")]
mod wdl;
mod weights;

pub use bench::{Bench, bench};
pub use board::FenError;
pub use engine::Engine;
pub use options::OptionError;
pub use position::{IllegalMove, Position};
pub use search::{Clock, Limits, Line, Score, SearchResult};
#[doc(hidden)]
pub use syzygy::Syzygy;

/// Engines with equal identities play equal node-limited games. It names the release that first played them
/// and the [`bench()`] count, and changes only when they do, since a change starts a new era in every book.
pub const IDENTITY: &str = "evobook-0.2.0-245099";
