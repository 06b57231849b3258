//! Inputs that describe each officer, each king's neighbourhood and the material. Like the cues, they are worked out
//! for every position, and only the side to move sees them. Each is the number of a fine row.

use super::layout::{CASTLING, FREEDOM, MATERIAL, PAWN_COUNTS, POSTS, RINGS, SIGNATURES, TARGETS};
use super::view::View;
use crate::board::geometry::king_attacks;
use crate::board::{Bitboard, Board, Color, FILE_A, LIGHT_SQUARES, Role, Squares, count};
use crate::cpu::Cpu;
use crate::eval::findings::{Attacks, Findings, Reach};
use crate::eval::pawns::fill_forward;

/// Gives `add` each detail.
#[inline(always)]
pub(in crate::eval) fn gather(
    cpu: impl Cpu,
    board: &Board,
    findings: &Findings,
    mut add: impl FnMut(usize),
) {
    let view = View::new(board.turn, board.king(board.turn));
    let [white, black] = &findings.attacks;
    add(CASTLING + castling(board, view));
    add(MATERIAL + SIGNATURES * signature(board, board.turn) + signature(board, !board.turn));
    add(PAWN_COUNTS + 9 * pawn_count(board, board.turn) + pawn_count(board, !board.turn));
    let sides = [
        Side::new(board, Color::White, white, black),
        Side::new(board, Color::Black, black, white),
    ];
    sides[0].describe_king(view, &mut add);
    sides[1].describe_king(view, &mut add);
    sides[0].describe_officers(cpu, view, findings.reach, &mut add);
    sides[1].describe_officers(cpu, view, findings.reach, &mut add);
}

/// One side of a position.
struct Side<'a> {
    board: &'a Board,
    us: Color,
    ours: &'a Attacks,
    theirs: &'a Attacks,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn new(board: &'a Board, us: Color, ours: &'a Attacks, theirs: &'a Attacks) -> Side<'a> {
        Side {
            board,
            us,
            ours,
            theirs,
        }
    }

    /// Tells which of the squares around the king are attacked, which hold its own men, and which are defended.
    #[inline(always)]
    fn describe_king(&self, view: View, add: &mut impl FnMut(usize)) {
        let king = self.board.king(self.us);
        let owner = usize::from(self.us != self.board.turn);
        // The king's own square is left out of each set, so its bit is free to say this.
        let faces_queen = usize::from(self.board.pieces(!self.us, Role::Queen) != 0) << 4;
        let sets = [
            self.theirs.all,
            self.board.side(self.us),
            self.ours.without_king,
        ];
        for (number, set) in sets.into_iter().enumerate() {
            let pattern = view.around(king, set & king_attacks(king));
            add(RINGS + 512 * (2 * number + owner) + (pattern | faces_queen));
        }
    }

    #[inline(always)]
    fn describe_officers(
        &self,
        cpu: impl Cpu,
        view: View,
        reach: &Reach,
        add: &mut impl FnMut(usize),
    ) {
        let Side {
            board,
            us,
            ours,
            theirs,
        } = *self;
        let minors = board.role(Role::Knight) | board.role(Role::Bishop);
        let majors = board.role(Role::Rook) | board.role(Role::Queen);
        let enemies = board.side(!us);

        let [first, second, third] = self.posts();
        let standings = [first, second, third, ours.all, theirs.all, 0, 0, 0];
        let enemy_ring = king_attacks(board.king(!us));
        let open = !(board.side(us) | theirs.by_role[0]);
        let safe_for_majors = open & !theirs.all;
        let safe_for_minors = safe_for_majors | open & ours.by_role[0];
        let targets = [
            enemies & board.role(Role::Pawn) & !theirs.by_role[0],
            enemies & minors,
            enemies & majors,
            enemies & !theirs.all,
            board.side(us) & theirs.all,
            board.officers(us),
            us.view(!0 << 32) & !theirs.all,
            0,
        ];

        for square in Squares(board.officers(us)) {
            // The pawns' two grids come before the officers'.
            let place = view.row(board.piece_on(square), square) - 2 * 64;
            let kind = place / 64;
            let reach = reach[square.index()];
            let standing = cpu.meeting(&standings, square.bit());
            let (post, exposure) = (standing % 8, standing / 8);
            add(POSTS + 512 * post + place);

            let safe = if minors & square.bit() != 0 {
                safe_for_minors
            } else {
                safe_for_majors
            };
            let moves = count(reach & safe).min(7) as usize;
            let pressure = count(reach & enemy_ring).min(3) as usize;
            add(FREEDOM + 128 * kind + 32 * exposure + 8 * pressure + moves);

            add(TARGETS + 128 * kind + cpu.meeting(&targets, reach));
        }
    }

    /// Three sets of officers, which tell how each stands among the pawns. They ask each role its own questions.
    #[inline(always)]
    fn posts(&self) -> [Bitboard; 3] {
        let Side { board, us, .. } = *self;
        let pawns = board.pieces(us, Role::Pawn);
        let facing_pawns = fill_forward(!us, board.pieces(!us, Role::Pawn));

        // Does a pawn defend the knight, could one ever attack it, and does one shield it from the front?
        let knights = [
            self.ours.by_role[0],
            fill_forward(!us, self.theirs.by_role[0]),
            facing_pawns,
        ];
        // Is the rook or queen behind a pawn of its own, does it face one of the enemy's, and is it defended?
        let majors = [fill_forward(!us, pawns), facing_pawns, self.ours.all];
        // How many of its own pawns are on the bishop's colour, in two bits, and is an enemy bishop on it?
        let mut bishops = [0; 3];
        for shade in [LIGHT_SQUARES, !LIGHT_SQUARES] {
            let crowd = count(pawns & shade).min(5) * 2 / 3;
            let has_rival = board.pieces(!us, Role::Bishop) & shade != 0;
            let answers = [crowd & 1 != 0, crowd & 2 != 0, has_rival];
            for (set, answer) in bishops.iter_mut().zip(answers) {
                *set |= shade * Bitboard::from(answer);
            }
        }

        let mut posts = [0; 3];
        for (number, post) in posts.iter_mut().enumerate() {
            *post = knights[number] & board.role(Role::Knight)
                | bishops[number] & board.role(Role::Bishop)
                | majors[number] & (board.role(Role::Rook) | board.role(Role::Queen));
        }
        posts
    }
}

