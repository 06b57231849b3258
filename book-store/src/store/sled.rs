use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use super::{Batch, DATA_FORMAT, Pair, Space, Store, StoreError, flat_key};

/// sled counts serialized bytes against this, and holds several times as much.
const CACHE_BYTES: u64 = 96 << 20;

/// The store in a data folder. An exclusive file lock makes its holder the only writer.
///
/// All spaces share one tree, since a sled batch is atomic only within a tree.
pub struct SledStore {
    tree: sled::Db,
    log: File,
    overflow_folder: PathBuf,
    _lock: File,
}

impl SledStore {
    /// Opens the store in `folder`, creating both if need be.
    pub fn open(folder: &Path) -> Result<SledStore, StoreError> {
        let format_file = folder.join("format");
        let is_marked = check_format(&format_file)?;
        fs::create_dir_all(folder)?;
        let lock = File::options().create(true).truncate(false).write(true).open(folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::Locked,
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.join("sled");
        if !is_marked {
            create(folder, &path, &format_file)?;
        }
        remove_unfinished_snapshots(&path)?;
        let tree = open_tree(&path)?;
        let log = File::options().append(true).open(path.join("db"))?;
        Ok(SledStore { tree, log, overflow_folder: path.join("blobs"), _lock: lock })
    }

    /// Refuses a folder from a newer version, without touching it.
    pub fn check(folder: &Path) -> Result<(), StoreError> {
        check_format(&folder.join("format")).map(drop)
    }

    /// sled's own flush only starts the write-back, and never covers its overflow files.
    fn sync(&self) -> Result<(), StoreError> {
        self.tree.flush()?;
        for entry in fs::read_dir(&self.overflow_folder)? {
            match File::options().append(true).open(entry?.path()) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                opened => opened?.sync_all()?,
            }
        }
        Ok(self.log.sync_data()?)
    }
}

impl Store for SledStore {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.tree.get(flat_key(space, key))?.map(|value| value.to_vec()))
    }

    fn scan(&self, space: Space, prefix: &[u8], from: &[u8], limit: usize) -> Result<Vec<Pair>, StoreError> {
        let wanted = flat_key(space, prefix);
        let mut pairs = Vec::new();
        for pair in self.tree.range(flat_key(space, from.max(prefix))..).take(limit) {
            let (key, value) = pair?;
            if !key.starts_with(&wanted) {
                break;
            }
            pairs.push((key[1..].to_vec(), value.to_vec()));
        }
        Ok(pairs)
    }

    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut writes = sled::Batch::default();
        for (space, key, value) in batch.into_writes() {
            match value {
                Some(value) => writes.insert(flat_key(space, &key), value),
                None => writes.remove(flat_key(space, &key)),
            }
        }
        self.tree.apply_batch(writes)?;
        self.sync()
    }

    /// One write at a time, because a sled batch stalls every reader.
    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        for (space, key, value) in batch.into_writes() {
            match value {
                Some(value) => self.tree.insert(flat_key(space, &key), value)?,
                None => self.tree.remove(flat_key(space, &key))?,
            };
        }
        Ok(())
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> StoreError {
        match error {
            sled::Error::Io(error) => error.into(),
            sled::Error::Corruption { .. } => {
                StoreError::Damaged("sled cannot read its files; restore a backup".into())
            }
            other => StoreError::Io(other.to_string()),
        }
    }
}

fn open_tree(path: &Path) -> Result<sled::Db, StoreError> {
    Ok(sled::Config::new().path(path).cache_capacity(CACHE_BYTES).open()?)
}

/// Whether the folder is marked with a format that this release reads. Touches nothing.
fn check_format(format_file: &Path) -> Result<bool, StoreError> {
    let text = match fs::read_to_string(format_file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        read => read?,
    };
    match text.trim().parse() {
        Ok(format) if format > DATA_FORMAT => Err(StoreError::TooNew(format)),
        Ok(_) => Ok(true),
        Err(error) => Err(StoreError::damaged(format_file.display(), error)),
    }
}

/// Each part appears by a rename, so that a kill at any moment leaves a folder that opens.
fn create(folder: &Path, path: &Path, format_file: &Path) -> Result<(), StoreError> {
    if !path.exists() {
        let scratch = tempfile::Builder::new().prefix("sled.").tempdir_in(folder)?;
        open_tree(scratch.path())?.flush()?;
        fs::rename(scratch.keep(), path)?;
    }
    let mut marker = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(marker, "{DATA_FORMAT}")?;
    marker.as_file().sync_all()?;
    marker.persist(format_file).map_err(|failure| failure.error)?;
    Ok(())
}

/// A kill or a full disk during an open leaves one, and sled then calls the whole store corrupt.
fn remove_unfinished_snapshots(path: &Path) -> Result<(), StoreError> {
    for entry in fs::read_dir(path)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
