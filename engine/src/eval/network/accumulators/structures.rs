//! The sums of one tile's fine rows that depend on pawns and kings alone, for the structures that were seen last.

use crate::board::{Bitboard, Board, Color, zobrist};
use crate::cpu::{Cpu, FineRow, Row, prefetch_all};
use crate::eval::network::{FINE_ROWS, Structure};
use crate::heap::filled;

/// With more, the cache would crowd the network's own rows out of the processor's.
const SLOTS: usize = 1 << 10;
const PAWN_SLOTS: usize = 1 << 8;

/// Holds a pure function of the whole key, so it changes no result and never needs clearing.
pub struct Structures {
    keys: Box<[u64; SLOTS]>,
    /// White's and Black's sums.
    sums: Box<[[Row; 2]; SLOTS]>,
    /// Half of the structures that are new differ from a recent one only in the kings.
    pawns: PawnSums,
}

/// The sums of the rows that depend on pawns alone, for one side's view of them. A slot begins with no pawns.
struct PawnSums {
    pawns: Box<[[Bitboard; 2]; PAWN_SLOTS]>,
    sums: Box<[Row; PAWN_SLOTS]>,
}

impl Structures {
    pub fn new() -> Structures {
        Structures {
            keys: filled(0),
            sums: filled([Row::ZERO; 2]),
            pawns: PawnSums {
                pawns: filled([0; 2]),
                sums: filled(Row::ZERO),
            },
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, board: &Board) {
        prefetch_all(&self.sums[board.pawn_king_key as usize % SLOTS]);
    }

    /// White's and Black's sums. `rows` must be the same in every call.
    #[inline(always)]
    pub fn probe(
        &mut self,
        cpu: impl Cpu,
        rows: &[FineRow; FINE_ROWS],
        board: &Board,
    ) -> &[Row; 2] {
        let slot = board.pawn_king_key as usize % SLOTS;
        let sums = &mut self.sums[slot];
        if self.keys[slot] != board.pawn_king_key {
            self.keys[slot] = board.pawn_king_key;
            for side in [Color::White, Color::Black] {
                let structure = Structure::new(board, side);
                let mut sum = self.pawns.probe(cpu, rows, &structure);
                structure.gather_for_kings(
                    #[inline(always)]
                    |row| cpu.add_fine(&mut sum, &rows[row]),
                );
                sums[side as usize] = sum;
            }
        }
        sums
    }
}

impl PawnSums {
    #[inline(always)]
    fn probe(&mut self, cpu: impl Cpu, rows: &[FineRow; FINE_ROWS], structure: &Structure) -> Row {
        let [ours, theirs] = structure.pawns;
        let slot = zobrist::mix(ours ^ theirs.rotate_left(28)) as usize % PAWN_SLOTS;
        if self.pawns[slot] != structure.pawns {
            let mut sum = Row::ZERO;
            structure.gather_for_pawns(
                #[inline(always)]
                |row| cpu.add_fine(&mut sum, &rows[row]),
            );
            self.pawns[slot] = structure.pawns;
            self.sums[slot] = sum;
        }
        self.sums[slot]
    }
}
