//! Deletes what no book uses any more, and gives its room back.

use std::time::{Duration, Instant};

use evobook_api::ApiError;
use evobook_book::{
    Summary,
    archive::{self, RunId},
    prefixes_of, stored_editions,
};
use evobook_book_store::{Space, StoreError, store::Unused};

use super::{
    blocking,
    maintenance::{Maintenance, QUERY_PATIENCE, pause_allowed},
};

/// The blocks of an import that has been silent for this long are deleted.
const ABANDONED: Duration = Duration::from_secs(600);

impl Maintenance {
    /// Keeps an import's blocks for now. True if it is new.
    pub(super) fn keep_import(&self, run: RunId) -> bool {
        self.imports.lock().insert(run, Instant::now()).is_none()
    }

    /// The next tidying deletes whatever of this import no book uses.
    pub(super) fn end_import(&self, run: RunId) {
        self.imports.lock().remove(&run);
    }

    pub(super) async fn tidy_in_turn(&self) {
        let work = async |this: Maintenance| {
            this.tidy().await;
            Ok::<_, ApiError>(())
        };
        self.alone(work).await.ok();
    }

    /// Tidies unless other maintenance has the turn, so that it does not queue behind a long recount.
    pub(super) async fn tidy_if_idle(&self) {
        if let Ok(_turn) = self.turn.try_lock() {
            self.tidy().await;
        }
    }

    /// Gives back the room of deleted data. The caller has the turn.
    /// The caller's own change stands whatever happens here, and the next call tries again.
    pub(super) async fn tidy(&self) {
        if !self.leadership.is_leader() {
            return;
        }
        let this = self.clone();
        if let Err(error) = blocking(move || this.discard_unused()).await {
            tracing::warn!("cannot give back the room of deleted data yet: {error}");
        }
    }

    fn discard_unused(&self) -> Result<(), StoreError> {
        let unused = self.unused()?;
        let is_short = self.store.require_room(0).is_err();
        if unused.is_empty() && !is_short {
            return Ok(());
        }
        // A download may still be reading what a change has replaced.
        for space in [Space::Runs, Space::Nodes] {
            if !self.store.await_snapshots(space, QUERY_PATIENCE) {
                return Ok(());
            }
        }
        let pause = pause_allowed(&*self.store, self.is_resident);
        self.store.discard(&unused, pause)
    }

    fn unused(&self) -> Result<Vec<Unused>, StoreError> {
        let store = &*self.store;
        // Listed before the books, so that a book that begins meanwhile keeps its edition.
        let mut editions = stored_editions(store)?;
        let books = Summary::all(&*store.snapshot(&[Space::Books])?)?;
        let archives = Vec::from_iter(books.iter().map(|book| &book.archive));
        let mut unused = archive::unused(store, &archives)?;
        let mut imports = self.imports.lock();
        imports.retain(|_, last_blocks| last_blocks.elapsed() < ABANDONED);
        unused.retain(|(_, prefix)| !imports.keys().any(|run| prefix.starts_with(&run.0)));
        for book in &books {
            editions.remove(&book.edition);
        }
        unused.extend(prefixes_of(&editions));
        Ok(unused)
    }
}
