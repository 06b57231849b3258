//! The append-only record from which everything else derives.
//!
//! Entries are numbered from 1. Those of one commit are packed into compressed, checksummed pages,
//! each stored under the number of its last entry. A page begins with the number of its first entry, in
//! 8 bytes, whose top two bits tell the data format in which it was written.

use crate::{Batch, Reader, Space, StoreError, store::DATA_FORMAT};

/// Large enough to compress well, small enough that reading one game is quick.
const PAGE_BYTES: usize = 96 << 10;

const FORMAT_SHIFT: u32 = 62;

/// An entry, whose meaning is the coordinator's.
pub trait Stored: Sized {
    fn write(self, page: &mut Vec<u8>);

    /// Takes one from the front of a page.
    fn read(page: &mut &[u8]) -> Result<Self, String>;
}

/// Consecutive entries, as they were written.
pub struct Page {
    pub format: u32,
    /// The number of its first entry.
    pub first: u64,
    pub entries: Vec<u8>,
    key: Vec<u8>,
    stored_bytes: usize,
}

/// Collects entries for the next commit.
pub struct Ledger {
    last: u64,
    /// The closed pages, each with the number of its last entry.
    pages: Vec<(u64, Vec<u8>)>,
    open_page: Vec<u8>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl Ledger {
    /// Continues after the entry numbered `last`.
    pub fn after(last: u64) -> Result<Ledger, StoreError> {
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        compressor.include_checksum(true)?;
        Ok(Ledger {
            last,
            pages: Vec::new(),
            open_page: Vec::new(),
            compressor,
        })
    }

    pub fn last(&self) -> u64 {
        self.last
    }

    /// Returns the entry's number.
    pub fn append(&mut self, entry: impl Stored) -> u64 {
        self.append_written(|page| entry.write(page))
    }

    /// Appends the entry that `write` writes, for a caller that has a quicker way to the bytes of [`Stored::write`].
    pub fn append_written(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u64 {
        self.last += 1;
        if self.open_page.is_empty() {
            self.open_page.extend(head_of_page(DATA_FORMAT, self.last));
        }
        write(&mut self.open_page);
        if self.open_page.len() >= PAGE_BYTES {
            self.close_page();
        }
        self.last
    }

    /// Moves what has been appended into the batch.
    pub fn flush(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        self.close_page();
        for (last, page) in self.pages.drain(..) {
            batch.put_large(
                Space::Ledger,
                &last.to_be_bytes(),
                &self.compressor.compress(&page)?,
            );
        }
        Ok(())
    }

    fn close_page(&mut self) {
        if !self.open_page.is_empty() {
            self.pages
                .push((self.last, std::mem::take(&mut self.open_page)));
        }
    }
}

/// The bytes before the entries of a page, whose first has this number.
pub fn head_of_page(format: u32, first: u64) -> [u8; 8] {
    (u64::from(format) << FORMAT_SHIFT | first).to_le_bytes()
}

/// The stored entries from the number `from` on, with their numbers. A gap is damage.
pub fn read<E: Stored>(
    store: &dyn Reader,
    from: u64,
) -> impl Iterator<Item = Result<(u64, E), StoreError>> + use<'_, E> {
    let mut expected = from.max(1);
    pages(store, from).flat_map(move |page| {
        match page.and_then(|page| page.decode(&mut expected)) {
            Ok(entries) => entries.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }
    })
}

/// The page that holds the entry numbered `from`, and all later ones.
pub fn pages(
    store: &dyn Reader,
    from: u64,
) -> impl Iterator<Item = Result<Page, StoreError>> + use<'_> {
    let stored = store.iter_large(Space::Ledger, &from.to_be_bytes());
    stored.map(|pair| {
        let (key, compressed) = pair?;
        Page::unpack(key, &compressed)
    })
}

impl Page {
    pub fn delete(&self, batch: &mut Batch) {
        batch.delete_large(Space::Ledger, &self.key, self.stored_bytes);
    }

    fn unpack(key: Vec<u8>, compressed: &[u8]) -> Result<Page, StoreError> {
        let last = key.first_chunk().copied().map_or(0, u64::from_be_bytes);
        let place = format!("the ledger at entry {last}");
        let mut entries =
            zstd::decode_all(compressed).map_err(|error| StoreError::damaged(&place, error))?;
        let Some((&head, [_, ..])) = entries.split_first_chunk() else {
            return Err(StoreError::damaged(&place, "an empty page"));
        };
        entries.drain(..head.len());
        let head = u64::from_le_bytes(head);
        Ok(Page {
            format: ((head >> FORMAT_SHIFT) as u32).max(1),
            first: head & ((1 << FORMAT_SHIFT) - 1),
            entries,
            key,
            stored_bytes: compressed.len(),
        })
    }

    fn decode<E: Stored>(&self, expected: &mut u64) -> Result<Vec<(u64, E)>, StoreError> {
        let place = format!("the ledger at entry {expected}");
        if self.first > *expected {
            return Err(StoreError::damaged(&place, "entries are missing"));
        }
        let mut number = self.first;
        let mut rest = &self.entries[..];
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let entry = E::read(&mut rest).map_err(|error| StoreError::damaged(&place, error))?;
            if number == *expected {
                entries.push((number, entry));
                *expected += 1;
            }
            number += 1;
        }
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MemoryStore, Store};

    impl Stored for String {
        fn write(self, page: &mut Vec<u8>) {
            page.extend(postcard::to_stdvec(&self).unwrap());
        }

        fn read(page: &mut &[u8]) -> Result<String, String> {
            let text;
            (text, *page) = postcard::take_from_bytes(page).unwrap();
            Ok(text)
        }
    }

    fn three_commits() -> MemoryStore {
        let store = MemoryStore::default();
        let mut ledger = Ledger::after(0).unwrap();
        for commit in 0..3 {
            let mut batch = Batch::default();
            for entry in 1..=100 {
                ledger.append(format!("{:2000}", commit * 100 + entry));
            }
            ledger.flush(&mut batch).unwrap();
            store.commit(batch).unwrap();
        }
        store
    }

    #[test]
    fn reading_starts_at_any_entry() {
        let store = three_commits();
        for from in [1, 50, 100, 101, 300, 301] {
            let entries: Vec<(u64, String)> = read(&store, from).collect::<Result<_, _>>().unwrap();
            assert_eq!(entries.len() as u64, 301 - from);
            assert!(
                entries
                    .iter()
                    .all(|(number, text)| text.trim() == number.to_string())
            );
        }
    }

    #[test]
    fn a_lost_page_is_damage() {
        let store: &dyn Store = &three_commits();
        store.sweep(Space::Ledger, &200u64.to_be_bytes()).unwrap();
        let error = read::<String>(store, 1).find_map(Result::err).unwrap();
        assert!(error.to_string().contains("entries are missing"), "{error}");
    }
}
