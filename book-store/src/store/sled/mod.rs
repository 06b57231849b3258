mod journal;
mod values;

use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write as _},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::{Batch, DATA_FORMAT, Pair, Space, Store, StoreError, flat_key};
use journal::Journal;
use values::Values;

/// sled counts serialized bytes against this, and holds several times as much.
const CACHE_BYTES: u64 = 128 << 20;
/// A sled batch stalls every reader, so a commit with more writes to positions than this uses the journal.
const MOST_BATCHED_POSITIONS: usize = 16;
/// Present while the journal's commit is unfinished. It is in no [`Space`].
const JOURNAL_MARK: &[u8] = &[u8::MAX];
const VALUES_FILE: &str = "values";
const JOURNAL_FILE: &str = "journal";

/// A flat key, and a value to put or none to delete.
type Write = (Vec<u8>, Option<Vec<u8>>);

/// The store in a data folder. An exclusive file lock makes its holder the only writer.
///
/// All spaces share one tree, since a sled batch is atomic only within a tree.
pub struct SledStore {
    tree: sled::Db,
    log: File,
    values: Values,
    /// Whoever writes holds this lock.
    journal: Mutex<Journal>,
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
        let (values, journal) =
            (Values::open(&path.join(VALUES_FILE))?, Journal::open(&path.join(JOURNAL_FILE))?);
        let store = SledStore {
            tree,
            log,
            values,
            journal: journal.into(),
            overflow_folder: path.join("blobs"),
            _lock: lock,
        };
        if store.tree.contains_key(JOURNAL_MARK)? {
            let writes = store.writer().load()?;
            store.finish_journalled(writes)?;
            store.sync()?;
        }
        Ok(store)
    }

    /// Refuses a folder from a newer version, without touching it.
    pub fn check(folder: &Path) -> Result<(), StoreError> {
        check_format(&folder.join("format")).map(drop)
    }

    fn writer(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The batch as sled will hold it. The caller holds the writer's lock.
    fn flatten(&self, batch: Batch) -> Result<Vec<Write>, StoreError> {
        let mut writes: Vec<_> = batch.into_writes().collect();
        let outside = writes.iter_mut().filter(|write| is_kept_outside(write.0));
        self.values.append(outside.filter_map(|write| write.2.as_mut()))?;
        Ok(writes.into_iter().map(|(space, key, value)| (flat_key(space, &key), value)).collect())
    }

    fn value(&self, space: Space, held: &[u8]) -> Result<Vec<u8>, StoreError> {
        if is_kept_outside(space) { self.values.read(held) } else { Ok(held.to_vec()) }
    }

    fn apply_singly(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        for (key, value) in writes {
            match value {
                Some(value) => self.tree.insert(key, value)?,
                None => self.tree.remove(key)?,
            };
        }
        Ok(())
    }

    fn apply_together(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let mut batch = sled::Batch::default();
        for (key, value) in writes {
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        Ok(self.tree.apply_batch(batch)?)
    }

    /// sled recovers a prefix of its writes, so any that survives a crash has the mark before it.
    fn finish_journalled(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let (positions, mut rest): (Vec<_>, Vec<_>) = writes.into_iter().partition(is_of_a_position);
        self.apply_singly(positions)?;
        rest.push((JOURNAL_MARK.to_vec(), None));
        self.apply_together(rest)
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
        self.tree.get(flat_key(space, key))?.map(|held| self.value(space, &held)).transpose()
    }

    fn scan(&self, space: Space, prefix: &[u8], from: &[u8], limit: usize) -> Result<Vec<Pair>, StoreError> {
        let wanted = flat_key(space, prefix);
        let mut pairs = Vec::new();
        for pair in self.tree.range(flat_key(space, from.max(prefix))..).take(limit) {
            let (key, value) = pair?;
            if !key.starts_with(&wanted) {
                break;
            }
            pairs.push((key[1..].to_vec(), self.value(space, &value)?));
        }
        Ok(pairs)
    }

    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut journal = self.writer();
        let writes = self.flatten(batch)?;
        if writes.iter().filter(|write| is_of_a_position(write)).count() > MOST_BATCHED_POSITIONS {
            journal.save(&writes)?;
            self.tree.insert(JOURNAL_MARK, &[])?;
            self.finish_journalled(writes)?;
        } else {
            self.apply_together(writes)?;
        }
        self.sync()
    }

    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        let writes = {
            let _writing = self.writer();
            self.flatten(batch)?
        };
        self.apply_singly(writes)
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

/// These are most of the data, and are never rewritten or deleted.
fn is_kept_outside(space: Space) -> bool {
    matches!(space, Space::Ledger | Space::Blobs)
}

fn is_of_a_position((key, _): &Write) -> bool {
    key[0] == Space::Nodes as u8 || key[0] == Space::History as u8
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
        for name in [VALUES_FILE, JOURNAL_FILE] {
            File::create(scratch.path().join(name))?.sync_all()?;
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Opens a copy of the files, as a kill would leave them.
    fn after_a_kill(store: &SledStore, folder: &Path) -> (SledStore, tempfile::TempDir) {
        store.sync().unwrap();
        let copy = tempfile::tempdir().unwrap();
        fs::create_dir(copy.path().join("sled")).unwrap();
        for name in ["format", "sled/conf", "sled/db", "sled/values", "sled/journal"] {
            fs::copy(folder.join(name), copy.path().join(name)).unwrap();
        }
        (SledStore::open(copy.path()).unwrap(), copy)
    }

    fn generation(number: u8, positions: u8) -> Batch {
        let mut batch = Batch::default();
        (0..positions).for_each(|key| batch.put(Space::Nodes, [key], [number]));
        batch.put(Space::Ledger, [0], [number]);
        batch
    }

    #[test]
    fn a_journalled_commit_is_whole_or_absent_wherever_it_is_cut() {
        let folder = tempfile::tempdir().unwrap();
        let store = SledStore::open(folder.path()).unwrap();
        let generations_seen = || {
            let (store, _copy) = after_a_kill(&store, folder.path());
            [(Space::Nodes, 0), (Space::Nodes, 39), (Space::Ledger, 0)]
                .map(|(space, key)| store.get(space, &[key]).unwrap().unwrap()[0])
        };
        store.commit(generation(1, 200)).unwrap();
        let writes = store.flatten(generation(2, 40)).unwrap();
        store.writer().save(&writes).unwrap();
        assert_eq!(generations_seen(), [1; 3]);
        store.tree.insert(JOURNAL_MARK, &[]).unwrap();
        store.apply_singly(writes[..20].to_vec()).unwrap();
        assert_eq!(generations_seen(), [2; 3]);
        store.finish_journalled(writes).unwrap();
        store.commit(generation(3, 1)).unwrap();
        assert_eq!(generations_seen(), [3, 2, 3]);
    }

    #[test]
    fn a_shortened_file_of_values_is_damage() {
        let folder = tempfile::tempdir().unwrap();
        let store = SledStore::open(folder.path()).unwrap();
        store.commit(generation(1, 0)).unwrap();
        fs::write(folder.path().join("sled/values"), []).unwrap();
        assert!(matches!(store.get(Space::Ledger, &[0]), Err(StoreError::Damaged(_))));
    }
}
