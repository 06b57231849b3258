//! Where a blob's content comes from. A blob that is made from a book is as private as that book.
//!
//! A blob with no origin is what somebody has uploaded. Equal content can have several origins, and then any one of
//! them is enough to read it.

use evobook_book_store::{Batch, Reader, Space, StoreError};
use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use crate::{Audience, BookId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Book(BookId),
    /// The people of this audience have the content already, whatever becomes of any book.
    Held(Audience),
}

impl Origin {
    pub fn all_of(store: &dyn Reader, blob: Hash) -> Result<Vec<Origin>, StoreError> {
        let mut origins = Vec::new();
        for pair in store.iter(Space::Origins, &blob.0, &[]) {
            let (key, _) = pair?;
            let origin = serde_json::from_slice(&key[blob.0.len()..]);
            origins.push(origin.map_err(|error| StoreError::damaged("a file's origin", error))?);
        }
        Ok(origins)
    }

    pub fn note(&self, blob: Hash, batch: &mut Batch) {
        batch.put(Space::Origins, self.key(blob), []);
    }

    pub fn forget_all_of(
        store: &dyn Reader,
        blob: Hash,
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        for origin in Origin::all_of(store, blob)? {
            batch.delete(Space::Origins, origin.key(blob));
        }
        Ok(())
    }

    fn key(&self, blob: Hash) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("an origin is plain data");
        [&blob.0[..], &json].concat()
    }
}
