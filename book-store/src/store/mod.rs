//! The one narrow interface through which everything is stored, and its implementations.

mod bulk;
mod format;
mod large;
mod memory;
mod postgres;
mod reader;
mod sled;

use std::{fmt::Display, sync::Arc, time::Duration};

pub use self::{
    bulk::Freeing,
    format::DATA_FORMAT,
    memory::MemoryStore,
    postgres::{PostgresStore, fuzz as fuzz_postgres},
    reader::{Reader, ReadsThrough, Walk},
    sled::{SledStore, fuzz_packs},
};

pub type Pair = (Vec<u8>, Vec<u8>);

/// A prefix of keys that nothing refers to any more.
pub type Unused = (Space, Vec<u8>);

/// An ordered map of bytes with atomic commits. Values should stay under 4 KiB; see
/// [`Batch::put_large`] for more.
///
/// A store has one writer at a time. A handle that has lost that right fails every write with
/// [`StoreError::Deposed`], however long it was paused.
pub trait Store: Reader {
    /// Applies all of the batch or none. On return it is on disk, with everything staged before it.
    fn commit(&self, batch: Batch) -> Result<(), StoreError>;

    /// Writes bulk data that nothing refers to yet. Any part may be lost until the next commit.
    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        self.commit(batch)
    }

    /// These spaces as of the latest commit, for as long as the handle is kept. Whoever reads more than one
    /// key beside the writer needs one. No write waits for it.
    ///
    /// What is *staged* later in a space that [is written in bulk](Space::is_written_in_bulk) may show in it.
    /// So call [`await_snapshots`](Self::await_snapshots) before sweeping what an older state referred to.
    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError>;

    /// Waits until no snapshot that is open now would notice a sweep of `space`. False if that takes too long.
    fn await_snapshots(&self, _space: Space, _patience: Duration) -> bool {
        true
    }

    /// Frees the room of deleted ledger pages, blobs and snapshots, and gives its size in bytes. It runs beside
    /// commits and readers, and costs next to nothing when little was deleted. What an open
    /// [`snapshot`](Self::snapshot) still reads stays until a later call.
    fn reclaim(&self) -> Result<u64, StoreError> {
        Ok(0)
    }

    /// Deletes all under these prefixes, and gives its room back. Any part may stay after a crash.
    ///
    /// No snapshot may be open that still refers to it.
    fn discard(&self, unused: &[Unused], _pause: Pause) -> Result<(), StoreError> {
        for (space, prefix) in unused {
            sweep(self, *space, prefix)?;
        }
        self.reclaim().map(drop)
    }

    /// Fails with [`StoreError::Full`] unless new data of this size leaves room to start, delete and prune.
    /// Whoever takes new data asks first, since a commit may use the very last room.
    fn require_room(&self, _bytes: u64) -> Result<(), StoreError> {
        Ok(())
    }

    /// Tells the store that this process has done with it.
    fn finish(&self) {}

    /// Asks for the right to write. Asking again and again also unseats a holder that has fallen silent.
    fn try_lock(&self) -> Result<LockAttempt, StoreError> {
        Ok(LockAttempt::Sole)
    }

    /// Gives the real store in place of one that is [only a copy](LockAttempt::OnlyACopy), once its
    /// disk has room again.
    fn reopen(&self) -> Result<Option<Arc<dyn Store>>, StoreError> {
        Ok(None)
    }
}

pub enum LockAttempt {
    /// The store is not shared, and the handle that was asked may write.
    Sole,
    Won(Arc<dyn WriteLock>),
    /// Another process has the right to write.
    Taken,
    /// The disk is too full for any write. What is written through this handle shows in the store, but does not last.
    OnlyACopy(Arc<dyn Store>),
}

/// How long readers and writers may be kept waiting, for the sake of room on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// A pause of a few seconds.
    Brief,
    Any,
}

/// The handle that writes to a shared store. Once it has failed to write, it never writes again.
pub trait WriteLock: Store {
    /// Whether this process still has the right to write. It turns false before another process may
    /// take over. It does not wait.
    fn is_held(&self) -> bool;

    /// Lets another process take over at once, and fails any write under way.
    fn resign(&self);
}

/// The key spaces. Their numbers are part of the data format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Space {
    /// The cluster's secret and the checkpoint's place in the ledger.
    Meta = 0,
    Ledger = 1,
    Blobs = 2,
    Tokens = 3,
    /// Pages of imported positions.
    Runs = 4,
    /// Each book's summary.
    Books = 5,
    /// Learned positions.
    Nodes = 6,
    /// Weights of much-played positions, by generation.
    History = 7,
    Campaigns = 8,
    Contributors = 9,
    Audits = 10,
    /// The state that stands for pruned pages of the ledger.
    Snapshots = 11,
    /// Imported games, and their index.
    Games = 12,
    /// What each learner has drilled.
    Drills = 13,
    /// Names of files and engines, and the pieces of large files.
    Catalog = 14,
    /// Which book each blob was made from.
    Origins = 15,
    /// The pages in which a data folder keeps `Nodes` and `History`. It is that store's own, and not among [`Space::ALL`].
    Packs = 16,
    /// The lists of those packs, which are that store's own too.
    Stacks = 17,
}

