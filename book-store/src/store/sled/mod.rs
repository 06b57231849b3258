//! The store in a data folder. Each module makes up for something in sled 0.34:
//!
//! - `tree`: its flush does not sync, and it refuses a damaged `snap.*`, which is only an index.
//! - `commits`: it opens a shortened file as an older store.
//! - `journal`: a batch stalls all readers. So imports, too, are written key by key, and shown by one small commit.
//! - `segments` and `reclaim`: a start reads whatever was written since the last one.
//! - `rewrite`: its file hardly shrinks.
//! - `room` and `rescue`: it cannot even start on a full disk.
//! - `undo`: it has no snapshots. One that falls 256 MiB behind fails, so that the writer never waits.
//!
//! A large tree node goes to a file of its own, so values are split at 4,000 bytes.

mod commits;
mod folder;
mod journal;
mod pairs;
mod reader;
mod reclaim;
mod rescue;
mod rewrite;
mod room;
mod segments;
#[cfg(test)]
mod tests;
mod tree;
mod undo;

use std::{
    collections::BTreeMap,
    fs::File,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};

use super::{Batch, DATA_FORMAT, Pair, Pause, Reader, Space, Store, StoreError, Unused, flat_key};
use crate::private;
use commits::Commits;
use journal::{Journal, Positions};
use reader::TreeReader;
use room::Room;
use segments::{Head, Place, Segments};
pub(super) use tree::GROWTH;
use tree::{Tree, Write};
use undo::OpenSnapshots;

/// A sled batch stalls every reader, so a commit that puts more positions than this uses the journal.
const MAX_BATCHED_POSITIONS: usize = 16;
/// A commit waits for no more staged writes than this.
const STAGED_AT_A_TIME: usize = 512;
/// Values up to this size are tried on any disk, since their commit may be the one that frees room.
const SMALL_VALUES_BYTES: u64 = 128 << 10;
const JOURNAL_FILE: &str = "journal";

/// The store in a data folder. An exclusive file lock makes its holder the only writer.
///
/// All spaces share one tree, since a sled batch is atomic only within a tree.
pub struct SledStore {
    tree: Arc<Tree>,
    segments: Arc<Segments>,
    /// Whoever writes holds this lock.
    writer: Mutex<Writer>,
    /// The head to which a reclaim appends the values that it moves. The lock is held for the whole reclaim.
    moved_values: Mutex<Head>,
    /// This lock is held while a commit becomes visible, so that no snapshot begins in the middle of one.
    visible: Mutex<Visible>,
    room: Arc<Room>,
    /// This field comes last, so that the lock outlasts the journal's thread.
    _lock: File,
}

struct Writer {
    journal: Journal,
    commits: Commits,
    new_values: Head,
    /// The places of the values that the latest writes have deleted or replaced.
    left_places: Vec<Place>,
}

#[derive(Default)]
struct Visible {
    /// The positions of the last journalled commit.
    journalled: Arc<Positions>,
    snapshots: OpenSnapshots,
}

impl SledStore {
    /// Opens the store in `folder`, creating both if need be.
    pub fn open(folder: &Path) -> Result<SledStore, StoreError> {
        SledStore::open_locked(folder, &folder::lock(folder)?)
    }

    fn open_locked(folder: &Path, lock: &File) -> Result<SledStore, StoreError> {
        let room = Arc::new(Room::open(folder)?);
        room.prepare(0)?;
        let store = match SledStore::start(folder, lock, room.clone()) {
            Err(StoreError::Full) => {
                room.give_up_reserve()?;
                SledStore::start(folder, lock, room)
            }
            started => started,
        };
        // sled makes its files for all to read, and so did earlier releases.
        for name in folder::ENTRIES {
            private::close_all(&folder.join(name));
        }
        store
    }

