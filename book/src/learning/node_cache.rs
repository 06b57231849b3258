use std::{borrow::Cow, collections::hash_map::Entry};

use evobook_book_store::{Reader, StoreError};
use evobook_game::PositionKey;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Node, census::Census};

/// The writer stands still while a map grows or is trimmed, so there are many small ones.
const SHARDS: usize = 64;
/// The nodes that a shard may hold, which take about 300 MB in all shards.
/// Past this number, the least visited nodes are forgotten at the end of a generation.
const NODES_A_SHARD: usize = 12_000;
/// The shards fill up together, but are trimmed in turn unless one is far over its limit.
const TRIMS_A_GENERATION: usize = 8;
const MAX_PEEKED: usize = 30_000;

/// The nodes of one edition that are in use, and which of them differ from the store.
pub(super) struct NodeCache {
    shards: [HashMap<PositionKey, Node>; SHARDS],
    changed: HashMap<PositionKey, Before>,
    outside: Mutex<Outside>,
}

/// What is known of the nodes that are not in use.
struct Outside {
    census: Census,
    /// Every plan passes the same positions, and a read may cross a network.
    peeked: HashMap<PositionKey, Node>,
}

/// A changed node as the store still has it.
#[derive(Clone, Copy)]
pub(super) struct Before {
    pub digest: u128,
    pub was_counted: bool,
}

impl NodeCache {
    pub fn new(edition: u32) -> NodeCache {
        NodeCache {
            shards: std::array::from_fn(|_| HashMap::default()),
            changed: HashMap::default(),
            outside: Mutex::new(Outside {
                census: Census::new(edition),
                peeked: HashMap::default(),
            }),
        }
    }

    /// An empty node where the book knows nothing.
    pub fn get(&mut self, store: &dyn Reader, key: PositionKey) -> Result<&Node, StoreError> {
        let nodes = &mut self.shards[shard(key)];
        Ok(self.outside.get_mut().bring_in(nodes, store, key)?)
    }

    /// Gives the node as [`get`](Self::get) does, but leaves the cache as it is.
    pub fn peek(&self, store: &dyn Reader, key: PositionKey) -> Result<Cow<'_, Node>, StoreError> {
        if let Some(node) = self.shards[shard(key)].get(&key) {
            return Ok(Cow::Borrowed(node));
        }
        self.outside.lock().peek(store, key).map(Cow::Owned)
    }

    pub fn get_mut(
        &mut self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<&mut Node, StoreError> {
        let outside = self.outside.get_mut();
        let node = outside.bring_in(&mut self.shards[shard(key)], store, key)?;
        if let Entry::Vacant(unchanged) = self.changed.entry(key) {
            outside.census.note_stored(key);
            unchanged.insert(Before {
                digest: node.digest(key),
                was_counted: node.is_counted(),
            });
        }
        Ok(node)
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Visits the changed nodes in key order, with what they were before, and marks them clean.
    pub fn drain_changes<E>(
        &mut self,
        mut visit: impl FnMut(PositionKey, &mut Node, Before) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut changed: Vec<_> = self.changed.drain().collect();
        changed.sort_unstable_by_key(|&(key, _)| key);
        for &(key, before) in &changed {
            visit(
                key,
                self.shards[shard(key)]
                    .get_mut(&key)
                    .expect("changed nodes stay cached"),
                before,
            )?;
        }
        let full = self
            .shards
            .iter_mut()
            .filter(|nodes| nodes.len() > NODES_A_SHARD)
            .enumerate();
        for (_, nodes) in full.filter(|(turn, nodes)| {
            *turn < TRIMS_A_GENERATION || nodes.len() > NODES_A_SHARD * 5 / 4
        }) {
            let visits = |node: &Node| {
                let games = node.games.own_games(node.games.era);
                games.saturating_add(node.analysis.moves.len() as u32)
            };
            let mut all: Vec<u32> = nodes.values().map(visits).collect();
            let median = *all.select_nth_unstable(nodes.len() / 2).1;
            // What has just changed is not in the store until the caller commits.
            let is_unwritten =
                |key: &PositionKey| changed.binary_search_by_key(key, |(key, _)| *key).is_ok();
            nodes.retain(|key, node| visits(node) > median || is_unwritten(key));
        }
        Ok(())
    }
}

fn shard(key: PositionKey) -> usize {
    usize::from(key.0[15]) % SHARDS
}

impl Outside {
    fn peek(&mut self, store: &dyn Reader, key: PositionKey) -> Result<Node, StoreError> {
        if let Some(node) = self.peeked.get(&key) {
            return Ok(node.clone());
        }
        let Some(node) = self.census.load(store, key)? else {
            return Ok(Node::default());
        };
        if self.peeked.len() == MAX_PEEKED {
            self.peeked.clear();
        }
        self.peeked.insert(key, node.clone());
        Ok(node)
    }

    /// A node in use is never among the peeked, where it would grow stale.
    fn bring_in<'a>(
        &mut self,
        nodes: &'a mut HashMap<PositionKey, Node>,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<&'a mut Node, StoreError> {
        let free = match nodes.entry(key) {
            Entry::Occupied(cached) => return Ok(cached.into_mut()),
            Entry::Vacant(free) => free,
        };
        let node = match self.peeked.remove(&key) {
            Some(node) => node,
            None => self.census.load(store, key)?.unwrap_or_default(),
        };
        Ok(free.insert(node))
    }
}
