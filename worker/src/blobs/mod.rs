//! Content that jobs name by hash: fetched once, verified, and kept within bounds.

mod cache;
mod download;

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, BufReader},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use evobook_game::{
    Hash,
    job::TaskFailure,
    polyglot,
    slice::{Layer, MAX_LAYERS, MAX_ROWS, Slice},
};
use evobook_proto::{Connection, MAX_BLOB_BYTES, v1::work_client::WorkClient};
use parking_lot::{Condvar, Mutex};
use tempfile::NamedTempFile;

use self::{cache::BlobCache, download::Source};
use crate::{
    error::{declined, stopped},
    files::{hash_file, modified},
};

const LAYER_BYTES: usize = 16 * MAX_ROWS + 1_024;
const BOOK_BYTES: usize = 64 << 20;
const DISK_BYTES: u64 = 8 << 30;

pub(crate) struct Blobs {
    folder: PathBuf,
    source: Source,
    layers: BlobCache<Layer>,
    books: BlobCache<polyglot::Book>,
    /// What some core is loading now. The others wait for it.
    loading: Mutex<HashSet<Hash>>,
    loaded: Condvar,
    /// When each file that was found intact had last been changed.
    verified: Mutex<HashMap<Hash, SystemTime>>,
}

struct Turn<'a>(&'a Blobs, Hash);

impl Blobs {
    pub fn new(folder: PathBuf) -> Blobs {
        Blobs {
            folder,
            source: Source::default(),
            layers: BlobCache::new(2 * LAYER_BYTES),
            books: BlobCache::new(BOOK_BYTES),
            loading: Mutex::default(),
            loaded: Condvar::new(),
            verified: Mutex::default(),
        }
    }

    /// Names the coordinator to download from. Call it inside the runtime that drives `client`.
    pub fn fetch_from(&self, client: WorkClient<Connection>) {
        self.source.set(client);
    }

    pub fn slice(&self, top: Hash, stop: &AtomicBool) -> Result<Slice, TaskFailure> {
        let mut layers = Vec::new();
        let mut rows = 0;
        let mut next = Some(top);
        while let Some(hash) = next {
            let layer = self.cached(&self.layers, hash, stop, || {
                let mut bytes = Vec::new();
                self.source
                    .download(hash, LAYER_BYTES as u64, &mut bytes, stop)?;
                let layer = Layer::from_bytes(&bytes)
                    .ok_or_else(|| declined("a book layer is malformed"))?;
                Ok((layer, bytes.len()))
            })?;
            rows += layer.rows().len();
            next = layer.below();
            layers.push(layer);
            if layers.len() > MAX_LAYERS || rows > MAX_ROWS {
                return Err(declined("the book's slice is too large"));
            }
        }
        Ok(Slice(layers))
    }

    pub fn polyglot(
        &self,
        hash: Hash,
        stop: &AtomicBool,
    ) -> Result<Arc<polyglot::Book>, TaskFailure> {
        self.cached(&self.books, hash, stop, || {
            let file = File::open(self.verified_file(hash, stop)?).map_err(cache_failure)?;
            let book: Result<polyglot::Book, _> = polyglot::entries(BufReader::new(file)).collect();
            let book = book.map_err(|error| declined(error.to_string()))?;
            let bytes = size_of_val(book.entries());
            Ok((book, bytes))
        })
    }

    /// The path of a file that has the content with this hash.
    pub fn file(&self, hash: Hash, stop: &AtomicBool) -> Result<PathBuf, TaskFailure> {
        let _turn = self.turn(hash, stop)?;
        self.verified_file(hash, stop)
    }

    fn verified_file(&self, hash: Hash, stop: &AtomicBool) -> Result<PathBuf, TaskFailure> {
        let path = self.folder.join(hash.to_string());
        if modified(&path).is_some_and(|time| self.verified.lock().get(&hash) == Some(&time)) {
            return Ok(path);
        }
        if hash_file(&path).ok() == Some(hash) {
            // Workers that share the folder would otherwise keep making each other check again.
            if modified(&path).and_then(|time| time.elapsed().ok())
                > Some(Duration::from_secs(3_600))
            {
                mark_used(&path);
            }
        } else {
            fs::create_dir_all(&self.folder).map_err(cache_failure)?;
            let mut partial = NamedTempFile::new_in(&self.folder).map_err(cache_failure)?;
            self.source
                .download(hash, MAX_BLOB_BYTES, &mut partial, stop)?;
            partial
                .persist(&path)
                .map_err(|error| cache_failure(error.error))?;
            trim_folder(&self.folder, DISK_BYTES);
        }
        self.verified
            .lock()
            .extend(modified(&path).map(|time| (hash, time)));
        Ok(path)
    }

    fn cached<T>(
        &self,
        cache: &BlobCache<T>,
        hash: Hash,
        stop: &AtomicBool,
        load: impl FnOnce() -> Result<(T, usize), TaskFailure>,
    ) -> Result<Arc<T>, TaskFailure> {
        if let Some(found) = cache.get(hash) {
            return Ok(found);
        }
        let _turn = self.turn(hash, stop)?;
        cache.get(hash).map_or_else(
            || load().map(|(item, bytes)| cache.put(hash, item, bytes)),
            Ok,
        )
    }

    fn turn(&self, hash: Hash, stop: &AtomicBool) -> Result<Turn<'_>, TaskFailure> {
        let mut loading = self.loading.lock();
        while !loading.insert(hash) {
            if stop.load(Relaxed) {
                return Err(stopped());
            }
            self.loaded
                .wait_for(&mut loading, Duration::from_millis(100));
        }
        Ok(Turn(self, hash))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.loading.lock().remove(&self.1);
        self.0.loaded.notify_all();
    }
}

pub(crate) fn cache_failure(error: io::Error) -> TaskFailure {
    declined(format!("this worker cannot use its cache folder: {error}"))
}

/// Puts a cached file last in line for removal. A failure costs only a later download or build.
pub(crate) fn mark_used(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// Removes the least recently used files until the rest fit in `bytes`.
pub(crate) fn trim_folder(folder: &Path, bytes: u64) {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let (path, metadata) = entry
            .and_then(|entry| Ok((entry.path(), entry.metadata()?)))
            .ok()?;
        Some((metadata.modified().ok()?, metadata.len(), path))
    };
    let mut files: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(describe)
        .collect();
    files.sort();
    let mut kept = 0;
    for (_, length, path) in files.iter().rev() {
        kept += length;
        if kept > bytes {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_files_go_first() {
        let folder = tempfile::tempdir().unwrap();
        for (age, name) in ["new", "middle", "old"].into_iter().enumerate() {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(100 + age as u64))
                .unwrap();
        }
        mark_used(&folder.path().join("old"));
        trim_folder(folder.path(), 25);
        assert_eq!(
            ["new", "middle", "old"].map(|name| folder.path().join(name).exists()),
            [true, false, true]
        );
    }
}
