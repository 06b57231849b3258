//! A folder that has no reserve left, on a disk that is full. sled cannot start without writing, so it starts on
//! a copy of its files on another disk.
//!
//! The copy shows which stored values are of no use, such as those of an import that did not fit. If their room
//! is enough, the folder itself opens. Otherwise it is read through the copy.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;

use super::{
    SledStore, folder,
    room::{RESERVE_FILE, Room, punch_hole},
    segments::{self, Place},
};
use crate::{
    Batch, LockAttempt, Reader, ReadsThrough, Space, Store, StoreError, private,
    store::{DATA_FORMAT, Unused, flat_key},
};

/// Empty files of these numbers take the copy's new values, which must not reach the folder's own files.
const SEGMENTS_OF_THE_COPY: [u32; 2] = [4_000_000_001, 4_000_000_002];

/// A store that is read through a copy. It refuses every write, since none would last.
struct ReadThroughCopy {
    copy: Arc<SledStore>,
    scratch: TempDir,
    folder: PathBuf,
    lock: File,
}

/// A copy that takes writes. It never gives room back, since its older values are in the folder's own files.
struct WritableCopy(Arc<SledStore>);

impl SledStore {
    /// As [`open`](Self::open). Where the disk is too full for that, it gives a store that can only be read.
    ///
    /// `find_unused` tells what may be given up to make room.
    pub fn open_or_rescue(
        folder: &Path,
        find_unused: impl FnOnce(&dyn Reader) -> Result<Vec<Unused>, StoreError>,
    ) -> Result<Arc<dyn Store>, StoreError> {
        let lock = folder::lock(folder)?;
        match SledStore::open_locked(folder, &lock) {
            Err(StoreError::Full) if folder.join("sled").exists() => {}
            opened => return Ok(Arc::new(opened?)),
        }
        let (copy, scratch) = open_copy(folder)?;
        // A misreading of an earlier format would give up values that are in use.
        let unused = if copy.format()? == DATA_FORMAT {
            find_unused(&copy)?
        } else {
            Vec::new()
        };
        free_unused_values(&copy, &unused, &folder.join("sled"))?;
        match SledStore::open_locked(folder, &lock) {
            Err(StoreError::Full) => {}
            opened => return Ok(Arc::new(opened?)),
        }
        // Both stay open, and without a name they take no room after a kill.
        for large in ["sled/db", RESERVE_FILE] {
            fs::remove_file(scratch.path().join(large)).ok();
        }
        Ok(Arc::new(ReadThroughCopy {
            copy: copy.into(),
            scratch,
            folder: folder.into(),
            lock,
        }))
    }
}

impl ReadsThrough for ReadThroughCopy {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.copy)
    }
}

impl Store for ReadThroughCopy {
    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.copy.snapshot(spaces)
    }

    fn commit(&self, _: Batch) -> Result<(), StoreError> {
        Err(StoreError::Full)
    }

    fn require_room(&self, _: u64) -> Result<(), StoreError> {
        Err(StoreError::Full)
    }

    fn try_lock(&self) -> Result<LockAttempt, StoreError> {
        Ok(LockAttempt::OnlyACopy(Arc::new(WritableCopy(
            self.copy.clone(),
        ))))
    }

    fn reopen(&self) -> Result<Option<Arc<dyn Store>>, StoreError> {
        let has_room = Room::open(&self.folder)?.require(0);
        match has_room.and_then(|()| SledStore::open_locked(&self.folder, &self.lock)) {
            Err(StoreError::Full) => Ok(None),
            opened => Ok(Some(Arc::new(opened?))),
        }
    }

    fn finish(&self) {
        // The process may end without dropping this.
        fs::remove_dir_all(self.scratch.path()).ok();
    }
}

impl ReadsThrough for WritableCopy {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.0)
    }
}

impl Store for WritableCopy {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.0.commit(batch)
    }

    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        self.0.stage(batch)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.0.snapshot(spaces)
    }
}

