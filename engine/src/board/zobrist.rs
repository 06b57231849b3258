//! The random numbers whose exclusive-or is a position's key.

use super::{Bitboard, Piece, Square, Squares};

pub const BLACK_TO_MOVE: u64 = mix(1 << 20);

/// Rows 0 to 11 are the pieces; the two below use rows that no piece has.
static KEYS: [[u64; 64]; 16] = {
    let mut keys = [[0; 64]; 16];
    let mut at = 0;
    while at < 16 * 64 {
        keys[at / 64][at % 64] = mix(at as u64);
        at += 1;
    }
    keys
};

#[inline(always)]
pub fn piece(piece: Piece, square: Square) -> u64 {
    KEYS[piece.index()][square.index()]
}

#[inline(always)]
pub fn castling(rooks: Bitboard) -> u64 {
    Squares(rooks).fold(0, |key, rook| key ^ KEYS[14][rook.index()])
}

#[inline(always)]
pub fn en_passant(square: Square) -> u64 {
    KEYS[15][square.index()]
}

/// The `n`th output of the SplitMix64 generator, which also serves as a hash of `n`.
#[inline(always)]
pub const fn mix(n: u64) -> u64 {
    let mut x = n.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
