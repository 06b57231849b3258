//! Files that have a limit on their size. One past its limit is refused before it is read into memory.

use std::{
    io::{self, Read, Seek},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use evobook_game::packing::unpacked;

use crate::output::files;

/// The largest size of a file of settings, parameters or certificates.
const MAX_TEXT_BYTES: u64 = 4 << 20;

/// Reads a small file, such as one of settings or a certificate.
pub fn read_small(path: &Path) -> Result<Vec<u8>> {
    read(path, MAX_TEXT_BYTES)
}

/// UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let content = read_unpacked(path, MAX_TEXT_BYTES)?;
    Ok(encoding_rs::UTF_8.decode(&content).0.into_owned())
}

/// Reads the file as it is, without unpacking it.
pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let file = files::open(path)?;
    check_size(path, file.metadata()?.len(), most_bytes)?;
    // A pipe or a device does not tell its size.
    let content = read_all(path, file.take(most_bytes + 1))?;
    check_size(path, content.len() as u64, most_bytes)?;
    Ok(content)
}

/// The content of a plain or compressed file.
pub fn read_unpacked(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    read_all(path, open_unpacked(path, most_bytes)?)
}

/// The content of a plain or compressed file, as a stream.
/// Only unpacking tells how large the content is, so it is first measured.
pub fn open_unpacked(path: &Path, most_bytes: u64) -> Result<Box<dyn Read>> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut file = files::open(path)?;
    if !file.metadata()?.is_file() {
        // A pipe can be read only once.
        let mut copy = tempfile::tempfile().with_context(unreadable)?;
        io::copy(&mut file.take(most_bytes + 1), &mut copy).with_context(unreadable)?;
        copy.rewind()?;
        file = copy;
    }
    check_size(path, file.metadata()?.len(), most_bytes)?;
    let name = files::name(path);
    let content = unpacked(&name, &file).with_context(unreadable)?;
    let bytes = io::copy(&mut content.take(most_bytes + 1), &mut io::sink());
    check_size(path, bytes.with_context(unreadable)?, most_bytes)?;
    file.rewind()?;
    let content = unpacked(&name, file).with_context(unreadable)?;
    Ok(Box::new(content.take(most_bytes)))
}

fn read_all(path: &Path, mut file: impl Read) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    file.read_to_end(&mut content)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(content)
}

fn check_size(path: &Path, bytes: u64, most_bytes: u64) -> Result<()> {
    ensure!(
        bytes <= most_bytes,
        "{} is too large: the limit is {} MiB",
        path.display(),
        most_bytes >> 20
    );
    Ok(())
}
