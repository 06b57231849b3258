//! The disk's free room. Even a start and a deletion must write, and sled does not survive a failed write.
//!
//! So new data is refused while a margin is still free. Other programs keep to no margin, so the folder also holds
//! a file of unused blocks, which is given up when the disk has nothing else to give.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;

use crate::{StoreError, private};

pub(super) const RESERVE_FILE: &str = "sled.reserve";

const MIB: u64 = 1 << 20;
/// A start fills up sled's last segment of 512 KiB, and a deletion may begin the next.
const MIN_RESERVE: u64 = 2 * MIB;
const MAX_RESERVE: u64 = 256 * MIB;
const MAX_MARGIN: u64 = 32 * MIB;
/// sled writes up to a segment after the call that has filled it.
const MAX_FLOOR: u64 = MIB / 2;
/// The room that a coordinator's first commits need.
const START_BYTES: u64 = 3 * MIB / 4;

pub(super) struct Room {
    folder: PathBuf,
    reserve: Mutex<File>,
    held: AtomicU64,
    /// The disk has refused a write although it seemed to have room, as under a quota.
    is_overstated: AtomicBool,
}

/// The disk at one moment, in bytes.
struct Disk {
    free: u64,
    /// What the reserve should hold.
    reserve: u64,
    /// New data leaves this much free, besides the reserve.
    margin: u64,
    /// Bulk data leaves this much for sled, even when it is written to free more.
    floor: u64,
}

impl Room {
    pub fn open(folder: &Path) -> Result<Room, StoreError> {
        let reserve = private::open_file(&folder.join(RESERVE_FILE))?;
        Ok(Room {
            folder: folder.into(),
            held: reserve.metadata()?.len().into(),
            reserve: reserve.into(),
            is_overstated: false.into(),
        })
    }

    /// Fails unless new data of this size leaves the margin and the reserve.
    pub fn require(&self, bytes: u64) -> Result<(), StoreError> {
        let disk = self.disk()?;
        if disk.free + self.held.load(Relaxed) < bytes + disk.reserve + disk.margin {
            return Err(StoreError::Full);
        }
        Ok(())
    }

    /// The most that can be written at all.
    pub fn usable(&self) -> Result<u64, StoreError> {
        let disk = self.disk()?;
        Ok((disk.free + self.held.load(Relaxed)).saturating_sub(disk.floor))
    }

    /// Does as [`prepare`](Self::prepare) does, but refuses a write for which there is no room.
    pub fn claim(&self, bytes: u64) -> Result<(), StoreError> {
        if self.usable()? < bytes {
            return Err(StoreError::Full);
        }
        self.prepare(bytes)
    }

    /// Gives the reserve up if a write of this size may need it, and fills it again once there is plenty.
    pub fn prepare(&self, bytes: u64) -> Result<(), StoreError> {
        let disk = self.disk()?;
        let needed = bytes + disk.reserve;
        let missing = disk.reserve.saturating_sub(self.held.load(Relaxed));
        if disk.free < needed {
            self.hold(0)?;
        } else if missing > 0
            && disk.free >= needed + missing + disk.margin
            && !self.is_overstated.load(Relaxed)
            && self.hold(disk.reserve).is_err()
        {
            self.give_up_reserve()?;
        }
        Ok(())
    }

    /// Gives the reserve's room back to the disk. It is called after a write has failed for lack of room.
    pub fn give_up_reserve(&self) -> io::Result<()> {
        self.is_overstated.store(true, Relaxed);
        self.hold(0)
    }

    /// Takes what there is of the reserve, before another program does. Nothing more is to be written.
    pub fn take_reserve(&self) -> io::Result<()> {
        let disk = self.disk()?;
        self.hold(disk.reserve.min(disk.free + self.held.load(Relaxed)))
    }

    /// Fails unless there is room to start.
    /// It writes to find out, since the disk's figures know neither quotas nor root's own blocks.
    pub fn prove_enough_to_start(&self) -> Result<(), StoreError> {
        let bytes = START_BYTES.min(self.disk()?.margin);
        Ok(allocate(&tempfile::tempfile_in(&self.folder)?, bytes)?)
    }

    fn hold(&self, bytes: u64) -> io::Result<()> {
        let reserve = self.reserve.lock();
        let held = self.held.load(Relaxed);
        if bytes < held {
            reserve.set_len(bytes)?;
        } else if bytes > held
            && let Err(error) = allocate(&reserve, bytes)
        {
            reserve.set_len(held)?;
            return Err(error);
        }
        self.held.store(bytes, Relaxed);
        Ok(())
    }

    fn disk(&self) -> io::Result<Disk> {
        let stats = fs2::statvfs(&self.folder)?;
        let total = stats.total_space();
        // A file system without a size, such as an unlimited tmpfs, reports no free room either.
        let (total, free) = match total {
            0 => (1 << 60, 1 << 60),
            _ => (total, stats.available_space()),
        };
        // Deleting writes a few segments before sled uses any again. Its index, which each start writes, grows too.
        let tree = self.folder.join("sled/db").metadata();
        let tree = tree.map_or(0, |file| file.len());
        let for_tree = (tree / 2).min(3 * MIB) + tree / 8;
        let reserve = MIN_RESERVE + for_tree / MIB * MIB;
        Ok(Disk {
            free,
            reserve: reserve.min(MAX_RESERVE).min(total / 4),
            margin: MAX_MARGIN.min(total / 16),
            floor: MAX_FLOOR.min(total / 16),
        })
    }
}

/// Extends the file to this size, with blocks that are its own.
fn allocate(mut file: &File, bytes: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes) {
        Err(rustix::io::Errno::OPNOTSUPP | rustix::io::Errno::INVAL) => {}
        allocated => return Ok(allocated?),
    }
    let missing = bytes.saturating_sub(file.seek(SeekFrom::End(0))?);
    io::copy(&mut io::repeat(0).take(missing), &mut file)?;
    file.sync_data()
}

/// Frees the blocks of these bytes, which then read as zeros. Where the file system cannot, they stay.
#[cfg(target_os = "linux")]
pub(super) fn punch_hole(file: &File, bytes: Range<u64>) {
    use rustix::fs::{FallocateFlags, fallocate};
    if !bytes.is_empty() {
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        fallocate(file, flags, bytes.start, bytes.end - bytes.start).ok();
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn punch_hole(_: &File, _: Range<u64>) {}
