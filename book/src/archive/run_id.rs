//! The id under which an upload, or a count of it, is stored.

use evobook_book_store::{Reader, Space, StoreError};
use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use super::record::Block;

/// Names one upload, or one count of it. Use a fresh one, such as a UUID, for every attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunId(pub [u8; 16]);

/// The byte after a [`RunId`] in a key.
#[derive(Clone, Copy)]
pub(super) enum Stored {
    Block = 0,
    Postings = 1,
    Facts = 2,
    Identities = 3,
}

impl RunId {
    pub(super) fn key(self, stored: Stored, number: u32) -> Vec<u8> {
        [&self.prefix(stored)[..], &number.to_be_bytes()].concat()
    }

    pub(super) fn prefix(self, stored: Stored) -> [u8; 17] {
        let mut prefix = [stored as u8; 17];
        prefix[..16].copy_from_slice(&self.0);
        prefix
    }

    /// Derives a fresh id from this one, a different one for each number.
    pub(super) fn branch(self, number: u32) -> RunId {
        RunId(
            *Hash::of(&self.key(Stored::Block, number))
                .0
                .first_chunk()
                .expect("a hash is longer"),
        )
    }

    pub(super) fn block(self, store: &dyn Reader, number: u32) -> Result<Block, StoreError> {
        let bytes = store.get_large(Space::Games, &self.key(Stored::Block, number))?;
        Block::decode(
            &bytes.ok_or_else(|| StoreError::damaged("imported games", "a block is missing"))?,
        )
    }
}
