//! Evobook's own backup format, the same for every kind of store.
//!
//! A backup holds the ledger and what it refers to. All else is derived again on restore.
//!
//! After [`MAGIC`] and the data format as 4 bytes comes one checksummed zstd stream. From format 2 on, it
//! begins with the count of its key spaces and their numbers, a byte each. Then come records: a
//! key space's number, the lengths of a key and a value as 4 bytes each, then both. The byte 255
//! ends it. Numbers are little-endian.

use std::io::{self, Read, Write};

use evobook_hash::Hash;

use crate::{
    Batch, Reader, Space, Store, StoreError,
    store::{DATA_FORMAT, Pair},
};

pub const MAGIC: &[u8; 16] = b"evobook backup\n\0";

const SPACES_OF_FORMAT_1: [Space; 4] = [Space::Ledger, Space::Blobs, Space::Runs, Space::Tokens];
const END: u8 = u8::MAX;
const MAX_FIELD_BYTES: u32 = 64 << 10;
const RECORDS_A_WRITE: usize = 256;

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not an evobook backup")]
    NotABackup,
    #[error(
        "the backup holds data of kind {0}, which this evobook does not know: install a newer evobook"
    )]
    UnknownSpace(u8),
    #[error("the backup is damaged or cut short: {0}")]
    Damaged(#[from] io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Writes the ledger up to `last_entry`, which ended a commit, and fails at any blob that is
/// damaged. `imports` gives those pairs of [`Space::Runs`] and [`Space::Games`] that are in use.
///
/// The caller verifies the other spaces, since it alone knows what they hold. The snapshot must include
/// [`Space::Meta`], which tells whether an upgrade is under way.
pub fn write<Pairs: Iterator<Item = Result<Pair, StoreError>>>(
    snapshot: &dyn Reader,
    last_entry: u64,
    imports: impl Fn(Space) -> Pairs,
    mut out: impl Write,
) -> Result<(), StoreError> {
    snapshot.require_upgraded()?;
    out.write_all(MAGIC)?;
    out.write_all(&DATA_FORMAT.to_le_bytes())?;
    let mut out = zstd::Encoder::new(out, 1)?;
    out.include_checksum(true)?;
    let numbers = Vec::from_iter(Space::backed_up().map(|space| space as u8));
    out.write_all(&[&[numbers.len() as u8], &numbers[..]].concat())?;
    for space in Space::backed_up() {
        let mut pairs = snapshot.iter(space, &[], &[]);
        match space {
            Space::Ledger => {
                let last = last_entry.to_be_bytes();
                let is_later = |pair: &_| matches!(pair, Ok::<Pair, _>((key, _)) if key.first_chunk() > Some(&last));
                pairs
                    .take_while(|pair| !is_later(pair))
                    .try_for_each(|pair| write_record(&mut out, space, pair?))?
            }
            Space::Blobs => write_blobs(snapshot, &mut out)?,
            Space::Runs | Space::Games => {
                imports(space).try_for_each(|pair| write_record(&mut out, space, pair?))?
            }
            _ => pairs.try_for_each(|pair| write_record(&mut out, space, pair?))?,
        }
    }
    out.write_all(&[END])?;
    Ok(out.finish()?.flush()?)
}

fn write_blobs(snapshot: &dyn Reader, out: &mut impl Write) -> Result<(), StoreError> {
    for blob in snapshot.iter_large(Space::Blobs, &[]) {
        let (key, content) = blob?;
        let mut chunks = Batch::default();
        if chunks.put_blob(&content) != Hash(key.as_slice().try_into().unwrap_or_default()) {
            return Err(StoreError::damaged(
                hex::encode(key),
                "the blob has other content",
            ));
        }
        for (space, key, chunk) in chunks.into_writes() {
            write_record(out, space, (key, chunk.unwrap_or_default()))?;
        }
    }
    Ok(())
}

fn write_record(out: &mut impl Write, space: Space, (key, value): Pair) -> Result<(), StoreError> {
    let [key_len, value_len] = [&key, &value].map(|field| (field.len() as u32).to_le_bytes());
    Ok(out.write_all(&[&[space as u8], &key_len[..], &value_len, &key, &value].concat())?)
}

/// Stages a backup's records. Only on success are they known to be whole. The store then has the backup's
/// [format](Reader::format).
pub fn read_into(store: &dyn Store, mut input: impl Read) -> Result<(), BackupError> {
    if read_array(&mut input).ok().as_ref() != Some(MAGIC) {
        return Err(BackupError::NotABackup);
    }
    let format = u32::from_le_bytes(read_array(&mut input)?);
    if format > DATA_FORMAT {
        return Err(StoreError::TooNew(format).into());
    }
    let mut input = zstd::Decoder::new(input)?;
    let mut batch = Batch::default();
    if format < DATA_FORMAT {
        batch.begin_upgrade(format);
    }
    let spaces = if format == 1 {
        SPACES_OF_FORMAT_1.to_vec()
    } else {
        read_spaces(&mut input)?
    };
    loop {
        let [number] = read_array(&mut input)?;
        if number == END {
            break;
        }
        let space = spaces
            .iter()
            .copied()
            .find(|&space| space as u8 == number)
            .ok_or_else(|| malformed("an unknown kind of record"))?;
        let lengths = [read_array(&mut input)?, read_array(&mut input)?].map(u32::from_le_bytes);
        batch.put(
            space,
            read_field(&mut input, lengths[0])?,
            read_field(&mut input, lengths[1])?,
        );
        if batch.len() == RECORDS_A_WRITE {
            store.stage(std::mem::take(&mut batch))?;
        }
    }
    // The checksum is compared only when the stream is read to its end.
    if input.read(&mut [0])? > 0 {
        return Err(malformed("data after its end").into());
    }
    Ok(store.stage(batch)?)
}

/// A restore that left out a space would lose its data without a word.
fn read_spaces(input: &mut impl Read) -> Result<Vec<Space>, BackupError> {
    let [count] = read_array(input)?;
    let known = |number| {
        Space::backed_up()
            .find(|&space| space as u8 == number)
            .ok_or(BackupError::UnknownSpace(number))
    };
    read_field(input, count.into())?
        .into_iter()
        .map(known)
        .collect()
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn read_field(input: &mut impl Read, length: u32) -> io::Result<Vec<u8>> {
    if length > MAX_FIELD_BYTES {
        return Err(malformed("an oversized record"));
    }
    let mut field = vec![0; length as usize];
    input.read_exact(&mut field).map(|()| field)
}

fn malformed(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}
