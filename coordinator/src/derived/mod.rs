//! All that derives from the ledger: campaigns, contributors, audits and books.
//!
//! It changes only by applying entries, so a live coordinator, one that recovers from a kill and
//! one that recounts from the first entry run the same code.

mod audits;
pub mod baseline;
mod books;
mod privacy;
mod replay;
mod results;
mod stored_map;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use evobook_api::Trust;
use evobook_book::{
    Audience, BookId, Summary,
    learning::{BookWriter, Replayed},
    stored_editions,
};
use evobook_book_store::{Batch, Reader, Space, Store, StoreError, ledger};
use evobook_campaigns::{Campaign, CampaignId, CampaignState};
pub use privacy::Audiences;
pub use replay::Replay;
use serde::{Deserialize, Serialize};
pub use stored_map::StoredMap;

use crate::{
    ledger::{Entry, Event},
    trust::{Audit, Contributor},
};

pub const CHECKPOINT_KEY: &[u8] = b"checkpoint\0";

pub struct Derived {
    store: Arc<dyn Store>,
    pub campaigns: StoredMap<CampaignId, Campaign>,
    pub contributors: StoredMap<String, Contributor>,
    pub audits: StoredMap<u64, Audit>,
    pub books: BTreeMap<BookId, BookWriter>,
    pub audiences: Audiences,
    pub checkpoint: Checkpoint,
    replayed: Replayed,
    /// The one book that a replay makes anew, where it leaves the others alone.
    only_book: Option<BookId>,
    /// Shared with any replay under way, since both make editions.
    next_edition: Arc<AtomicU32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The last entry applied.
    pub cursor: u64,
    /// Unix seconds of the last entry that had a time.
    pub time: u64,
    pub games: u64,
    /// The contributors whose results are left out. A recount is due while this differs from who is excluded.
    pub left_out: BTreeSet<String>,
    /// Each campaign with each contributor whose results are left out of that campaign alone.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub purged: BTreeSet<(CampaignId, String)>,
    /// The last entry that took a book from its name, or a source from its book.
    pub last_removal: u64,
    pub last_book: BookId,
    /// Who may still read what was made from each.
    pub deleted_books: BTreeMap<BookId, Audience>,
}

impl Checkpoint {
    pub fn leaves_out(&self, campaign: CampaignId, contributor: &str) -> bool {
        let is_purged = || self.purged.contains(&(campaign, contributor.to_owned()));
        self.left_out.contains(contributor) || !self.purged.is_empty() && is_purged()
    }

    pub fn load(store: &dyn Reader) -> Result<Checkpoint, StoreError> {
        let Some(bytes) = store.get_large(Space::Meta, CHECKPOINT_KEY)? else {
            return Ok(Checkpoint::default());
        };
        serde_json::from_slice(&bytes).map_err(|error| StoreError::damaged("the checkpoint", error))
    }
}

impl Derived {
    /// The state as of the last checkpoint.
    pub fn load(store: Arc<dyn Store>) -> Result<Derived, StoreError> {
        let mut derived = Derived::empty(store.clone(), Replayed::No, first_free_edition(&*store)?);
        derived.checkpoint = Checkpoint::load(&*store)?;
        derived.campaigns = StoredMap::load(&*store, Space::Campaigns)?;
        derived.contributors = StoredMap::load(&*store, Space::Contributors)?;
        derived.audits = StoredMap::load(&*store, Space::Audits)?;
        for summary in Summary::all(&*store)? {
            derived
                .next_edition
                .fetch_max(summary.edition + 1, Ordering::Relaxed);
            derived.books.insert(
                summary.id,
                BookWriter::new(store.clone(), summary, Replayed::No),
            );
        }
        derived.pass_on_privacy();
        Ok(derived)
    }

    /// Applies the entries of `store` after the cursor, up to the one numbered `last`. `inspect` sees each one first.
    pub fn catch_up(
        &mut self,
        store: &dyn Reader,
        last: u64,
        mut inspect: impl FnMut(u64, &Entry) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let cursor = self.checkpoint.cursor;
        for entry in ledger::read(store, cursor + 1).take(last.saturating_sub(cursor) as usize) {
            let (number, entry) = entry?;
            inspect(number, &entry)?;
            self.apply_and_stage(number, &entry)?;
        }
        Ok(())
    }

