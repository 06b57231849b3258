//! The files that hold large values. sled holds only their places, and so has little to scan after a crash.
//!
//! Segment 0 is `values`, format 1's only file, and the others are `values.NUMBER`. Commits append to the last
//! odd one, whatever the space, so that one sync serves. What outlives its neighbours moves to the last even one.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::{self, File},
    io::{self, ErrorKind, Seek, SeekFrom, Write},
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::{Mutex, RwLock};

use super::{room::punch_hole, sync_folder};
use crate::{StoreError, private};

/// A segment of this size takes no more.
pub(super) const SEGMENT_BYTES: u64 = if cfg!(test) { 64 << 10 } else { 64 << 20 };
const MAX_OPEN_FILES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub segment: u32,
    pub start: u64,
    pub length: u32,
}

/// For each space, the least and the greatest flat key.
type KeyRanges = BTreeMap<u8, RangeInclusive<Vec<u8>>>;

pub(super) struct Segments {
    folder: PathBuf,
    /// Shared by a reader from finding a place to reading it.
    pub reading: RwLock<()>,
    /// Known for the segments begun since the start. It spares a search of all keys.
    keys: Mutex<BTreeMap<u32, KeyRanges>>,
    /// The files that were opened last for reading, the latest at the end. To open one costs more than to read a page.
    open_files: Mutex<Vec<(u32, Arc<File>)>>,
}

/// The segment that is appended to, which may not exist yet.
pub(super) struct Head {
    segment: u32,
    file: Option<File>,
}

impl Place {
    /// Format 1 has the length in 8 bytes, which therefore read as segment 0.
    pub fn decode(held: &[u8]) -> Result<Place, StoreError> {
        let bytes = held
            .try_into()
            .map_err(|_| StoreError::damaged("the file sled/db", "a malformed place"))?;
        let bits = u128::from_le_bytes(bytes);
        Ok(Place {
            start: bits as u64,
            length: (bits >> 64) as u32,
            segment: (bits >> 96) as u32,
        })
    }

    pub fn encode(self) -> Vec<u8> {
        [
            &self.start.to_le_bytes()[..],
            &self.length.to_le_bytes(),
            &self.segment.to_le_bytes(),
        ]
        .concat()
    }

    pub fn end(self) -> u64 {
        self.start + u64::from(self.length)
    }

    pub fn reaches_past(self, segment: u32, offset: u64) -> bool {
        self.segment == segment && (offset == 0 || self.end() > offset)
    }
}

impl Head {
    /// Makes sure that `segment` gets no more.
    pub fn leave(&mut self, segment: u32) {
        if self.segment == segment {
            *self = Head {
                segment: segment + 2,
                file: None,
            };
        }
    }
}

impl Segments {
    /// Opens the segments in this folder. It also returns the heads for new values and for moved ones.
    pub fn open(folder: &Path) -> Result<(Segments, [Head; 2]), StoreError> {
        let mut heads = [1, 2].map(|segment| Head {
            segment,
            file: None,
        });
        for entry in fs::read_dir(folder)? {
            if let Some(segment) = number(&entry?.file_name()) {
                let head = &mut heads[usize::from(segment % 2 == 0)];
                head.segment = head.segment.max(segment);
            }
        }
        Ok((
            Segments {
                folder: folder.into(),
                reading: RwLock::default(),
                keys: Mutex::default(),
                open_files: Mutex::default(),
            },
            heads,
        ))
    }

