//! Which positions have a node in the store. Most games leave the book, and a read that finds nothing may still cross
//! a network. A store that has filters of its own needs no census.

use std::collections::BTreeMap;

use evobook_book_store::{Reader, Space, StoreError};
use evobook_game::PositionKey;
use foldhash::HashSet;

use super::Node;

/// A read where nothing is known yet lists so many of the next nodes, which costs little more than to read one.
const NODES_A_LISTING: usize = 16;
/// The writer stands still while a set grows, so there are many small ones.
const SHARDS: usize = 64;

/// Which positions of an edition have a node. A census stays true as long as only its owner adds nodes to the edition.
pub(super) struct Census {
    edition: u32,
    /// The first and the last short key of each range in which every node is in `stored`.
    listed: BTreeMap<u64, u64>,
    /// A part of the key of each stored node. Two positions that share it only cost a needless read.
    stored: [HashSet<u32>; SHARDS],
}

impl Census {
    pub fn new(edition: u32) -> Census {
        Census {
            edition,
            listed: BTreeMap::new(),
            stored: std::array::from_fn(|_| HashSet::default()),
        }
    }

    /// The position's node, or `None` where the book knows nothing.
    pub fn load(
        &mut self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<Option<Node>, StoreError> {
        if store.filters_positions() {
            return Node::find(store, self.edition, key);
        }
        if !self.is_listed(key.short()) {
            return self.list_from(store, key);
        }
        let (shard, part) = place_of(key);
        if !self.stored[shard].contains(&part) {
            return Ok(None);
        }
        Node::find(store, self.edition, key)
    }

    /// Takes note of a node that is about to be stored.
    pub fn note_stored(&mut self, store: &dyn Reader, key: PositionKey) {
        if !store.filters_positions() {
            self.add(key);
        }
    }

    fn add(&mut self, key: PositionKey) {
        let (shard, part) = place_of(key);
        self.stored[shard].insert(part);
    }

    fn is_listed(&self, short_key: u64) -> bool {
        let range = self.listed.range(..=short_key).next_back();
        range.is_some_and(|(_, &last)| short_key <= last)
    }

    /// Gives this position's own node, if it has one.
    fn list_from(
        &mut self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<Option<Node>, StoreError> {
        let first = key.short();
        let prefix = self.edition.to_be_bytes();
        let from = [&prefix[..], &first.to_be_bytes()].concat();
        let pairs = store.scan(Space::Nodes, &prefix, &from, NODES_A_LISTING)?;
        let mut own = None;
        let mut last = u64::MAX;
        for (stored_key, bytes) in &pairs {
            let found = Node::position_of(stored_key)?;
            self.add(found);
            if found == key {
                own = Some(Node::decode(bytes)?);
            }
            if pairs.len() == NODES_A_LISTING {
                // More nodes may share the last one's short key.
                last = found.short().saturating_sub(1);
            }
        }
        self.note_listed(first, last);
        Ok(own)
    }

    fn note_listed(&mut self, first: u64, mut last: u64) {
        while let Some((&start, &end)) = self.listed.range(first..).next()
            && start <= last
        {
            self.listed.remove(&start);
            last = last.max(end);
        }
        self.listed.insert(first, last);
    }
}

fn place_of(key: PositionKey) -> (usize, u32) {
    let [.., a, b, c, d, shard] = key.0;
    (
        usize::from(shard) % SHARDS,
        u32::from_be_bytes([a, b, c, d]),
    )
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use evobook_book_store::{Batch, MemoryStore, ReadsThrough, Store};
    use evobook_game::Rng;

    use super::*;

    #[derive(Default)]
    struct Counting {
        store: MemoryStore,
        reads: AtomicUsize,
    }

    impl ReadsThrough for Counting {
        fn source(&self) -> Result<&dyn Reader, StoreError> {
            self.reads.fetch_add(1, Relaxed);
            Ok(&self.store)
        }
    }

    #[test]
    fn it_finds_every_node_and_soon_reads_nothing_for_a_position_without_one() {
        let mut rng = Rng::new(1);
        let mut any_key = || {
            let halves = u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64());
            PositionKey(halves.to_be_bytes())
        };
        let counting = Counting::default();
        let node = Node {
            recorded_at: 7,
            ..Node::default()
        };
        let store_at = |edition, key| {
            let mut batch = Batch::default();
            batch.put(Space::Nodes, Node::key(edition, key), node.encode());
            counting.store.commit(batch).unwrap();
        };
        let mut keys = Vec::from_iter((0..1_000).map(|_| any_key()));
        for &key in &keys {
            store_at(1, key);
            store_at(2, any_key());
        }

        let mut census = Census::new(1);
        for round in 0..10_000 {
            let key = any_key();
            assert_eq!(census.load(&counting, key).unwrap(), None);
            if round % 100 == 0 {
                store_at(1, key);
                census.note_stored(&counting, key);
                keys.push(key);
            }
        }
        let reads = counting.reads.load(Relaxed);
        assert!(reads < 400, "{reads}");
        for mut census in [census, Census::new(1)] {
            for &key in &keys {
                assert_eq!(census.load(&counting, key).unwrap().as_ref(), Some(&node));
            }
        }
    }
}
