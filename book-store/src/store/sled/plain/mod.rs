//! The part of the store in which each key is a key of sled. Large values lie in segments, and sled holds their places.

mod reclaim;
mod rewrite;

use std::{
    collections::BTreeMap,
    fs::File,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};

use super::{
    commits::Commits,
    folder,
    reader::{TreeReader, scan_bounds},
    room::Room,
    segments::{Head, Place, Segments},
    tree::{self, Tree, Write},
    undo::OpenSnapshots,
};
use crate::{
    Batch, Reader, Space, Store, StoreError, private,
    store::{DATA_FORMAT, Pair, Pause, Unused, flat_key},
};

/// A commit waits for no more staged writes than this.
const STAGED_AT_A_TIME: usize = 512;
/// Values up to this size are tried on any disk, since their commit may be the one that frees room.
const SMALL_VALUES_BYTES: u64 = 128 << 10;

/// An exclusive file lock makes its holder the only writer.
///
/// All spaces share one tree, since a sled batch is atomic only within a tree.
pub(super) struct PlainStore {
    pub tree: Arc<Tree>,
    segments: Arc<Segments>,
    /// Whoever writes holds this lock.
    writer: Mutex<Writer>,
    /// The head to which a reclaim appends the values that it moves. The lock is held for the whole reclaim.
    moved_values: Mutex<Head>,
    /// This lock is held while a commit becomes visible, so that no snapshot begins in the middle of one.
    snapshots: Mutex<OpenSnapshots>,
    room: Arc<Room>,
    /// This field comes last, so that the lock outlasts the tree.
    _lock: File,
}

struct Writer {
    commits: Commits,
    new_values: Head,
    /// The places of the values that the latest writes have deleted or replaced.
    left_places: Vec<Place>,
}

impl PlainStore {
    pub fn open(folder: &Path, lock: &File) -> Result<PlainStore, StoreError> {
        let room = Arc::new(Room::open(folder)?);
        room.prepare(0)?;
        let store = match PlainStore::start(folder, lock, room.clone()) {
            Err(StoreError::Full) => {
                room.give_up_reserve()?;
                PlainStore::start(folder, lock, room)
            }
            started => started,
        };
        // sled makes its files for all to read, and so did earlier releases.
        for name in folder::ENTRIES {
            private::close_all(&folder.join(name));
        }
        store
    }

    fn start(folder: &Path, lock: &File, room: Arc<Room>) -> Result<PlainStore, StoreError> {
        let path = folder.join("sled");
        // Another release may have had the folder since the first look.
        let marker = folder::read_format(folder)?;
        if marker.is_none() && !path.exists() {
            folder::create_sled(folder, &path)?;
        }
        tree::require_files(&path)?;
        let tree = Arc::new(Tree::open(&path)?);
        let commits = Commits::open(&path.join("commits"), &tree)?;
        let (segments, [new_values, moved_values]) = Segments::open(&path)?;
        room.prove_enough_to_start()?;
        let store = PlainStore {
            tree,
            segments: segments.into(),
            writer: Writer {
                commits,
                new_values,
                left_places: Vec::new(),
            }
            .into(),
            moved_values: moved_values.into(),
            snapshots: Mutex::default(),
            room,
            _lock: lock.try_clone()?,
        };
        if marker != Some(DATA_FORMAT) {
            store.raise_marker(folder, marker)?;
        }
        Ok(store)
    }

    /// Raises the folder's format marker, after writing the note of the upgrade.
    /// A kill between the two leaves data that its own release still reads, with one key that it never asks for.
    fn raise_marker(&self, folder: &Path, marker: Option<u32>) -> Result<(), StoreError> {
        if let Some(marker) = marker {
            let mut batch = Batch::default();
            batch.begin_upgrade(marker.min(self.format()?));
            self.commit(batch)?;
        } else if !self.tree.db()?.is_empty() {
            return Err(StoreError::damaged(
                folder.join("format").display(),
                "it is missing: copy it from the folder that `sled` came from, or restore a backup",
            ));
        }
        Ok(folder::write_format(folder)?)
    }

