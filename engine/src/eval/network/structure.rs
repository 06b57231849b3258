//! Inputs that depend on the pawns and kings alone. Both sides see them, and each is the number of a fine row. They
//! are many, but they seldom change in a search, so their sums are cached.

use super::cues::bits_at;
use super::layout::{PAWN_OFFSETS, PAWN_PAIRS, PAWN_STATES};
use super::view::View;
use crate::board::geometry::king_attacks;
use crate::board::{Bitboard, Board, Color, Role, Square, Squares, count, sideways};
use crate::eval::pawns::fill_forward;

/// The most pawns that a board has.
const PAWNS: usize = 30;
/// A pawn is the first of a pair with up to 5 on its file and 6 on the next. This is that number, rounded up to what
/// a processor copies at once.
const PARTNERS: usize = 16;

/// The pawns and kings as one side sees them. In each pair, that side's come first, and count as White's.
pub struct Structure {
    pub pawns: [Bitboard; 2],
    kings: [Square; 2],
}

impl Structure {
    #[inline(always)]
    pub fn new(board: &Board, side: Color) -> Structure {
        let view = View::new(side, board.king(side));
        Structure {
            pawns: [
                view.set(board.pieces(side, Role::Pawn)),
                view.set(board.pieces(!side, Role::Pawn)),
            ],
            kings: [
                view.square(board.king(side)),
                view.square(board.king(!side)),
            ],
        }
    }

    /// Gives `add` every row.
    #[inline(always)]
    pub fn gather(&self, mut add: impl FnMut(usize)) {
        self.gather_for_pawns(&mut add);
        self.gather_for_kings(&mut add);
    }

    /// Gives `add` the rows that depend on the pawns alone.
    #[inline(always)]
    pub fn gather_for_pawns(&self, mut add: impl FnMut(usize)) {
        describe_states(self.pawns, &mut add);
        describe_pairs(self.pawns, &mut add);
    }

    /// Gives `add` the other rows.
    #[inline(always)]
    pub fn gather_for_kings(&self, mut add: impl FnMut(usize)) {
        describe_offsets(self.pawns, self.kings, &mut add);
    }
}

/// Tells how well each pawn is supported, and how it is obstructed.
#[inline(always)]
fn describe_states([white, black]: [Bitboard; 2], add: &mut impl FnMut(usize)) {
    let states = |us: Color, ours: Bitboard, theirs: Bitboard| {
        // Each set of these two kinds lies within the one before it.
        let has_neighbour = sideways(fill_forward(us, ours) | fill_forward(!us, ours));
        let can_be_joined = fill_forward(us, sideways(ours));
        let is_joined = sideways(ours | us.advance(ours));
        let is_opposed = fill_forward(!us, theirs);
        let is_blocked = (!us).advance(theirs);
        // How many sets of each kind hold a pawn, as a number of two bits.
        [
            ours & (has_neighbour ^ can_be_joined ^ is_joined),
            ours & can_be_joined,
            ours & (is_opposed ^ is_blocked),
            ours & is_blocked,
        ]
    };
    let of_white = states(Color::White, white, black);
    let of_black = states(Color::Black, black, white);
    let either = |bit: usize| of_white[bit] | of_black[bit];
    for pawn in Squares(white | black) {
        let support = bits_at(pawn, [either(0), either(1)]);
        let obstruction = bits_at(pawn, [either(2), either(3)]);
        let place = 64 * bits_at(pawn, [black]) + pawn.index();
        add(PAWN_STATES + 128 * (3 * support + obstruction) + place);
    }
}

