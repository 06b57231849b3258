//! A list of all that a book has, read once in the store's own order. It spares an export a read for each position.

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey};

use super::BookView;
use crate::{archive::TallyTable, learning::Node, sorted_keys::SortedKeys};

pub(crate) struct Contents {
    /// The short key of every position that counts as the book's.
    pub positions: SortedKeys,
    pub tallies: TallyTable,
    nodes: SortedKeys,
    /// The ground of each of the positions.
    grounds: Vec<Ground>,
}

/// What a position's moves come from.
#[derive(Clone, Copy)]
pub(crate) enum Ground {
    /// Imported games that all went on with this move. Most positions are such.
    OneMove(Move),
    ImportedGames,
    More,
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
        // The positions are three sorted runs, which this sort only merges.
        positions.sort();
        positions.dedup();
        let nodes = SortedKeys::new(nodes);
        let mut grounds = Vec::with_capacity(positions.len());
        for &key in &positions {
            grounds.push(if has_weights || nodes.place_of(key).is_some() {
                Ground::More
            } else {
                tallies
                    .only_move(key)
                    .map_or(Ground::ImportedGames, Ground::OneMove)
            });
        }
        Ok(Contents {
            positions: SortedKeys::new(positions),
            tallies,
            nodes,
            grounds,
        })
    }

    pub fn ground_of(&self, key: PositionKey) -> Ground {
        let place = self.positions.place_of(key.short());
        place.map_or(Ground::More, |place| self.grounds[place])
    }

    pub(super) fn may_have_a_node(&self, key: PositionKey) -> bool {
        self.nodes.place_of(key.short()).is_some()
    }
}
