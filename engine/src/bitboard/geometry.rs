//! Facts about the empty board, worked out at compile time.

use super::{Bitboard, Square};

pub const DIAGONALS: [(i8, i8); 4] = [(1, 1), (1, -1), (-1, 1), (-1, -1)];
pub const STRAIGHTS: [(i8, i8); 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
const AROUND: [(i8, i8); 8] = [
    (1, 1),
    (1, -1),
    (-1, 1),
    (-1, -1),
    (1, 0),
    (-1, 0),
    (0, 1),
    (0, -1),
];
const JUMPS: [(i8, i8); 8] = [
    (1, 2),
    (2, 1),
    (2, -1),
    (1, -2),
    (-1, -2),
    (-2, -1),
    (-2, 1),
    (-1, 2),
];

/// Defines a look-up of what a piece reaches from each square, with every other square empty or full.
macro_rules! reach {
    ($name:ident, $directions:expr, $occupied:expr) => {
        #[inline(always)]
        pub fn $name(from: Square) -> Bitboard {
            static TABLE: [Bitboard; 64] = reach_table(&$directions, $occupied);
            TABLE[from.index()]
        }
    };
}

reach!(knight_attacks, JUMPS, !0);
reach!(king_attacks, AROUND, !0);
reach!(bishop_rays, DIAGONALS, 0);
reach!(rook_rays, STRAIGHTS, 0);

/// The squares strictly between two on a line; none if they share no line.
#[inline(always)]
pub fn between(a: Square, b: Square) -> Bitboard {
    static TABLE: [[Bitboard; 64]; 64] = pair_table(true);
    TABLE[a.index()][b.index()]
}

/// The ray that leaves `origin` and passes through `through` to the edge; none if they share no line.
#[inline(always)]
pub fn ray(origin: Square, through: Square) -> Bitboard {
    static TABLE: [[Bitboard; 64]; 64] = pair_table(false);
    TABLE[origin.index()][through.index()]
}

/// Walks in each direction up to and including the first occupied square.
pub const fn slide(from: Square, directions: &[(i8, i8)], occupied: Bitboard) -> Bitboard {
    let mut reached = 0;
    let mut direction = 0;
    while direction < directions.len() {
        let (right, up) = directions[direction];
        let mut file = from.file() as i8 + right;
        let mut rank = from.rank() as i8 + up;
        while (file | rank) & !7 == 0 {
            let bit = 1 << (rank * 8 + file);
            reached |= bit;
            if occupied & bit != 0 {
                break;
            }
            file += right;
            rank += up;
        }
        direction += 1;
    }
    reached
}

const fn reach_table(directions: &[(i8, i8)], occupied: Bitboard) -> [Bitboard; 64] {
    let mut table = [0; 64];
    let mut from = 0;
    while from < 64 {
        table[from] = slide(Square::new(from as u8), directions, occupied);
        from += 1;
    }
    table
}

const fn pair_table(stop_short: bool) -> [[Bitboard; 64]; 64] {
    let mut table = [[0; 64]; 64];
    let mut case = 0;
    while case < 64 * 8 {
        let from = Square::new((case / 8) as u8);
        let direction = [AROUND[case % 8]];
        let whole = slide(from, &direction, 0);
        let mut rest = whole;
        while rest != 0 {
            let to = Square::first(rest);
            table[from.index()][to.index()] = if stop_short {
                slide(from, &direction, to.bit()) ^ to.bit()
            } else {
                whole
            };
            rest &= rest - 1;
        }
        case += 1;
    }
    table
}
