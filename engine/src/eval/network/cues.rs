//! Inputs that tell the network what the hand-written terms have already worked out: who attacks whom, which
//! pawns are passed, and how each king stands. From men on squares alone, it would need many times the games
//! to learn these. They change too often to be kept up to date, and only the side to move sees them.

use super::{MEN_ROWS, View};
use crate::board::geometry::{king_attacks, knight_attacks};
use crate::board::{Bitboard, Board, Color, Role, Square, Squares, count};
use crate::cpu::Cpu;
use crate::eval::findings::{Attacks, Findings};

/// The first of the rows that are indexed by an attacked man other than a king, and by its square.
const ATTACKED: usize = MEN_ROWS;
/// The first of the rows that are indexed by whether a passed pawn's next square is free, lost or occupied, and by the
/// pawn's side and square.
const PASSERS: usize = ATTACKED + 10 * 64;
/// The first of the rows that are indexed by a side's [`summaries`]. The mover's come first.
const SUMMARY: usize = PASSERS + 3 * 2 * 64;
const SUMMARIES: usize = 5;
/// The rows before this come in grids of 8 by 8, where neighbours mean nearly the same.
pub const GRID_ROWS: usize = SUMMARY + 2 * SUMMARIES * 64;
/// The first of the rows that are indexed by an attacked man, and by the kinds of men that attack and defend it.
const ATTACKERS: usize = GRID_ROWS;
/// The first of the rows that are indexed by the hand-written sum.
const VALUE: usize = ATTACKERS + 10 * 64;
pub const INPUT_ROWS: usize = VALUE + 64;

/// The most cues that a position has: two for each attacked man, and one for each other.
pub const MOST: usize = 2 * 30 + 16 + 2 * SUMMARIES + 1;

/// Gives `add` each cue's row.
#[inline(always)]
pub(in crate::eval) fn gather(
    cpu: impl Cpu,
    board: &Board,
    findings: &Findings,
    mut add: impl FnMut(usize),
) {
    let view = View::new(board.turn, board.king(board.turn));
    let [white, black] = &findings.attacks;
    let value = findings.value;
    add(VALUE + (32 + value * 32 / (value.abs() + 250)) as usize);
    let sides = [
        summaries(cpu, board, Color::White, white, black),
        summaries(cpu, board, Color::Black, black, white),
    ];
    for (side, cells) in sides.into_iter().enumerate() {
        for (number, cell) in cells.into_iter().enumerate() {
            add(SUMMARY + (2 * number + (side ^ board.turn as usize)) * 64 + cell);
        }
    }

    // For each man, the squares that the other side's set holds, or its own side's.
    let by_owner =
        |white, black| board.side(Color::White) & white | board.side(Color::Black) & black;
    let by_enemy =
        |role: Role| by_owner(black.by_role[role as usize], white.by_role[role as usize]);
    let traits = [
        by_enemy(Role::Pawn),
        by_enemy(Role::Knight) | by_enemy(Role::Bishop),
        by_enemy(Role::Rook),
        by_enemy(Role::Queen),
        by_owner(white.all, black.all),
        by_owner(white.by_role[0], black.by_role[0]),
        0,
        0,
    ];
    for square in Squares(by_owner(black.all, white.all) & !board.role(Role::King)) {
        let row = view.row(board.piece_on(square), square);
        add(ATTACKED + row);
        add(ATTACKERS + row / 64 * 64 + cpu.meeting(&traits, square.bit()));
    }

    let blocked = by_owner(board.occupied() >> 8, board.occupied() << 8);
    let stopped = by_owner((black.all & !white.all) >> 8, (white.all & !black.all) << 8);
    for square in Squares(findings.passed) {
        let state = bits_at(square, [stopped & !blocked, blocked]);
        add(PASSERS + state * 128 + view.row(board.piece_on(square), square));
    }
}

