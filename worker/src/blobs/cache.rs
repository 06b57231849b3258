use std::{num::NonZero, sync::Arc};

use evobook_game::Hash;
use lru::LruCache;
use parking_lot::Mutex;

/// Bounds what the items cost beyond their own bytes.
const MAX_ITEMS: NonZero<usize> = NonZero::new(512).unwrap();

/// The most recently used items that fit in so many bytes, and always the last one.
pub(super) struct BlobCache<T> {
    capacity: usize,
    items: Mutex<LruCache<Hash, (Arc<T>, usize)>>,
}

impl<T> BlobCache<T> {
    pub fn new(capacity: usize) -> BlobCache<T> {
        BlobCache {
            capacity,
            items: Mutex::new(LruCache::new(MAX_ITEMS)),
        }
    }

    pub fn get(&self, hash: Hash) -> Option<Arc<T>> {
        self.items.lock().get(&hash).map(|(item, _)| item.clone())
    }

    pub fn put(&self, hash: Hash, item: T, bytes: usize) -> Arc<T> {
        let item = Arc::new(item);
        let mut items = self.items.lock();
        items.put(hash, (item.clone(), bytes));
        while items.len() > 1
            && items.iter().map(|(_, (_, bytes))| bytes).sum::<usize>() > self.capacity
        {
            items.pop_lru();
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_item_makes_room() {
        let cache = BlobCache::new(20);
        let hashes = [0, 1, 2].map(|byte| Hash([byte; 32]));
        cache.put(hashes[0], (), 10);
        cache.put(hashes[1], (), 10);
        cache.get(hashes[0]);
        cache.put(hashes[2], (), 10);
        assert_eq!(
            hashes.map(|hash| cache.get(hash).is_some()),
            [true, false, true]
        );
        cache.put(hashes[1], (), 99);
        assert_eq!(
            hashes.map(|hash| cache.get(hash).is_some()),
            [false, true, false]
        );
    }
}
