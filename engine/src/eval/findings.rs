//! What the hand-written terms find out about a position, which the network then builds on.

use crate::board::Bitboard;

/// The squares that the officer on each square attacks. The entries of other squares mean nothing.
pub type Reach = [Bitboard; 64];

pub struct Findings<'a> {
    /// White's and Black's.
    pub attacks: [Attacks; 2],
    pub reach: &'a Reach,
    /// Both sides' passed pawns.
    pub passed: Bitboard,
    /// The sum of the terms, for the side to move.
    pub value: i32,
}

/// The squares that one side attacks.
pub struct Attacks {
    /// The squares that each role attacks, from pawns to queens.
    pub by_role: [Bitboard; 5],
    pub without_king: Bitboard,
    pub all: Bitboard,
    pub king_attackers: usize,
}
