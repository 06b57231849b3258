//! A file of any size, named by the hash of its content. A large one is a list of blobs, so that no upload,
//! commit or backup holds more than a piece of it, and an upload that is cut goes on with those that are missing.

use evobook_hash::Hash;
use serde::{Deserialize, Serialize};

use crate::{
    Reader, Space, StoreError,
    catalog::{self, Record},
};

pub const PIECE_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredFile {
    pub hash: Hash,
    pub bytes: u64,
    /// The hashes of the file's pieces. Each piece but the last has [`PIECE_BYTES`].
    pub pieces: Vec<Hash>,
    /// Whether all the pieces are there, and have been found to give the file's hash.
    pub is_whole: bool,
    /// Unix seconds.
    pub begun_at: u64,
}

impl Record for StoredFile {
    const KIND: &str = "pieces";
}

impl StoredFile {
    /// The file with this hash, or `None` unless it is stored whole.
    pub fn open(store: &dyn Reader, hash: Hash) -> Result<Option<StoredFile>, StoreError> {
        Ok(match store.large_size(Space::Blobs, &hash.0)? {
            Some(bytes) => Some(StoredFile {
                hash,
                bytes: bytes as u64,
                pieces: vec![hash],
                is_whole: true,
                begun_at: 0,
            }),
            None => {
                catalog::get(store, &hash.to_string())?.filter(|file: &StoredFile| file.is_whole)
            }
        })
    }

    /// `length` bytes from `offset`, or as many as there are.
    pub fn read(
        &self,
        store: &dyn Reader,
        offset: u64,
        length: usize,
    ) -> Result<Vec<u8>, StoreError> {
        let end = self.bytes.min(offset.saturating_add(length as u64)) as usize;
        let mut read = Vec::new();
        while let at = offset as usize + read.len()
            && at < end
        {
            let index = (at / PIECE_BYTES).min(self.pieces.len() - 1);
            let part = store.blob_range(self.pieces[index], at - index * PIECE_BYTES, end - at)?;
            if part.is_empty() {
                return Err(StoreError::damaged(
                    self.hash,
                    "a piece of the file is missing",
                ));
            }
            read.extend(part);
        }
        Ok(read)
    }
}
