//! The squares that are unsafe for the side to move.

use super::geometry::{king_attacks, knight_attacks};
use super::{Bitboard, Board, Role, Squares};
use crate::cpu::Cpu;

#[derive(Clone, Copy, Default)]
pub struct Threats {
    /// The squares that the other side attacks.
    pub all: Bitboard,
    /// The squares that the other side attacks with men cheaper than each role, indexed by
    /// [`super::Piece::role_index`].
    pub by_cheaper: [Bitboard; 8],
}

impl Board {
    #[inline(always)]
    pub fn threats(&self, cpu: impl Cpu) -> Threats {
        let them = !self.turn;
        let occupied = self.occupied();
        let men = |role| Squares(self.pieces(them, role));
        let pawns = them.pawn_attacks(self.pieces(them, Role::Pawn));
        let knights = men(Role::Knight).fold(pawns, |set, from| set | knight_attacks(from));
        let minors = men(Role::Bishop).fold(knights, |set, from| {
            set | cpu.bishop_attacks(from, occupied)
        });
        let rooks =
            men(Role::Rook).fold(minors, |set, from| set | cpu.rook_attacks(from, occupied));
        let all = men(Role::Queen).fold(rooks | king_attacks(self.king(them)), |set, from| {
            set | cpu.bishop_attacks(from, occupied) | cpu.rook_attacks(from, occupied)
        });
        Threats {
            all,
            by_cheaper: [0, pawns, pawns, minors, rooks, 0, 0, 0],
        }
    }
}
