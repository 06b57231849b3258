//! For `fuzz/`: restores stores that hold nothing but the given bytes.

use std::{io, sync::Arc};

use evobook_book::{
    BookView,
    export::{self, Format},
    history,
};
use evobook_book_store::{
    Batch, MemoryStore, Space, Store, StoreError, ledger, store::DATA_FORMAT,
};
use evobook_game::PositionKey;
use shakmaty::Chess;

use crate::{
    derived::{Replay, baseline},
    restore::{self, RestoreError, RestoreReport},
};

/// Restores a ledger whose only page has these entries, in this data format.
pub fn ledger(format: u32, entries: &[u8]) -> Result<RestoreReport, RestoreError> {
    let store = Arc::new(MemoryStore::default());
    let page = [&ledger::head_of_page(format, 1)[..], entries].concat();
    let packed = zstd::bulk::compress(&page, 1).map_err(StoreError::from)?;
    let mut batch = Batch::default();
    // A page is stored under its last entry's number. A reader who begins at the first needs no more than this.
    batch.put_large(Space::Ledger, &1u64.to_be_bytes(), &packed);
    if format < DATA_FORMAT {
        batch.begin_upgrade(format);
    }
    store.commit(batch)?;
    restore::derive(store)
}

/// Restores a pruned store from its baseline's two parts, and reads each book's positions and history.
/// It gives the number of moves that the books have at the start.
pub fn baseline(head: &[u8], rows: &[u8]) -> Result<usize, StoreError> {
    let store = Arc::new(MemoryStore::default());
    baseline::put_part(&*store, 1, 0, head)?;
    baseline::put_part(&*store, 1, 1, rows)?;
    baseline::put_in_force(&*store, 1)?;
    let derived = Replay::alone(store.clone())?.install()?;
    let start = Chess::default();
    let mut first_moves = 0;
    for book in derived.books.values() {
        let summary = book.summary();
        let view = BookView::of(&*store, summary);
        first_moves += view.moves(&start)?.len();
        view.main_line(&start, 16)?;
        history::weights(&*store, summary, PositionKey::of(&start))?;
        history::growth(&*store, summary)?;
        for format in [Format::Polyglot, Format::Pgn] {
            // A refusal is a fair answer to damaged positions.
            export::write(&view, format, io::sink()).ok();
        }
    }
    Ok(first_moves)
}
