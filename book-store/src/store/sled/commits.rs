//! sled takes a file that has lost its end for one that a crash has cut, and opens it without a word. So commits
//! are counted twice: in sled, and afterwards in a file of ours, which can then only be behind.

use std::{
    fs::File,
    io::{Read, Seek, Write as _},
    path::Path,
};

use super::tree::{Tree, Write};
use crate::StoreError;

/// The key of the count of commits. It lies in no space.
const COUNT_KEY: &[u8] = &[0xfd];

pub(super) struct Commits {
    file: File,
    count: u64,
}

impl Commits {
    pub fn open(path: &Path, tree: &Tree) -> Result<Commits, StoreError> {
        let mut file = File::options()
            .create(true)
            .truncate(false)
            .read(true)
            .write(true)
            .open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let count = tree.number(COUNT_KEY)?;
        // The file is never synced, so after a crash it may hold anything, and then proves nothing.
        if let (&[noted, again], []) = bytes.as_chunks::<8>()
            && noted == again
            && let Some(lost @ 1..) = u64::from_le_bytes(noted).checked_sub(count)
        {
            return Err(StoreError::Damaged(format!(
                "the file sled/db has lost its last {lost} commits: restore a backup into a new folder, or \
                 delete sled/commits to go on with what is left"
            )));
        }
        Ok(Commits { file, count })
    }

    /// A write for the next commit to include.
    pub fn next(&mut self) -> Write {
        self.count += 1;
        (COUNT_KEY.to_vec(), Some(self.count.to_le_bytes().to_vec()))
    }

    /// Writes the count to the file. Call it once the commit that has this count is on disk.
    pub fn note(&mut self) -> Result<(), StoreError> {
        self.file.rewind()?;
        Ok(self
            .file
            .write_all([self.count.to_le_bytes(); 2].as_flattened())?)
    }
}
