//! Reading, which a store and a snapshot of it have in common.

use evobook_hash::Hash;

use super::{
    DATA_FORMAT, Pair, Space, StoreError, format,
    large::{CHUNK_BYTES, LENGTH_BYTES, assemble, chunk_key, cut_short, length_in},
};

/// Items that are read from the store as they are asked for.
pub type Walk<'a, T> = Box<dyn Iterator<Item = Result<T, StoreError>> + Send + 'a>;

/// An ordered map of bytes in each [`Space`]. All else here is built on `get` and `scan`.
pub trait Reader: Send + Sync {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError>;

    /// In key order, the first `limit` pairs whose key starts with `prefix` and is not below
    /// `from`. Both are whole keys within the space.
    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError>;

    /// Whether it knows from memory that it lacks a key of [`Space::Nodes`], so that its callers need not.
    fn filters_positions(&self) -> bool {
        false
    }

    /// The format of the data as it stands, which is an earlier one until [an upgrade is
    /// finished](super::Batch::finish_upgrade). A snapshot that is asked must include [`Space::Meta`].
    fn format(&self) -> Result<u32, StoreError> {
        format::of_data(DATA_FORMAT, self.get(Space::Meta, format::NOTE_KEY)?)
    }

    /// Fails unless the data has the present format. It is for whoever is about to read without the right to upgrade.
    fn require_upgraded(&self) -> Result<(), StoreError> {
        match self.format()? {
            DATA_FORMAT => Ok(()),
            earlier @ ..DATA_FORMAT => Err(StoreError::NotUpgraded(earlier)),
            later => Err(StoreError::TooNew(later)),
        }
    }

    /// Every pair under `prefix` from `from` on, read a few at a time.
    fn iter(&self, space: Space, prefix: &[u8], from: &[u8]) -> Walk<'_, Pair> {
        const STEP: usize = 128;
        let prefix = prefix.to_vec();
        let mut next = Some(from.to_vec());
        let mut pairs = Vec::new().into_iter();
        Box::new(std::iter::from_fn(move || {
            if pairs.len() == 0 {
                let read = match self.scan(space, &prefix, &next.take()?, STEP) {
                    Ok(read) => read,
                    Err(error) => return Some(Err(error)),
                };
                next = read
                    .get(STEP - 1)
                    .map(|(last, _)| [last.as_slice(), &[0]].concat());
                pairs = read.into_iter();
            }
            pairs.next().map(Ok)
        }))
    }

    fn get_large(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let Some(first) = self.get(space, &chunk_key(key, 0))? else {
            return Ok(None);
        };
        let mut rest = self
            .iter(space, key, &chunk_key(key, 1))
            .map(|pair| pair.map(|(_, chunk)| chunk));
        assemble(first, &mut rest).map(Some)
    }

    /// Every large value in a space from the key `from` on.
    fn iter_large(&self, space: Space, from: &[u8]) -> Walk<'_, Pair> {
        let mut chunks = self.iter(space, &[], from);
        Box::new(std::iter::from_fn(move || {
            let is_first =
                |pair: &Result<Pair, _>| !matches!(pair, Ok((key, _)) if !key.ends_with(&[0; 4]));
            Some(chunks.find(is_first)?.and_then(|(mut key, first)| {
                key.truncate(key.len() - 4);
                let value = assemble(
                    first,
                    &mut chunks.by_ref().map(|pair| pair.map(|(_, chunk)| chunk)),
                )?;
                Ok((key, value))
            }))
        }))
    }

    fn blob(&self, hash: Hash) -> Result<Option<Vec<u8>>, StoreError> {
        match self.get_large(Space::Blobs, &hash.0)? {
            Some(content) if Hash::of(&content) != hash => {
                Err(StoreError::damaged(hash, "the blob has other content"))
            }
            found => Ok(found),
        }
    }

    /// The length of a large value, from its first chunk alone.
    fn large_size(&self, space: Space, key: &[u8]) -> Result<Option<usize>, StoreError> {
        self.get(space, &chunk_key(key, 0))?
            .map(|first| length_in(&first))
            .transpose()
    }

    /// The key and size of every large value in a space, from their first chunks alone.
    fn large_sizes(&self, space: Space) -> Walk<'_, (Vec<u8>, usize)> {
        let mut from = Some(Vec::new());
        Box::new(std::iter::from_fn(move || {
            let first = self
                .scan(space, &[], &from.take()?, 1)
                .map(|mut pairs| pairs.pop())
                .transpose()?;
            Some(first.and_then(|(key, chunk)| {
                let key = key.strip_suffix(&[0; 4]).ok_or_else(cut_short)?.to_vec();
                from = Some(chunk_key(&key, u32::MAX as usize));
                Ok((key, length_in(&chunk)?))
            }))
        }))
    }

    fn blob_sizes(&self) -> Walk<'_, (Hash, usize)> {
        Box::new(self.large_sizes(Space::Blobs).map(|found| {
            let (key, size) = found?;
            Ok((
                Hash(
                    key.try_into()
                        .map_err(|_| StoreError::damaged("a blob", "bad key"))?,
                ),
                size,
            ))
        }))
    }

    /// Up to `most_bytes` of a blob from a byte on. The answer is empty at the blob's end.
    fn blob_range(
        &self,
        hash: Hash,
        offset: usize,
        most_bytes: usize,
    ) -> Result<Vec<u8>, StoreError> {
        let first = (offset + LENGTH_BYTES) / CHUNK_BYTES;
        let skipped = (offset + LENGTH_BYTES) % CHUNK_BYTES;
        let count = (skipped + most_bytes).div_ceil(CHUNK_BYTES);
        let chunks = self.scan(Space::Blobs, &hash.0, &chunk_key(&hash.0, first), count)?;
        let mut bytes = Vec::from_iter(chunks.into_iter().map(|(_, chunk)| chunk)).concat();
        bytes.truncate(skipped + most_bytes);
        Ok(bytes.split_off(skipped.min(bytes.len())))
    }

    /// The first few kilobytes of a blob.
    fn blob_start(&self, hash: Hash) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(Some(self.blob_range(hash, 0, CHUNK_BYTES - LENGTH_BYTES)?)
            .filter(|start| !start.is_empty()))
    }

    fn has_blob(&self, hash: Hash) -> Result<bool, StoreError> {
        Ok(self.get(Space::Blobs, &chunk_key(&hash.0, 0))?.is_some())
    }
}

/// A [`Reader`] that has no data of its own.
pub trait ReadsThrough: Send + Sync {
    /// The reader to read from. It is asked for before each read, so an error here refuses that read.
    fn source(&self) -> Result<&dyn Reader, StoreError>;
}

impl<T: ReadsThrough> Reader for T {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.source()?.get(space, key)
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        self.source()?.scan(space, prefix, from, limit)
    }

    fn format(&self) -> Result<u32, StoreError> {
        self.source()?.format()
    }
}
