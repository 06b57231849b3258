//! Static exchange evaluation: what a move wins if both sides keep taking on its square.

use super::{Board, Move, Piece, Role};
use crate::cpu::Cpu;

/// The worth of each role. A king is never taken, and an empty square is worth nothing.
const WORTH: [i32; 8] = [100, 320, 320, 500, 950, 0, 0, 0];

/// A piece's worth in exchanges, in centipawns.
#[inline(always)]
pub fn worth(piece: Piece) -> i32 {
    WORTH[piece.role_index()]
}

impl Board {
    /// Whether the exchange gains at least `threshold`. Pins are ignored, and special moves count as even.
    #[inline(always)]
    pub fn exchange_reaches(&self, cpu: impl Cpu, mv: Move, threshold: i32) -> bool {
        if mv.is_castling() || mv.is_en_passant() {
            return threshold <= 0;
        }
        let to = mv.to();
        let mut surplus = worth(self.piece_on(to)) - threshold;
        let mut exposed = worth(self.piece_on(mv.from()));
        if let Some(role) = mv.promotion() {
            surplus += WORTH[role as usize] - exposed;
            exposed = WORTH[role as usize];
        }
        if surplus < 0 || surplus >= exposed {
            return surplus >= 0;
        }

        // `leader` has just captured and is `surplus` above its goal, with a piece worth `exposed` at stake.
        let mut leader = self.turn;
        let mut occupied = self.occupied() ^ mv.from().bit();
        loop {
            let attackers = self.attackers(cpu, !leader, to, occupied) & occupied;
            if attackers == 0 {
                break;
            }
            let role = cpu.meeting(&self.roles, attackers).trailing_zeros() as usize % 8;
            let cheapest = attackers & self.roles[role];
            occupied ^= cheapest & cheapest.wrapping_neg();
            if role == Role::King as usize
                && self.attackers(cpu, leader, to, occupied) & occupied != 0
            {
                break;
            }
            // The mover wins ties, so the other side's goal is one point further.
            leader = !leader;
            surplus = exposed - surplus - 1;
            exposed = WORTH[role];
            if surplus >= exposed {
                break;
            }
        }
        leader == self.turn
    }
}
