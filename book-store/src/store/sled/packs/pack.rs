//! One pack: entries in key order, in pages that are written once.
//!
//! An entry is a key with its value, or with none if the key is deleted, as postcard writes that pair. A page is a
//! row of entries and its checksum. The pages lie in [`Space::Packs`] under the pack's number and their own. One more
//! value holds the index, which is each page's last key and a filter of all keys.

use std::{ops::Range, sync::OnceLock};

use serde::{Deserialize, Serialize};

use super::filter::{Filter, Probe};
use crate::{Batch, Reader, Space, Store, StoreError};

/// A page of this size takes no more. Each page costs a key in sled, and each read a whole page.
const PAGE_BYTES: usize = if cfg!(test) { 256 } else { 8 << 10 };
/// A writer stages its pages once it has this many, and a commit waits for no more than those.
const PAGES_A_WRITE: usize = 256;
const NUMBER_OF_THE_INDEX: u32 = u32::MAX;

/// What a stack's list says of a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Listing {
    pub number: u64,
    pub entries: u64,
    pub bytes: u64,
}

pub(super) struct Pack {
    pub listing: Listing,
    /// The index is read when it is first needed.
    index: OnceLock<Index>,
}

struct Index {
    last_keys: Vec<Vec<u8>>,
    filter: Filter,
}

/// A place among a pack's entries.
pub(super) struct Cursor<'a> {
    pack: &'a Pack,
    source: &'a dyn Reader,
    page_number: usize,
    page: Vec<u8>,
    entry: Entry,
}

/// Where the parts of an entry lie in its page.
struct Entry {
    key: Range<usize>,
    value: Option<Range<usize>>,
    end: usize,
}

pub(super) struct PackWriter<'a> {
    store: &'a dyn Store,
    listing: Listing,
    index: Index,
    page: Vec<u8>,
    last_key: Range<usize>,
    unwritten: Batch,
}

impl Pack {
    pub fn listed_as(listing: Listing) -> Pack {
        Pack {
            listing,
            index: OnceLock::new(),
        }
    }

    /// The cursor at the key's entry, or `None` if this pack says nothing of the key.
    pub fn find<'a>(
        &'a self,
        source: &'a dyn Reader,
        key: &[u8],
        probe: Probe,
    ) -> Result<Option<Cursor<'a>>, StoreError> {
        if !self.index(source)?.filter.may_have(probe) {
            return Ok(None);
        }
        let cursor = self.seek(source, key)?;
        Ok(cursor.filter(|cursor| cursor.key() == key))
    }

    /// The cursor at the first entry that is not below `from`, or `None` if there is none.
    pub fn seek<'a>(
        &'a self,
        source: &'a dyn Reader,
        from: &[u8],
    ) -> Result<Option<Cursor<'a>>, StoreError> {
        let last_keys = &self.index(source)?.last_keys;
        let page_number = last_keys.partition_point(|last| last.as_slice() < from);
        let Some(mut cursor) = self.cursor_at(source, page_number)? else {
            return Ok(None);
        };
        while cursor.key() < from {
            cursor.entry = Entry::at(&cursor.page, cursor.entry.end)?;
        }
        Ok(Some(cursor))
    }

    fn cursor_at<'a>(
        &'a self,
        source: &'a dyn Reader,
        page_number: usize,
    ) -> Result<Option<Cursor<'a>>, StoreError> {
        if page_number == self.index(source)?.last_keys.len() {
            return Ok(None);
        }
        let page = self.read(source, page_number as u32)?;
        Ok(Some(Cursor {
            pack: self,
            source,
            page_number,
            entry: Entry::at(&page, 0)?,
            page,
        }))
    }

    fn index(&self, source: &dyn Reader) -> Result<&Index, StoreError> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let bytes = self.read(source, NUMBER_OF_THE_INDEX)?;
        let (last_keys, rest) = postcard::take_from_bytes(&bytes).map_err(damaged)?;
        let filter = Filter::from_bytes(rest).ok_or_else(|| damaged("an index is cut short"))?;
        Ok(self.index.get_or_init(|| Index { last_keys, filter }))
    }

    fn read(&self, source: &dyn Reader, page_number: u32) -> Result<Vec<u8>, StoreError> {
        let stored = source.get(Space::Packs, &page_key(self.listing.number, page_number))?;
        let mut page = stored.ok_or_else(|| damaged("a page is missing"))?;
        match page.split_last_chunk() {
            Some((content, checksum)) if *checksum == crc32fast::hash(content).to_le_bytes() => {
                page.truncate(content.len());
                Ok(page)
            }
            _ => Err(damaged("a page is altered")),
        }
    }
}

