//! Counts the positions that are both learned and imported. That reads the whole book, so it runs beside the writer.

use std::{collections::HashSet, sync::Arc};

use evobook_book_store::{Reader, StoreError};
use evobook_game::PositionKey;
use parking_lot::Mutex;

use super::Node;
use crate::archive::Archive;

/// The positions first stored since a count began. The writer adds each before it is committed.
pub(super) type Newer = Mutex<HashSet<PositionKey>>;

pub struct Overlap {
    pub(super) store: Arc<dyn Reader>,
    pub(super) edition: u32,
    pub(super) newer: Arc<Newer>,
    /// How many of the older positions the archive has too, once they have been read.
    pub(super) older: Option<u64>,
}

impl Overlap {
    /// Does the long part, for the archive that the book is about to get.
    pub fn count(&mut self, archive: &Archive) -> Result<u64, StoreError> {
        let mut count = 0;
        for node in
            Node::all_counted(&*self.store, self.edition).take_while(|_| !archive.is_empty())
        {
            let key = node?.0;
            let is_older = !self.newer.lock().contains(&key);
            count += u64::from(is_older && archive.contains(&*self.store, key)?);
        }
        Ok(*self.older.insert(count))
    }

    pub(super) fn total(mut self, archive: &Archive) -> Result<u64, StoreError> {
        let older = self.older.map_or_else(|| self.count(archive), Ok)?;
        self.newer.lock().iter().try_fold(older, |sum, &key| {
            Ok(sum + u64::from(archive.contains(&*self.store, key)?))
        })
    }
}
