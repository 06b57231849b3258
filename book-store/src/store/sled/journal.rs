//! A copy of the large commit that is under way, from which the next start finishes it after a crash.

use std::{
    fs::File,
    io::{Seek, Write as _},
    path::Path,
};

use super::Write;
use crate::StoreError;

pub(super) struct Journal(File);

impl Journal {
    pub fn open(path: &Path) -> Result<Journal, StoreError> {
        Ok(Journal(File::options().read(true).write(true).open(path)?))
    }

    /// On return the copy is on disk. The tail of a longer one may follow it.
    pub fn save(&mut self, writes: &[Write]) -> Result<(), StoreError> {
        let mut compressor = zstd::bulk::Compressor::new(-1)?;
        compressor.include_checksum(true)?;
        let bytes = compressor.compress(&postcard::to_stdvec(writes).expect("writes are plain data"))?;
        self.0.rewind()?;
        self.0.write_all(&bytes)?;
        Ok(self.0.sync_data()?)
    }

    pub fn load(&mut self) -> Result<Vec<Write>, StoreError> {
        const NAME: &str = "the file sled/journal";
        let mut bytes = Vec::new();
        self.0.rewind()?;
        std::io::copy(&mut zstd::Decoder::new(&self.0)?.single_frame(), &mut bytes)
            .map_err(|error| StoreError::damaged(NAME, error))?;
        postcard::from_bytes(&bytes).map_err(|error| StoreError::damaged(NAME, error))
    }
}