impl Cursor<'_> {
    pub fn key(&self) -> &[u8] {
        &self.page[self.entry.key.clone()]
    }

    /// `None` for a deleted key.
    pub fn value(&self) -> Option<&[u8]> {
        self.entry.value.clone().map(|value| &self.page[value])
    }

    /// Moves to the next entry. False if there is none.
    pub fn advance(&mut self) -> Result<bool, StoreError> {
        if self.entry.end < self.page.len() {
            self.entry = Entry::at(&self.page, self.entry.end)?;
            return Ok(true);
        }
        let Some(next) = self.pack.cursor_at(self.source, self.page_number + 1)? else {
            return Ok(false);
        };
        *self = next;
        Ok(true)
    }
}

impl Entry {
    fn at(page: &[u8], start: usize) -> Result<Entry, StoreError> {
        let (key, after_key): (&[u8], _) =
            postcard::take_from_bytes(&page[start..]).map_err(damaged)?;
        let (value, rest): (Option<&[u8]>, _) =
            postcard::take_from_bytes(after_key).map_err(damaged)?;
        let key_end = page.len() - after_key.len();
        let end = page.len() - rest.len();
        Ok(Entry {
            key: key_end - key.len()..key_end,
            value: value.map(|value| end - value.len()..end),
            end,
        })
    }
}

impl<'a> PackWriter<'a> {
    pub fn new(store: &'a dyn Store, number: u64, most_entries: u64) -> PackWriter<'a> {
        PackWriter {
            store,
            listing: Listing {
                number,
                entries: 0,
                bytes: 0,
            },
            index: Index {
                last_keys: Vec::new(),
                filter: Filter::with_room_for(most_entries),
            },
            page: Vec::new(),
            last_key: 0..0,
            unwritten: Batch::default(),
        }
    }

    /// Each key must be above the one before it.
    pub fn add(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<(), StoreError> {
        if self.page.is_empty() {
            self.page.reserve(PAGE_BYTES + PAGE_BYTES / 4);
        }
        // postcard would write the bytes one by one, so it writes only their lengths.
        self.write(&key.len());
        self.last_key = self.page.len()..self.page.len() + key.len();
        self.page.extend_from_slice(key);
        self.write(&value.map(<[u8]>::len));
        self.page.extend_from_slice(value.unwrap_or_default());
        self.index.filter.add(Probe::of(key));
        self.listing.entries += 1;
        if self.page.len() >= PAGE_BYTES {
            self.end_page();
        }
        if self.unwritten.len() == PAGES_A_WRITE {
            self.store.stage(std::mem::take(&mut self.unwritten))?;
        }
        Ok(())
    }

    /// Gives the pack, and adds to `batch` what is still to be written of it. A pack without entries is none.
    pub fn finish(mut self, batch: &mut Batch) -> Option<Pack> {
        if self.listing.entries == 0 {
            return None;
        }
        if !self.page.is_empty() {
            self.end_page();
        }
        let mut index = postcard::to_stdvec(&self.index.last_keys).expect("they are plain data");
        index.extend_from_slice(self.index.filter.as_bytes());
        self.put(NUMBER_OF_THE_INDEX, index);
        batch.append(self.unwritten);
        Some(Pack {
            listing: self.listing,
            index: self.index.into(),
        })
    }

    fn write(&mut self, length: &impl Serialize) {
        postcard::to_io(length, &mut self.page).expect("a vector takes any bytes");
    }

    fn end_page(&mut self) {
        let page = std::mem::take(&mut self.page);
        let page_number = self.index.last_keys.len() as u32;
        self.index
            .last_keys
            .push(page[self.last_key.clone()].into());
        self.put(page_number, page);
    }

    fn put(&mut self, page_number: u32, content: Vec<u8>) {
        let page = with_checksum(content);
        self.listing.bytes += page.len() as u64;
        let key = page_key(self.listing.number, page_number);
        self.unwritten.put(Space::Packs, key, page);
    }
}

pub(super) fn with_checksum(mut content: Vec<u8>) -> Vec<u8> {
    content.extend(crc32fast::hash(&content).to_le_bytes());
    content
}

pub(super) fn page_key(pack: u64, page: u32) -> [u8; 12] {
    let mut key = [0; 12];
    key[..8].copy_from_slice(&pack.to_be_bytes());
    key[8..].copy_from_slice(&page.to_be_bytes());
    key
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> StoreError {
    StoreError::damaged("a book's positions (run `evobook book rebuild`)", cause)
}
