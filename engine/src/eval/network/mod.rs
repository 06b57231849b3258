//! An efficiently updatable neural network, whose output corrects a hand-written [`Base`].
//!
//! Each side sees the board from its own end, mirrored so that its king is on files a to d. The men that it
//! sees and their pawns' `structure` add rows to a sum of hidden units, and `cues` and `details` add more to the
//! mover's. Both sums pass through a squared clipped ReLU, and then one of several output layers, chosen by the
//! number of men. The hidden units come in independent tiles, each of which fits in a processor's registers.

mod accumulators;
pub(super) mod cues;
pub(super) mod details;
mod layout;
mod structure;
#[cfg(test)]
mod tests;
mod view;

use std::sync::{Arc, LazyLock};

pub use accumulators::Accumulators;
pub use cues::GRID_ROWS;
pub use layout::{FINE_GRID_ROWS, FINE_ROWS};
pub use structure::Structure;
pub use view::View;

use crate::board::Bitboard;
pub use crate::cpu::{FineRow, LANES, Row};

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
/// The integer that stands for 1 in a fine row.
pub const FINE_ONE: i16 = 2 * HIDDEN_ONE;
/// The centipawns that an output of 1 stands for, and at which the odds of winning are e to 1.
pub const CENTIPAWNS: i32 = 160;
/// The most centipawns that the network may add or take away. In an ending that cannot be won only a small share of the
/// evaluation counts, and without a limit the network learns to make up for that.
pub const MAX_CORRECTION: i32 = 1_000;

const MAGIC: &[u8; 8] = b"EVONNUE3";
/// Such a file has no fine rows, and its base is all the terms.
const FIRST_MAGIC: &[u8; 8] = b"EVONNUE1";
/// The bytes of a tile's rows, and of its fine rows.
const ROW_BYTES: usize = ROWS * LANES * 2;
const FINE_BYTES: usize = FINE_ROWS * LANES;

/// One group of hidden units. The weights of the details and the structure are many and small, so they are in fine rows.
#[derive(Clone, Copy)]
struct Tile<'a> {
    rows: &'a [Row; ROWS],
    fine_rows: &'a [FineRow; FINE_ROWS],
}

/// The hand-written value that a network corrects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Material, placement, the turn and the simplest endings. The network's inputs tell it all that the other terms
    /// would, so they are not worth their time. Training gives networks of this kind.
    Outline,
    AllTerms,
}

/// Both lists hold whole tiles, one tile after another.
pub struct Network {
    base: Base,
    pub rows: Vec<Row>,
    pub fine_rows: Vec<FineRow>,
}

impl Network {
    /// The longest file that is a network.
    pub const MAX_BYTES: usize = MAGIC.len() + 1 + MAX_TILES * (ROW_BYTES + FINE_BYTES);

    pub fn new(rows: Vec<Row>, fine_rows: Vec<FineRow>) -> Network {
        Network {
            base: Base::Outline,
            rows,
            fine_rows,
        }
    }

    pub fn embedded() -> Arc<Network> {
        static EMBEDDED: LazyLock<Arc<Network>> = LazyLock::new(|| {
            Network::from_bytes(include_bytes!("default.nnue"))
                .expect("the embedded network is whole")
                .into()
        });
        EMBEDDED.clone()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Network, String> {
        let (base, fine_bytes, tiles, weights) = match bytes.split_first_chunk() {
            Some((MAGIC, [tiles, weights @ ..])) => (Base::Outline, FINE_BYTES, *tiles, weights),
            Some((FIRST_MAGIC, [tiles, weights @ ..])) => (Base::AllTerms, 0, *tiles, weights),
            _ => return Err("it is not a network from evobook-trainer".to_owned()),
        };
        let tiles = usize::from(tiles);
        if !(1..=MAX_TILES).contains(&tiles) || weights.len() != tiles * (ROW_BYTES + fine_bytes) {
            return Err("the network's length does not match its header: copy it again".to_owned());
        }
        let (rows, fine_rows) = weights.split_at(tiles * ROW_BYTES);
        let row = |row: &[[u8; 2]; LANES]| Row(row.map(i16::from_le_bytes));
        let fine_row = |row: &[u8; LANES]| FineRow(row.map(u8::cast_signed));
        let mut network = Network {
            base,
            rows: rows.as_chunks().0.as_chunks().0.iter().map(row).collect(),
            fine_rows: fine_rows.as_chunks().0.iter().map(fine_row).collect(),
        };
        // Rows of zeros add nothing, so they can stand in for the fine rows that a file lacks.
        let zeros = FineRow([0; LANES]);
        network.fine_rows.resize(tiles * FINE_ROWS, zeros);
        Ok(network)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (magic, fine_rows) = match self.base {
            Base::Outline => (MAGIC, &self.fine_rows[..]),
            Base::AllTerms => (FIRST_MAGIC, &[][..]),
        };
        let mut bytes = magic.to_vec();
        bytes.push(self.tiles().len() as u8);
        for Row(row) in &self.rows {
            bytes.extend(row.map(i16::to_le_bytes).as_flattened());
        }
        for FineRow(row) in fine_rows {
            bytes.extend(row.map(i8::cast_unsigned));
        }
        bytes
    }

    #[inline(always)]
    fn tiles(&self) -> impl ExactSizeIterator<Item = Tile<'_>> {
        let rows = self.rows.as_chunks().0.iter();
        rows.zip(self.fine_rows.as_chunks().0)
            .map(|(rows, fine_rows)| Tile { rows, fine_rows })
    }
}

/// The output weights of the side to move. The other side's follow them.
#[inline(always)]
pub fn output_row(occupied: Bitboard) -> usize {
    OUTPUT_ROWS + 2 * ((occupied.count_ones() as usize - 1) / 4 % OUTPUT_LAYERS)
}
