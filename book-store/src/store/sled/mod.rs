//! The store in a data folder. `plain` keeps keys and values in sled, and each other module makes up for something in
//! sled 0.34:
//!
//! - `tree`: its flush does not sync, and it refuses a damaged `snap.*`, which is only an index.
//! - `commits`: it opens a shortened file as an older store.
//! - `packs`: it reads a leaf before it writes to it, and a batch stalls all readers. So imports, too, are written
//!   in pages, and shown by one small commit.
//! - `segments` and `plain::reclaim`: a start reads whatever was written since the last one.
//! - `plain::rewrite`: its file hardly shrinks.
//! - `room` and `rescue`: it cannot even start on a full disk.
//! - `undo`: it has no snapshots. One that falls 256 MiB behind fails, so that the writer never waits.
//!
//! A large tree node goes to a file of its own, so values are split at 4,000 bytes.

mod commits;
mod folder;
mod packs;
mod pairs;
mod plain;
mod reader;
mod rescue;
mod room;
mod segments;
#[cfg(test)]
mod tests;
mod tree;
mod undo;

use std::{fs::File, path::Path, sync::Arc, time::Duration};

use super::{Batch, DATA_FORMAT, Pair, Pause, Reader, Space, Store, StoreError, Unused};
pub use packs::fuzz as fuzz_packs;
use packs::{Durability, Packs};
use plain::PlainStore;
pub(super) use tree::GROWTH;

/// The store in a data folder. An exclusive file lock makes its holder the only writer.
pub struct SledStore {
    plain: Arc<PlainStore>,
    packs: Arc<Packs>,
}

impl SledStore {
    /// Opens the store in `folder`, creating both if need be.
    pub fn open(folder: &Path) -> Result<SledStore, StoreError> {
        SledStore::open_locked(folder, &folder::lock(folder)?)
    }

    /// Refuses a folder from a newer version, without touching it.
    pub fn check(folder: &Path) -> Result<(), StoreError> {
        folder::read_format(folder).map(drop)
    }

    fn open_locked(folder: &Path, lock: &File) -> Result<SledStore, StoreError> {
        let plain = Arc::new(PlainStore::open(folder, lock)?);
        let packs = Arc::new(Packs::open(plain.clone())?);
        Ok(SledStore { plain, packs })
    }

    /// Formats 1 and 2 kept each position under a key of its own, and the latest in a journal too. An upgrade derives
    /// them all again, so once it has finished they are of no use.
    fn unpacked_positions(&self) -> Result<Vec<Unused>, StoreError> {
        let mut unused = Vec::new();
        if self.plain.format()? == DATA_FORMAT {
            std::fs::remove_file(self.plain.tree.folder.join("journal")).ok();
            for space in Space::ALL.into_iter().filter(|space| space.is_packed()) {
                if !self.plain.keys(space, &[], &[], 1)?.is_empty() {
                    unused.push((space, Vec::new()));
                }
            }
        }
        Ok(unused)
    }
}

impl Drop for SledStore {
    /// The thread that merges would keep the folder locked.
    fn drop(&mut self) {
        self.packs.stop_merging();
    }
}

impl Reader for SledStore {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        if space.is_packed() {
            self.packs.get(space, key)
        } else {
            self.plain.get(space, key)
        }
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        if space.is_packed() {
            self.packs.scan(space, prefix, from, limit)
        } else {
            self.plain.scan(space, prefix, from, limit)
        }
    }

    fn filters_positions(&self) -> bool {
        true
    }
}

impl Store for SledStore {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.packs.write(batch, Durability::Committed)
    }

    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        self.packs.write(batch, Durability::Staged)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.packs.snapshot(spaces)
    }

    fn await_snapshots(&self, space: Space, patience: Duration) -> bool {
        self.plain.await_snapshots(space, patience)
    }

    fn reclaim(&self) -> Result<u64, StoreError> {
        self.packs.delete_unlisted()?;
        self.plain.reclaim()
    }

    fn discard(&self, unused: &[Unused], pause: Pause) -> Result<(), StoreError> {
        let mut plain = self.unpacked_positions()?;
        for (space, prefix) in unused {
            if !space.is_packed() {
                plain.push((*space, prefix.clone()));
            } else if !self.packs.discard(*space, prefix)? {
                super::sweep(self, *space, prefix)?;
            }
        }
        self.packs.delete_unlisted()?;
        self.plain.discard(&plain, pause)
    }

    fn require_room(&self, bytes: u64) -> Result<(), StoreError> {
        self.plain.require_room(bytes)
    }

    fn finish(&self) {
        self.packs.stop_merging();
        self.plain.finish();
    }
}

/// Makes new names durable. Windows does not open a folder as a file.
fn sync_folder(folder: &Path) -> std::io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}
