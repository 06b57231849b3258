//! The data folder's layout and its number. Each part appears by a rename, so a kill leaves a folder that opens.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::Path,
};

use super::{
    room::RESERVE_FILE,
    sync_folder,
    tree::{Tree, await_release},
};
use crate::{StoreError, private, store::DATA_FORMAT};

/// What the store keeps in the folder.
pub(super) const ENTRIES: [&str; 4] = ["format", "lock", RESERVE_FILE, "sled"];

/// Locks the folder, and makes it first if need be. The lock lasts until the file and all its clones are closed.
pub(super) fn lock(folder: &Path) -> Result<File, StoreError> {
    read_format(folder)?;
    private::create_folder(folder)?;
    let lock = private::open_file(&folder.join("lock"))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(StoreError::Locked),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// The folder's data format, or `None` for a new folder.
/// It refuses a format that this release cannot read, and touches nothing.
pub(super) fn read_format(folder: &Path) -> Result<Option<u32>, StoreError> {
    let path = folder.join("format");
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read?,
    };
    match text.trim().parse() {
        Ok(format) if format > DATA_FORMAT => Err(StoreError::TooNew(format)),
        Ok(format) => Ok(Some(format)),
        Err(error) => Err(StoreError::damaged(path.display(), error)),
    }
}

pub(super) fn write_format(folder: &Path) -> io::Result<()> {
    let draft = folder.join("format.new");
    let mut file = File::create(&draft)?;
    writeln!(file, "{DATA_FORMAT}")?;
    file.sync_all()?;
    fs::rename(draft, folder.join("format"))?;
    sync_folder(folder)
}

pub(super) fn create_sled(folder: &Path, path: &Path) -> Result<(), StoreError> {
    let scratch = private::temporary_folder_in(folder)?;
    Tree::open(scratch.path())?.sync()?;
    // Windows does not rename a folder that holds an open file.
    await_release(scratch.path())?;
    Ok(fs::rename(scratch.keep(), path)?)
}
