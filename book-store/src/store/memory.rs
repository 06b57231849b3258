use std::{
    collections::BTreeMap,
    sync::{PoisonError, RwLock},
};

use super::{Batch, Pair, Space, Store, StoreError};

type Map = BTreeMap<(Space, Vec<u8>), Vec<u8>>;

/// A store that forgets everything when dropped: for simulations and tests.
#[derive(Debug, Default)]
pub struct MemoryStore(RwLock<Map>);

impl Store for MemoryStore {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.0.read().unwrap_or_else(PoisonError::into_inner).get(&(space, key.to_vec())).cloned())
    }

    fn scan(&self, space: Space, prefix: &[u8], from: &[u8], limit: usize) -> Result<Vec<Pair>, StoreError> {
        let map = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let within = map
            .range((space, from.max(prefix).to_vec())..)
            .take_while(|((found_space, key), _)| *found_space == space && key.starts_with(prefix));
        Ok(within.take(limit).map(|((_, key), value)| (key.clone(), value.clone())).collect())
    }

    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut map = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for (space, key, value) in batch.into_writes() {
            match value {
                Some(value) => map.insert((space, key), value),
                None => map.remove(&(space, key)),
            };
        }
        Ok(())
    }
}
