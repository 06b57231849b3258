use std::{collections::BTreeSet, sync::Arc};

use evobook_book::{
    BookId,
    learning::{BookWriter, Replayed},
};
use evobook_book_store::{Batch, MemoryStore, Space, Store, StoreError};
use evobook_campaigns::CampaignId;

use super::{Derived, first_free_edition, stored_map::delete_under};
use crate::ledger::Entry;

/// A book of fewer positions is replayed in memory when the result is only to be a baseline.
const MAX_POSITIONS_IN_MEMORY: u64 = 500_000;

/// The derived state made anew, from the baseline or the first entry, beside the live one. It can run on any thread.
///
/// This one mechanism excludes and restores contributors, rebuilds books, checks for damage, restores backups
/// and prunes.
pub struct Replay {
    derived: Derived,
    ledger: Arc<dyn Store>,
    has_begun: bool,
}

impl Replay {
    /// Leaves out whoever `live` has excluded, or has purged from a campaign.
    pub fn beside(live: &Derived) -> Replay {
        let mut derived =
            Derived::empty(live.store.clone(), Replayed::Yes, live.next_edition.clone());
        derived.checkpoint.left_out = live.excluded();
        derived.checkpoint.purged = live.purges();
        Replay {
            derived,
            ledger: live.store.clone(),
            has_begun: false,
        }
    }

    /// A replay of one book, for [`install_book`](Self::install_book).
    pub fn of_book(live: &Derived, book: BookId) -> Replay {
        let mut replay = Replay::beside(live);
        replay
            .derived
            .checkpoint
            .left_out
            .clone_from(&live.checkpoint.left_out);
        replay
            .derived
            .checkpoint
            .purged
            .clone_from(&live.checkpoint.purged);
        replay.derived.only_book = Some(book);
        replay
    }

    /// A replay for [`into_baseline`](Self::into_baseline).
    /// It runs in memory where the books fit, since sled would keep the room of their passing editions.
    pub fn for_baseline(live: &Derived) -> Replay {
        let mut replay = Replay::beside(live);
        if live
            .books
            .values()
            .map(|book| book.summary().learned_positions)
            .sum::<u64>()
            <= MAX_POSITIONS_IN_MEMORY
        {
            replay.derived.store = Arc::new(MemoryStore::default());
        }
        replay
    }

    /// A replay for a store whose derived data is missing or unreadable.
    pub fn alone(store: Arc<dyn Store>) -> Result<Replay, StoreError> {
        let derived = Derived::empty(store.clone(), Replayed::Yes, first_free_edition(&*store)?);
        Ok(Replay {
            derived,
            ledger: store,
            has_begun: false,
        })
    }

    /// Applies what the ledger has gained, up to the entry numbered `last`. `inspect` sees each one first.
    pub fn advance(
        &mut self,
        last: u64,
        inspect: impl FnMut(u64, &Entry) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.derived.load_baseline(&*self.ledger)?;
        }
        self.derived.catch_up(&*self.ledger, last, inspect)
    }

    pub fn derived(&self) -> &Derived {
        &self.derived
    }

    /// Sets the contributors whose results are left out. Call it before the replay has begun.
    pub fn leave_out(&mut self, contributors: BTreeSet<String>) {
        self.derived.checkpoint.left_out = contributors;
    }

    /// Applies the next entry, which the caller has read. The replay has begun.
    pub fn apply(&mut self, number: u64, entry: &Entry) -> Result<(), StoreError> {
        self.derived.apply_and_stage(number, entry)
    }

    /// Does beforehand whatever part of an installation reads a whole book. No import may follow.
    pub fn prepare(&mut self) -> Result<(), StoreError> {
        self.derived
            .books
            .values_mut()
            .try_for_each(|book| book.prepare_to_go_live())
    }

    /// Makes this the stored state. Nothing else may write meanwhile, and the ledger's last generation has ended.
    pub fn install(self) -> Result<Derived, StoreError> {
        let (mut derived, books) = self.go_live()?;
        let store = derived.store.clone();
        let mut batch = Batch::default();
        delete_under(&*store, Space::Books, &[], &mut batch)?;
        batch.append(books);
        derived.campaigns.save_all(&*store, &mut batch)?;
        derived.contributors.save_all(&*store, &mut batch)?;
        derived.audits.save_all(&*store, &mut batch)?;
        derived.save(&mut batch)?;
        store.commit(batch)?;
        Ok(derived)
    }

    /// Works like [`install`](Self::install), for the replay's one book. It gives back the writer that it replaces.
    pub fn install_book(mut self, live: &mut Derived) -> Result<Vec<BookWriter>, StoreError> {
        self.advance(u64::MAX, |_, _| Ok(()))?;
        // A book's privacy depends on books that this replay has left alone.
        for (id, book) in &mut self.derived.books {
            if let Some(held) = live.books.get(id) {
                book.ownership_mut().clone_from(&held.summary().ownership);
            }
        }
        let (derived, batch) = self.go_live()?;
        live.store.commit(batch)?;
        Ok(derived
            .books
            .into_iter()
            .filter_map(|(id, book)| live.books.insert(id, book))
            .collect())
    }

    /// Stores this state as the baseline. The replay must stand at an entry where every book's generation has ended.
    pub fn into_baseline(self) -> Result<(), StoreError> {
        self.derived.save_as_baseline(&*self.ledger)
    }

    /// Where `live` says something else than the ledger. Both stand at the same entry.
    pub fn differences(&self, live: &Derived) -> Vec<String> {
        let truth = &self.derived;
        let books = truth.books.iter().filter(|(id, book)| {
            live.books
                .get(*id)
                .is_none_or(|held| held.summary().digest() != book.summary().digest())
        });
        let differs = |id: &&CampaignId| {
            live.campaigns
                .get(id)
                .is_none_or(|held| !held.counts_as(&truth.campaigns[id]))
        };
        let contributors = truth.contributors.iter().filter(|(name, found)| {
            live.contributors
                .get(*name)
                .is_none_or(|held| (held.games, held.standing()) != (found.games, found.standing()))
        });
        let books = books.map(|(_, book)| format!("the book {}", book.summary().name));
        let campaigns = truth
            .campaigns
            .keys()
            .filter(differs)
            .map(|id| format!("campaign {id}"));
        let contributors = contributors.map(|(name, _)| format!("the contributor {name}"));
        books
            .chain(campaigns)
            .chain(contributors)
            .map(|what| format!("{what} differs from the ledger"))
            .collect()
    }

    fn go_live(mut self) -> Result<(Derived, Batch), StoreError> {
        self.advance(u64::MAX, |_, _| Ok(()))?;
        let mut derived = self.derived;
        let mut batch = Batch::default();
        derived.replayed = Replayed::No;
        derived
            .books
            .values_mut()
            .try_for_each(|book| book.go_live(&mut batch))?;
        Ok((derived, batch))
    }
}
