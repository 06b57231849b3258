//! The tapered evaluation. Its terms only name a weight and a count to a [`Tally`]: the search's tally adds
//! them up, and one that keeps the counts gives the features needed to fit [`weights`].

mod endgame;
mod pair;
mod pawns;
mod pieces;
#[cfg(test)]
mod tests;
mod weights;

pub use pair::Pair;
pub use pawns::PawnCache;

use crate::board::{Board, Color, Piece, Role, Square, count};
use crate::cpu::Cpu;
use weights::{MATERIAL, PIECE_SQUARE, WEIGHTS};

/// No evaluation is larger, which keeps them all clear of mate scores.
pub const LIMIT: i32 = 20_000;
/// The phase with all pieces on the board; with none it is 0.
const OPENING: i32 = 24;

/// In centipawns, for the side to move.
#[inline(always)]
pub fn evaluate(cpu: impl Cpu, board: &Board, cache: &mut PawnCache) -> i32 {
    cpu.run(
        #[inline(always)]
        || {
            let (mut sum, passed) = cache.probe(cpu, board);
            sum += board.placement;
            pieces::tally(cpu, board, passed, &mut sum);
            taper(board, sum)
        },
    )
}

/// What a piece on a square adds to [`Board::placement`].
#[inline(always)]
pub fn placement(piece: Piece, square: Square) -> Pair {
    static TABLE: [[Pair; 64]; 16] = {
        let mut table = [[Pair::ZERO; 64]; 16];
        let mut case = 0;
        while case < 6 * 64 {
            let (role, square) = (Role::ALL[case / 64], Square::new(case as u8));
            let weight = WEIGHTS[MATERIAL + role as usize].plus(WEIGHTS[piece_square(role, square)]);
            table[Piece::new(Color::White, role).index()][square.index()] = weight;
            table[Piece::new(Color::Black, role).index()][square.relative(Color::Black).index()] =
                weight.times(-1);
            case += 1;
        }
        table
    };
    TABLE[piece.index()][square.index()]
}

trait Tally {
    /// Notes that the weight at `index` applies to `color`, `count` times.
    fn add(&mut self, color: Color, index: usize, count: i32);
}

impl Tally for Pair {
    #[inline(always)]
    fn add(&mut self, color: Color, index: usize, count: i32) {
        *self += WEIGHTS[index].times(if color == Color::White { count } else { -count });
    }
}

const fn piece_square(role: Role, square: Square) -> usize {
    PIECE_SQUARE + role as usize * 32 + (square.rank() * 4 + square.folded_file()) as usize
}

#[inline(always)]
fn taper(board: &Board, sum: Pair) -> i32 {
    let minors = count(board.role(Role::Knight) | board.role(Role::Bishop));
    let phase =
        (minors + 2 * count(board.role(Role::Rook)) + 4 * count(board.role(Role::Queen))).min(OPENING);
    let blend = sum.middlegame() * phase + sum.endgame() * (OPENING - phase);
    let leader = if blend > 0 { Color::White } else { Color::Black };
    let value =
        (blend * endgame::scale(board, leader) / (OPENING * endgame::FULL_SCALE)).clamp(-LIMIT, LIMIT);
    if board.turn == Color::White { value } else { -value }
}
