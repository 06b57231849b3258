//! What a submitter has uploaded that no author has yet approved.

use std::collections::BTreeMap;

use evobook_api::ApiError;
use evobook_book_store::{
    Reader, Store, StoreError,
    catalog::{self, Record},
};
use evobook_game::Hash;
use serde::{Deserialize, Serialize};

/// Room for two large networks and an opening set.
const MAX_BYTES: u64 = 512 << 20;
/// However small a file is, it counts as this much, which keeps the record short.
const MIN_BYTES: u64 = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Unapproved {
    pub submitter: String,
    /// What each blob counts as. A file in pieces is listed as well as its pieces.
    pub bytes: BTreeMap<Hash, u64>,
}

impl Record for Unapproved {
    const KIND: &str = "unapproved";
}

impl Unapproved {
    pub fn load(store: &dyn Reader, submitter: &str) -> Result<Unapproved, StoreError> {
        let stored = catalog::get(store, submitter)?;
        Ok(stored.unwrap_or_else(|| Unapproved {
            submitter: submitter.to_owned(),
            ..Unapproved::default()
        }))
    }

    pub fn save(&self, store: &dyn Store) -> Result<(), StoreError> {
        let record = (!self.bytes.is_empty()).then_some(self);
        catalog::set(store, &self.submitter, record)
    }

    /// Fails unless there is room for this, and for what is still `to_come`.
    pub fn add(&mut self, hash: Hash, bytes: u64, to_come: u64) -> Result<(), ApiError> {
        self.bytes.insert(hash, bytes.max(MIN_BYTES));
        if self.bytes.values().sum::<u64>() + to_come > MAX_BYTES {
            return Err(ApiError::Limited(format!(
                "a submitter may have {} MiB of files that no author has approved: stop a campaign \
                 that waits and try again, or ask an author to `evobook file upload` this file",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }
}
