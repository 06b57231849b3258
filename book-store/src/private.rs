//! Files and folders that their owner alone can read. On Windows they inherit that from the user's profile.

use std::{
    fs::{self, DirBuilder, File, Permissions},
    io,
    path::Path,
};

#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};

use tempfile::TempDir;

/// Makes it and its missing parents, and leaves alone those that exist.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Opens it to read and write, and makes it if need be.
pub fn open_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options
        .create(true)
        .truncate(false)
        .read(true)
        .write(true)
        .open(path)
}

/// Makes a folder that only its owner can use, and that is deleted when the handle is dropped.
pub fn temporary_folder_in(parent: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(Permissions::from_mode(0o700));
    builder.prefix("evobook-").tempdir_in(parent)
}

/// Whether the group or others have any right to it. A link has none of its own.
pub fn is_open(path: &Path) -> bool {
    owner_only(path).is_some()
}

/// Takes every right from the group and from others. It follows no link, and it leaves what belongs to somebody
/// else, such as the root of a container's volume.
pub fn close(path: &Path) {
    if let Some(permissions) = owner_only(path) {
        fs::set_permissions(path, permissions).ok();
    }
}

/// Applies [`close`] to the path and to all that it holds.
pub fn close_all(path: &Path) {
    close(path);
    if !path.is_symlink() {
        for entry in path.read_dir().into_iter().flatten().flatten() {
            close_all(&entry.path());
        }
    }
}

/// The path's permissions with only the owner's left, or `None` if there is nothing to change.
#[cfg(unix)]
fn owner_only(path: &Path) -> Option<Permissions> {
    let found = fs::symlink_metadata(path).ok()?;
    let mode = found.permissions().mode();
    (mode & 0o077 != 0 && !found.is_symlink()).then(|| Permissions::from_mode(mode & 0o700))
}

#[cfg(not(unix))]
fn owner_only(_: &Path) -> Option<Permissions> {
    None
}
