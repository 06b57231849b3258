//! Polyglot opening books: 16-byte entries, sorted by position key.

use std::io::{self, BufRead, Write};

use shakmaty::{CastlingMode, Chess, EnPassantMode, Position, Rank, Square, zobrist::Zobrist64};

use crate::Move;
use crate::notation::{FenError, parse_fen};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub key: u64,
    pub played: Move,
    pub weight: u16,
}

/// A whole book in memory.
#[derive(Debug, Clone, Default)]
pub struct Book(Vec<Entry>);

#[derive(Debug, thiserror::Error)]
pub enum PolyglotError {
    #[error("not a whole Polyglot book: it ends in the middle of entry {0}")]
    Truncated(u64),
    #[error("not a Polyglot book, or a damaged one: entry {0} holds no chess move")]
    NotABook(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The key counts en passant wherever a pawn stands ready, even a pinned one.
pub fn key(position: &Chess) -> u64 {
    position
        .zobrist_hash::<Zobrist64>(EnPassantMode::PseudoLegal)
        .0
}

/// The legal move that a book means. Castling may be spelled `e1g1`, as some book makers do.
pub fn legal_move(position: &Chess, played: Move) -> Option<shakmaty::Move> {
    played.legal_in(position).or_else(|| {
        let (from, to) = squares(played);
        let uci = shakmaty::uci::UciMove::Normal {
            from,
            to,
            promotion: None,
        };
        uci.to_move(position).ok().filter(|found| found.is_castle())
    })
}

/// Streams a book's entries in the order of the file, leaving out its text header and empty moves.
pub fn entries(mut input: impl BufRead) -> impl Iterator<Item = Result<Entry, PolyglotError>> {
    /// Far above any header; it stops an endless stream of zeros.
    const MAX_FILLER: u32 = 1 << 20;
    let mut number = 0;
    let mut next = move || {
        for _ in 0..MAX_FILLER {
            if input.fill_buf()?.is_empty() {
                return Ok(None);
            }
            number += 1;
            let mut bytes = [0; 16];
            input
                .read_exact(&mut bytes)
                .map_err(|error| match error.kind() {
                    io::ErrorKind::UnexpectedEof => PolyglotError::Truncated(number),
                    _ => error.into(),
                })?;
            let bits = u128::from_be_bytes(bytes);
            let entry = Entry {
                key: (bits >> 64) as u64,
                played: Move((bits >> 48) as u16),
                weight: (bits >> 32) as u16,
            };
            if entry.key != 0 && entry.played.0 != 0 {
                return is_possible(entry.played)
                    .then_some(Some(entry))
                    .ok_or(PolyglotError::NotABook(number));
            }
        }
        Err(PolyglotError::NotABook(number))
    };
    std::iter::from_fn(move || next().transpose())
}

impl Entry {
    /// Entries must be written in ascending order of key.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let bits = u128::from(self.key) << 64
            | u128::from(self.played.0) << 48
            | u128::from(self.weight) << 32;
        out.write_all(&bits.to_be_bytes())
    }
}

impl Book {
    /// Reads a book, whatever the order of its entries.
    pub fn from_bytes(bytes: &[u8]) -> Result<Book, PolyglotError> {
        entries(bytes).collect()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    /// The legal book moves with their weights, which may be 0. Each move comes once.
    pub fn moves(&self, position: &Chess) -> Vec<(shakmaty::Move, u16)> {
        let key = key(position);
        let first = self.0.partition_point(|entry| entry.key < key);
        let mut moves: Vec<(shakmaty::Move, u16)> = Vec::new();
        for entry in self.0[first..].iter().take_while(|entry| entry.key == key) {
            let Some(legal) = legal_move(position, entry.played) else {
                continue;
            };
            match moves.iter_mut().find(|(known, _)| *known == legal) {
                Some((_, weight)) => *weight = weight.saturating_add(entry.weight),
                None => moves.push((legal, entry.weight)),
            }
        }
        moves
    }

    /// [`moves`](Self::moves) for a caller with its own board. With `chess960`, castling is king takes rook.
    pub fn uci_moves(&self, fen: &str, chess960: bool) -> Result<Vec<(String, u16)>, FenError> {
        let mode = CastlingMode::from_chess960(chess960);
        let moves = self.moves(&parse_fen(fen)?);
        Ok(moves
            .into_iter()
            .map(|(legal, weight)| (legal.to_uci(mode).to_string(), weight))
            .collect())
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.0.iter().try_for_each(|entry| entry.write(out))
    }
}

impl FromIterator<Entry> for Book {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Book {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|entry| entry.key);
        Book(entries)
    }
}

/// Whether some piece could make this move on some board. The format has no signature, so this is
/// what tells a book from other bytes.
pub fn is_possible(played: Move) -> bool {
    let (from, to) = squares(played);
    let files = from.file().distance(to.file());
    let ranks = from.rank().distance(to.rank());
    match played.0 >> 12 {
        0 => from != to && (files == 0 || ranks == 0 || files == ranks || files * ranks == 2),
        1..=4 => files <= 1 && ranks == 1 && matches!(to.rank(), Rank::First | Rank::Eighth),
        _ => false,
    }
}

fn squares(played: Move) -> (Square, Square) {
    (
        Square::new(u32::from(played.0 >> 6 & 63)),
        Square::new(u32::from(played.0 & 63)),
    )
}
