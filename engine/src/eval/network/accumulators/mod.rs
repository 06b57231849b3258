//! The hidden sums, kept up to date by the difference between two boards.
//!
//! Each view remembers the last board that it saw. Successive evaluations in a search differ by a few men, so
//! no stack follows the moves, and a result depends on its position alone.

mod kernel;
mod structures;

use std::sync::Arc;

pub use kernel::Kernel;

use structures::Structures;

use super::{
    BIAS_ROW, CENTIPAWNS, FINE_ROWS, FineRow, HIDDEN_ONE, Hints, Network, OUTPUT_ONE, ROWS, Row,
    View, output_row,
};
use crate::board::{Bitboard, Board, Role, Squares};
use crate::cpu::prefetch_all;

pub struct Accumulators {
    kernel: Kernel,
    network: Arc<Network>,
    seen: [Board; 4],
    /// The sums, indexed by tile and then by view.
    sums: Vec<[Row; 4]>,
    structures: Structures,
}

/// The work on one sum of one tile.
pub(super) struct Step<'a> {
    pub gone: Men<'a>,
    pub come: Men<'a>,
    pub tile: &'a [Row; ROWS],
    pub cues: &'a [u16],
    /// The sum of the fine rows, in the unit of the others.
    pub fine: Row,
    pub output: &'a Row,
}

/// The rows to subtract from a sum, or to add to it.
#[derive(Clone, Copy)]
pub(super) struct Men<'a> {
    tile: &'a [Row; ROWS],
    view: View,
    board: &'a Board,
    squares: Bitboard,
}

impl Accumulators {
    pub fn new(network: Arc<Network>, kernel: Kernel) -> Accumulators {
        let sums = network
            .tiles()
            .iter()
            .map(|tile| [tile[BIAS_ROW]; 4])
            .collect();
        Accumulators {
            kernel,
            structures: Structures::new(&network),
            network,
            seen: [Board::EMPTY; 4],
            sums,
        }
    }

    #[inline(always)]
    pub fn prefetch_structure(&self, board: &Board) {
        self.structures.prefetch(board);
    }

    /// Only the first tile's row is fetched, since the others have the time that it takes to add that one up.
    #[inline(always)]
    pub fn prefetch_fine_row(&self, row: usize) {
        prefetch_all(&self.network.fine_rows[row]);
    }

    /// The network's output in centipawns, for the side to move.
    #[inline(always)]
    pub fn evaluate(&mut self, board: &Board, hints: &Hints) -> i32 {
        const ONE: i64 = HIDDEN_ONE as i64 * HIDDEN_ONE as i64 * OUTPUT_ONE as i64;
        (i64::from(self.kernel.run(self, board, hints)) * i64::from(CENTIPAWNS) / ONE) as i32
    }

    /// `step` updates a sum by the men gone and come. It then adds the cues and the fine rows to a copy, and returns
    /// that copy's activations times the output weights.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        board: &Board,
        hints: &Hints,
        step: impl Fn(&mut Row, Step) -> i32,
    ) -> i32 {
        let mut total = 0i32;
        let output = output_row(board.occupied());
        let structures = self.structures.probe(&self.network, board);
        for (side, cues, details, output) in [
            (board.turn, &hints.cues[..], &hints.details[..], output),
            (!board.turn, &[], &[], output + 1),
        ] {
            let view = View::new(side, board.king(side));
            let seen = &mut self.seen[view.index()];
            let changed = Role::ALL
                .into_iter()
                .fold(seen.side(side) ^ board.side(side), |changed, role| {
                    changed | seen.role(role) ^ board.role(role)
                });
            let tiles = self.network.tiles().iter().zip(self.network.fine_tiles());
            let sums = self.sums.iter_mut().zip(structures);
            for ((tile, fine_tile), (sums, structures)) in tiles.zip(sums) {
                let mut fine = add_fine(structures[side as usize], fine_tile, details);
                for unit in &mut fine.0 {
                    *unit >>= 1;
                }
                let men = |board| Men {
                    tile,
                    view,
                    board,
                    squares: changed & Board::occupied(board),
                };
                let work = Step {
                    gone: men(seen),
                    come: men(board),
                    tile,
                    cues,
                    fine,
                    output: &tile[output],
                };
                total = total.wrapping_add(step(&mut sums[view.index()], work));
            }
            *seen = *board;
        }
        total
    }
}

#[inline(always)]
fn add_fine(Row(mut sum): Row, tile: &[FineRow; FINE_ROWS], rows: &[u16]) -> Row {
    for &row in rows {
        let FineRow(row) = &tile[usize::from(row)];
        for (unit, &weight) in sum.iter_mut().zip(row) {
            *unit = unit.wrapping_add(weight.into());
        }
    }
    Row(sum)
}

impl<'a> Iterator for Men<'a> {
    type Item = &'a Row;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a Row> {
        let square = Squares(self.squares).next()?;
        self.squares &= self.squares - 1;
        Some(&self.tile[self.view.row(self.board.piece_on(square), square)])
    }
}
