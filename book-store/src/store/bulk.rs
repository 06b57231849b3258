//! Writes that are large enough to fill a disk.

use std::{
    io::{self, BufReader, BufWriter, Seek, Write},
    sync::Arc,
};

use super::{Batch, Pair, Reader, ReadsThrough, Space, Store, StoreError};

const PAIRS_A_WRITE: usize = 64;
/// More than this waits in a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 16 << 20;
/// Room for a key and a value.
const PAIR_BYTES: usize = 64 << 10;

/// A store for a change that frees more than it writes, and so may use the disk's last room.
pub struct Freeing<'a>(pub &'a dyn Store);

impl dyn Store + '_ {
    /// Stages the pairs once it is known that they all fit. A full disk could not give back the room of a part.
    pub fn stage_all<E: From<StoreError>>(
        &self,
        space: Space,
        pairs: impl Iterator<Item = Result<Pair, E>>,
    ) -> Result<(), E> {
        let mut spool = BufWriter::new(tempfile::spooled_tempfile(MAX_BYTES_IN_MEMORY));
        let mut count = 0;
        let mut bytes = 0;
        for pair in pairs {
            let encoded = postcard::to_stdvec(&pair?).expect("they are plain data");
            spool.write_all(&encoded).map_err(no_spool)?;
            count += 1;
            bytes += encoded.len() as u64;
        }
        self.require_room(bytes * space.growth())?;
        let mut spool = spool.into_inner().map_err(|error| no_spool(error.into()))?;
        spool.rewind().map_err(no_spool)?;
        let mut spool = BufReader::new(spool);
        let mut scratch = vec![0; PAIR_BYTES];
        let mut batch = Batch::default();
        for left in (0..count).rev() {
            let ((key, value), _): (Pair, _) = postcard::from_io((&mut spool, &mut scratch))
                .map_err(|error| no_spool(io::Error::other(error)))?;
            batch.put(space, key, value);
            if left == 0 || batch.len() == PAIRS_A_WRITE {
                self.stage(std::mem::take(&mut batch))?;
            }
        }
        Ok(())
    }
}

impl ReadsThrough for Freeing<'_> {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(self.0)
    }
}

impl Store for Freeing<'_> {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.0.commit(batch)
    }

    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        self.0.stage(batch)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.0.snapshot(spaces)
    }

    fn require_room(&self, _: u64) -> Result<(), StoreError> {
        Ok(())
    }
}

fn no_spool(error: io::Error) -> StoreError {
    let folder = std::env::temp_dir();
    StoreError::Io(format!(
        "cannot write in {}: {error}; set TMPDIR to a folder with more room",
        folder.display()
    ))
}
