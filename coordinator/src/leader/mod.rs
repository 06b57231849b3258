//! The leader's state: the ledger, what derives from it, and the scheduler. One thread owns it.
//!
//! Its methods change memory only; nothing is answered until [`Leader::commit`] has returned. It
//! reads no clock, so tests run it on a fake one.

mod audits;
mod blobs;
mod books;
mod campaigns;
mod course;
mod failures;
mod handle;
mod leases;
mod links;
mod news;
mod outliers;
mod people;
mod recounts;
mod reopening;
mod reports;
mod stale_audits;

use std::{sync::Arc, time::Duration};

pub use blobs::Layers;
pub use books::Import;
use evobook_book_store::{Batch, Store, StoreError, ledger::Ledger};
use evobook_game::Rng;
pub use handle::LeaderHandle;
pub use news::{News, Step};
pub use reports::{Call, Checked, Spent};

use crate::{
    derived::{Derived, Replay},
    ledger::{Accepted, Entry, Event, Packed},
    scheduler::{Eligibility, Scheduler},
    status::{Publisher, SharedStatus, load_repositories},
    trust::{Logouts, load_tokens},
};

/// A generation ends, and a checkpoint is written, after this many entries and this long...
const GENERATION_ENTRIES: u64 = 200;
const GENERATION_LEAST_MILLIS: u64 = 1_000;
/// ...or this long in a flood of entries, where it saves writing the same positions again and again...
const FLOOD_ENTRIES: u64 = 3_000;
const FLOOD_LEAST_MILLIS: u64 = 3_000;
/// ...unless it has changed this many, which take over a tenth of a second to write...
const FLOOD_MOST_POSITIONS: usize = 24_000;
/// ...or after this long with any.
const GENERATION_MOST_MILLIS: u64 = 5_000;
/// The scheduler's clock skips any longer pause: workers could not have called during it.
const LONGEST_TICK_MILLIS: u64 = 1_000;

pub struct Leader {
    store: Arc<dyn Store>,
    ledger: Ledger,
    pub derived: Derived,
    scheduler: Scheduler,
    status: SharedStatus,
    publisher: Publisher,
    /// Draws audits and job ids, so it must be unguessable outside tests.
    rng: Rng,
    unix_millis: u64,
    clock: u64,
    next_sweep: u64,
    /// The identity of this release's engine.
    builtin: String,
    next_look_at_audits: u64,
    batch: Batch,
    /// The ledger's last entry and the clock, at the last checkpoint.
    saved: (u64, u64),
    /// How many positions a checkpoint would have had to store at the last tick.
    changed_positions: usize,
    has_event: bool,
    /// What the services are to act on, once the changes are on disk.
    pub after_commit: AfterCommit,
}

#[derive(Debug, Default, PartialEq)]
pub struct AfterCommit {
    pub has_work: bool,
    pub has_exclusion: bool,
    pub has_ended_campaign: bool,
    pub news: Vec<News>,
}

impl Leader {
    pub fn open(
        store: Arc<dyn Store>,
        status: SharedStatus,
        builtin: &str,
        seed: u64,
        unix_millis: u64,
    ) -> Result<Leader, StoreError> {
        let loaded = Derived::load(store.clone()).and_then(|mut derived| {
            derived
                .catch_up(&*store, u64::MAX, |_, _| Ok(()))
                .map(|()| derived)
        });
        let derived = match loaded {
            Err(StoreError::Damaged(cause)) => {
                tracing::warn!("{cause}; rebuilding from the ledger");
                Replay::alone(store.clone())?.install()?
            }
            loaded => loaded?,
        };
        let mut leader = Leader {
            ledger: Ledger::after(derived.checkpoint.cursor)?,
            saved: (derived.checkpoint.cursor, 0),
            changed_positions: 0,
            store,
            derived,
            scheduler: Scheduler::default(),
            status,
            publisher: Publisher::default(),
            rng: Rng::new(seed),
            unix_millis,
            clock: 0,
            next_sweep: 0,
            builtin: builtin.to_owned(),
            next_look_at_audits: 0,
            batch: Batch::default(),
            has_event: false,
            after_commit: AfterCommit {
                has_exclusion: true,
                ..AfterCommit::default()
            },
        };
        leader.status.write().tokens = load_tokens(&*leader.store)?;
        leader.status.write().logouts = Logouts::load(&*leader.store)?;
        leader.status.write().repositories = load_repositories(&*leader.store)?;
        leader.ensure_local_contributor()?;
        leader.sync_queues()?;
        leader.checkpoint()?;
        Ok(leader)
    }

