//! How one side sees the board: from its own end, and mirrored so that its king is on files a to d.

use crate::board::{Bitboard, Color, Piece, Square};

/// The bits that the view flips in the number of a piece on a square.
#[derive(Clone, Copy)]
pub struct View(usize);

const FILE_BITS: usize = 7;
const RANK_BITS: usize = 56;
const COLOR_BIT: usize = 64;

/// Each pattern of three squares by three, as each view sees it.
static PATTERNS: [[u16; 512]; 4] = {
    let mut table = [[0; 512]; 4];
    let mut entry = 0;
    while entry < 4 * 512 {
        let (view, pattern) = (entry / 512, entry % 512);
        let mut cell = 0;
        while cell < 9 {
            let file = if view & 1 == 0 {
                cell % 3
            } else {
                2 - cell % 3
            };
            let rank = if view & 2 == 0 {
                cell / 3
            } else {
                2 - cell / 3
            };
            table[view][pattern] |= (pattern as u16 >> cell & 1) << (3 * rank + file);
            cell += 1;
        }
        entry += 1;
    }
    table
};

impl View {
    #[inline(always)]
    pub fn new(side: Color, king: Square) -> View {
        View((COLOR_BIT + RANK_BITS) * side as usize + FILE_BITS * usize::from(king.file() >= 4))
    }

    /// The row that a man adds.
    #[inline(always)]
    pub fn row(self, piece: Piece, square: Square) -> usize {
        (piece.index() * 64 + square.index()) ^ self.0
    }

    #[inline(always)]
    pub fn square(self, square: Square) -> Square {
        Square::new(((square.index() ^ self.0) % 64) as u8)
    }

    #[inline(always)]
    pub fn set(self, mut set: Bitboard) -> Bitboard {
        if self.0 & FILE_BITS != 0 {
            set = set.reverse_bits().swap_bytes();
        }
        if self.0 & RANK_BITS != 0 {
            set = set.swap_bytes();
        }
        set
    }

    /// Nine bits, rank by rank, for the squares around `centre`. The set must hold no others.
    #[inline(always)]
    pub fn around(self, centre: Square, set: Bitboard) -> usize {
        let corner = set.rotate_left(9).rotate_right(centre.index() as u32) as usize;
        let pattern = corner & 0o7 | corner >> 5 & 0o70 | corner >> 10 & 0o700;
        PATTERNS[self.index()][pattern].into()
    }

    /// The view's number, which is below 4.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 >> 5 & 2 | self.0 & 1
    }
}
