//! What the move network is told about a quiet move: where it goes, how safe it is, and what it attacks and defends.

use crate::board::geometry::{king_attacks, knight_attacks};
use crate::board::{Bitboard, Board, Move, Role, Square, Squares};
use crate::cpu::Cpu;
use crate::eval::findings::Attacks;
use crate::eval::network::View;

/// The number of rows that each move has.
pub const TRAITS: usize = 5;

/// A move's kind is the role of its man, or else castling.
const CASTLING: usize = 6;
const KINDS: usize = CASTLING + 1;

// Each kind has a row for each square that it leaves and reaches, and for each answer to three sets of seven questions.
const ORIGIN: usize = 0;
const TARGET: usize = ORIGIN + 64;
const SAFETY: usize = TARGET + 64;
const THREATS: usize = SAFETY + 128;
const PURPOSE: usize = THREATS + 128;
const ROWS_OF_A_KIND: usize = PURPOSE + 128;
pub const ROWS: usize = KINDS * ROWS_OF_A_KIND;

/// The sets of squares that all of a position's moves are compared with. Arrays are indexed by the role that moves.
pub struct Survey<'a> {
    board: &'a Board,
    view: View,
    attacked: Bitboard,
    attacked_by_cheaper: [Bitboard; 8],
    attacked_by_sliders: Bitboard,
    defended: Bitboard,
    defended_by_pawns: Bitboard,
    defended_by_sliders: Bitboard,
    /// The other side's men that nothing defends.
    loose: Bitboard,
    /// The mover's men that are attacked by a cheaper man, or attacked and not defended.
    hanging: Bitboard,
    checking: [Bitboard; 8],
    /// The squares that are in line with the other king or queen, with at most one man between.
    aligned: [Bitboard; 8],
    /// The squares where a man probably hides that king or queen from one of the mover's bishops or rooks.
    masking: Bitboard,
}

impl<'a> Survey<'a> {
    /// `attacks` are White's and Black's.
    #[inline(always)]
    pub(in crate::eval) fn new(
        cpu: impl Cpu,
        board: &'a Board,
        attacks: &[Attacks; 2],
    ) -> Survey<'a> {
        let us = board.turn;
        let ours = &attacks[us as usize];
        let theirs = &attacks[!us as usize];
        let [our_pawns, _, our_bishops, our_rooks, our_queens] = ours.by_role;
        let [by_pawns, by_knights, by_bishops, by_rooks, by_queens] = theirs.by_role;
        let by_minors = by_pawns | by_knights | by_bishops;

        let occupied = board.occupied();
        let mut diagonals = 0;
        let mut straights = 0;
        let mut masking = 0;
        for target in Squares(board.pieces(!us, Role::King) | board.pieces(!us, Role::Queen)) {
            let diagonal = cpu.bishop_attacks(target, occupied);
            let straight = cpu.rook_attacks(target, occupied);
            diagonals |= cpu.bishop_attacks(target, occupied & !diagonal);
            straights |= cpu.rook_attacks(target, occupied & !straight);
            masking |= diagonal & our_bishops | straight & our_rooks;
        }

        let harassed = board.officers(us) & by_pawns
            | board.pieces(us, Role::Rook) & by_minors
            | board.pieces(us, Role::Queen) & (by_minors | by_rooks);
        Survey {
            board,
            view: View::new(us, board.king(us)),
            attacked: theirs.all,
            attacked_by_cheaper: [
                0,
                by_pawns,
                by_pawns,
                by_minors,
                by_minors | by_rooks,
                0,
                0,
                0,
            ],
            attacked_by_sliders: by_bishops | by_rooks | by_queens,
            defended: ours.all,
            defended_by_pawns: our_pawns,
            defended_by_sliders: our_bishops | our_rooks | our_queens,
            loose: board.side(!us) & !theirs.all,
            hanging: board.side(us) & theirs.all & !ours.all | harassed,
            checking: board.checking_squares(cpu),
            aligned: [0, 0, diagonals, straights, diagonals | straights, 0, 0, 0],
            masking,
        }
    }

    /// The rows of a quiet move, counted from the first row of traits.
    #[inline(always)]
    pub fn traits(&self, cpu: impl Cpu, mv: Move) -> [usize; TRAITS] {
        let board = self.board;
        let piece = board.piece_on(mv.from());
        let role = piece.role_index();
        let (kind, target) = if mv.is_castling() {
            (CASTLING, mv.castling_targets().0)
        } else {
            (role, mv.to())
        };
        let from = mv.from().bit();
        let to = target.bit();
        let before = self.reach(cpu, role, mv.from(), board.occupied());
        let after = self.reach(cpu, role, target, board.occupied() ^ from);
        let gained = after & !before;
        let abandoned = before & !after;
        let ours = board.side(board.turn);
        let victims = gained & board.side(!board.turn);
        let danger = self.attacked_by_cheaper[role];
        let loses_material = self.attacked & to != 0 && !board.exchange_reaches(cpu, mv, 0);

        let safety = answers([
            loses_material,
            danger & to != 0,
            self.attacked & to != 0,
            self.defended_by_pawns & to != 0,
            danger & from != 0,
            self.attacked & from != 0,
            self.defended & from != 0,
        ]);
        let threats = answers([
            loses_material,
            self.checking[role] & to != 0,
            victims & board.role(Role::Queen) != 0,
            victims & board.role(Role::Rook) != 0,
            victims & (board.role(Role::Knight) | board.role(Role::Bishop)) != 0,
            victims & board.role(Role::Pawn) != 0,
            victims & self.loose != 0,
        ]);
        let purpose = answers([
            gained & self.hanging & !from != 0,
            abandoned & ours & self.attacked != 0,
            self.masking & from != 0,
            self.defended_by_sliders & from != 0,
            self.attacked_by_sliders & to != 0,
            self.aligned[role] & to != 0,
            gained & self.checking[role] & !self.attacked & !ours != 0,
        ]);

        let first = kind * ROWS_OF_A_KIND;
        [
            first + ORIGIN + self.view.row(piece, mv.from()) % 64,
            first + TARGET + self.view.row(piece, target) % 64,
            first + SAFETY + safety,
            first + THREATS + threats,
            first + PURPOSE + purpose,
        ]
    }

    /// The squares that one of the mover's men would attack from `square`.
    #[inline(always)]
    fn reach(&self, cpu: impl Cpu, role: usize, square: Square, occupied: Bitboard) -> Bitboard {
        match Role::ALL[role] {
            Role::Pawn => self.board.turn.pawn_attacks(square.bit()),
            Role::Knight => knight_attacks(square),
            Role::Bishop => cpu.bishop_attacks(square, occupied),
            Role::Rook => cpu.rook_attacks(square, occupied),
            Role::Queen => {
                cpu.bishop_attacks(square, occupied) | cpu.rook_attacks(square, occupied)
            }
            Role::King => king_attacks(square),
        }
    }
}

/// A bit for each answer, the first lowest.
#[inline(always)]
fn answers(answers: impl IntoIterator<Item = bool, IntoIter: DoubleEndedIterator>) -> usize {
    answers
        .into_iter()
        .rev()
        .fold(0, |bits, answer| 2 * bits + usize::from(answer))
}