    /// The keys of the pairs that a scan gives, without a read of their values.
    pub fn keys(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Vec<u8>>, StoreError> {
        let bounds = scan_bounds(space, prefix, from);
        let mut keys = Vec::new();
        for key in self.tree.db()?.range(bounds).keys().take(limit) {
            keys.push(key?[1..].to_vec());
        }
        Ok(keys)
    }

    /// The batch as sled will hold it.
    fn prepare(
        &self,
        batch: impl Iterator<Item = (Space, Vec<u8>, Option<Vec<u8>>)>,
        writer: &mut Writer,
    ) -> Result<Vec<Write>, StoreError> {
        let mut writes = Vec::new();
        let mut in_segments = BTreeMap::new();
        for (space, key, value) in batch {
            match space.is_in_segments() {
                true => drop(in_segments.insert(flat_key(space, &key), value)),
                false => writes.push((flat_key(space, &key), value)),
            }
        }
        let puts = Vec::from_iter(
            in_segments
                .iter()
                .filter_map(|(key, value)| Some((&key[..], value.as_deref()?))),
        );
        let bytes = puts.iter().map(|(_, value)| value.len() as u64).sum();
        if bytes > SMALL_VALUES_BYTES {
            self.room.claim(bytes)?;
        }
        let mut places = self
            .segments
            .append(&mut writer.new_values, &puts)?
            .into_iter();
        let mut replaced = Vec::new();
        let mut placed = Vec::new();
        for (key, value) in in_segments {
            replaced.extend(
                self.tree
                    .db()?
                    .get(&key)?
                    .map(|held| Place::decode(&held))
                    .transpose()?,
            );
            placed.push((key, value.and_then(|_| places.next()).map(Place::encode)));
        }
        // The count goes first: if a kill cuts a staged batch, one that is too high does no harm.
        writes.extend(self.count_unused(&replaced)?.into_iter().chain(placed));
        writer.left_places = replaced;
        Ok(writes)
    }

    fn apply_together(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let snapshots = self.snapshots.lock();
        for (key, _) in &writes {
            snapshots.preserve(&self.tree, key)?;
        }
        self.tree.apply_together(writes)
    }

    /// Reads the present state, or else a snapshot of some spaces.
    pub fn reader(&self, snapshot_of: Option<&[Space]>) -> TreeReader {
        TreeReader {
            tree: self.tree.clone(),
            segments: self.segments.clone(),
            undo: snapshot_of.map(|spaces| self.snapshots.lock().add(spaces)),
        }
    }
}

impl Reader for PlainStore {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.reader(None).get(space, key)
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        self.reader(None).scan(space, prefix, from, limit)
    }
}

impl Store for PlainStore {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut writer = self.writer.lock();
        self.room.prepare(batch.disk_bytes())?;
        let mut writes = self.prepare(batch.into_writes(), &mut writer)?;
        writes.push(writer.commits.next());
        self.apply_together(writes)?;
        self.tree.sync()?;
        writer.commits.note()?;
        self.free_at_once_if_short(std::mem::take(&mut writer.left_places));
        Ok(())
    }

    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        self.room.claim(batch.disk_bytes())?;
        let mut writes = batch.into_writes().peekable();
        while writes.peek().is_some() {
            let mut writer = self.writer.lock();
            for write in self.prepare(writes.by_ref().take(STAGED_AT_A_TIME), &mut writer)? {
                let is_bulk = Space::ALL
                    .get(usize::from(write.0[0]))
                    .is_some_and(|space| space.is_written_in_bulk());
                let snapshots = (!is_bulk).then(|| self.snapshots.lock());
                if let Some(snapshots) = &snapshots {
                    snapshots.preserve(&self.tree, &write.0)?;
                }
                self.tree.apply(write)?;
            }
            MutexGuard::unlock_fair(writer);
        }
        Ok(())
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        Ok(Arc::new(self.reader(Some(spaces))))
    }

    fn reclaim(&self) -> Result<u64, StoreError> {
        self.reclaim_in_steps(reclaim::USUAL_SHARE, &mut || ())
    }

    /// Values go first, since their room may be what the tree needs to give back its own.
    fn discard(&self, unused: &[Unused], pause: Pause) -> Result<(), StoreError> {
        let mut in_tree = Vec::new();
        for (space, prefix) in unused {
            if space.is_written_in_bulk() {
                in_tree.push((*space, prefix.clone()));
            } else {
                self.sweep_with_care(*space, prefix)?;
            }
        }
        self.reclaim_in_steps(reclaim::THOROUGH_SHARE, &mut || ())?;
        self.discard_from_tree(&in_tree, pause)
    }

    fn require_room(&self, bytes: u64) -> Result<(), StoreError> {
        self.room.require(bytes)
    }

    fn finish(&self) {
        // The next start takes the reserve if it can, and finds any failed write again.
        if self.tree.sync().is_ok() {
            self.room.take_reserve().ok();
        }
    }

    fn await_snapshots(&self, space: Space, patience: Duration) -> bool {
        let (began, open) = (Instant::now(), self.snapshots.lock().clone());
        while open.any_covers(space) {
            if began.elapsed() >= patience {
                return false;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }
}
