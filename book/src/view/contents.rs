//! A list of all that a book has, read once in the store's own order. It spares an export a read for each position.

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey};

use super::BookView;
use crate::{archive::TallyTable, learning::Node, sorted_keys::SortedKeys};

pub(crate) struct Contents {
    /// The short key of every position that counts as the book's.
    pub positions: SortedKeys,
    pub(super) tallies: TallyTable,
    nodes: SortedKeys,
    /// For each of the positions.
    only_moves: Vec<Option<Move>>,
}

impl Contents {
    pub fn of(book: &BookView) -> Result<Contents, StoreError> {
        let archive = &book.summary.archive;
        let tallies = TallyTable::load(archive, book.store)?;
        let mut positions = tallies.short_keys().to_vec();
        let mut nodes = Vec::new();
        for found in Node::all(book.store, book.summary.edition) {
            let (key, node) = found?;
            nodes.push(key.short());
            if node.is_counted() {
                positions.push(key.short());
            }
        }
        let mut has_weights = false;
        for found in archive.all_weights(book.store) {
            positions.push(found?.0);
            has_weights = true;
        }
        // They are three sorted runs, which this sort only merges.
        positions.sort();
        positions.dedup();
        let nodes = SortedKeys::new(nodes);
        let mut only_moves = Vec::with_capacity(positions.len());
        for &key in &positions {
            let has_only_games = !has_weights && nodes.place_of(key).is_none();
            only_moves.push(tallies.only_move(key).filter(|_| has_only_games));
        }
        Ok(Contents {
            positions: SortedKeys::new(positions),
            tallies,
            nodes,
            only_moves,
        })
    }

    /// For a place among the positions, where the book has only imported games and they all went on in one way. Most
    /// positions are such.
    pub fn only_move(&self, place: usize) -> Option<Move> {
        self.only_moves[place]
    }

    pub(super) fn may_have_a_node(&self, key: PositionKey) -> bool {
        self.nodes.place_of(key.short()).is_some()
    }
}
