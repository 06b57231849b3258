//! A book in the formats of other chess tools.
//!
//! A Polyglot file needs only keys, so it holds every position that has a move to play. PGN and EPD
//! need the positions themselves, which are found by playing moves from the start.

mod polyglot;
mod text;
mod tree;

use std::io::{self, BufWriter, Write};

use evobook_book_store::StoreError;
pub use polyglot::write_players_moves;
use serde::{Deserialize, Serialize};

use crate::BookView;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Polyglot,
    /// One game for each starting position, with every other move as a variation.
    Pgn,
    Epd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exported {
    pub positions: u64,
    /// Positions that PGN and EPD leave out because no line from the start leads to them.
    pub unreachable: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Write(#[from] io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Exported {
    /// How the note begins that ends a file which is not whole.
    pub const OMISSION: &str = "positions that no line reaches, left out: ";

    fn omission(&self) -> Option<String> {
        (self.unreachable > 0).then(|| format!("{}{}", Self::OMISSION, self.unreachable))
    }
}

impl Format {
    /// The format that a file's extension names: `.bin`, `.pgn` or `.epd`.
    pub fn of_file(name: &str) -> Option<Format> {
        match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "bin" => Some(Format::Polyglot),
            "pgn" => Some(Format::Pgn),
            "epd" => Some(Format::Epd),
            _ => None,
        }
    }
}

/// Writes the whole book. `out` need not be buffered.
pub fn write(book: &BookView, format: Format, out: impl Write) -> Result<Exported, ExportError> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    let exported = match format {
        Format::Polyglot => polyglot::write(book, &mut out),
        Format::Pgn => text::write_pgn(book, &mut out),
        Format::Epd => text::write_epd(book, &mut out),
    }?;
    out.flush()?;
    Ok(exported)
}
