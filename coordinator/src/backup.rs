//! A backup of one state of the store, which a restore is known to accept.

use std::io::Write;

use evobook_book::Summary;
use evobook_book_store::{Reader, Space, Store, StoreError, backup, ledger};

use crate::{
    derived::{Checkpoint, baseline},
    ledger::Entry,
    trust::Token,
};

/// Saves the store as of its last checkpoint, where every book's generation has ended.
pub(crate) fn write(store: &dyn Store, out: impl Write) -> Result<(), StoreError> {
    let snapshot = store.snapshot(&Vec::from_iter(
        Space::backed_up().chain([Space::Meta, Space::Books]),
    ))?;
    let last_entry = Checkpoint::load(&*snapshot)?.cursor;
    verify_ledger(&*snapshot, last_entry)?;
    verify_tokens(&*snapshot)?;
    let store = &*snapshot;
    let books = Summary::all(store)?;
    for book in &books {
        book.archive.verify(store)?;
    }
    // Pages that no book uses are left out: they are of unfinished imports, or have been merged.
    let imports = |space| {
        let archives = books.iter().map(|book| &book.archive);
        archives.flat_map(move |archive| archive.pages(store, space))
    };
    backup::write(store, last_entry, imports, out)
}

fn verify_ledger(snapshot: &dyn Reader, last_entry: u64) -> Result<(), StoreError> {
    let mut reached = baseline::verify(snapshot)?;
    let mut entries = ledger::read::<Entry>(snapshot, reached + 1);
    while reached < last_entry {
        let missing = || {
            StoreError::damaged(
                format!("the ledger after entry {reached}"),
                "entries are missing",
            )
        };
        (reached, _) = entries.next().ok_or_else(missing)??;
    }
    Ok(())
}

fn verify_tokens(snapshot: &dyn Reader) -> Result<(), StoreError> {
    for pair in snapshot.iter(Space::Tokens, &[], &[]) {
        serde_json::from_slice::<Token>(&pair?.1)
            .map_err(|error| StoreError::damaged("a token", error))?;
    }
    Ok(())
}