    fn apply_and_stage(&mut self, number: u64, entry: &Entry) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        self.apply(number, entry, &mut batch)?;
        if !batch.is_empty() {
            self.store.stage(batch)?;
        }
        Ok(())
    }

    /// Applies one entry of the ledger. Only a generation and the end of a book's name write to the batch.
    pub fn apply(
        &mut self,
        number: u64,
        entry: &Entry,
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        self.checkpoint.cursor = number;
        match entry {
            Entry::Result(accepted) => self.accept(number, accepted)?,
            Entry::AuditAnswer {
                audit,
                answer,
                verdict,
            } => {
                self.hear(*audit, answer);
                if let Some(verdict) = verdict {
                    self.close_audit(verdict);
                }
            }
            Entry::AuditClosed(verdict) => self.close_audit(verdict),
            Entry::RunningTimes(times) => {
                for (id, millis) in times {
                    let campaign = self.campaign(id)?;
                    campaign.ran_millis = *millis;
                    campaign.recorded_millis = *millis;
                }
            }
            Entry::Generation => self
                .books
                .values_mut()
                .try_for_each(|book| book.end_generation(batch))?,
            Entry::Event { at, event } => self.apply_event(number, *at, event, batch)?,
        }
        Ok(())
    }

    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// The contributor's standing. One who is unknown counts as excluded.
    pub fn standing(&self, contributor: &str) -> Trust {
        self.contributors
            .get(contributor)
            .map_or(Trust::Excluded, Contributor::standing)
    }

    pub fn excluded(&self) -> BTreeSet<String> {
        self.contributors
            .iter()
            .filter(|(_, found)| found.standing().is_excluded())
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Each campaign with each contributor whose results are to be taken out of it.
    pub fn purges(&self) -> BTreeSet<(CampaignId, String)> {
        let mut purges = BTreeSet::new();
        for campaign in self.campaigns.values() {
            purges.extend(
                campaign
                    .purged
                    .iter()
                    .map(|name| (campaign.id, name.clone())),
            );
        }
        purges
    }

    pub fn has_unsaved(&self) -> bool {
        self.campaigns.has_unsaved() || self.contributors.has_unsaved() || self.audits.has_unsaved()
    }

    /// The books' generation has just ended in the same batch.
    pub fn save(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        self.campaigns.save(&*self.store, batch)?;
        self.contributors.save(&*self.store, batch)?;
        self.audits.save(&*self.store, batch)?;
        batch.put_large(
            Space::Meta,
            CHECKPOINT_KEY,
            &serde_json::to_vec(&self.checkpoint).expect("plain data"),
        );
        Ok(())
    }

    fn empty(store: Arc<dyn Store>, replayed: Replayed, next_edition: Arc<AtomicU32>) -> Derived {
        Derived {
            store,
            campaigns: StoredMap::new(Space::Campaigns),
            contributors: StoredMap::new(Space::Contributors),
            audits: StoredMap::new(Space::Audits),
            books: BTreeMap::new(),
            audiences: Audiences::default(),
            checkpoint: Checkpoint::default(),
            replayed,
            only_book: None,
            next_edition,
        }
    }

    fn apply_event(
        &mut self,
        number: u64,
        at: u64,
        event: &Event,
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        self.checkpoint.time = at;
        match event {
            Event::Started {
                id,
                author,
                spec,
                previous,
                books,
                founding,
            } => {
                if let Some(founding) = founding {
                    self.found_book(founding);
                }
                let mut campaign = Campaign::new(*id, author.clone(), (**spec).clone(), at, number);
                campaign.previous = *previous;
                campaign.books = books.clone();
                if let Some(previous) = previous {
                    campaign.approved_by = self.campaign(previous)?.approved_by.clone();
                }
                self.attach_to_book(&campaign);
                self.campaigns.insert(*id, campaign);
                if let Some(previous) = previous {
                    self.campaign(previous)?.next = Some(*id);
                }
            }
            Event::Notice { id, text } => self.campaign(id)?.notices.push(text.clone()),
            Event::Paused(id) => self.campaign(id)?.state = CampaignState::Paused,
            Event::Resumed(id) => self.campaign(id)?.resume(),
            Event::Held(id) => self.campaign(id)?.awaits_approval = true,
            Event::Approved { id, by } => {
                let campaign = self.campaign(id)?;
                campaign.awaits_approval = false;
                campaign.approved_by = Some(by.clone());
                // The campaign has no result yet, and a prune may have passed its start.
                campaign.entries = (number, number);
                campaign.notices.push(format!("Approved by {by}."));
            }
            Event::Prioritized { id, priority } => self.campaign(id)?.spec.priority = *priority,
            Event::Ended { id, end } => self.campaign(id)?.end((**end).clone()),
            Event::Reopened { id, plan } => self.campaign(id)?.reopen((**plan).clone()),
            Event::Purged { id, contributor } => {
                self.campaign(id)?.purged.insert(contributor.clone());
            }
            Event::Saved(id) => self.campaign(id)?.is_saved = true,
            Event::ChildStarted { id, child, file } => {
                self.campaign(child)?.approved_by = self.campaign(id)?.approved_by.clone();
                self.campaign(id)?.add_child(*child, file.clone())
            }
            Event::ChildEnded { id, outcome } => self.campaign(id)?.end_child(*outcome),
            Event::Book {
                id,
                founding,
                event,
            } => {
                if let Some(founding) = founding {
                    self.found_book(founding);
                }
                self.change_book(number, *id, event, batch)?;
            }
            Event::Joined {
                name,
                is_self_registered,
            } => {
                let mut contributor = Contributor::default();
                contributor.is_self_registered = *is_self_registered;
                self.contributors.insert(name.clone(), contributor);
            }
            Event::Refuted { name, audit } => self.refute(name, *audit, true),
            Event::Standing { name, change, by } => {
                let contributor = self
                    .contributors
                    .get_mut(name)
                    .ok_or_else(|| StoreError::damaged(name, "no such contributor"))?;
                contributor.change(at, *change, by);
                if contributor.standing().is_excluded() {
                    self.forget_audits_of(name);
                }
            }
        }
        Ok(())
    }

    fn campaign(&mut self, id: &CampaignId) -> Result<&mut Campaign, StoreError> {
        self.campaigns
            .get_mut(id)
            .ok_or_else(|| StoreError::damaged(id, "no such campaign"))
    }
}

/// Edition 0 stays empty, for a book that does not exist yet.
fn first_free_edition(store: &dyn Reader) -> Result<Arc<AtomicU32>, StoreError> {
    Ok(Arc::new(AtomicU32::new(
        stored_editions(store)?.last().map_or(1, |last| last + 1),
    )))
}
