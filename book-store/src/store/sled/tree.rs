//! sled itself, and the care that its start and its flush need.

use std::{
    fs::{self, File},
    io::ErrorKind,
    panic,
    path::{Path, PathBuf},
    sync::Once,
    thread,
};

use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};

use super::{
    pairs::{self, PAIRS_FILE},
    sync_folder,
};
use crate::{StoreError, private};

/// sled's file takes up to this many bytes for each byte of a key or value that is put.
pub const GROWTH: u64 = 3;
/// sled counts serialized bytes against this, and holds several times as much.
const CACHE_BYTES: u64 = 128 << 20;

/// A flat key, and a value to put or none to delete.
pub(super) type Write = (Vec<u8>, Option<Vec<u8>>);

/// The sled database. After a crash it holds a prefix of its writes.
pub(super) struct Tree {
    pub folder: PathBuf,
    /// An error once a replacement has failed. The next start finishes that.
    running: RwLock<Result<Running, StoreError>>,
}

struct Running {
    db: sled::Db,
    log: File,
}

impl Tree {
    pub fn open(folder: &Path) -> Result<Tree, StoreError> {
        pairs::remove_draft(folder)?;
        let running = if folder.join(PAIRS_FILE).try_exists()? {
            Running::from_pairs(folder)?
        } else {
            Running::open(folder)?
        };
        Ok(Tree {
            folder: folder.into(),
            running: Ok(running).into(),
        })
    }

    /// No replacement begins while this is kept, so it must outlive any iterator made from it.
    pub fn db(&self) -> Result<MappedRwLockReadGuard<'_, sled::Db>, StoreError> {
        let running = self.running()?;
        Ok(MappedRwLockReadGuard::map(running, |running| &running.db))
    }

    /// Makes the tree anew from the file of pairs that `provide` puts in place. Readers wait meanwhile.
    pub fn replace(
        &self,
        provide: impl FnOnce() -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let mut running = self.running.write();
        // From here on no write may reach the old tree, since a start would prefer the pairs to it.
        *running = Err(StoreError::Io("sled has stopped".into()));
        *running = provide().and_then(|()| Running::from_pairs(&self.folder));
        running.as_ref().map(drop).map_err(Clone::clone)
    }

    pub fn file_bytes(&self) -> Result<u64, StoreError> {
        Ok(self.running()?.log.metadata()?.len())
    }

    /// A counter under a key that is in no space. It starts at 0.
    pub fn number(&self, key: &[u8]) -> Result<u64, StoreError> {
        Ok(self
            .db()?
            .get(key)?
            .and_then(|held| held.first_chunk().copied())
            .map_or(0, u64::from_le_bytes))
    }

    pub fn apply(&self, (key, value): Write) -> Result<(), StoreError> {
        match value {
            Some(value) => self.db()?.insert(key, value)?,
            None => self.db()?.remove(key)?,
        };
        Ok(())
    }

    /// Applies the writes atomically, which stalls every reader meanwhile.
    pub fn apply_together(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let mut batch = sled::Batch::default();
        for (key, value) in writes {
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        Ok(self.db()?.apply_batch(batch)?)
    }

    pub fn sync(&self) -> Result<(), StoreError> {
        self.running()?.sync(&self.folder)
    }

    fn running(&self) -> Result<MappedRwLockReadGuard<'_, Running>, StoreError> {
        let running = self.running.read_recursive();
        running.as_ref().map_err(Clone::clone)?;
        Ok(RwLockReadGuard::map(running, |running| {
            running.as_ref().expect("it has just been looked at")
        }))
    }
}

impl Running {
    fn open(folder: &Path) -> Result<Running, StoreError> {
        let log = private::open_file(&folder.join("db"))?;
        await_release(folder)?;
        remove_unusable_snapshots(folder)?;
        let db = start(sled::Config::new().path(folder).cache_capacity(CACHE_BYTES))?;
        Ok(Running { db, log })
    }

    fn from_pairs(folder: &Path) -> Result<Running, StoreError> {
        remove_files(folder)?;
        let running = Running::open(folder)?;
        pairs::load_pairs(folder, &running.db)?;
        running.sync(folder)?;
        sync_folder(folder)?;
        fs::remove_file(folder.join(PAIRS_FILE))?;
        sync_folder(folder)?;
        private::close_all(folder);
        Ok(running)
    }

    /// sled's own flush only starts the write-back, and never covers its overflow files.
    fn sync(&self, folder: &Path) -> Result<(), StoreError> {
        self.db.flush()?;
        for entry in fs::read_dir(folder.join("blobs"))? {
            match File::options().append(true).open(entry?.path()) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                opened => opened?.sync_all()?,
            }
        }
        Ok(self.log.sync_data()?)
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> StoreError {
        match error {
            sled::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => unreadable(),
            sled::Error::Io(error) => error.into(),
            sled::Error::Corruption { .. } => unreadable(),
            other => StoreError::Io(other.to_string()),
        }
    }
}

/// sled's threads keep its file and lock for a moment after it is dropped, and it does not wait for that itself.
pub(super) fn await_release(path: &Path) -> std::io::Result<()> {
    // NFS gives an exclusive lock only to a writer.
    File::options().write(true).open(path.join("db"))?.lock()
}

/// sled would make a new, empty store in place of a missing one.
pub(super) fn require_files(folder: &Path) -> Result<(), StoreError> {
    let log = folder.join("db");
    let has_log = log.try_exists()? && log.metadata()?.len() > 0;
    if has_log || folder.join(PAIRS_FILE).try_exists()? {
        Ok(())
    } else {
        Err(unreadable())
    }
}

/// Removes all that sled has written, except its settings.
fn remove_files(folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name == "db" {
            // A thread of sled's may still have it open, which would keep its room.
            let log = private::open_file(&entry.path())?;
            fs::remove_file(entry.path())?;
            log.set_len(0)?;
        } else if name == "blobs" {
            fs::remove_dir_all(entry.path())?;
        } else if name.starts_with("snap.") {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn unreadable() -> StoreError {
    StoreError::Damaged(
        "the file sled/db is missing, cut short or altered: restore a backup into a new folder"
            .into(),
    )
}

/// sled panics on a file that is shorter than it remembers. The user gets an error, and no backtrace.
fn start(config: sled::Config) -> Result<sled::Db, StoreError> {
    const NAME: &str = "sled start";
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(NAME) {
                usual(panic)
            }
        }));
    });
    let starting = thread::Builder::new()
        .name(NAME.into())
        .spawn(move || config.open())?;
    Ok(starting.join().map_err(|_| unreadable())??)
}

/// sled calls the whole store corrupt for one that is altered, or that a kill or a full disk left unfinished.
/// Yet it is only an index of the log, which sled reads from its beginning where there is none.
fn remove_unusable_snapshots(path: &Path) -> Result<(), StoreError> {
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("snap.")
            && (name.ends_with(".generating") || !is_intact(&fs::read(entry.path())?))
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Whether a snapshot matches its checksum.
/// Its content is followed by a length, which sled ignores, and the content's checksum.
fn is_intact(snapshot: &[u8]) -> bool {
    let parts = snapshot
        .split_last_chunk::<12>()
        .filter(|(content, _)| !content.is_empty());
    parts.is_some_and(|(content, end)| end[8..] == crc32fast::hash(content).to_le_bytes())
}
