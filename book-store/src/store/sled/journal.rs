//! The positions of a large commit. They go to one file, which is quick, and from there into sled on another
//! thread. After a crash, the next start finishes that.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Seek, Write as _},
    path::Path,
    sync::Arc,
    thread::JoinHandle,
};

use super::{tree::Tree, undo::OpenSnapshots};
use crate::StoreError;

/// A key that is in sled from the commit until its positions are too. It is in no space.
pub(super) const MARK: &[u8] = &[u8::MAX];

/// Values by flat key.
pub(super) type Positions = BTreeMap<Vec<u8>, Vec<u8>>;

pub(super) struct Journal {
    file: File,
    transfer: Option<JoinHandle<Result<(), StoreError>>>,
    /// How the transfers have gone. After a failure the file must stay as it is, for the next start.
    outcome: Result<(), StoreError>,
}

impl Journal {
    pub fn open(path: &Path, tree: &Tree) -> Result<Journal, StoreError> {
        let file = File::options().read(true).write(true).open(path)?;
        if tree.db()?.contains_key(MARK)? {
            transfer(&load(&file)?, tree, &OpenSnapshots::default())?;
        }
        Ok(Journal {
            file,
            transfer: None,
            outcome: Ok(()),
        })
    }

    /// Writes a copy of the positions, which is on disk when this returns. The tail of a longer copy may follow it.
    pub fn save(&mut self, positions: &Positions) -> Result<(), StoreError> {
        self.settle()?;
        let mut compressor = zstd::bulk::Compressor::new(-1)?;
        compressor.include_checksum(true)?;
        let bytes =
            compressor.compress(&postcard::to_stdvec(positions).expect("they are plain data"))?;
        self.file.rewind()?;
        self.file.write_all(&bytes)?;
        Ok(self.file.sync_data()?)
    }

    /// Starts the thread that moves the positions into the tree. They must be saved already, and the mark must be set.
    /// Only the `older` snapshots do not have them.
    pub fn begin_transfer(
        &mut self,
        positions: Arc<Positions>,
        tree: Arc<Tree>,
        older: OpenSnapshots,
    ) -> Result<(), StoreError> {
        let work = move || transfer(&positions, &tree, &older);
        match std::thread::Builder::new()
            .name("journal".into())
            .spawn(work)
        {
            Ok(thread) => self.transfer = Some(thread),
            Err(error) => self.outcome = Err(error.into()),
        }
        self.outcome.clone()
    }

    /// Waits until sled has the positions on disk.
    pub fn settle(&mut self) -> Result<(), StoreError> {
        if let Some(thread) = self.transfer.take() {
            self.outcome = thread
                .join()
                .unwrap_or_else(|_| Err(StoreError::Io("sled panicked".into())));
        }
        self.outcome.clone()
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // The next start meets any failure again.
        self.settle().ok();
    }
}

fn transfer(positions: &Positions, tree: &Tree, older: &OpenSnapshots) -> Result<(), StoreError> {
    for (key, value) in positions {
        older.preserve(tree, key)?;
        tree.db()?.insert(key, value.as_slice())?;
    }
    tree.db()?.remove(MARK)?;
    tree.sync()
}

fn load(file: &File) -> Result<Positions, StoreError> {
    const NAME: &str = "the file sled/journal";
    let mut bytes = Vec::new();
    std::io::copy(&mut zstd::Decoder::new(file)?.single_frame(), &mut bytes)
        .map_err(|error| StoreError::damaged(NAME, error))?;
    postcard::from_bytes(&bytes).map_err(|error| StoreError::damaged(NAME, error))
}
