//! Values of any size, as chunks under the key and a running number, and blobs on top of them.

use evobook_hash::Hash;

use super::{Batch, Space, StoreError};

/// sled moves a tree node above 128 KiB, some 17 values, to a file of its own.
pub(super) const CHUNK_BYTES: usize = 4_000;
pub(super) const LENGTH_BYTES: usize = 4;

impl Batch {
    /// Stores a value of up to 4 GiB. No other key in the space may start with `key`.
    pub fn put_large(&mut self, space: Space, key: &[u8], value: &[u8]) {
        // The length tells a reader to ignore chunks left from a longer, earlier value.
        let framed = [&(value.len() as u32).to_le_bytes(), value].concat();
        for (index, chunk) in framed.chunks(CHUNK_BYTES).enumerate() {
            self.put(space, chunk_key(key, index), chunk);
        }
    }

    /// Deletes a value of `size` bytes that has never been longer.
    pub fn delete_large(&mut self, space: Space, key: &[u8], size: usize) {
        for index in 0..(LENGTH_BYTES + size).div_ceil(CHUNK_BYTES) {
            self.delete(space, chunk_key(key, index));
        }
    }

    pub fn put_blob(&mut self, content: &[u8]) -> Hash {
        let hash = Hash::of(content);
        self.put_large(Space::Blobs, &hash.0, content);
        hash
    }
}

pub(super) fn chunk_key(key: &[u8], index: usize) -> Vec<u8> {
    [key, &(index as u32).to_be_bytes()].concat()
}

pub(super) fn assemble(
    mut value: Vec<u8>,
    rest: &mut impl Iterator<Item = Result<Vec<u8>, StoreError>>,
) -> Result<Vec<u8>, StoreError> {
    let length = length_in(&value)?;
    value.drain(..LENGTH_BYTES);
    while value.len() < length {
        value.extend(rest.next().ok_or_else(cut_short)??);
    }
    Ok(value)
}

pub(super) fn length_in(first_chunk: &[u8]) -> Result<usize, StoreError> {
    Ok(u32::from_le_bytes(*first_chunk.first_chunk().ok_or_else(cut_short)?) as usize)
}

pub(super) fn cut_short() -> StoreError {
    StoreError::Damaged("a value is cut short".into())
}
