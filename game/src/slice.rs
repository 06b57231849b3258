//! The part of a learning book that a worker holds.
//!
//! A slice is a chain of layers, each a blob that names the one below it. A generation adds one
//! layer with the positions that changed, so a worker downloads only the change. A job names the
//! top layer, and with it the whole slice, for good.

use std::sync::Arc;

use crate::{Hash, Move, PositionKey, Rng};

/// The longest chain that a coordinator publishes, and a worker follows.
pub const MAX_LAYERS: usize = 64;
/// The most rows in all the layers of one chain: 6.4 MB.
pub const MAX_ROWS: usize = 400_000;

const FORMAT: u8 = 1;
/// A layer without rows, which is enough to tell the one below it.
pub const HEADER_BYTES: usize = 34;
const ROW_BYTES: usize = 16;

/// One candidate move of one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// The position's key, as [`PositionKey::short`] gives it.
    pub key: u64,
    pub candidate: Move,
    /// The expected score for the mover, 0 to 65,535.
    pub value: u16,
    /// The standard deviation of the noise added to `value`, on the same scale.
    pub spread: u16,
    /// The number of games through the position, which saturates. The least visited positions leave a full slice first.
    pub visits: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    below: Option<Hash>,
    /// The rows, sorted by key.
    rows: Vec<Row>,
}

/// Layers from the top down. The topmost one that knows a position answers for it.
#[derive(Clone, Debug, Default)]
pub struct Slice(pub Vec<Arc<Layer>>);

impl Layer {
    pub fn new(below: Option<Hash>, mut rows: Vec<Row>) -> Layer {
        rows.sort_by_key(|row| row.key);
        Layer { below, rows }
    }

    pub fn below(&self) -> Option<Hash> {
        self.below
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT, self.below.is_some().into()];
        bytes.extend(self.below.map_or([0; 32], |hash| hash.0));
        for row in &self.rows {
            bytes.extend(row.key.to_le_bytes());
            bytes.extend(
                [row.candidate.0, row.value, row.spread, row.visits]
                    .into_iter()
                    .flat_map(u16::to_le_bytes),
            );
        }
        bytes
    }

    /// Reads a layer. It gives `None` when the bytes are not a layer in this format.
    pub fn from_bytes(bytes: &[u8]) -> Option<Layer> {
        let (&[FORMAT, has_below, ref below @ ..], body) =
            bytes.split_first_chunk::<HEADER_BYTES>()?
        else {
            return None;
        };
        let (rows, []) = body.as_chunks::<ROW_BYTES>() else {
            return None;
        };
        let rows = rows.iter().map(|&row| {
            let bits = u128::from_le_bytes(row);
            let [candidate, value, spread, visits] =
                [64, 80, 96, 112].map(|shift| (bits >> shift) as u16);
            Row {
                key: bits as u64,
                candidate: Move(candidate),
                value,
                spread,
                visits,
            }
        });
        Some(Layer::new(
            (has_below != 0).then_some(Hash(*below)),
            rows.collect(),
        ))
    }

    fn candidates(&self, key: u64) -> &[Row] {
        let from = &self.rows[self.rows.partition_point(|row| row.key < key)..];
        &from[..from.iter().take_while(|row| row.key == key).count()]
    }
}

impl Slice {
    pub fn candidates(&self, key: u64) -> &[Row] {
        self.0
            .iter()
            .map(|layer| layer.candidates(key))
            .find(|rows| !rows.is_empty())
            .unwrap_or(&[])
    }

    /// The learner's move, by Thompson sampling among the candidates that `is_playable` accepts.
    pub fn choose(
        &self,
        key: PositionKey,
        rng: &mut Rng,
        is_playable: impl Fn(Move) -> bool,
    ) -> Option<Move> {
        let playable = self
            .candidates(key.short())
            .iter()
            .filter(|row| is_playable(row.candidate));
        let sampled = playable.map(|row| {
            (
                (i64::from(row.value) << 16) + i64::from(row.spread) * rng.normal(),
                row.candidate,
            )
        });
        sampled.max().map(|(_, candidate)| candidate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(key: u64, candidate: u16, value: u16) -> Row {
        Row {
            key,
            candidate: Move(candidate),
            value,
            spread: 1_000,
            visits: 3,
        }
    }

    #[test]
    fn a_layer_has_pinned_bytes() {
        let layer = Layer::new(Some(Hash([7; 32])), vec![row(1, 0x031c, 0x8000)]);
        let expected = format!("0101{}01000000000000001c030080e8030300", "07".repeat(32));
        assert_eq!(hex::encode(layer.to_bytes()), expected);
        assert_eq!(Layer::from_bytes(&layer.to_bytes()), Some(layer.clone()));
        assert_eq!(Layer::from_bytes(&layer.to_bytes()[..40]), None);
    }

    #[test]
    fn the_top_layer_answers_and_close_values_share_the_choice() {
        let key = PositionKey([9; 16]);
        let top = Layer::new(
            None,
            vec![row(key.short(), 1, 33_000), row(key.short(), 2, 32_000)],
        );
        let bottom = Layer::new(None, vec![row(key.short(), 3, 60_000)]);
        let slice = Slice(vec![top.into(), bottom.into()]);
        let mut rng = Rng::new(5);
        let choices: Vec<_> = (0..2_000)
            .filter_map(|_| slice.choose(key, &mut rng, |_| true))
            .collect();
        let times = |candidate| {
            choices
                .iter()
                .filter(|&&choice| choice == Move(candidate))
                .count()
        };
        // One deviation apart, each with its own noise: Φ(1/√2) = 76%.
        assert!((1_440..1_600).contains(&times(1)), "{}", times(1));
        assert_eq!(times(1) + times(2), 2_000);
    }
}
