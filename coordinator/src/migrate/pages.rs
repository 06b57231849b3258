//! Converts the ledger page by page, and applies each entry as it goes.

use evobook_book_store::{
    Batch, Space, Store, StoreError,
    ledger::{self, Ledger, Page, Stored},
    store::DATA_FORMAT,
};
use evobook_proto::ledger::{self as stored, entry::Kind};
use prost::Message;

use super::{OldEntry, credentials, events, format_1, progress::Progress};
use crate::{
    derived::{Derived, Replay},
    ledger::{Entry, encoding},
};

const PAGES_A_COMMIT: usize = 64;

pub fn convert_all(
    store: &dyn Store,
    replay: &mut Replay,
    progress: &Progress,
) -> Result<(), StoreError> {
    let first = replay.derived().checkpoint.cursor;
    let last = last_entry(store)?.max(first);
    loop {
        let next = replay.derived().checkpoint.cursor + 1;
        let pages = ledger::pages(store, next).take(PAGES_A_COMMIT);
        let pages = pages.collect::<Result<Vec<Page>, StoreError>>()?;
        if pages.is_empty() {
            return Ok(());
        }
        let mut batch = Batch::default();
        for page in pages {
            convert(&page, replay, &mut batch)?;
            let done = replay.derived().checkpoint.cursor - first;
            progress.tell_share("going through the ledger", done, last - first);
        }
        if !batch.is_empty() {
            store.commit(batch)?;
            store.reclaim()?;
        }
    }
}

/// Most pages of format 2 hold only results, which read the same today. Those stay as they are.
fn convert(page: &Page, replay: &mut Replay, batch: &mut Batch) -> Result<(), StoreError> {
    let expected = replay.derived().checkpoint.cursor + 1;
    let place = format!("the ledger at entry {expected}");
    if page.first != expected {
        return Err(StoreError::damaged(place, "entries are missing"));
    }
    let mut rewritten = Ledger::after(page.first - 1)?;
    let mut has_changed = page.format == 1;
    let mut rest = &page.entries[..];
    while !rest.is_empty() {
        let old = read(page.format, &mut rest, replay.derived());
        let mut entry = match old.map_err(|cause| StoreError::damaged(&place, cause))? {
            OldEntry::Event { at, json } => {
                has_changed = true;
                let event = Box::new(events::convert(json, replay.derived())?);
                Entry::Event { at, event }
            }
            OldEntry::Other(entry) => entry,
        };
        if let Entry::Result(accepted) = &mut entry {
            has_changed |= credentials::scrub_result(accepted)?;
        }
        replay.apply(rewritten.last() + 1, &entry)?;
        rewritten.append(entry);
    }
    if has_changed {
        page.delete(batch);
        rewritten.flush(batch)?;
    }
    Ok(())
}

fn read(format: u32, page: &mut &[u8], derived: &Derived) -> Result<OldEntry, String> {
    match format {
        1 => format_1::read(page, derived).map_err(|error| error.to_string()),
        DATA_FORMAT => Entry::read(page).map(OldEntry::Other),
        _ => read_format_2(page).map_err(|error| error.to_string()),
    }
}

fn read_format_2(page: &mut &[u8]) -> Result<OldEntry, Box<dyn std::error::Error>> {
    let entry = stored::Entry::decode_length_delimited(page)?;
    Ok(match entry.kind.ok_or("an entry is of an unknown kind")? {
        Kind::Event(event) => OldEntry::Event {
            at: event.at,
            json: serde_json::from_str(&event.json)?,
        },
        kind => OldEntry::Other(encoding::read_kind(kind)?),
    })
}

fn last_entry(store: &dyn Store) -> Result<u64, StoreError> {
    let mut last = 0;
    for page in store.large_sizes(Space::Ledger) {
        let (key, _) = page?;
        last = key.try_into().map_or(last, u64::from_be_bytes);
    }
    Ok(last)
}
