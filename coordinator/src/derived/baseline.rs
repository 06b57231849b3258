//! The derived state at the last pruned entry. It stands for all entries up to there, and replays start from it.
//!
//! Its parts lie in [`Space::Snapshots`] under that entry's number and their own. Part 0 is a [`Head`], and the
//! others hold the books' positions and histories. One small value names the baseline in force.

use std::{collections::HashMap, ops::Range, sync::atomic::Ordering};

use evobook_book::{Summary, learning::BookWriter};
use evobook_book_store::{Batch, Reader, Space, Store, StoreError};
use evobook_campaigns::Campaign;
use serde::{Deserialize, Serialize};

use super::{Checkpoint, Derived};
use crate::trust::{Audit, Contributor};

const PART_BYTES: usize = 1 << 20;
const BOOK_SPACES: [Space; 2] = [Space::Nodes, Space::History];
const VALUES_A_COMMIT: usize = 100;

#[derive(Serialize, Deserialize)]
struct Head {
    checkpoint: Checkpoint,
    campaigns: Vec<Campaign>,
    contributors: Vec<(String, Contributor)>,
    audits: Vec<(u64, Audit)>,
    books: Vec<Summary>,
    parts: Range<u32>,
}

/// A place in [`BOOK_SPACES`], an edition, the rest of a key, and its value.
pub type Row = (usize, u32, Vec<u8>, Vec<u8>);

/// The last entry that is pruned; 0 for none.
pub fn pruned_through(store: &dyn Reader) -> Result<u64, StoreError> {
    let Some(bytes) = store.get_large(Space::Snapshots, &key(0, 0))? else {
        return Ok(0);
    };
    Ok(u64::from_be_bytes(
        bytes
            .try_into()
            .map_err(|_| damaged("its number is unreadable"))?,
    ))
}

/// Makes the baseline that is stored under this entry the one that replays start from.
pub fn put_in_force(store: &dyn Store, entry: u64) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    batch.put_large(Space::Snapshots, &key(0, 0), &entry.to_be_bytes());
    store.commit(batch)
}

/// Reads all of it, and gives [`pruned_through`].
pub fn verify(store: &dyn Reader) -> Result<u64, StoreError> {
    let entry = pruned_through(store)?;
    if entry > 0 {
        head(store, entry)?
            .parts
            .try_for_each(|part| rows(store, entry, part).map(drop))?;
    }
    Ok(entry)
}

/// Deletes the ledger's pages that the baseline stands for, and any other baseline. After a kill, the next call
/// goes on.
pub fn delete_replaced(store: &dyn Store) -> Result<(), StoreError> {
    let entry = pruned_through(store)?;
    let number = |key: &[u8]| {
        key.first_chunk()
            .map_or(0, |&bytes| u64::from_be_bytes(bytes))
    };
    let pages = store
        .large_sizes(Space::Ledger)
        .take_while(|page| !matches!(page, Ok((key, _)) if number(key) > entry));
    delete(store, Space::Ledger, pages)?;
    let parts = store.large_sizes(Space::Snapshots);
    delete(
        store,
        Space::Snapshots,
        parts.filter(|part| !matches!(part, Ok((key, _)) if [0, entry].contains(&number(key)))),
    )
}

impl Derived {
    /// Makes this state, in which every book's generation has ended, the baseline of `store`.
    pub(super) fn save_as_baseline(&self, store: &dyn Store) -> Result<(), StoreError> {
        let entry = self.checkpoint.cursor;
        let summaries = self.books.values().map(|book| book.summary().clone());
        let books = Vec::from_iter(summaries);
        let parts = put_books(store, entry, 1, &*self.store, &books)?;
        let head = Head {
            checkpoint: self.checkpoint.clone(),
            campaigns: self.campaigns.values().cloned().collect(),
            contributors: (*self.contributors).clone().into_iter().collect(),
            audits: (*self.audits).clone().into_iter().collect(),
            books,
            parts,
        };
        put_part(
            store,
            entry,
            0,
            &serde_json::to_vec(&head).expect("plain data"),
        )?;
        put_in_force(store, entry)
    }

