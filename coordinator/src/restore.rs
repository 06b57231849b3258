use std::{io::Read, sync::Arc};

use evobook_book::prefixes_of;
use evobook_book_store::{
    Batch, LockAttempt, Reader, Space, Store, StoreError,
    backup::{self, BackupError},
    ledger,
    store::{DATA_FORMAT, Pause},
};
use serde::Serialize;

use crate::{
    derived::{Derived, Replay, baseline},
    ledger::{Entry, Event},
    migrate,
    trust::LOCAL,
};

/// This key is present from the first write of a restore to its last.
const UNFINISHED_KEY: &[u8] = b"restoring\0";

#[derive(Clone, Debug, Serialize)]
pub struct RestoreReport {
    pub entries: u64,
    pub games: u64,
    pub books: usize,
    pub campaigns: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum RestoreError {
    #[error(
        "there is data here already, and a restore never overwrites any: give an empty --data folder or store"
    )]
    NotEmpty,
    #[error("a coordinator is running on this store: stop them all first")]
    InUse,
    #[error(transparent)]
    Backup(#[from] BackupError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Loads a backup into an empty store on which no coordinator runs. After a failure the store is
/// empty again, and after a kill the restore can be run again.
pub fn restore(store: Arc<dyn Store>, input: impl Read) -> Result<RestoreReport, RestoreError> {
    let store = match store.try_lock()? {
        LockAttempt::Sole => store,
        LockAttempt::Won(lock) => lock,
        LockAttempt::Taken => return Err(RestoreError::InUse),
        LockAttempt::OnlyACopy(_) => return Err(StoreError::Full.into()),
    };
    if store.get(Space::Meta, UNFINISHED_KEY)?.is_none() && has_data(&*store)? {
        return Err(RestoreError::NotEmpty);
    }
    mark_unfinished(&*store, true)?;
    clear(&*store)?;
    let report = load(store.clone(), input);
    if report.is_err() {
        clear(&*store)?;
    }
    mark_unfinished(&*store, false)?;
    report
}

pub(crate) fn refuse_if_unfinished(store: &dyn Reader) -> Result<(), StoreError> {
    match store.get(Space::Meta, UNFINISHED_KEY)? {
        Some(_) => Err(StoreError::Damaged(
            "a restore was interrupted: run `evobook restore` again".into(),
        )),
        None => Ok(()),
    }
}

fn load(store: Arc<dyn Store>, input: impl Read) -> Result<RestoreReport, RestoreError> {
    backup::read_into(&*store, input)?;
    derive(store)
}

pub(crate) fn derive(store: Arc<dyn Store>) -> Result<RestoreReport, RestoreError> {
    let mut derived = if store.format()? == DATA_FORMAT {
        Replay::alone(store.clone())?.install()?
    } else {
        migrate::run(&store)?;
        Derived::load(store.clone())?
    };
    // Who is excluded or purged is known only at the ledger's end.
    if !derived.excluded().is_empty() || !derived.purges().is_empty() {
        let books = derived.books.values();
        let first_pass = books.map(|book| book.summary().edition).collect();
        derived = Replay::beside(&derived).install()?;
        store.discard(&prefixes_of(&first_pass), Pause::Any)?;
    }
    let entries = derived.checkpoint.cursor;
    let games = derived.checkpoint.games;
    Ok(RestoreReport {
        entries,
        games,
        books: derived.books.len(),
        campaigns: derived.campaigns.len(),
    })
}

/// A coordinator that has only been started has noted its owner, and that is no data. An earlier release's store is
/// not looked into.
fn has_data(store: &dyn Reader) -> Result<bool, StoreError> {
    if store.format()? < DATA_FORMAT || baseline::pruned_through(store)? > 0 {
        return Ok(true);
    }
    for entry in ledger::read(store, 1) {
        let is_about_owner = matches!(entry?, (_, Entry::Event { event, .. })
            if matches!(&*event, Event::Joined { name, .. } | Event::Standing { name, .. } if name == LOCAL));
        if !is_about_owner {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The ticket secret goes too, so no job from after the backup can be taken for one of this cluster's.
fn clear(store: &dyn Store) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    for pair in store.iter(Space::Meta, &[], &[]) {
        let (key, _) = pair?;
        if key != UNFINISHED_KEY {
            batch.delete(Space::Meta, key);
        }
    }
    let others = Space::ALL.into_iter().filter(|&space| space != Space::Meta);
    let everything = Vec::from_iter(others.map(|space| (space, Vec::new())));
    store.discard(&everything, Pause::Any)?;
    store.commit(batch)
}

fn mark_unfinished(store: &dyn Store, is_unfinished: bool) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    if is_unfinished {
        batch.put(Space::Meta, UNFINISHED_KEY, [])
    } else {
        batch.delete(Space::Meta, UNFINISHED_KEY)
    }
    store.commit(batch)
}
