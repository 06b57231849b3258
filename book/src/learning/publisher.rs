use std::{cmp::Reverse, collections::HashSet, sync::Arc};

use evobook_book_store::{Batch, Reader, StoreError};
use evobook_game::{
    Hash, Move, PositionKey,
    slice::{Layer, MAX_LAYERS, MAX_ROWS, Row, Slice},
};

use super::{Node, Weighed, weights::training_shares};
use crate::{BookId, Origin, Summary};

/// The size of a bottom layer, which leaves as much again for the layers above it.
const BOTTOM_ROWS: usize = MAX_ROWS / 2;

/// Keeps the slice that workers play from in step with the book.
#[derive(Default)]
pub(super) struct Publisher {
    top: Option<Hash>,
    slice: Slice,
}

impl Publisher {
    pub fn load(store: &dyn Reader, top: Option<Hash>) -> Result<Publisher, StoreError> {
        let mut slice = Slice::default();
        let mut next = top;
        while let Some(hash) = next {
            let layer = store
                .blob(hash)?
                .and_then(|bytes| Layer::from_bytes(&bytes));
            let layer =
                layer.ok_or_else(|| StoreError::damaged(hash, "a layer of a book is missing"))?;
            next = layer.below();
            slice.0.push(Arc::new(layer));
        }
        Ok(Publisher { top, slice })
    }

    /// Adds a layer of changed rows, and returns the slice's new name.
    pub fn publish(&mut self, book: BookId, mut rows: Vec<Row>, batch: &mut Batch) -> Option<Hash> {
        if rows.is_empty() {
            return self.top;
        }
        let held: usize = self.slice.0.iter().map(|layer| layer.rows().len()).sum();
        if self.slice.0.len() == MAX_LAYERS || held + rows.len() > MAX_ROWS {
            let mut known: HashSet<u64> = rows.iter().map(|row| row.key).collect();
            for layer in std::mem::take(&mut self.slice.0) {
                let positions = layer.rows().chunk_by(|one, next| one.key == next.key);
                rows.extend(
                    positions
                        .filter(|position| known.insert(position[0].key))
                        .flatten(),
                );
            }
            keep_most_visited(&mut rows);
            self.top = None;
        }
        let layer = Layer::new(self.top, rows);
        let top = batch.put_blob(&layer.to_bytes());
        Origin::Book(book).note(top, batch);
        self.top = Some(top);
        self.slice.0.insert(0, Arc::new(layer));
        self.top
    }
}

/// Adds the moves of a position that has an answer. However many nodes are added, the rows stay bounded.
///
/// A worker takes the row that is highest after normal noise. With the logarithms of the shares as values, and
/// the spread of Gumbel's distribution, that comes close to drawing by share.
pub(super) fn add_rows(
    rows: &mut Vec<Row>,
    summary: &Summary,
    key: PositionKey,
    node: &Node,
    moves: &[Weighed],
) {
    const SCALE: f64 = 4_000.0;
    const SPREAD: u16 = (1.28 * SCALE) as u16;
    const MIN_SHARE: f64 = 1e-4;
    let games = node.games.own_games(summary.era);
    let visits = u16::try_from(games).unwrap_or(u16::MAX);
    let row = |candidate, share: f64| {
        let value = (f64::from(u16::MAX) + SCALE * libm::log(share)) as u16;
        Row {
            key: key.short(),
            candidate,
            value,
            spread: SPREAD,
            visits,
        }
    };
    let before = rows.len();
    let shares = moves.iter().zip(training_shares(
        &summary.rule(),
        summary.learned_games,
        games,
        moves,
    ));
    rows.extend(
        shares
            .filter(|&(_, share)| share > MIN_SHARE)
            .map(|(found, share)| row(found.played, share)),
    );
    if rows.len() == before {
        // A move that is never legal hides the layers below.
        rows.push(row(Move(0), 1.0));
    }
    if rows.len() > MAX_ROWS {
        keep_most_visited(rows);
    }
}

/// Stable, so that a position's rows stay together and newer positions win a tie.
fn keep_most_visited(rows: &mut Vec<Row>) {
    rows.sort_by_key(|row| Reverse(row.visits));
    if let Some(cut) = rows.get(BOTTOM_ROWS).map(|row| row.key) {
        rows.truncate(BOTTOM_ROWS);
        while rows.pop_if(|row| row.key == cut).is_some() {}
    }
}