    /// Puts the values of these flat keys on disk. Whatever a failed call has written is never referred to.
    pub fn append(
        &self,
        head: &mut Head,
        pairs: &[(&[u8], &[u8])],
    ) -> Result<Vec<Place>, StoreError> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let (mut file, start) = self.open_head(head)?;
        let mut places = Vec::new();
        let mut bytes = Vec::new();
        let segment = head.segment;
        for (_, value) in pairs {
            places.push(Place {
                segment,
                start: start + bytes.len() as u64,
                length: value.len() as u32,
            });
            bytes.extend_from_slice(value);
        }
        if let Some(ranges) = self.keys.lock().get_mut(&segment) {
            for &(key, _) in pairs {
                widen(ranges, key);
            }
        }
        if let Err(error) = file.write_all(&bytes) {
            // No count of unused bytes knows of these, so no reclaim would free them.
            file.set_len(start).ok();
            return Err(error.into());
        }
        file.sync_data()?;
        head.file = Some(file);
        Ok(places)
    }

    pub fn read(&self, place: Place) -> Result<Vec<u8>, StoreError> {
        let mut value = vec![0; place.length as usize];
        let file = self.open_to_read(place.segment);
        match file.and_then(|file| read_at(&file, place.start, &mut value)) {
            Ok(()) => Ok(value),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::UnexpectedEof) =>
            {
                Err(StoreError::damaged(
                    self.path(place.segment).display(),
                    "a part is missing; restore a backup",
                ))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Ranges of flat keys that hold all the values of these segments, or `None` if that is not known.
    pub fn key_ranges(&self, segments: &[u32]) -> Option<Vec<RangeInclusive<Vec<u8>>>> {
        let known = self.keys.lock();
        let mut ranges = KeyRanges::new();
        for segment in segments {
            for range in known.get(segment)?.values() {
                widen(&mut ranges, range.start());
                widen(&mut ranges, range.end());
            }
        }
        Some(ranges.into_values().collect())
    }

    /// The segment's size in bytes, which is 0 for one that is gone.
    pub fn size(&self, segment: u32) -> Result<u64, StoreError> {
        match self.path(segment).metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(0),
            found => Ok(found?.len()),
        }
    }

    /// Nothing refers to what lies beyond `size` any more.
    pub fn cut(&self, segment: u32, size: u64) -> Result<(), StoreError> {
        // Whoever had found such a place before has read it once this lock is had.
        drop(self.reading.write());
        if size > 0 {
            return Ok(File::options()
                .write(true)
                .open(self.path(segment))?
                .set_len(size)?);
        }
        self.keys.lock().remove(&segment);
        // An open file would keep its room.
        self.open_files.lock().retain(|(open, _)| *open != segment);
        Ok(fs::remove_file(self.path(segment))?)
    }

    /// Nothing refers to these places any more. They are in order.
    pub fn free(&self, places: &[Place]) {
        drop(self.reading.write());
        let adjoin = |a: &Place, b: &Place| a.segment == b.segment && a.end() == b.start;
        for stretch in places.chunk_by(adjoin) {
            let first = stretch[0];
            let last = stretch[stretch.len() - 1];
            let path = self.path(first.segment);
            // A link leads from a copy to the original's values. And a reclaim may have removed the file.
            if !path.is_symlink()
                && let Ok(file) = File::options().write(true).open(path)
            {
                punch_hole(&file, first.start..last.end());
            }
        }
    }

    fn open_to_read(&self, segment: u32) -> io::Result<Arc<File>> {
        let mut open_files = self.open_files.lock();
        if let Some((_, file)) = open_files.iter().find(|(open, _)| *open == segment) {
            return Ok(file.clone());
        }
        let file = Arc::new(File::open(self.path(segment))?);
        if open_files.len() == MAX_OPEN_FILES {
            open_files.remove(0);
        }
        open_files.push((segment, file.clone()));
        Ok(file)
    }

    fn open_head(&self, head: &mut Head) -> Result<(File, u64), StoreError> {
        loop {
            let file = match head.file.take() {
                Some(file) => file,
                None => {
                    let mut file = private::open_file(&self.path(head.segment))?;
                    file.seek(SeekFrom::End(0))?;
                    sync_folder(&self.folder)?;
                    if file.metadata()?.len() == 0 {
                        self.keys.lock().entry(head.segment).or_default();
                    }
                    file
                }
            };
            match file.metadata()?.len() {
                SEGMENT_BYTES.. => head.leave(head.segment),
                size => return Ok((file, size)),
            }
        }
    }

    fn path(&self, segment: u32) -> PathBuf {
        path(&self.folder, segment)
    }
}

/// Makes the range of the key's space include it.
fn widen(ranges: &mut KeyRanges, key: &[u8]) {
    let range = ranges
        .entry(key[0])
        .or_insert_with(|| key.to_vec()..=key.to_vec());
    *range = key.min(range.start()).to_vec()..=key.max(range.end()).to_vec();
}

pub(super) fn path(folder: &Path, segment: u32) -> PathBuf {
    match segment {
        0 => folder.join("values"),
        _ => folder.join(format!("values.{segment}")),
    }
}

/// The number of the segment with this file name, or `None` for a file that is no segment.
pub(super) fn number(name: &OsStr) -> Option<u32> {
    match name.to_str()? {
        "values" => Some(0),
        name => name.strip_prefix("values.")?.parse().ok(),
    }
}

#[cfg(unix)]
fn read_at(file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

#[cfg(windows)]
fn read_at(file: &File, mut start: u64, mut bytes: &mut [u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = std::os::windows::fs::FileExt::seek_read(file, bytes, start)?;
        if count == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        start += count as u64;
        bytes = &mut bytes[count..];
    }
    Ok(())
}
