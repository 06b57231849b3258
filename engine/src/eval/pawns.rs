//! The terms that depend on pawns and kings alone, and their cache.

use super::TermSink;
use crate::board::{Bitboard, Board, Color, FILE_A, Role, Square, Squares, count, sideways};
use crate::cpu::Cpu;
use crate::heap::filled;
use crate::weights::*;

const SLOTS: usize = 1 << 14;

/// Holds a pure function of the whole key, so it changes no result and never needs clearing.
pub struct PawnCache(Box<[Entry; SLOTS]>);

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: u64,
    sum: Pair,
}

impl PawnCache {
    pub fn new() -> PawnCache {
        PawnCache(filled(Entry {
            key: 0,
            sum: Pair::ZERO,
        }))
    }

    /// The sum of the terms.
    #[inline(always)]
    pub(super) fn probe(&mut self, cpu: impl Cpu, board: &Board) -> Pair {
        let entry = &mut self.0[board.pawn_king_key as usize % SLOTS];
        if entry.key != board.pawn_king_key {
            entry.key = board.pawn_king_key;
            entry.sum = Pair::ZERO;
            cpu.run(
                #[inline(always)]
                || add_terms(board, &mut entry.sum),
            );
        }
        entry.sum
    }
}

#[inline(always)]
pub(super) fn add_terms(board: &Board, sink: &mut impl TermSink) {
    let passed = passed(board);
    structure(board, Color::White, passed, sink);
    structure(board, Color::Black, passed, sink);
}

/// Both sides' passed pawns. One that is behind another of its own is not counted.
#[inline(always)]
pub(super) fn passed(board: &Board) -> Bitboard {
    let of = |us: Color| {
        let theirs = board.pieces(!us, Role::Pawn);
        let obstacles = board.role(Role::Pawn) | sideways(theirs);
        board.pieces(us, Role::Pawn) & !fill_forward(!us, (!us).advance(obstacles))
    };
    of(Color::White) | of(Color::Black)
}

/// A set with every square ahead of it, as `color` moves.
#[inline(always)]
pub(super) fn fill_forward(color: Color, mut set: Bitboard) -> Bitboard {
    for shift in [8, 16, 32] {
        set |= if color == Color::White {
            set << shift
        } else {
            set >> shift
        };
    }
    set
}

/// Works on the board as `us` sees it, with our pawns moving up.
#[inline(always)]
fn structure(board: &Board, us: Color, passed: Bitboard, sink: &mut impl TermSink) {
    let ours = us.view(board.pieces(us, Role::Pawn));
    let theirs = us.view(board.pieces(!us, Role::Pawn));
    let king = board.king(us).relative(us);
    let enemy_king = board.king(!us).relative(us);
    let up = |set| fill_forward(Color::White, set);
    let down = |set| fill_forward(Color::Black, set);

    let doubled = ours & down(ours >> 8);
    let isolated = ours & !sideways(up(ours) | down(ours));
    let backward = ours & !isolated & !up(sideways(ours)) & (theirs | sideways(theirs >> 8)) >> 8;
    sink.add(us, DOUBLED_PAWN, count(doubled));
    sink.add(us, ISOLATED_PAWN, count(isolated));
    sink.add(us, BACKWARD_PAWN, count(backward));
    for pawn in Squares(ours & sideways(ours << 8)) {
        sink.add(us, PROTECTED_PAWN + usize::from(pawn.rank()), 1);
    }
    for pawn in Squares(ours & sideways(ours)) {
        sink.add(us, ABREAST_PAWN + usize::from(pawn.rank()), 1);
    }

    for pawn in Squares(ours & us.view(passed)) {
        let rank = usize::from(pawn.rank());
        let ahead = Square::first(pawn.bit() << 8);
        sink.add(us, PASSED_PAWN + rank, 1);
        sink.add(
            us,
            PASSER_OWN_KING + rank,
            king.distance(ahead).min(5).into(),
        );
        sink.add(
            us,
            PASSER_ENEMY_KING + rank,
            enemy_king.distance(ahead).min(5).into(),
        );
    }

    let middle = king.file().clamp(1, 6);
    for file in [middle - 1, middle, middle + 1] {
        // Shifted so that the king's rank is the first; no pawn gives 64 trailing zeros.
        let gap = |pawns: Bitboard| {
            let ranks = (pawns >> (8 * king.rank()) & FILE_A << file).trailing_zeros() / 8;
            (ranks.min(3) + ranks / 8) as usize
        };
        sink.add(us, KING_SHELTER + gap(ours), 1);
        sink.add(us, KING_STORM + gap(theirs), 1);
    }
}
