//! Endings where material misleads: those that cannot be won, and those that are won by a race or by driving the king.

use super::TermSink;
use super::pawns::fill_forward;
use crate::board::{
    Bitboard, Board, Color, FILE_A, FILE_H, LIGHT_SQUARES, Role, Square, Squares, count, several,
};
use crate::weights::{BARE_KING_CORNER, BARE_KING_DISTANCE, BARE_KING_EDGE, PASSER_UNSTOPPABLE};

pub const FULL_SCALE: i32 = 64;

/// How much of White's advantage, or Black's if negative, is real, out of [`FULL_SCALE`].
#[inline(always)]
pub fn scale(board: &Board, advantage: i32) -> i32 {
    let leader = if advantage > 0 {
        Color::White
    } else {
        Color::Black
    };
    let pawns = board.pieces(leader, Role::Pawn);
    let officers = board.officers(leader);
    let bishops = board.role(Role::Bishop);
    let defenders = board.officers(!leader);
    if pawns == 0 {
        let ours = officer_points(board, leader);
        let theirs = officer_points(board, !leader);
        let only_knights = officers & !board.role(Role::Knight) == 0;
        return match ours - theirs {
            _ if ours <= 3 || (ours == 6 && only_knights) => 1,
            ..=3 => 12,
            _ => FULL_SCALE,
        };
    }
    if several(officers) || officers & !bishops != 0 {
        return FULL_SCALE;
    }
    if pawns & !FILE_A == 0 || pawns & !FILE_H == 0 {
        // Rook's pawns cannot evict a king from the corner without a bishop of its colour.
        let corner = Square::at(Square::first(pawns).file(), 7).relative(leader);
        let shade = if corner.bit() & LIGHT_SQUARES != 0 {
            LIGHT_SQUARES
        } else {
            !LIGHT_SQUARES
        };
        if officers & shade == 0 && board.king(!leader).distance(corner) <= 1 {
            return 2;
        }
    }
    let opposite_bishops = officers != 0
        && count(defenders) == 1
        && defenders & bishops != 0
        && count(bishops & LIGHT_SQUARES) == 1;
    if opposite_bishops {
        20 + 4 * count(pawns)
    } else {
        FULL_SCALE
    }
}

/// Adds the terms that apply once the other side has no officers. `passed` holds both sides' passed pawns.
#[inline(always)]
pub(super) fn add_terms(board: &Board, us: Color, passed: Bitboard, sink: &mut impl TermSink) {
    if board.officers(!us) != 0 {
        return;
    }
    let unstoppable = Squares(passed & board.side(us)).any(|pawn| outruns_king(board, us, pawn));
    sink.add(us, PASSER_UNSTOPPABLE, unstoppable.into());
    if !several(board.side(!us)) {
        drive_bare_king(board, us, sink);
    }
}

/// The rule of the square. A pawn at home saves a move by its double step.
#[inline(always)]
fn outruns_king(board: &Board, us: Color, pawn: Square) -> bool {
    let path = fill_forward(us, us.advance(pawn.bit()));
    let pawn_moves = (7 - pawn.relative(us).rank()).min(5);
    let king_moves = board
        .king(!us)
        .distance(Square::at(pawn.file(), 7).relative(us));
    path & board.occupied() == 0 && pawn_moves + u8::from(board.turn != us) < king_moves
}

/// Rewards `us` for herding a king that has no men left.
#[inline(always)]
fn drive_bare_king(board: &Board, us: Color, sink: &mut impl TermSink) {
    let majors = board.side(us) & (board.role(Role::Rook) | board.role(Role::Queen));
    if majors == 0 && !several(board.officers(us)) {
        return;
    }
    let hunter = board.king(us);
    let prey = board.king(!us);
    let from_centre = 6 - prey.folded_file() - prey.rank().min(7 - prey.rank());
    let apart = hunter.file().abs_diff(prey.file()) + hunter.rank().abs_diff(prey.rank());
    sink.add(us, BARE_KING_EDGE, from_centre.into());
    sink.add(us, BARE_KING_DISTANCE, apart.into());
    let bishops = board.role(Role::Bishop);
    if majors == 0 && count(bishops) == 1 {
        let file = if bishops & LIGHT_SQUARES != 0 {
            prey.file()
        } else {
            7 - prey.file()
        };
        sink.add(us, BARE_KING_CORNER, file.abs_diff(prey.rank()).into());
    }
}

#[inline(always)]
fn officer_points(board: &Board, color: Color) -> i32 {
    3 * count(board.officers(color))
        + 2 * count(board.pieces(color, Role::Rook))
        + 6 * count(board.pieces(color, Role::Queen))
}
