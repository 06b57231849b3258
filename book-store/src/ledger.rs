//! The append-only record from which everything else derives.
//!
//! Entries are numbered from 1. Those of one commit are packed into compressed, checksummed pages,
//! each stored under the number of its last entry. A page begins with the number of its first entry, in
//! 8 bytes, whose top bit is set from format 2 on.

use crate::{Batch, Reader, Space, StoreError};

/// Large enough to compress well, small enough that reading one game is quick.
const PAGE_BYTES: usize = 96 << 10;

const FORMAT_2: u64 = 1 << 63;

/// An entry, whose meaning is the coordinator's.
pub trait Stored: Sized {
    fn write(self, page: &mut Vec<u8>);

    /// Takes one from the front of a page that was written in this data format.
    fn read(format: u32, page: &mut &[u8]) -> Result<Self, String>;
}

/// Collects entries for the next commit.
pub struct Ledger {
    last: u64,
    /// Each with the number of its last entry.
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
        self.last += 1;
        if self.open_page.is_empty() {
            self.open_page.extend((self.last | FORMAT_2).to_le_bytes());
        }
        entry.write(&mut self.open_page);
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

/// The stored entries from the number `from` on, with their numbers. A gap is damage.
pub fn read<E: Stored>(
    store: &dyn Reader,
    from: u64,
) -> impl Iterator<Item = Result<(u64, E), StoreError>> + use<'_, E> {
    let mut expected = from.max(1);
    store
        .iter_large(Space::Ledger, &from.to_be_bytes())
        .flat_map(move |page| {
            match page.and_then(|(_, bytes)| decode_page(&bytes, &mut expected)) {
                Ok(entries) => entries.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
}

fn decode_page<E: Stored>(
    compressed: &[u8],
    expected: &mut u64,
) -> Result<Vec<(u64, E)>, StoreError> {
    let place = format!("the ledger at entry {expected}");
    let page = zstd::decode_all(compressed).map_err(|error| StoreError::damaged(&place, error))?;
    let (first, mut rest) = page
        .split_first_chunk()
        .ok_or_else(|| StoreError::damaged(&place, "an empty page"))?;
    let first = u64::from_le_bytes(*first);
    let (format, mut number) = (if first < FORMAT_2 { 1 } else { 2 }, first & !FORMAT_2);
    if number > *expected {
        return Err(StoreError::damaged(&place, "entries are missing"));
    }
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let entry =
            E::read(format, &mut rest).map_err(|error| StoreError::damaged(&place, error))?;
        if number == *expected {
            entries.push((number, entry));
            *expected += 1;
        }
        number = number.saturating_add(1);
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MemoryStore, Store};

    impl Stored for String {
        fn write(self, page: &mut Vec<u8>) {
            page.extend(postcard::to_stdvec(&self).unwrap());
        }

        fn read(_: u32, page: &mut &[u8]) -> Result<String, String> {
            let text;
            (text, *page) = postcard::take_from_bytes(page).unwrap();
            Ok(text)
        }
    }

    fn three_commits() -> MemoryStore {
        let (store, mut ledger) = (MemoryStore::default(), Ledger::after(0).unwrap());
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
