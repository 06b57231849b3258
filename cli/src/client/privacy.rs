//! Keeps a data folder from the machine's other users, whichever release has made it.

use std::{io, path::Path};

use evobook_book_store::private;

/// The worker's cache folder, which the worker makes only when it first needs it.
const CACHE: &str = "cache";
/// What commands keep in a data folder.
const ENTRIES: [&str; 16] = [
    CACHE,
    "coordinator.json",
    "coordinator.lock",
    "following",
    "format",
    "lock",
    "offers",
    "openings",
    "outputs",
    "sled.reserve",
    "serve.lock",
    "serve.private",
    "service.json",
    "sled",
    "use.lock",
    "work.json",
];

/// Makes the folder if need be, for a command that is about to write in it.
pub fn prepare(folder: &Path) -> io::Result<()> {
    private::create_folder(folder)?;
    if !close(folder) {
        private::create_folder(&folder.join(CACHE))?;
    }
    Ok(())
}

/// Closes the folder to other users, although the command may not use it at all.
/// A folder that has no data of ours is left alone.
pub fn close_if_used(folder: &Path) {
    let marks = [
        "sled",
        "work.json",
        "coordinator.json",
        "serve.lock",
        "following",
    ];
    if marks.iter().any(|name| folder.join(name).exists()) {
        close(folder);
    }
}

/// `--data` may name a folder that has other uses, such as `.` or `/tmp`. Of such a folder only our own entries
/// are closed, and the answer is false.
fn close(folder: &Path) -> bool {
    let mut is_only_ours = !is_for_everybody(folder);
    let mut open = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !is_ours(&name) {
            is_only_ours &= name == "lost+found";
        } else if private::is_open(&entry.path()) {
            open.push(entry.path());
        }
    }
    if is_only_ours {
        // With the dot, this is the folder itself even where its name is a link.
        private::close(&folder.join("."));
        for path in open.iter() {
            private::close_all(path);
        }
    } else {
        for path in open.iter() {
            private::close(path);
        }
    }
    is_only_ours
}

/// The sticky bit marks a folder such as `/tmp`, even while it is empty.
#[cfg(unix)]
fn is_for_everybody(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    folder
        .metadata()
        .is_ok_and(|found| found.mode() & 0o1000 != 0)
}

#[cfg(not(unix))]
fn is_for_everybody(_: &Path) -> bool {
    false
}

fn is_ours(name: &str) -> bool {
    let is_checkpoint = name.starts_with("train-") && name.contains(".checkpoint");
    ENTRIES.contains(&name) || is_checkpoint || name.starts_with(".evobook-")
}