/// What `us` does to the other side. Each is a cell in a grid of two counts.
#[inline(always)]
fn summaries(
    cpu: impl Cpu,
    board: &Board,
    us: Color,
    ours: &Attacks,
    theirs: &Attacks,
) -> [usize; SUMMARIES] {
    let cell = |row: i32, column: i32| (8 * row.min(7) + column.min(7)) as usize;
    let [by_pawn, by_knight, by_bishop, by_rook, by_queen] = ours.by_role;
    let occupied = board.occupied();
    let king = board.king(!us);
    let queens = board.pieces(!us, Role::Queen);
    let lines = |from, [diagonal, straight]: [Bitboard; 2]| {
        [
            cpu.bishop_attacks(from, occupied & !diagonal),
            cpu.rook_attacks(from, occupied & !straight),
        ]
    };
    let sliders = |[diagonal, straight]: [Bitboard; 2], queens: Bitboard| {
        let bishops = board.pieces(us, Role::Bishop);
        let rooks = board.pieces(us, Role::Rook);
        count(diagonal & (bishops | queens) | straight & (rooks | queens))
    };

    let ring = king_attacks(king);
    let [diagonal, straight] = lines(king, [0; 2]);
    let checks = !board.side(us)
        & (knight_attacks(king) & by_knight
            | diagonal & (by_bishop | by_queen)
            | straight & (by_rook | by_queen));
    let king_pins = sliders(
        lines(king, [diagonal, straight]),
        board.pieces(us, Role::Queen),
    );

    let mut harassment = 0;
    let mut queen_pins = 0;
    if count(queens) == 1 {
        let queen = Square::first(queens);
        let [diagonal, straight] = lines(queen, [0; 2]);
        let posts = knight_attacks(queen) & by_knight | diagonal & by_bishop | straight & by_rook;
        harassment =
            1 + 2 * count(posts & !(board.side(us) | theirs.by_role[0]) & (by_pawn | !theirs.all));
        queen_pins = sliders(lines(queen, [diagonal, straight]), 0);
    }
    let steps = us.advance(board.pieces(us, Role::Pawn))
        & !(occupied | theirs.by_role[0])
        & (ours.all | !theirs.all);
    let their_half = us.view(!0 << 32);
    [
        cell(
            ours.king_attackers as i32 + count(ring & ours.all) / 2,
            count(ring & ours.all & !theirs.without_king),
        ),
        cell(
            2 * count(checks & !theirs.all).min(3) + i32::from(checks & theirs.all != 0),
            count(ring & !board.side(!us) & !ours.all),
        ),
        cell(
            count((diagonal | straight) & !board.side(!us)) / 2,
            count(their_half & ours.all & !theirs.all) / 2,
        ),
        cell(
            2 * count(us.pawn_attacks(steps) & board.officers(!us)),
            harassment,
        ),
        cell(3 * king_pins, 3 * queen_pins),
    ]
}

/// A bit for each set, the first lowest: whether it holds the square.
#[inline(always)]
pub(super) fn bits_at<const N: usize>(square: Square, sets: [Bitboard; N]) -> usize {
    sets.into_iter().rev().fold(0, |bits, set| {
        2 * bits + (set >> square.index() & 1) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::tests::cues_and_details;

    #[test]
    fn cues_name_what_is_on_the_board() {
        // Black's knight is pinned, attacked by a bishop and defended by a pawn. White's passed pawn is blocked.
        let board = Board::from_fen("4k3/1p6/2n4b/1B5P/8/8/P7/1K6 w").unwrap();
        let (cues, _) = cues_and_details(&board);
        let black_knight = 3 * 64;
        let c6 = 42;
        let h5 = 39;
        let (summaries, mut others): (Vec<_>, Vec<_>) = cues
            .into_iter()
            .partition(|row| (SUMMARY..GRID_ROWS).contains(row));
        others.retain(|&row| row < VALUE);
        assert_eq!(
            others,
            [
                ATTACKED + black_knight + c6,
                ATTACKERS + black_knight + 0b11_0010,
                PASSERS + 256 + h5
            ]
        );
        let pins = SUMMARY + 2 * 4 * 64;
        assert_eq!([summaries[4], summaries[9]], [pins + 3 * 8, pins + 64]);
    }
}