/// Writes that take effect together, in order.
#[derive(Clone, Debug, Default)]
pub struct Batch(Vec<(Space, Vec<u8>, Option<Vec<u8>>)>);

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the disk is full: free some space, as `evobook book delete` and `evobook prune` do; nothing acknowledged is lost"
    )]
    Full,
    #[error("storage failed: {0}")]
    Io(String),
    #[error("stored data is damaged: {0}")]
    Damaged(String),
    #[error("the data is in use by another process")]
    Locked,
    #[error("this coordinator is standing by: use the leader, or give every coordinator's address")]
    Deposed,
    #[error(
        "the data has format {0}, and this evobook reads up to {DATA_FORMAT}: install a newer evobook"
    )]
    TooNew(u32),
    #[error(
        "the data has format {0}, and has yet to be upgraded to {DATA_FORMAT}: stop any coordinator of an earlier release, and the next to lead does that"
    )]
    NotUpgraded(u32),
}

impl Space {
    pub const ALL: [Space; 16] = {
        use Space::*;
        [
            Meta,
            Ledger,
            Blobs,
            Tokens,
            Runs,
            Books,
            Nodes,
            History,
            Campaigns,
            Contributors,
            Audits,
            Snapshots,
            Games,
            Drills,
            Catalog,
            Origins,
        ]
    };

    /// All that is read to answer for a book.
    pub const OF_BOOKS: [Space; 5] = [
        Space::Books,
        Space::Nodes,
        Space::History,
        Space::Runs,
        Space::Games,
    ];

    /// These are most of the data and written once, so their room comes back by [`Store::reclaim`].
    const IN_SEGMENTS: [Space; 5] = [
        Space::Ledger,
        Space::Blobs,
        Space::Snapshots,
        Space::Games,
        Space::Packs,
    ];

    /// What is not backed up is derived again, or made anew, by a restore.
    pub fn is_backed_up(self) -> bool {
        use Space::*;
        match self {
            Ledger | Blobs | Tokens | Runs | Snapshots | Games | Drills | Catalog | Origins => true,
            Meta | Books | Nodes | History | Campaigns | Contributors | Audits => false,
            Packs | Stacks => false,
        }
    }

    pub fn backed_up() -> impl Iterator<Item = Space> {
        Space::ALL.into_iter().filter(|space| space.is_backed_up())
    }

    fn is_in_segments(self) -> bool {
        Space::IN_SEGMENTS.contains(&self)
    }

    /// Whether a data folder keeps it in [`Space::Packs`].
    fn is_packed(self) -> bool {
        matches!(self, Space::Nodes | Space::History)
    }

    /// The most room that a byte of it takes on the disk.
    fn growth(self) -> u64 {
        if self.is_in_segments() {
            1
        } else {
            sled::GROWTH
        }
    }

    /// Whether it is staged and swept by the gigabyte, which is too much to keep for a snapshot.
    pub fn is_written_in_bulk(self) -> bool {
        matches!(self, Space::Nodes | Space::History | Space::Runs)
    }
}

impl Batch {
    pub fn put(&mut self, space: Space, key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) {
        self.0.push((space, key.into(), Some(value.into())));
    }

    pub fn delete(&mut self, space: Space, key: impl Into<Vec<u8>>) {
        self.0.push((space, key.into(), None));
    }

    pub fn append(&mut self, later: Batch) {
        self.0.extend(later.0);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The most room that its puts take on the disk.
    pub fn disk_bytes(&self) -> u64 {
        let mut bytes = 0;
        for (space, key, value) in &self.0 {
            if let Some(value) = value {
                bytes += (key.len() + value.len()) as u64 * space.growth();
            }
        }
        bytes
    }

    /// Each write: a value to put, or none to delete.
    pub fn into_writes(self) -> impl Iterator<Item = (Space, Vec<u8>, Option<Vec<u8>>)> {
        self.0.into_iter()
    }
}

impl dyn Store + '_ {
    /// Deletes everything under a prefix that nothing refers to any more.
    pub fn sweep(&self, space: Space, prefix: &[u8]) -> Result<(), StoreError> {
        sweep(self, space, prefix)
    }
}

fn sweep(store: &(impl Store + ?Sized), space: Space, prefix: &[u8]) -> Result<(), StoreError> {
    const STEP: usize = 1_000;
    let mut from = Vec::new();
    loop {
        let mut batch = Batch::default();
        for (key, _) in store.scan(space, prefix, &from, STEP)? {
            from.clone_from(&key);
            batch.delete(space, key);
        }
        if batch.is_empty() {
            return Ok(());
        }
        store.stage(batch)?;
    }
}

/// A key of any space, for a store that keeps them all in one order.
fn flat_key(space: Space, key: &[u8]) -> Vec<u8> {
    [&[space as u8], key].concat()
}

/// The least flat key above all that start with `prefix`.
fn end_of_prefix(mut prefix: Vec<u8>) -> Vec<u8> {
    let last = prefix
        .iter()
        .rposition(|&byte| byte < u8::MAX)
        .expect("no space has the number 255");
    prefix.truncate(last + 1);
    prefix[last] += 1;
    prefix
}

impl StoreError {
    pub fn damaged(what: impl Display, cause: impl Display) -> StoreError {
        StoreError::Damaged(format!("{what}: {cause}"))
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> StoreError {
        use std::io::ErrorKind::{QuotaExceeded, StorageFull};
        if matches!(error.kind(), StorageFull | QuotaExceeded) {
            StoreError::Full
        } else {
            StoreError::Io(error.to_string())
        }
    }
}
