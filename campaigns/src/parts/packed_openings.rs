//! An opening set that is too large to hold. Each opening is read from the store when its turn comes.
//!
//! After [`MAGIC`] come the openings in postcard, then the offset of each and of their end, then their count, and a
//! byte that is 1 for Chess960. The numbers have four bytes, little-endian.

use std::{
    fmt,
    io::{self, Read, Seek, Write},
};

use evobook_book_store::{Reader, StoredFile};
use evobook_game::Opening;

use super::InputError;

const MAGIC: &[u8] = b"evobook openings\0";
const TRAILER_BYTES: u64 = 5;
const MAX_OPENING_BYTES: u32 = 8 << 10;

pub struct OpeningPacker<W, T> {
    out: W,
    /// Scratch room for the offsets.
    table: T,
    written: u64,
    count: u32,
}

pub(super) struct PackedOpenings {
    file: StoredFile,
    pub count: u64,
    pub chess960: bool,
}

impl<W: Write, T: Read + Write + Seek> OpeningPacker<W, io::BufWriter<T>> {
    pub fn new(mut out: W, scratch: T) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        Ok(OpeningPacker {
            out,
            table: io::BufWriter::new(scratch),
            written: MAGIC.len() as u64,
            count: 0,
        })
    }

    /// Gives the size that the set has so far.
    pub fn add(&mut self, opening: &Opening) -> io::Result<u64> {
        let bytes =
            postcard::to_stdvec(&(&opening.fen, &opening.moves)).map_err(io::Error::other)?;
        self.table.write_all(&(self.written as u32).to_le_bytes())?;
        self.out.write_all(&bytes)?;
        self.written += bytes.len() as u64;
        self.count += 1;
        Ok(self.written + 4 * u64::from(self.count))
    }

    pub fn finish(mut self, chess960: bool) -> io::Result<()> {
        self.table.write_all(&(self.written as u32).to_le_bytes())?;
        self.table.rewind()?;
        io::copy(self.table.get_mut(), &mut self.out)?;
        self.out
            .write_all(&[&self.count.to_le_bytes()[..], &[chess960.into()]].concat())?;
        self.out.flush()
    }
}

impl PackedOpenings {
    /// Opens a file of packed openings. It gives `None` for a file of another kind.
    pub fn open(
        store: &dyn Reader,
        file: StoredFile,
    ) -> Result<Option<PackedOpenings>, InputError> {
        if file.read(store, 0, MAGIC.len())? != MAGIC {
            return Ok(None);
        }
        let trailer = file.read(store, file.bytes - TRAILER_BYTES, TRAILER_BYTES as usize)?;
        let count = u64::from(u32::from_le_bytes(trailer.as_chunks().0[0]));
        if count == 0 || 4 * (count + 1) + TRAILER_BYTES > file.bytes {
            return Err(InputError::Invalid(
                "the opening set: its count is wrong".into(),
            ));
        }
        Ok(Some(PackedOpenings {
            file,
            count,
            chess960: trailer[4] == 1,
        }))
    }

    pub fn get(&self, store: &dyn Reader, index: u64) -> Result<Opening, InputError> {
        let place = self.file.bytes - TRAILER_BYTES - 4 * (self.count + 1 - index);
        let offsets = self.file.read(store, place, 8)?;
        let [start, end] = [0, 1].map(|index| u32::from_le_bytes(offsets.as_chunks().0[index]));
        let length = end.saturating_sub(start).min(MAX_OPENING_BYTES);
        let bytes = self.file.read(store, start.into(), length as usize)?;
        let (fen, moves) = postcard::from_bytes(&bytes)
            .map_err(|error| InputError::Invalid(format!("opening {}: {error}", index + 1)))?;
        Ok(Opening {
            fen,
            moves,
            chess960: self.chess960,
        })
    }
}

impl fmt::Debug for PackedOpenings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} openings in {}", self.count, self.file.hash)
    }
}
