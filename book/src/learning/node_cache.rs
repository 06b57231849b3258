use std::{collections::hash_map::Entry, num::NonZeroU128, sync::Arc};

use evobook_book_store::{Reader, StoreError};
use evobook_game::PositionKey;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Node, census::Census};

/// The writer stands still while a map grows or is trimmed, so there are many small ones.
const SHARDS: usize = 64;
/// The nodes that a shard may hold, which take about 150 MB in all shards.
/// Past this number, those that have gone unused for longest are forgotten at the end of a generation.
const NODES_A_SHARD: usize = 4_000;
/// A trim forgets one node in so many.
const TRIMMED_PART: usize = 4;
/// The shards fill up together, but are trimmed in turn unless one is far over its limit.
const TRIMS_A_GENERATION: usize = 8;

/// The nodes of one edition that are in use, and which of them differ from the store.
pub(super) struct NodeCache {
    /// A plan only reads the book, but keeps its nodes too: the next plan and the results pass the same positions.
    held: Mutex<Held>,
    changed: HashMap<PositionKey, Before>,
    empty: Arc<Node>,
}

struct Held {
    shards: [HashMap<PositionKey, Cached>; SHARDS],
    census: Census,
    /// The number of generations that have ended.
    now: u32,
}

struct Cached {
    node: Arc<Node>,
    used_at: u32,
    /// The digest that it had when this cache last stored it. Most changes are to nodes that have just changed before.
    stored_digest: Option<NonZeroU128>,
}

/// A changed node as the store still has it.
#[derive(Clone, Copy)]
struct Before {
    digest: u128,
    was_counted: bool,
}

/// What a node's changes mean for its book.
pub(super) struct Change {
    /// The wrapping difference between the node's new digest and its old one.
    pub of_the_digest: u128,
    pub is_newly_counted: bool,
}

impl NodeCache {
    pub fn new(edition: u32) -> NodeCache {
        NodeCache {
            held: Mutex::new(Held {
                shards: std::array::from_fn(|_| HashMap::default()),
                census: Census::new(edition),
                now: 0,
            }),
            changed: HashMap::default(),
            empty: Arc::default(),
        }
    }

    /// An empty node where the book knows nothing.
    pub fn get(&mut self, store: &dyn Reader, key: PositionKey) -> Result<&Node, StoreError> {
        let found = self.held.get_mut().find(store, key)?;
        Ok(found.map_or(&self.empty, |cached| &cached.node))
    }

    /// Gives the node as [`get`](Self::get) does, to a reader who looks at several at once.
    pub fn peek(&self, store: &dyn Reader, key: PositionKey) -> Result<Arc<Node>, StoreError> {
        let mut held = self.held.lock();
        let found = held.find(store, key)?;
        Ok(found.map_or(&self.empty, |cached| &cached.node).clone())
    }

    pub fn get_mut(
        &mut self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<&mut Node, StoreError> {
        let held = self.held.get_mut();
        if held.find(store, key)?.is_none() {
            held.census.note_stored(store, key);
        }
        let cached = held.shards[shard(key)]
            .entry(key)
            .or_insert_with(|| Cached {
                node: Arc::default(),
                used_at: held.now,
                stored_digest: None,
            });
        self.changed.entry(key).or_insert_with(|| Before {
            digest: match cached.stored_digest {
                Some(digest) => digest.get(),
                None => cached.node.digest(key),
            },
            was_counted: cached.node.is_counted(),
        });
        Ok(Arc::make_mut(&mut cached.node))
    }

    pub fn changes(&self) -> usize {
        self.changed.len()
    }

    /// Visits the changed nodes in key order, with what has changed, and marks them clean.
    pub fn drain_changes<E>(
        &mut self,
        mut visit: impl FnMut(PositionKey, &mut Node, Change) -> Result<(), E>,
    ) -> Result<(), E> {
        let held = self.held.get_mut();
        let mut changed: Vec<_> = self.changed.drain().collect();
        changed.sort_unstable_by_key(|&(key, _)| key);
        for (key, before) in changed {
            let cached = held.shards[shard(key)].get_mut(&key);
            let cached = cached.expect("changed nodes stay cached");
            let digest = cached.node.digest(key);
            cached.stored_digest = NonZeroU128::new(digest);
            let change = Change {
                of_the_digest: digest.wrapping_sub(before.digest),
                is_newly_counted: cached.node.is_counted() && !before.was_counted,
            };
            visit(key, Arc::make_mut(&mut cached.node), change)?;
        }
        held.trim();
        held.now += 1;
        Ok(())
    }
}

impl Held {
    /// Gives `None` where the book knows nothing.
    fn find(
        &mut self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<Option<&Cached>, StoreError> {
        let used_at = self.now;
        match self.shards[shard(key)].entry(key) {
            Entry::Occupied(cached) => {
                let cached = cached.into_mut();
                cached.used_at = used_at;
                Ok(Some(cached))
            }
            Entry::Vacant(free) => {
                let Some(node) = self.census.load(store, key)? else {
                    return Ok(None);
                };
                Ok(Some(free.insert(Cached {
                    node: Arc::new(node),
                    used_at,
                    stored_digest: None,
                })))
            }
        }
    }

    fn trim(&mut self) {
        let shards = self.shards.iter_mut();
        let full = shards.filter(|nodes| nodes.len() > NODES_A_SHARD);
        for (turn, nodes) in full.enumerate() {
            if turn >= TRIMS_A_GENERATION && nodes.len() <= NODES_A_SHARD * 5 / 4 {
                continue;
            }
            let mut times = Vec::from_iter(nodes.values().map(|cached| cached.used_at));
            let kept = NODES_A_SHARD - NODES_A_SHARD / TRIMMED_PART;
            let stale = *times.select_nth_unstable(nodes.len() - kept).1;
            // What has just changed is not in the store until the caller commits.
            nodes.retain(|_, cached| cached.used_at > stale || cached.used_at == self.now);
        }
    }
}

fn shard(key: PositionKey) -> usize {
    usize::from(key.0[15]) % SHARDS
}
