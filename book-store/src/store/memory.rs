use std::{collections::BTreeMap, sync::Arc};

use parking_lot::RwLock;

use super::{Batch, Pair, Reader, Space, Store, StoreError};

type Map = BTreeMap<(Space, Vec<u8>), Vec<u8>>;

/// A store that forgets everything when dropped: for simulations and tests.
#[derive(Debug, Default)]
pub struct MemoryStore {
    map: RwLock<Map>,
}

impl Reader for MemoryStore {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.map.read().get(&(space, key.to_vec())).cloned())
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        let map = self.map.read();
        let within = map
            .range((space, from.max(prefix).to_vec())..)
            .take_while(|((found_space, key), _)| *found_space == space && key.starts_with(prefix));
        Ok(within
            .take(limit)
            .map(|((_, key), value)| (key.clone(), value.clone()))
            .collect())
    }
}

impl Store for MemoryStore {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut map = self.map.write();
        for (space, key, value) in batch.into_writes() {
            match value {
                Some(value) => map.insert((space, key), value),
                None => map.remove(&(space, key)),
            };
        }
        Ok(())
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        let mut map = self.map.read().clone();
        map.retain(|(space, _), _| spaces.contains(space));
        Ok(Arc::new(MemoryStore { map: map.into() }))
    }
}