/// Tells where each pawn is from each king, if it is passed or the king is within two steps.
#[inline(always)]
fn describe_offsets(
    [white, black]: [Bitboard; 2],
    kings: [Square; 2],
    add: &mut impl FnMut(usize),
) {
    let guarded_by =
        |color: Color, pawns: Bitboard| fill_forward(color, color.advance(pawns | sideways(pawns)));
    let passed =
        white & !guarded_by(Color::Black, black) | black & !guarded_by(Color::White, white);
    for (number, king) in kings.into_iter().enumerate() {
        let ring = king_attacks(king);
        let wide = ring | sideways(ring);
        let near = wide | wide << 8 | wide >> 8;
        for pawn in Squares((white | black) & near | passed) {
            let grid = 2 * number + bits_at(pawn, [black]);
            add(PAWN_OFFSETS + 15 * 15 * grid + offset(pawn, king));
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
///
/// When the pawns are listed file by file, each one's partners are those that follow it. A fixed number of them is
/// copied and the surplus is cut off, since a loop over so few would cost a mispredicted branch for every pawn.
#[inline(always)]
fn describe_pairs([white, black]: [Bitboard; 2], add: &mut impl FnMut(usize)) {
    // In these sets a file takes the place of a rank.
    let all = transpose(white | black);
    let black = transpose(black);
    // A pawn is one of 12 on its file, by its side and its rank.
    let number = |pawn: Square| u16::from(pawn.file()) - 1 + 6 * bits_at(pawn, [black]) as u16;
    let file = |pawn: Square| 12 * 12 * u16::from(pawn.rank());

    let mut as_second = [0; PAWNS + PARTNERS];
    for (term, pawn) in as_second.iter_mut().zip(Squares(all)) {
        *term = file(pawn) + number(pawn);
    }
    let mut rows = [0; PAWNS * PARTNERS];
    let mut length = 0;
    for (following, pawn) in as_second[1..].windows(PARTNERS).zip(Squares(all)) {
        let as_first = PAWN_PAIRS as u16 + file(pawn) + 12 * number(pawn);
        for (row, as_second) in rows[length..][..PARTNERS].iter_mut().zip(following) {
            *row = as_first + as_second;
        }
        let partners = all & (0xffff << (8 * pawn.rank())) & (!1 << pawn.index());
        length += count(partners) as usize;
    }
    for &row in &rows[..length] {
        add(row.into());
    }
}

/// Reflects a set in the diagonal from a1 to h8, by exchanging squares, then blocks of 2 by 2, and then of 4 by 4.
#[inline(always)]
fn transpose(mut set: Bitboard) -> Bitboard {
    for (distance, lower) in [
        (7, 0x00aa_00aa_00aa_00aa),
        (14, 0x0000_cccc_0000_cccc),
        (28, 0x0000_0000_f0f0_f0f0),
    ] {
        let differing = (set ^ set >> distance) & lower;
        set ^= differing | differing << distance;
    }
    set
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::tests::random_positions;

    fn rows_for_white(board: &Board) -> Vec<usize> {
        let mut rows = Vec::new();
        Structure::new(board, Color::White).gather(|row| rows.push(row));
        rows
    }

    #[test]
    fn each_two_pawns_on_one_file_or_on_neighbouring_files_make_a_pair() {
        let check = |board: &Board| {
            let [white, black] = Structure::new(board, Color::White).pawns;
            let number = |pawn: Square| usize::from(pawn.rank() - 1) + 6 * bits_at(pawn, [black]);
            let mut expected = Vec::new();
            for first in Squares(white | black) {
                for second in Squares(white | black) {
                    let is_above = second.file() == first.file() && second.rank() > first.rank();
                    if is_above || second.file() == first.file() + 1 {
                        let files = usize::from(first.file() + second.file());
                        expected
                            .push(PAWN_PAIRS + 144 * files + 12 * number(first) + number(second));
                    }
                }
            }
            let mut pairs = rows_for_white(board);
            pairs.retain(|row| (PAWN_PAIRS..PAWN_OFFSETS).contains(row));
            pairs.sort_unstable();
            expected.sort_unstable();
            assert_eq!(pairs, expected, "{}", board.to_fen());
        };
        random_positions(30, |board, _| check(board));
        // No board has more pawns, or more pairs of them.
        check(&Board::from_fen("k7/3ppppp/3ppppp/3ppppp/3PPPPP/3PPPPP/3PPPPP/K7 w").unwrap());
    }

    #[test]
    fn rows_name_the_pawns_on_the_board() {
        // White's pawn on e4 is blocked, and is defended by the one on d3. The kings are far away.
        let board = Board::from_fen("7k/8/8/4p3/4P3/3P4/8/K7 w").unwrap();
        let rows = rows_for_white(&board);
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
            let rows = rows_for_white(&Board::from_fen(fen).unwrap()).into_iter();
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
