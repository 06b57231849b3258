//! What `fuzz/` calls to reach the readers of a stack's list and of its packs.

use super::{
    pack::{damaged, page_key, with_checksum},
    stack::Stack,
};
use crate::{Batch, MemoryStore, Space, Store, StoreError};

#[derive(serde::Deserialize)]
struct Stored<'a> {
    list: &'a [u8],
    pages: Vec<Page<'a>>,
}

#[derive(serde::Deserialize)]
struct Page<'a> {
    pack: u64,
    number: u32,
    content: &'a [u8],
}

/// Reads a list and its pages, which get right checksums. It gives the number of keys that both a scan and a look-up
/// find.
pub fn fuzz(bytes: &[u8]) -> Result<usize, StoreError> {
    let stored: Stored = postcard::from_bytes(bytes).map_err(damaged)?;
    let mut batch = Batch::default();
    for page in stored.pages {
        let key = page_key(page.pack, page.number);
        batch.put(Space::Packs, key, with_checksum(page.content.into()));
    }
    let store = MemoryStore::default();
    store.commit(batch)?;
    let stack = Stack::decode(stored.list, &[])?;
    stack.due_for_a_merge();
    let mut pairs = Vec::new();
    stack.scan(&store, &[], &[], usize::MAX, &mut pairs)?;
    let mut found = 0;
    for (key, value) in pairs {
        if stack.get(&store, &key)? == Some(value) {
            found += 1;
        }
    }
    Ok(found)
}