/// The folder for temporary files is often on the same disk, and Linux has another in memory.
fn open_copy(folder: &Path) -> Result<(SledStore, TempDir), StoreError> {
    let places = [std::env::temp_dir(), PathBuf::from("/dev/shm")];
    for place in places {
        let Ok(scratch) = private::temporary_folder_in(&place) else {
            continue;
        };
        let copied = copy_files(folder, scratch.path());
        match copied.and_then(|()| SledStore::open(scratch.path())) {
            Err(StoreError::Full) => {}
            opened => return Ok((opened?, scratch)),
        }
    }
    Err(StoreError::Io(
        "the disk is full: free a few MiB on it, or set TMPDIR to a folder on another disk".into(),
    ))
}

fn copy_files(from: &Path, to: &Path) -> Result<(), StoreError> {
    match fs::copy(from.join("format"), to.join("format")) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
    let sled = to.join("sled");
    copy_folder(&std::path::absolute(from.join("sled"))?, &sled)?;
    for segment in SEGMENTS_OF_THE_COPY {
        File::create(segments::path(&sled, segment))?;
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let original = from.join(&name);
        let copy = to.join(&name);
        #[cfg(unix)]
        if segments::number(&name).is_some() {
            std::os::unix::fs::symlink(original, copy)?;
            continue;
        }
        if original.is_dir() {
            copy_folder(&original, &copy)?;
        } else {
            fs::copy(original, copy)?;
        }
    }
    Ok(())
}

/// The keys of those values stay, and read as zeros until the coordinator's start discards them.
fn free_unused_values(
    copy: &SledStore,
    unused: &[Unused],
    folder: &Path,
) -> Result<(), StoreError> {
    let unused = Vec::from_iter(
        unused
            .iter()
            .map(|(space, prefix)| flat_key(*space, prefix)),
    );
    let mut used: BTreeMap<u32, Vec<Place>> = BTreeMap::new();
    for space in Space::IN_SEGMENTS {
        for pair in copy.plain.tree.db()?.scan_prefix([space as u8]) {
            let (key, held) = pair?;
            if !unused.iter().any(|prefix| key.starts_with(prefix)) {
                let place = Place::decode(&held)?;
                used.entry(place.segment).or_default().push(place);
            }
        }
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let Some(segment) = segments::number(&entry.file_name()) else {
            continue;
        };
        let file = File::options().write(true).open(entry.path())?;
        let mut places = used.remove(&segment).unwrap_or_default();
        places.sort_unstable();
        let mut used_until = 0;
        for place in places {
            punch_hole(&file, used_until..place.start);
            used_until = used_until.max(place.end());
        }
        punch_hole(&file, used_until..file.metadata()?.len());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Pause;

    #[test]
    fn an_upgrade_of_the_copy_leaves_the_folder_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let store = SledStore::open(folder.path()).unwrap();
        let mut batch = Batch::default();
        let content = vec![7; 100_000];
        let hash = batch.put_blob(&content);
        store.commit(batch).unwrap();
        drop(store);
        fs::write(folder.path().join("format"), "1\n").unwrap();

        let (copy, _scratch) = open_copy(folder.path()).unwrap();
        let copy = WritableCopy(copy.into());
        assert_eq!(copy.format().unwrap(), 1);
        copy.discard(&[(Space::Blobs, Vec::new())], Pause::Any)
            .unwrap();
        let mut batch = Batch::default();
        batch.finish_upgrade();
        copy.commit(batch).unwrap();
        assert_eq!(copy.format().unwrap(), DATA_FORMAT);
        assert_eq!(copy.blob(hash).unwrap(), None);

        let store = SledStore::open(folder.path()).unwrap();
        assert_eq!(store.format().unwrap(), 1);
        assert_eq!(store.blob(hash).unwrap(), Some(content));
    }
}
