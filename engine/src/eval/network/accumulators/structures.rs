//! The sums of the fine rows that depend on pawns and kings alone, for the structures that were seen last.

use super::add_fine;
use crate::board::{Board, Color};
use crate::cpu::prefetch_all;
use crate::eval::network::{LANES, Network, Row, structure};

/// With more, the cache would crowd the network's own rows out of the processor's.
const SLOTS: usize = 1 << 10;

/// Holds a pure function of the whole key, so it changes no result and never needs clearing.
pub struct Structures {
    keys: Box<[u64; SLOTS]>,
    /// White's and Black's sums, indexed by slot and then by tile.
    sums: Vec<[Row; 2]>,
}

impl Structures {
    pub fn new(network: &Network) -> Structures {
        Structures {
            keys: Box::new([0; SLOTS]),
            sums: vec![[Row([0; LANES]); 2]; SLOTS * network.tiles().len()],
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, board: &Board) {
        let tiles = self.sums.len() / SLOTS;
        prefetch_all(&self.sums[board.pawn_king_key as usize % SLOTS * tiles]);
    }

    /// White's and Black's sums for each tile of the network that the cache was made for.
    #[inline(always)]
    pub fn probe(&mut self, network: &Network, board: &Board) -> &[[Row; 2]] {
        let tiles = network.fine_tiles();
        let slot = board.pawn_king_key as usize % SLOTS;
        let sums = &mut self.sums[slot * tiles.len()..][..tiles.len()];
        if self.keys[slot] != board.pawn_king_key {
            self.keys[slot] = board.pawn_king_key;
            for side in [Color::White, Color::Black] {
                let rows = structure::rows(board, side);
                for (tile, sums) in tiles.iter().zip(&mut *sums) {
                    sums[side as usize] = add_fine(Row([0; LANES]), tile, &rows);
                }
            }
        }
        sums
    }
}
