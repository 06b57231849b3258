//! Brings data of formats 1 and 2 to the present format. Nothing outside this module reads those.
//!
//! Only the ledger, the baseline and the pages of imported counts are converted, and all else is derived again, from
//! them and from the imported games. Each entry keeps its number.
//! It is converted by the state that the entries before it have made, and then applied to that state.
//!
//! A converted page takes the place of the old one in one commit, and says that it is converted. The old books and
//! campaigns stay until the last commit. So after a kill or a full disk, the next start simply does it all again.
//!
//! - `pages` rewrites the ledger, with `format_1` for that format's entries and `events` for the JSON of both.
//! - `baseline` converts the state at the last prune, with its `positions`.
//! - `archives`, `campaigns`, `credentials` and `secrets` are parts of both, and `progress` tells the user.

mod archives;
mod baseline;
mod campaigns;
mod credentials;
mod events;
mod format_1;
mod pages;
mod positions;
mod progress;
mod secrets;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, sync::Arc};

use evobook_book::{prefixes_of, stored_editions};
use evobook_book_store::{
    Batch, Space, Store, StoreError,
    ledger::Ledger,
    store::{DATA_FORMAT, Pause},
};
use evobook_campaigns::CampaignId;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use self::progress::Progress;
use crate::{
    derived::{CHECKPOINT_KEY, Derived, Replay},
    ledger::{AuditVerdict, Entry},
};

/// An entry as an earlier format stored it.
enum OldEntry {
    Event { at: u64, json: Value },
    Other(Entry),
}

/// The caller has the right to write. It does nothing to data of the present format.
pub fn run(store: &Arc<dyn Store>) -> Result<(), StoreError> {
    if store.format()? == DATA_FORMAT {
        return Ok(());
    }
    let progress = Progress::start(store.format()?);
    match upgrade(store, &progress) {
        Err(StoreError::Full) => {
            discard_unused_editions(&**store).ok();
            Err(StoreError::Io(
                "the disk is too full to upgrade the data, which needs room for a second copy of its books: free some space and start again; nothing is lost"
                    .into(),
            ))
        }
        other => other,
    }
}

fn upgrade(store: &Arc<dyn Store>, progress: &Progress) -> Result<(), StoreError> {
    discard_unused_editions(&**store)?;
    format_1::counts::convert_all(&**store)?;
    progress.tell("reading the state at the last prune");
    baseline::convert(store, progress)?;
    discard_unused_editions(&**store)?;
    let mut replay = Replay::alone(store.clone())?;
    replay.leave_out(left_out(&**store)?);
    replay.advance(0, |_, _| Ok(()))?;
    pages::convert_all(&**store, &mut replay, progress)?;
    progress.tell("counting the imported games again");
    append(&**store, &mut replay)?;
    secrets::note_origins(&**store, replay.derived())?;
    progress.tell("weighing the books' moves");
    replay.install()?;
    let mut batch = Batch::default();
    batch.finish_upgrade();
    store.commit(batch)?;
    progress.tell("giving back the room of the old copy");
    discard_unused_editions(&**store)?;
    progress.finish();
    Ok(())
}

/// Records what the earlier formats kept outside the ledger, or decided without it.
fn append(store: &dyn Store, replay: &mut Replay) -> Result<(), StoreError> {
    let derived = replay.derived();
    let mut entries = Vec::new();
    for (&number, audit) in derived.audits.iter() {
        if format_1::was_played_otherwise(&audit.task) {
            entries.push(Entry::AuditClosed(AuditVerdict::given_up(number)));
        }
    }
    let times = unrecorded_times(store, derived)?;
    if !times.is_empty() {
        entries.push(Entry::RunningTimes(times));
    }
    if derived.books.values().any(|book| book.has_changes()) {
        entries.push(Entry::Generation);
    }
    for event in archives::recount(store, derived)? {
        let at = derived.checkpoint.time;
        let event = Box::new(event);
        entries.push(Entry::Event { at, event });
        entries.push(Entry::Generation);
    }
    let mut ledger = Ledger::after(derived.checkpoint.cursor)?;
    for entry in entries {
        ledger.append(entry);
    }
    let mut batch = Batch::default();
    ledger.flush(&mut batch)?;
    store.commit(batch)?;
    replay.advance(u64::MAX, |_, _| Ok(()))
}

/// Format 1 kept how long a campaign has run only with the campaign.
fn unrecorded_times(
    store: &dyn Store,
    derived: &Derived,
) -> Result<Vec<(CampaignId, u64)>, StoreError> {
    #[derive(Deserialize)]
    struct Timed {
        ran_millis: u64,
    }
    let mut times = Vec::new();
    for (id, stored) in readable_rows::<(CampaignId, Timed)>(store, Space::Campaigns)? {
        let replayed = derived.campaigns.get(&id);
        if replayed.is_some_and(|replayed| replayed.ran_millis < stored.ran_millis) {
            times.push((id, stored.ran_millis));
        }
    }
    Ok(times)
}

/// Knowing this beforehand spares a second pass. If it is wrong, the leader recounts.
fn left_out(store: &dyn Store) -> Result<BTreeSet<String>, StoreError> {
    #[derive(Deserialize)]
    struct Checkpoint {
        left_out: BTreeSet<String>,
    }
    let stored = store.get_large(Space::Meta, CHECKPOINT_KEY)?;
    let checkpoint = stored.and_then(|json| serde_json::from_slice::<Checkpoint>(&json).ok());
    Ok(checkpoint.map(|found| found.left_out).unwrap_or_default())
}

/// Discards the editions of an attempt that failed, or those that the upgrade has replaced.
fn discard_unused_editions(store: &dyn Store) -> Result<(), StoreError> {
    #[derive(Deserialize)]
    struct Summary {
        edition: u32,
    }
    let mut unused = stored_editions(store)?;
    for book in readable_rows::<Summary>(store, Space::Books)? {
        unused.remove(&book.edition);
    }
    store.discard(&prefixes_of(&unused), Pause::Any)
}

/// The rows derive from the ledger, so one that is damaged is no reason to give up.
fn readable_rows<T: DeserializeOwned>(
    store: &dyn Store,
    space: Space,
) -> Result<Vec<T>, StoreError> {
    let mut rows = Vec::new();
    for pair in store.iter_large(space, &[]) {
        match pair {
            Ok((_, json)) => rows.extend(serde_json::from_slice(&json).ok()),
            Err(StoreError::Damaged(_)) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(rows)
}

fn from_json<T: DeserializeOwned>(what: &str, json: Value) -> Result<T, StoreError> {
    serde_json::from_value(json).map_err(|error| StoreError::damaged(what, error))
}
