//! What becomes of a file that has the name of an output.
//!
//! It is kept beside the output, unless replacing it loses nothing. That is so when the output begins with all that
//! the file holds, or when the file is an untouched result of the same export or backup.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use evobook_game::{Hash, spare_copy};

/// Makes it safe to move `draft` to `path`. Gives the earlier file's new name, if it had to be kept.
pub fn make_way(path: &Path, draft: &Path, superseded: Option<Hash>) -> Result<Option<PathBuf>> {
    let is_replaceable = !holds_something(path)
        || (superseded.is_some() && superseded == Hash::of_file(path).ok())
        || begins_with(draft, path).unwrap_or(false);
    if is_replaceable {
        return Ok(None);
    }
    let spare = spare_copy::keep(path)
        .with_context(|| format!("cannot keep the earlier {}", path.display()))?;
    super::note(format!(
        "Kept the earlier {} as {}",
        path.file_name().unwrap_or_default().display(),
        spare.file_name().unwrap_or_default().display()
    ));
    Ok(Some(spare))
}

pub fn holds_something(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// Whether the file `whole` begins with `part`, as it does for a campaign that was saved, picked up and saved again.
fn begins_with(whole: &Path, part: &Path) -> io::Result<bool> {
    let is_compressed = part
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("zst"));
    let bytes = |path| {
        let file = File::open(path)?;
        let content: Box<dyn Read> = if is_compressed {
            Box::new(zstd::Decoder::new(file)?)
        } else {
            Box::new(file)
        };
        io::Result::Ok(BufReader::new(content).bytes())
    };
    let mut whole = bytes(whole)?;
    for byte in bytes(part)? {
        if whole.next().transpose()? != Some(byte?) {
            return Ok(false);
        }
    }
    Ok(true)
}
