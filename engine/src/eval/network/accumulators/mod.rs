//! The hidden sums, kept up to date by the difference between two boards.
//!
//! Each view remembers the last board that it saw. Successive evaluations in a search differ by a few men, so
//! no stack follows the moves, and a result depends on its position alone.

mod structures;

use std::sync::Arc;

use structures::Structures;

use super::{
    BIAS_ROW, Base, CENTIPAWNS, HIDDEN_ONE, Network, OUTPUT_ONE, ROWS, Tile, View, cues, details,
    output_row,
};
use crate::board::{Board, Color, Role, Squares};
use crate::cpu::{Cpu, Row};
use crate::eval::findings::Findings;

pub struct Accumulators {
    network: Arc<Network>,
    /// One for each of the network's tiles.
    tiles: Vec<TileSums>,
}

struct TileSums {
    men: Men,
    structures: Structures,
}

/// The sums of the bias and the men's rows, and the boards that they were last brought up to. Both are indexed by view.
struct Men {
    sums: [Row; 4],
    seen: [Board; 4],
}

impl Accumulators {
    pub fn new(network: Arc<Network>) -> Accumulators {
        let empty = |tile: Tile| TileSums {
            men: Men {
                sums: [tile.rows[BIAS_ROW]; 4],
                seen: [Board::EMPTY; 4],
            },
            structures: Structures::new(),
        };
        Accumulators {
            tiles: network.tiles().map(empty).collect(),
            network,
        }
    }

    #[inline(always)]
    pub fn base(&self) -> Base {
        self.network.base
    }

    #[inline(always)]
    pub fn prefetch_structure(&self, board: &Board) {
        for tile in &self.tiles {
            tile.structures.prefetch(board);
        }
    }

    /// The network's output in centipawns, for the side to move.
    #[inline(always)]
    pub(in crate::eval) fn evaluate(
        &mut self,
        cpu: impl Cpu,
        board: &Board,
        findings: &Findings,
    ) -> i32 {
        const ONE: i64 = HIDDEN_ONE as i64 * HIDDEN_ONE as i64 * OUTPUT_ONE as i64;
        let mut total = 0i32;
        for (tile, sums) in self.network.tiles().zip(&mut self.tiles) {
            // Otherwise the compiler works out every input before this loop, and has no registers to keep them in.
            let (board, findings) = std::hint::black_box((board, findings));
            total = total.wrapping_add(sums.output(cpu, tile, board, findings));
        }
        (i64::from(total) * i64::from(CENTIPAWNS) / ONE) as i32
    }
}

impl TileSums {
    /// Each input's row is added as soon as the input is known, so that the wait for the row overlaps the work on the next.
    #[inline(always)]
    fn output(&mut self, cpu: impl Cpu, tile: Tile, board: &Board, findings: &Findings) -> i32 {
        let structures = self.structures.probe(cpu, tile.fine_rows, board);
        let output = output_row(board.occupied());

        let mut waiting = structures[!board.turn as usize];
        cpu.halve(&mut waiting);
        cpu.add(
            &mut waiting,
            &self.men.sum_for(!board.turn, cpu, tile.rows, board),
        );
        let total = cpu.weigh_squares(&waiting, HIDDEN_ONE, &tile.rows[output + 1]);

        let mut moving = structures[board.turn as usize];
        details::gather(
            cpu,
            board,
            findings,
            #[inline(always)]
            |row| cpu.add_fine(&mut moving, &tile.fine_rows[row]),
        );
        cpu.halve(&mut moving);
        cues::gather(
            cpu,
            board,
            findings,
            #[inline(always)]
            |row| cpu.add(&mut moving, &tile.rows[row]),
        );
        cpu.add(
            &mut moving,
            &self.men.sum_for(board.turn, cpu, tile.rows, board),
        );
        total.wrapping_add(cpu.weigh_squares(&moving, HIDDEN_ONE, &tile.rows[output]))
    }
}

impl Men {
    /// Brings the sum of `side`'s view up to date with `board`, and returns it.
    #[inline(always)]
    fn sum_for(&mut self, side: Color, cpu: impl Cpu, rows: &[Row; ROWS], board: &Board) -> Row {
        let view = View::new(side, board.king(side));
        let seen = &mut self.seen[view.index()];
        let mut changed = seen.side(Color::White) ^ board.side(Color::White);
        for role in Role::ALL {
            changed |= seen.role(role) ^ board.role(role);
        }
        let mut sum = self.sums[view.index()];
        for square in Squares(changed & seen.occupied()) {
            cpu.subtract(&mut sum, &rows[view.row(seen.piece_on(square), square)]);
        }
        for square in Squares(changed & board.occupied()) {
            cpu.add(&mut sum, &rows[view.row(board.piece_on(square), square)]);
        }
        self.sums[view.index()] = sum;
        *seen = *board;
        sum
    }
}
