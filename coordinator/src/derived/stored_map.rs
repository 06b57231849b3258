use std::{
    borrow::Borrow,
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
};

use evobook_book_store::{Batch, Reader, Space, StoreError};
use serde::{Serialize, de::DeserializeOwned};

/// A map held in memory and stored as JSON, which writes only the rows that changed.
pub struct StoredMap<K, V> {
    space: Space,
    rows: BTreeMap<K, V>,
    unsaved: BTreeSet<K>,
    unpublished: BTreeSet<K>,
}

impl<K: Ord + Clone + Serialize + DeserializeOwned, V: Serialize + DeserializeOwned>
    StoredMap<K, V>
{
    pub fn new(space: Space) -> StoredMap<K, V> {
        StoredMap {
            space,
            rows: BTreeMap::new(),
            unsaved: BTreeSet::new(),
            unpublished: BTreeSet::new(),
        }
    }

    pub fn load(store: &dyn Reader, space: Space) -> Result<StoredMap<K, V>, StoreError> {
        let mut table = StoredMap::new(space);
        for pair in store.iter_large(space, &[]) {
            let (key, value) = serde_json::from_slice(&pair?.1)
                .map_err(|error| StoreError::damaged(format!("{space:?}"), error))?;
            table.rows.insert(key, value);
        }
        table.unpublished = table.rows.keys().cloned().collect();
        Ok(table)
    }

    /// One row, as it was last saved.
    pub fn saved_row(store: &dyn Reader, space: Space, key: &K) -> Result<Option<V>, StoreError> {
        let Some(pair) = store.iter_large(space, &stored_key(key)).next() else {
            return Ok(None);
        };
        let (found, value): (K, V) = serde_json::from_slice(&pair?.1)
            .map_err(|error| StoreError::damaged(format!("{space:?}"), error))?;
        Ok((found == *key).then_some(value))
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.touch(&key);
        self.rows.insert(key, value);
    }

    pub fn get_mut<Q: Ord + ToOwned<Owned = K> + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        if self.rows.contains_key(key) {
            self.touch(key);
        }
        self.rows.get_mut(key)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.touch(key);
        self.unpublished.remove(key);
        self.rows.remove(key)
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub fn save(&mut self, store: &dyn Reader, batch: &mut Batch) -> Result<(), StoreError> {
        for key in std::mem::take(&mut self.unsaved) {
            let stored_key = stored_key(&key);
            match self.rows.get(&key) {
                Some(value) => batch.put_large(
                    self.space,
                    &stored_key,
                    &serde_json::to_vec(&(&key, value)).expect("a row is plain data"),
                ),
                None => delete_under(store, self.space, &stored_key, batch)?,
            }
        }
        Ok(())
    }

    /// Makes the batch replace whatever the space holds with these rows.
    pub fn save_all(&mut self, store: &dyn Reader, batch: &mut Batch) -> Result<(), StoreError> {
        delete_under(store, self.space, &[], batch)?;
        self.unsaved = self.rows.keys().cloned().collect();
        self.save(store, batch)
    }

    /// The rows that have changed since this was last called.
    pub fn take_unpublished(&mut self) -> BTreeSet<K> {
        std::mem::take(&mut self.unpublished)
    }

    fn touch<Q: Ord + ToOwned<Owned = K> + ?Sized>(&mut self, key: &Q)
    where
        K: Borrow<Q>,
    {
        for keys in [&mut self.unsaved, &mut self.unpublished] {
            if !keys.contains(key) {
                keys.insert(key.to_owned());
            }
        }
    }
}

impl<K, V> Deref for StoredMap<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &BTreeMap<K, V> {
        &self.rows
    }
}

pub(super) fn delete_under(
    store: &dyn Reader,
    space: Space,
    prefix: &[u8],
    batch: &mut Batch,
) -> Result<(), StoreError> {
    store
        .iter(space, prefix, &[])
        .try_for_each(|pair| pair.map(|(key, _)| batch.delete(space, key)))
}

fn stored_key(key: &impl Serialize) -> Vec<u8> {
    [
        serde_json::to_vec(key).expect("a key is plain data"),
        vec![0],
    ]
    .concat()
}
