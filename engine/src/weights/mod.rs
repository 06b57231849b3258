//! The evaluation's weights. The board sums those of material and placement as it moves, and `eval` the rest.

mod pair;
// The trainer rewrites this file, and has its path as a default.
#[path = "../eval/weights.rs"]
mod table;

pub use pair::Pair;
pub use table::*;

use crate::bitboard::{Color, Piece, Role, Square};

/// What a piece on a square adds to a board's running sum.
#[inline(always)]
pub fn placement(piece: Piece, square: Square) -> Pair {
    static TABLE: [[Pair; 64]; 16] = {
        let mut table = [[Pair::ZERO; 64]; 16];
        let mut case = 0;
        while case < 6 * 64 {
            let role = Role::ALL[case / 64];
            let square = Square::new(case as u8);
            let weight =
                WEIGHTS[MATERIAL + role as usize].plus(WEIGHTS[piece_square(role, square)]);
            table[Piece::new(Color::White, role).index()][square.index()] = weight;
            table[Piece::new(Color::Black, role).index()][square.relative(Color::Black).index()] =
                weight.times(-1);
            case += 1;
        }
        table
    };
    TABLE[piece.index()][square.index()]
}

pub const fn piece_square(role: Role, square: Square) -> usize {
    PIECE_SQUARE + role as usize * 32 + (square.rank() * 4 + square.folded_file()) as usize
}