    fn start(folder: &Path, lock: &File, room: Arc<Room>) -> Result<SledStore, StoreError> {
        let path = folder.join("sled");
        // Another release may have had the folder since the first look.
        let marker = folder::read_format(folder)?;
        if marker.is_none() && !path.exists() {
            folder::create_sled(folder, &path)?;
        }
        tree::require_files(&path)?;
        let tree = Arc::new(Tree::open(&path)?);
        let commits = Commits::open(&path.join("commits"), &tree)?;
        let journal = Journal::open(&path.join(JOURNAL_FILE), &tree)?;
        let (segments, [new_values, moved_values]) = Segments::open(&path)?;
        room.prove_enough_to_start()?;
        let store = SledStore {
            tree,
            segments: segments.into(),
            writer: Writer {
                journal,
                commits,
                new_values,
                left_places: Vec::new(),
            }
            .into(),
            moved_values: moved_values.into(),
            visible: Mutex::default(),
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

    /// Refuses a folder from a newer version, without touching it.
    pub fn check(folder: &Path) -> Result<(), StoreError> {
        folder::read_format(folder).map(drop)
    }

    /// The batch as sled will hold it. A write to a journalled position first waits for the journal, which would undo it.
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
        let journalled = self.visible.lock().journalled.clone();
        if writes.iter().any(|(key, _)| journalled.contains_key(key)) {
            writer.journal.settle()?;
            let _freed_after_the_lock = std::mem::take(&mut self.visible.lock().journalled);
        }
        Ok(writes)
    }

    /// Leaves the positions for the caller to transfer, past the snapshots that are older than they.
    fn commit_journalled(
        &self,
        writes: Vec<Write>,
        journal: &mut Journal,
    ) -> Result<(Arc<Positions>, OpenSnapshots), StoreError> {
        let (puts, mut rest): (Vec<_>, Vec<_>) = writes.into_iter().partition(is_of_a_position);
        let mut positions = Positions::new();
        positions.extend(
            puts.into_iter()
                .filter_map(|(key, value)| Some((key, value?))),
        );
        journal.save(&positions)?;
        let positions = Arc::new(positions);
        rest.push((journal::MARK.to_vec(), Some(Vec::new())));
        let mut visible = self.visible.lock();
        self.apply_together(rest, &visible)?;
        visible.journalled = positions.clone();
        Ok((positions, visible.snapshots.clone()))
    }

    fn apply_together(&self, writes: Vec<Write>, visible: &Visible) -> Result<(), StoreError> {
        for (key, _) in &writes {
            visible.snapshots.preserve(&self.tree, key)?;
        }
        self.tree.apply_together(writes)
    }

    fn reader(&self, snapshot_of: Option<&[Space]>) -> TreeReader {
        let mut visible = self.visible.lock();
        let undo = snapshot_of.map(|spaces| visible.snapshots.add(spaces));
        let journalled = visible.journalled.clone();
        TreeReader {
            tree: self.tree.clone(),
            segments: self.segments.clone(),
            journalled,
            undo,
        }
    }
}

impl Reader for SledStore {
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

impl Store for SledStore {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut writer = self.writer.lock();
        self.room.prepare(batch.disk_bytes())?;
        let mut writes = self.prepare(batch.into_writes(), &mut writer)?;
        let Writer {
            journal, commits, ..
        } = &mut *writer;
        writes.push(commits.next());
        let positions = || writes.iter().filter(|write| is_of_a_position(write));
        if positions().count() > MAX_BATCHED_POSITIONS
            && positions().all(|(_, value)| value.is_some())
        {
            let (positions, older) = self.commit_journalled(writes, journal)?;
            journal.begin_transfer(positions, self.tree.clone(), older)?;
        } else {
            self.apply_together(writes, &self.visible.lock())?;
        }
        self.tree.sync()?;
        commits.note()?;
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
                let visible = (!is_bulk).then(|| self.visible.lock());
                if let Some(visible) = &visible {
                    visible.snapshots.preserve(&self.tree, &write.0)?;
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
        self.writer.lock().journal.settle().ok();
        if self.tree.sync().is_ok() {
            self.room.take_reserve().ok();
        }
    }

    fn await_snapshots(&self, space: Space, patience: Duration) -> bool {
        let (began, open) = (Instant::now(), self.visible.lock().snapshots.clone());
        while open.any_covers(space) {
            if began.elapsed() >= patience {
                return false;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }
}

fn is_of_a_position((key, _): &Write) -> bool {
    key[0] == Space::Nodes as u8 || key[0] == Space::History as u8
}

/// Makes new names durable. Windows does not open a folder as a file.
fn sync_folder(folder: &Path) -> std::io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}
