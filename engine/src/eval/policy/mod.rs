//! The move network, which guesses how often each quiet move is the best of a position's quiet moves.
//!
//! The men and the cues that the side to move sees add their rows to a sum of hidden units, which are then
//! clipped. A move has one row for each of its `traits`. The sum of those rows, times the hidden units, is the
//! natural logarithm of the move's odds.

#[cfg(test)]
mod tests;
mod traits;

use std::sync::LazyLock;

use arrayvec::ArrayVec;

pub use traits::TRAITS;

use super::findings::Findings;
use super::network::{View, cues};
use super::{pawns, pieces};
use crate::board::{Board, MAX_MOVES, Move, Squares};
use crate::cpu::Cpu;
use traits::Survey;

/// The number of hidden units.
pub const UNITS: usize = 64;
/// The rows of the men and the cues come first, then the bias, and then the rows of the moves' traits.
pub const BIAS_ROW: usize = cues::INPUT_ROWS;
pub const TRAIT_ROWS: usize = BIAS_ROW + 1;
pub const ROWS: usize = TRAIT_ROWS + traits::ROWS;
/// The integer that stands for 1 in a weight.
pub const ONE: i16 = 256;

/// A move's *rarity* grows by this much when its chance of being the best one halves. A certain move's is 0.
pub const HALVING: i32 = 256;
/// Moves are not told apart beyond this rarity.
pub const RAREST: i32 = 16 * HALVING - 1;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([i16; UNITS]);

pub struct Policy(Box<[Row; ROWS]>);

/// What the move network sees of a position.
pub(crate) struct Sight<'a> {
    pub men: ArrayVec<u16, 32>,
    pub cues: ArrayVec<u16, { cues::MOST }>,
    pub survey: Survey<'a>,
}

impl<'a> Sight<'a> {
    #[inline(always)]
    pub fn new(cpu: impl Cpu, board: &'a Board) -> Sight<'a> {
        let view = View::new(board.turn, board.king(board.turn));
        let mut reach = [0; 64];
        let findings = Findings {
            attacks: pieces::attacks(cpu, board, &mut reach),
            reach: &reach,
            passed: pawns::passed(board),
            // The hand-written sum is left out, so that the network outlives a new fit of its weights.
            value: 0,
        };
        let mut sight = Sight {
            men: ArrayVec::new(),
            cues: ArrayVec::new(),
            survey: Survey::new(cpu, board, &findings.attacks),
        };
        for square in Squares(board.occupied()) {
            let row = view.row(board.piece_on(square), square);
            sight.men.push(row as u16);
        }
        cues::gather(
            cpu,
            board,
            &findings,
            #[inline(always)]
            |row| sight.cues.push(row as u16),
        );
        sight
    }
}

impl Policy {
    pub fn embedded() -> &'static Policy {
        static EMBEDDED: LazyLock<Policy> = LazyLock::new(|| {
            Policy::from_bytes(include_bytes!("weights.bin"))
                .expect("the embedded move network is whole")
        });
        &EMBEDDED
    }

    /// Reads rows of little-endian weights, or gives `None` if their number is wrong.
    pub fn from_bytes(bytes: &[u8]) -> Option<Policy> {
        let weights = bytes.as_chunks().0;
        let rows: Vec<Row> = weights
            .as_chunks()
            .0
            .iter()
            .map(|row| Row(row.map(i16::from_le_bytes)))
            .collect();
        rows.try_into().ok().map(Policy)
    }

    /// The rarity of each move. They must be all of the board's quiet moves, and the mover must not be in check.
    #[inline(always)]
    pub(crate) fn rarities(
        &self,
        cpu: impl Cpu,
        board: &Board,
        moves: impl Iterator<Item = Move>,
    ) -> ArrayVec<i32, MAX_MOVES> {
        let mut logarithms = ArrayVec::new();
        cpu.run(
            #[inline(always)]
            || {
                let sight = Sight::new(cpu, board);
                let hidden = self.hidden_units(&sight);
                for mv in moves {
                    let mut weights = [0; UNITS];
                    for row in sight.survey.traits(cpu, mv) {
                        add(&mut weights, &self.0[TRAIT_ROWS + row]);
                    }
                    logarithms.push(logarithm_of_odds(&hidden, &weights));
                }
            },
        );
        let whole = logarithm_of_sum(&logarithms);
        for logarithm in &mut logarithms {
            *logarithm = (whole - *logarithm).min(RAREST);
        }
        logarithms
    }

    /// In these units 32,768 stands for 1, so that the upper half of a product with a weight keeps enough of it.
    #[inline(always)]
    fn hidden_units(&self, sight: &Sight) -> [i16; UNITS] {
        let mut hidden = self.0[BIAS_ROW].0;
        for rows in [&sight.men[..], &sight.cues[..]] {
            for &row in rows {
                add(&mut hidden, &self.0[usize::from(row)]);
            }
        }
        for unit in &mut hidden {
            *unit = (*unit).clamp(0, ONE - 1) << 7;
        }
        hidden
    }
}

#[inline(always)]
fn add(sum: &mut [i16; UNITS], Row(row): &Row) {
    for unit in 0..UNITS {
        sum[unit] = sum[unit].wrapping_add(row[unit]);
    }
}

/// The result is in base 2, and in units of [`HALVING`].
#[inline(always)]
fn logarithm_of_odds(hidden: &[i16; UNITS], weights: &[i16; UNITS]) -> i32 {
    // The upper halves of the products take one instruction on most processors. In their sum, 128 stands for 1.
    let mut natural = 0i16;
    for unit in 0..UNITS {
        let product = i32::from(hidden[unit]) * i32::from(weights[unit]);
        natural = natural.wrapping_add((product >> 16) as i16);
    }
    // This is HALVING / ln 2.
    (369 * i32::from(natural)) >> 7
}

/// The logarithm of a sum, from those of its parts. All are in base 2, and in units of [`HALVING`].
///
/// Between two powers of 2 it takes the curve for a straight line. That is close enough, and unlike floating point
/// it gives the same result on every processor.
#[inline(always)]
fn logarithm_of_sum(logarithms: &[i32]) -> i32 {
    /// The greatest part counts as 2 to this power.
    const SCALE: u32 = 16;
    let Some(&greatest) = logarithms.iter().max() else {
        return 0;
    };
    let mut sum = 0;
    for logarithm in logarithms {
        let below = (greatest - logarithm).min(RAREST);
        let share = 2 * HALVING - below % HALVING;
        sum += (share * ((1 << SCALE) / (2 * HALVING))) >> (below / HALVING);
    }
    let doublings = sum.ilog2();
    let rest = (sum >> (doublings - HALVING.ilog2())) - HALVING;
    greatest + HALVING * (doublings - SCALE) as i32 + rest
}
