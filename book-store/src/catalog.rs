//! Records that are found by name and derive from nothing. They are JSON, so a new field needs a default.

use serde::{Serialize, de::DeserializeOwned};

use crate::{Batch, Reader, Space, Store, StoreError};

pub trait Record: Serialize + DeserializeOwned {
    /// Part of each key, so it never changes.
    const KIND: &str;
}

pub fn get<T: Record>(store: &dyn Reader, name: &str) -> Result<Option<T>, StoreError> {
    store
        .get_large(Space::Catalog, &key::<T>(name))?
        .map(|json| decode(&json))
        .transpose()
}

/// Every record of this kind, in the order of their names.
pub fn all<T: Record>(store: &dyn Reader) -> Result<Vec<T>, StoreError> {
    let prefix = [T::KIND.as_bytes(), &[0]].concat();
    let pairs = store.iter_large(Space::Catalog, &prefix);
    let own = pairs.take_while(|pair| !matches!(pair, Ok((key, _)) if !key.starts_with(&prefix)));
    own.map(|pair| decode(&pair?.1)).collect()
}

/// Stores the record under this name, or deletes the stored one when given `None`.
pub fn set<T: Record>(store: &dyn Store, name: &str, record: Option<&T>) -> Result<(), StoreError> {
    let key = key::<T>(name);
    let mut batch = Batch::default();
    if let Some(size) = store.large_size(Space::Catalog, &key)? {
        batch.delete_large(Space::Catalog, &key, size);
    }
    if let Some(record) = record {
        batch.put_large(
            Space::Catalog,
            &key,
            &serde_json::to_vec(record).expect("a record is plain data"),
        );
    }
    store.commit(batch)
}

fn key<T: Record>(name: &str) -> Vec<u8> {
    [T::KIND, "\0", name, "\0"].concat().into_bytes()
}

fn decode<T: Record>(json: &[u8]) -> Result<T, StoreError> {
    serde_json::from_slice(json).map_err(|error| StoreError::damaged(T::KIND, error))
}