    /// Fills an empty state, with a new edition of each book. Who is left out from there on stays as it is.
    pub(super) fn load_baseline(&mut self, store: &dyn Reader) -> Result<(), StoreError> {
        let entry @ 1.. = pruned_through(store)? else {
            return Ok(());
        };
        let Head {
            checkpoint,
            campaigns,
            contributors,
            audits,
            books,
            parts,
        } = head(store, entry)?;
        self.checkpoint = Checkpoint {
            left_out: std::mem::take(&mut self.checkpoint.left_out),
            purged: std::mem::take(&mut self.checkpoint.purged),
            ..checkpoint
        };
        for campaign in campaigns {
            self.campaigns.insert(campaign.id, campaign);
        }
        for (name, contributor) in contributors {
            self.contributors.insert(name, contributor);
        }
        for (number, audit) in audits {
            self.audits.insert(number, audit);
        }
        let mut editions = HashMap::new();
        for mut summary in books {
            if self.keeps_book(summary.id) {
                let edition = self.next_edition.fetch_add(1, Ordering::Relaxed);
                editions.insert(std::mem::replace(&mut summary.edition, edition), edition);
                self.books.insert(
                    summary.id,
                    BookWriter::new(self.store.clone(), summary, self.replayed),
                );
            }
        }
        self.pass_on_privacy();
        for part in parts {
            let mut batch = Batch::default();
            for (place, edition, key, value) in rows(store, entry, part)? {
                if let Some((&space, edition)) = BOOK_SPACES.get(place).zip(editions.get(&edition))
                {
                    batch.put(space, [&edition.to_be_bytes()[..], &key].concat(), value);
                }
            }
            self.store.stage(batch)?;
        }
        Ok(())
    }
}

fn key(entry: u64, part: u32) -> Vec<u8> {
    [&entry.to_be_bytes()[..], &part.to_be_bytes()].concat()
}

/// Copies the books' positions and histories from `source` into parts from `first` on, and gives their numbers.
pub fn put_books(
    store: &dyn Store,
    entry: u64,
    first: u32,
    source: &dyn Reader,
    books: &[Summary],
) -> Result<Range<u32>, StoreError> {
    let mut number = first;
    let mut part = Vec::new();
    for book in books {
        for (place, space) in BOOK_SPACES.into_iter().enumerate() {
            for pair in source.iter(space, &book.edition.to_be_bytes(), &[]) {
                let (key, value) = pair?;
                let row = (place, book.edition, &key[4..], value);
                part = postcard::to_extend(&row, part).expect("plain data");
                if part.len() >= PART_BYTES {
                    put_part(store, entry, number, &std::mem::take(&mut part))?;
                    number += 1;
                }
            }
        }
    }
    put_part(store, entry, number, &part)?;
    Ok(first..number + 1)
}

/// Deletes the parts before this one, but for the head.
pub fn delete_parts_before(store: &dyn Store, entry: u64, first: u32) -> Result<(), StoreError> {
    let unused = key(entry, 1)..key(entry, first);
    let parts = store.large_sizes(Space::Snapshots);
    let parts = parts.filter(|part| !matches!(part, Ok((key, _)) if !unused.contains(key)));
    delete(store, Space::Snapshots, parts)
}

pub fn put_part(
    store: &dyn Store,
    entry: u64,
    part: u32,
    content: &[u8],
) -> Result<(), StoreError> {
    let mut compressor = zstd::bulk::Compressor::new(3)?;
    compressor.include_checksum(true)?;
    let key = key(entry, part);
    let mut batch = Batch::default();
    if let Some(size) = store.large_size(Space::Snapshots, &key)? {
        batch.delete_large(Space::Snapshots, &key, size);
    }
    batch.put_large(Space::Snapshots, &key, &compressor.compress(content)?);
    store.commit(batch)
}

pub fn content(store: &dyn Reader, entry: u64, part: u32) -> Result<Vec<u8>, StoreError> {
    let bytes = store
        .get_large(Space::Snapshots, &key(entry, part))?
        .ok_or_else(|| damaged("a part is missing"))?;
    zstd::decode_all(&*bytes).map_err(damaged)
}

fn head(store: &dyn Reader, entry: u64) -> Result<Head, StoreError> {
    serde_json::from_slice(&content(store, entry, 0)?).map_err(damaged)
}

pub fn rows(store: &dyn Reader, entry: u64, part: u32) -> Result<Vec<Row>, StoreError> {
    let content = content(store, entry, part)?;
    let mut rest = &content[..];
    let mut rows = Vec::new();
    while !rest.is_empty() {
        let row;
        (row, rest) = postcard::take_from_bytes(rest).map_err(damaged)?;
        rows.push(row);
    }
    Ok(rows)
}

/// A few values at a time, so that the leader's commits pass between.
fn delete(
    store: &dyn Store,
    space: Space,
    mut values: impl Iterator<Item = Result<(Vec<u8>, usize), StoreError>>,
) -> Result<(), StoreError> {
    loop {
        let mut batch = Batch::default();
        for value in values.by_ref().take(VALUES_A_COMMIT) {
            value.map(|(key, size)| batch.delete_large(space, &key, size))?;
        }
        if batch.is_empty() {
            return Ok(());
        }
        store.commit(batch)?;
    }
}

fn damaged(cause: impl std::fmt::Display) -> StoreError {
    StoreError::damaged("the state at the last prune", cause)
}
