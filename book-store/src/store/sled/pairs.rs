//! The file that holds all of sled's keys and values while its own file is made anew.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind, Read},
    path::Path,
};

use crate::StoreError;

pub(super) const PAIRS_FILE: &str = "pairs";

pub(super) const DRAFT_FILE: &str = "pairs.new";

/// Fills an empty tree from the folder's file of pairs.
pub(super) fn load_pairs(folder: &Path, db: &sled::Db) -> Result<(), StoreError> {
    let damaged = |error| StoreError::damaged("the file sled/pairs", error);
    let mut input = BufReader::new(zstd::Decoder::new(File::open(folder.join(PAIRS_FILE))?)?);
    while !input.fill_buf().map_err(damaged)?.is_empty() {
        let key = read_field(&mut input).map_err(damaged)?;
        let value = read_field(&mut input).map_err(damaged)?;
        db.insert(key, value)?;
    }
    Ok(())
}

/// Removes the draft file that a kill may have left.
pub(super) fn remove_draft(folder: &Path) -> io::Result<()> {
    match fs::remove_file(folder.join(DRAFT_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn read_field(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    let mut field = Vec::new();
    input.take(length.into()).read_to_end(&mut field)?;
    if field.len() < length as usize {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(field)
}
