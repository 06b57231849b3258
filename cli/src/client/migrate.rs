//! Brings what a command keeps beside the store to its present form. A folder may have it without any store.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use evobook_book_store::private;
use evobook_worker::Invocation;

/// The name of the mark that is left in `offers/` once its files have been looked through.
const DONE: &str = "upgraded";

/// What fails, as on a full disk, is tried again by the next command.
pub(super) fn run(folder: &Path) {
    let offers = folder.join("offers");
    if offers.is_dir()
        && !offers.join(DONE).exists()
        && let Err(error) = upgrade_programs(&offers)
    {
        tracing::warn!("cannot upgrade {}: {error}", offers.display());
    }
}

/// Format 1 kept a program's path alone.
fn upgrade_programs(offers: &Path) -> io::Result<()> {
    for entry in fs::read_dir(offers)? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with("program-") {
            continue;
        }
        let Ok(place) = serde_json::from_slice::<PathBuf>(&fs::read(entry.path())?) else {
            continue;
        };
        let draft = tempfile::NamedTempFile::new_in(offers)?;
        let file: &File = draft.as_file();
        serde_json::to_writer(file, &Invocation::plain(place))?;
        // The file's time tells which of the program's inputs are newer than its id.
        file.set_modified(entry.metadata()?.modified()?)?;
        file.sync_all()?;
        draft.persist(entry.path())?;
    }
    private::open_file(&offers.join(DONE)).map(drop)
}
