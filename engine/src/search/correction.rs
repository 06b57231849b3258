//! Correction histories: what searches have tended to add to the evaluation of similar positions.

use super::Params;
use super::history::{Arrival, LIMIT, nudge};
use crate::board::{Board, Color, Role};
use crate::cpu::prefetch;
use crate::heap::filled;

const SLOT_BITS: u32 = 13;
/// Each of the four entries is kept in this fraction of a centipawn.
const GRAIN: i32 = 128;
/// The weight at which an entry counts once.
const FULL_WEIGHT: i32 = 128;

/// The corrections to the evaluation, indexed by likeness and then by the side to move. Positions are alike in their
/// pawns and kings, in where White's pieces stand, in where Black's do, or in their last two moves.
pub struct Corrections(Box<[[i16; 2 << SLOT_BITS]; 4]>);

impl Corrections {
    pub fn new() -> Corrections {
        Corrections(filled([0; _]))
    }

    pub fn clear(&mut self) {
        self.0.as_flattened_mut().fill(0);
    }

    #[inline(always)]
    pub fn prefetch(&self, board: &Board, recent: [Arrival; 2]) {
        for (table, slot) in self.0.iter().zip(slots(board, recent)) {
            prefetch(&table[slot]);
        }
    }

    #[inline(always)]
    pub fn get(&self, board: &Board, recent: [Arrival; 2], params: &Params) -> i32 {
        let weights = [
            params.correction_pawns,
            params.correction_pieces,
            params.correction_pieces,
            params.correction_moves,
        ];
        self.0
            .iter()
            .zip(slots(board, recent))
            .zip(weights)
            .map(|((table, slot), weight)| weight * i32::from(table[slot]))
            .sum::<i32>()
            / (GRAIN * FULL_WEIGHT)
    }

    #[inline(always)]
    pub fn learn(&mut self, board: &Board, recent: [Arrival; 2], error: i32, depth: i32) {
        let bonus = (error * depth).clamp(-LIMIT / 4, LIMIT / 4);
        for (table, slot) in self.0.iter_mut().zip(slots(board, recent)) {
            nudge(&mut table[slot], bonus);
        }
    }
}

#[inline(always)]
fn slots(board: &Board, recent: [Arrival; 2]) -> [usize; 4] {
    let pieces = |color| {
        let set = board.side(color) & !board.role(Role::Pawn);
        // The multiplication below carries bits only upwards.
        set ^ set >> 29
    };
    let moves = (recent[0].index() << 10 | recent[1].index()) as u64;
    [
        board.pawn_king_key,
        pieces(Color::White),
        pieces(Color::Black),
        moves,
    ]
    .map(|key| {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize * 2
            + board.turn as usize
    })
}