    /// Moves the time on, and does what is due by it.
    pub fn tick(&mut self, unix_millis: u64) -> Result<(), StoreError> {
        let passed = unix_millis
            .saturating_sub(self.unix_millis)
            .min(LONGEST_TICK_MILLIS);
        self.unix_millis = unix_millis;
        self.clock += passed;
        let books = self.derived.books.values();
        self.changed_positions = books.map(|book| book.changed_positions()).sum();
        if self.clock >= self.next_sweep {
            self.next_sweep = self.clock + 500;
            self.scheduler.expire(self.clock);
            self.end_stranded()?;
            self.give_up_stale_audits()?;
        }
        self.advance_idle_campaigns()?;
        self.run_campaign_clocks(passed)
    }

    /// Puts all that has happened on disk. After an error this value must be dropped.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        if self.has_event || self.is_checkpoint_due() {
            return self.checkpoint();
        }
        self.write()?;
        self.publish(false)
    }

    pub fn is_checkpoint_due(&self) -> bool {
        let entries = self.ledger.last() - self.saved.0;
        let millis = self.clock - self.saved.1;
        let least = if entries >= FLOOD_ENTRIES && self.changed_positions < FLOOD_MOST_POSITIONS {
            FLOOD_LEAST_MILLIS
        } else {
            GENERATION_LEAST_MILLIS
        };
        (entries >= GENERATION_ENTRIES && millis >= least)
            || (millis >= GENERATION_MOST_MILLIS && self.derived.has_unsaved())
    }

    /// Commits, with the end of a generation and all derived data.
    pub fn checkpoint(&mut self) -> Result<(), StoreError> {
        let open = self
            .scheduler
            .queues
            .keys()
            .map(|id| &self.derived.campaigns[id]);
        let unrecorded = open.filter(|campaign| campaign.ran_millis != campaign.recorded_millis);
        let times: Vec<_> = unrecorded
            .map(|campaign| (campaign.id, campaign.ran_millis))
            .collect();
        if !times.is_empty() {
            self.record(Entry::RunningTimes(times))?;
        }
        if self.derived.books.values().any(|book| book.has_changes()) {
            self.record(Entry::Generation)?;
        }
        self.derived.save(&mut self.batch)?;
        self.saved = (self.ledger.last(), self.clock);
        self.write()?;
        let is_urgent = std::mem::take(&mut self.has_event);
        self.publish(is_urgent)
    }

    /// A group of calls took this long, and the next had to wait.
    pub fn note_pause(&mut self, pause: Duration) {
        self.publisher.pauses.note(self.clock, pause);
    }

    /// Whether calls come so often that it pays to let them gather.
    pub fn is_crowded(&self) -> bool {
        self.scheduler.workers().len() > 16
    }

    fn record(&mut self, entry: Entry) -> Result<(), StoreError> {
        self.derived
            .apply(self.ledger.last() + 1, &entry, &mut self.batch)?;
        self.ledger.append(entry);
        Ok(())
    }

    fn record_result(&mut self, accepted: Accepted, packed: Packed) -> Result<(), StoreError> {
        let number = self
            .ledger
            .append_written(|page| packed.write(&accepted, page));
        let entry = Entry::Result(Box::new(accepted));
        self.derived.apply(number, &entry, &mut self.batch)
    }

    fn record_event(&mut self, event: Event) -> Result<(), StoreError> {
        self.has_event = true;
        self.record(Entry::Event {
            at: self.unix_seconds(),
            event: Box::new(event),
        })
    }

    fn eligibility(&self) -> Eligibility<'_> {
        Eligibility {
            derived: &self.derived,
            scheduler: &self.scheduler,
        }
    }

    fn publish(&mut self, is_urgent: bool) -> Result<(), StoreError> {
        self.publisher.publish(
            self.clock,
            is_urgent,
            &mut self.derived,
            &self.scheduler,
            &self.status,
        )
    }

    fn write(&mut self) -> Result<(), StoreError> {
        self.ledger.flush(&mut self.batch)?;
        if self.batch.is_empty() {
            Ok(())
        } else {
            self.store.commit(std::mem::take(&mut self.batch))
        }
    }

    fn unix_seconds(&self) -> u64 {
        self.unix_millis / 1_000
    }
}
