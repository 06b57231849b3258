//! An efficiently updatable neural network, whose output corrects the hand-written evaluation.
//!
//! Each side sees the board from its own end, mirrored so that its king is on files a to d. The men that it
//! sees add their rows to a sum of hidden units, and `cues` add more to the mover's. Both sums pass through a
//! squared clipped ReLU, and then one of several output layers, chosen by the number of men. The hidden units
//! come in independent tiles, each of which fits in a processor's registers.

mod accumulators;
pub(super) mod cues;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

pub use accumulators::Accumulators;
pub use accumulators::Kernel;
pub use cues::{Cues, GRID_ROWS};

use crate::board::{Bitboard, Color, Piece, Square};

/// The number of hidden units in a tile.
pub const LANES: usize = 128;
pub const MAX_TILES: usize = 8;
/// A tile's rows: one for each piece on each square, the cues, the bias, and two for each output layer.
pub const ROWS: usize = OUTPUT_ROWS + 2 * OUTPUT_LAYERS;
pub const MEN_ROWS: usize = 12 * 64;
pub const BIAS_ROW: usize = cues::INPUT_ROWS;
pub const OUTPUT_ROWS: usize = BIAS_ROW + 1;
const OUTPUT_LAYERS: usize = 8;

/// The integers that stand for 1 in a hidden unit and in an output weight. Their product fits in 16 bits.
pub const HIDDEN_ONE: i16 = 255;
pub const OUTPUT_ONE: i16 = 128;
/// The centipawns that an output of 1 stands for, and at which the odds of winning are e to 1.
pub const CENTIPAWNS: i32 = 160;

const MAGIC: &[u8; 8] = b"EVONNUE1";
const TILE_BYTES: usize = ROWS * LANES * 2;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row(pub [i16; LANES]);

pub struct Network {
    /// The rows of whole tiles, one tile after another.
    pub rows: Vec<Row>,
}

impl Network {
    /// The longest file that is a network.
    pub const MAX_BYTES: usize = MAGIC.len() + 1 + MAX_TILES * TILE_BYTES;

    pub fn embedded() -> Arc<Network> {
        static EMBEDDED: LazyLock<Arc<Network>> = LazyLock::new(|| {
            Network::from_bytes(include_bytes!("default.nnue"))
                .expect("the embedded network is whole")
                .into()
        });
        EMBEDDED.clone()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Network, String> {
        let Some([tiles, weights @ ..]) = bytes.strip_prefix(MAGIC) else {
            return Err("it is not a network from evobook-trainer".to_owned());
        };
        let tiles = usize::from(*tiles);
        if !(1..=MAX_TILES).contains(&tiles) || weights.len() != tiles * TILE_BYTES {
            return Err("the network's length does not match its header: copy it again".to_owned());
        }
        let row = |row: &[[u8; 2]; LANES]| Row(row.map(i16::from_le_bytes));
        Ok(Network {
            rows: weights
                .as_chunks()
                .0
                .as_chunks()
                .0
                .iter()
                .map(row)
                .collect(),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let weights = self
            .rows
            .iter()
            .flat_map(|row| row.0)
            .flat_map(i16::to_le_bytes);
        MAGIC
            .iter()
            .copied()
            .chain([self.tiles().len() as u8])
            .chain(weights)
            .collect()
    }

    #[inline(always)]
    fn tiles(&self) -> &[[Row; ROWS]] {
        self.rows.as_chunks().0
    }
}

/// How one side sees the board.
#[derive(Clone, Copy)]
pub struct View(usize);

impl View {
    #[inline(always)]
    pub fn new(side: Color, king: Square) -> View {
        View((64 + 56) * side as usize + 7 * usize::from(king.file() >= 4))
    }

    /// The row that a man adds.
    #[inline(always)]
    pub fn row(self, piece: Piece, square: Square) -> usize {
        (piece.index() * 64 + square.index()) ^ self.0
    }

    /// The view's number, which is below 4.
    #[inline(always)]
    fn index(self) -> usize {
        self.0 >> 5 & 2 | self.0 & 1
    }
}

/// The output weights of the side to move. The other side's follow them.
#[inline(always)]
pub fn output_row(occupied: Bitboard) -> usize {
    OUTPUT_ROWS + 2 * ((occupied.count_ones() as usize - 1) / 4 % OUTPUT_LAYERS)
}
