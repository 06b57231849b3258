//! Inputs that depend on the pawns and kings alone. Both sides see them, and each is the number of a fine row. They
//! are many, but they seldom change in a search, so their sums are cached.

use arrayvec::ArrayVec;

use super::cues::bits_at;
use super::layout::{PAWN_OFFSETS, PAWN_PAIRS, PAWN_STATES};
use super::view::View;
use crate::board::{Bitboard, Board, Color, FILE_A, Role, Square, Squares, sideways};
use crate::eval::pawns::fill_forward;

/// The most pawns that a board has.
const PAWNS: usize = 30;

/// There are up to three for each pawn. A pawn is also the first of a pair with up to 5 on its file and 6 on the next.
pub type Structure = ArrayVec<u16, { (3 + 5 + 6) * PAWNS }>;

/// The rows that `side` sees.
#[inline(always)]
pub fn rows(board: &Board, side: Color) -> Structure {
    let mut rows = Structure::new();
    let mut add = |row: usize| rows.push(row as u16);
    // From here on the board is as `side` sees it, and White stands for that side.
    let view = View::new(side, board.king(side));
    let pawns = [side, !side].map(|color| view.set(board.pieces(color, Role::Pawn)));
    let kings = [side, !side].map(|color| view.square(board.king(color)));
    for owner in [Color::White, Color::Black] {
        describe_pawns(owner, pawns, kings, &mut add);
    }
    describe_pairs(pawns, &mut add);
    rows
}

#[inline(always)]
fn describe_pawns(
    us: Color,
    pawns: [Bitboard; 2],
    kings: [Square; 2],
    add: &mut impl FnMut(usize),
) {
    let ours = pawns[us as usize];
    let theirs = pawns[!us as usize];

    // Each set of these two kinds lies within the one before it.
    let has_neighbour = sideways(fill_forward(us, ours) | fill_forward(!us, ours));
    let can_be_joined = fill_forward(us, sideways(ours));
    let is_joined = sideways(ours | us.advance(ours));
    let is_opposed = fill_forward(!us, theirs);
    let is_blocked = (!us).advance(theirs);

    let passed = !fill_forward(!us, (!us).advance(theirs | sideways(theirs)));
    for pawn in Squares(ours) {
        let support = bits_at(pawn, [has_neighbour, can_be_joined, is_joined]).count_ones();
        let obstruction = bits_at(pawn, [is_opposed, is_blocked]).count_ones();
        let state = (3 * support + obstruction) as usize;
        add(PAWN_STATES + 128 * state + 64 * us as usize + pawn.index());
        for (number, king) in kings.into_iter().enumerate() {
            if pawn.distance(king) <= 2 || passed & pawn.bit() != 0 {
                add(PAWN_OFFSETS + 15 * 15 * (2 * number + us as usize) + offset(pawn, king));
            }
        }
    }
}

/// Where a pawn is from a king, in a grid of 15 by 15 whose columns run towards the middle of the board.
#[inline(always)]
fn offset(pawn: Square, king: Square) -> usize {
    let column = if king.file() < 4 {
        7 + pawn.file() - king.file()
    } else {
        7 + king.file() - pawn.file()
    };
    let row = 7 + pawn.rank() - king.rank();
    15 * usize::from(row) + usize::from(column)
}

/// Names every two pawns that are on one file or on neighbouring files.
#[inline(always)]
fn describe_pairs([ours, theirs]: [Bitboard; 2], add: &mut impl FnMut(usize)) {
    let all = ours | theirs;
    // A pawn is one of 12 on its file, by its side and its rank.
    let number = |pawn: Square| usize::from(pawn.rank()) - 1 + 6 * bits_at(pawn, [theirs]);
    for first in Squares(all) {
        let above = FILE_A << first.index() << 8;
        let next_file = (FILE_A << first.file()) << 1 & !FILE_A;
        for second in Squares(all & (above | next_file)) {
            let files = usize::from(first.file() + second.file());
            add(PAWN_PAIRS + 12 * 12 * files + 12 * number(first) + number(second));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_name_the_pawns_on_the_board() {
        // White's pawn on e4 is blocked, and is defended by the one on d3. The kings are far away.
        let board = Board::from_fen("7k/8/8/4p3/4P3/3P4/8/K7 w").unwrap();
        let rows: Vec<_> = rows(&board, Color::White)
            .into_iter()
            .map(usize::from)
            .collect();
        let [d3, e4, e5] = [19, 28, 36];
        let files_d_and_e = PAWN_PAIRS + 144 * 7;
        let file_e = PAWN_PAIRS + 144 * 8;
        assert_eq!(
            rows,
            [
                PAWN_STATES + 128 * 3 + d3,
                PAWN_STATES + 128 * (3 * 3 + 2) + e4,
                PAWN_STATES + 128 * 2 + 64 + e5,
                files_d_and_e + 12 + 2,
                files_d_and_e + 12 + 9,
                file_e + 12 * 2 + 9,
            ]
        );
    }

    #[test]
    fn a_pawn_is_placed_from_each_king_that_is_near_and_a_passed_one_from_both() {
        let offsets = |fen| {
            let rows = rows(&Board::from_fen(fen).unwrap(), Color::White);
            let rows = rows.into_iter().map(usize::from);
            rows.filter_map(|row| row.checked_sub(PAWN_OFFSETS))
                .collect::<Vec<_>>()
        };
        // The rows are those of b2 from a1, and of b7 from a8.
        let from_black_king = 2 * 225;
        let near = [15 * 8 + 8, from_black_king + 225 + 15 * 6 + 8];
        assert_eq!(offsets("k7/1p6/8/8/8/8/1P6/K7 w"), near);
        let passed = [15 * 8 + 8, from_black_king + 15 + 13];
        assert_eq!(offsets("7k/8/8/8/8/8/1P6/K7 w"), passed);
    }
}