/// A bit for each side and wing: whether a rook there may castle.
#[inline(always)]
fn castling(board: &Board, view: View) -> usize {
    const QUEENSIDE: Bitboard = FILE_A * 0x0f;
    let near_wing = view.set(QUEENSIDE);
    let rights = |color: Color| {
        let rooks = board.castling_rooks() & board.side(color);
        usize::from(rooks & near_wing != 0) + 2 * usize::from(rooks & !near_wing != 0)
    };
    4 * rights(board.turn) + rights(!board.turn)
}

/// A number below [`SIGNATURES`] for a side's officers. Those that only a promotion gives are not counted.
#[inline(always)]
fn signature(board: &Board, color: Color) -> usize {
    let men = |role, most| count(board.pieces(color, role)).min(most) as usize;
    men(Role::Knight, 2)
        + 3 * men(Role::Bishop, 2)
        + 9 * men(Role::Rook, 2)
        + 27 * men(Role::Queen, 1)
}

#[inline(always)]
fn pawn_count(board: &Board, color: Color) -> usize {
    count(board.pieces(color, Role::Pawn)).min(8) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::tests::cues_and_details;

    #[test]
    fn details_name_what_is_on_the_board() {
        // White's knight is on an outpost, from which it attacks a loose rook. Only Black may castle.
        let board = Board::from_fen("4k2r/5Np1/4P3/8/8/8/8/1K6 w k").unwrap();
        let (_, details) = cues_and_details(&board);
        let one_knight = 1;
        let one_rook = 9;
        assert_eq!(
            details[..3],
            [
                CASTLING + 0b00_10,
                MATERIAL + SIGNATURES * one_knight + one_rook,
                PAWN_COUNTS + 9 + 1
            ]
        );

        // Of the squares around Black's king, White attacks d7, f7 and d8.
        assert_eq!(details[6], RINGS + 512 + 0b000_001_101);

        let f7 = 53;
        let defended_by_a_pawn = 0b001;
        // It is safe on d6, e5, g5 and h8, but not on d8 or h6. It is defended and attacked.
        let freedom = 32 * 0b11 + 8 + 4;
        // It attacks a major piece, a loose man, and undefended squares in Black's half.
        let targets = 0b100_1100;
        assert_eq!(
            details[9..12],
            [
                POSTS + 512 * defended_by_a_pawn + f7,
                FREEDOM + freedom,
                TARGETS + targets
            ]
        );
    }
}
