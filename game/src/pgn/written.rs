//! A game's moves as they were written, in three bytes each. Keeping them costs no move generation.

use std::io;

use serde::{Deserialize, Serialize};
use shakmaty::{CastlingSide, Chess, Color, File, Move, Position, Rank, Square};

use crate::{chess_move::ROLES_BY_NUMBER, notation::word::Written};

/// The most moves and brackets of a game with its variations.
pub const MAX_TREE: usize = 300_000;

const SHORT_CASTLING: u32 = 1 << 21;
const LONG_CASTLING: u32 = 2 << 21;
pub(super) const NULL_MOVE: u32 = 3 << 21;
pub(super) const OPEN: u32 = 4 << 21;
pub(super) const CLOSE: u32 = 5 << 21;
pub(super) const UNREADABLE: u32 = 6 << 21;
/// In a tree, this code follows a move that is marked `?` or `??`.
pub(super) const MISTAKE: u32 = 7 << 21;
/// A tree may open with the side for which it is written.
const FOR_WHITE: u32 = MISTAKE + 1;
const FOR_BLACK: u32 = MISTAKE + 2;

/// Imports store this as it is, so its bits are part of the data format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrittenMoves(Vec<[u8; 3]>);

/// A move of a tree.
pub struct Branch<'a> {
    pub before: &'a Chess,
    /// The line from the start, with this move at its end.
    pub line: &'a [Move],
    /// How many variations it lies within. The main line has 0.
    pub depth: usize,
    /// Whether it is marked `?` or `??`.
    pub is_mistake: bool,
}

impl WrittenMoves {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_variations(&self) -> bool {
        self.codes().any(|code| code == OPEN)
    }

    /// This tree as the repertoire of one side.
    pub fn for_side(self, side: Color) -> WrittenMoves {
        let mut sided = WrittenMoves::default();
        sided.push(side.fold_wb(FOR_WHITE, FOR_BLACK));
        sided.0.extend(self.0);
        sided
    }

    /// Whose repertoire a tree is, if it says so.
    pub fn side(&self) -> Option<Color> {
        match self.codes().next()? {
            FOR_WHITE => Some(Color::White),
            FOR_BLACK => Some(Color::Black),
            _ => None,
        }
    }

    /// Visits each move of a main line with the position before it, up to the first that cannot be played.
    pub fn play(&self, mut position: Chess, plies: usize, mut visit: impl FnMut(&Chess, Move)) {
        for code in self.codes().take(plies) {
            let Some(Ok(played)) = unpack(code).map(|written| written.resolve(&position, b""))
            else {
                return;
            };
            visit(&position, played);
            position.play_unchecked(played);
        }
    }

    /// Visits every move of every variation. A null move ends its line.
    pub fn walk(&self, start: &Chess, mut visit: impl FnMut(Branch)) -> io::Result<()> {
        let fault = |what: &str, line: &[Move]| {
            let moves = crate::notation::line(start, line);
            let place = if line.is_empty() {
                "at the start".into()
            } else {
                format!("after {moves}")
            };
            io::Error::other(format!("{what} {place}"))
        };
        if self.len() > MAX_TREE {
            return Err(io::Error::other(format!(
                "it passes the limit of {MAX_TREE} moves with variations"
            )));
        }
        // `positions` has one more than `line`. Each open variation holds the move that it replaces.
        let mut line = Vec::new();
        let mut positions = vec![start.clone()];
        let mut open = Vec::new();
        let mut null_moves = 0;
        let mut codes = self.codes().peekable();
        while let Some(code) = codes.next() {
            match code {
                MISTAKE | FOR_WHITE | FOR_BLACK => {}
                OPEN => {
                    let replaced = if null_moves > 0 {
                        None
                    } else {
                        line.pop().zip(positions.pop())
                    };
                    open.push((line.len(), replaced, null_moves));
                    null_moves = null_moves.max(1) - 1;
                }
                CLOSE => {
                    let Some((plies, replaced, nulls)) = open.pop() else {
                        continue;
                    };
                    line.truncate(plies);
                    positions.truncate(plies + 1);
                    if let Some((played, after)) = replaced {
                        line.push(played);
                        positions.push(after);
                    }
                    null_moves = nulls;
                }
                _ if null_moves > 0 || code == NULL_MOVE => null_moves += 1,
                _ => {
                    let before = &positions[line.len()];
                    let written = unpack(code).ok_or_else(|| fault("a word is no move", &line))?;
                    let played = written
                        .resolve(before, b"")
                        .map_err(|_| fault("a move is illegal or ambiguous", &line))?;
                    line.push(played);
                    visit(Branch {
                        before,
                        line: &line,
                        depth: open.len(),
                        is_mistake: codes.peek() == Some(&MISTAKE),
                    });
                    let mut after = before.clone();
                    after.play_unchecked(played);
                    positions.push(after);
                }
            }
        }
        Ok(())
    }

    pub(super) fn push(&mut self, code: u32) {
        const USUAL_PLIES: usize = 128;
        if self.is_empty() {
            self.0.reserve(USUAL_PLIES);
        }
        if self.len() <= MAX_TREE {
            let [low, middle, high, _] = code.to_le_bytes();
            self.0.push([low, middle, high]);
        }
    }

    fn codes(&self) -> impl Iterator<Item = u32> {
        self.0
            .iter()
            .map(|&[low, middle, high]| u32::from_le_bytes([low, middle, high, 0]))
    }
}

pub(super) fn pack(written: Written) -> u32 {
    match written {
        Written::Castle(CastlingSide::KingSide) => SHORT_CASTLING,
        Written::Castle(CastlingSide::QueenSide) => LONG_CASTLING,
        Written::Step {
            role,
            file,
            rank,
            capture,
            to,
            promotion,
        } => {
            to as u32
                | role.map_or(0, |role| role as u32) << 6
                | file.map_or(0, |file| file as u32 + 1) << 9
                | rank.map_or(0, |rank| rank as u32 + 1) << 13
                | u32::from(capture) << 17
                | promotion.map_or(0, |role| role as u32) << 18
        }
    }
}

fn unpack(code: u32) -> Option<Written> {
    let field = |shift: u32, mask: u32| ((code >> shift & mask) as usize).wrapping_sub(1);
    let role = |shift: u32| ROLES_BY_NUMBER[(code >> shift & 7) as usize];
    match code {
        SHORT_CASTLING => Some(Written::Castle(CastlingSide::KingSide)),
        LONG_CASTLING => Some(Written::Castle(CastlingSide::QueenSide)),
        ..SHORT_CASTLING => Some(Written::Step {
            role: role(6),
            file: File::ALL.get(field(9, 15)).copied(),
            rank: Rank::ALL.get(field(13, 15)).copied(),
            capture: code >> 17 & 1 == 1,
            to: Square::new(code & 63),
            promotion: role(18),
        }),
        _ => None,
    }
}
