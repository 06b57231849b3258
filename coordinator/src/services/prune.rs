//! Drops old entries from the ledger, and keeps the state that they led to.

use std::collections::{BTreeSet, HashSet};

use evobook_api::{AlsoPruned, ApiError, PruneReport};
use evobook_book_store::{Reader, Space, StoreError, ledger};
use evobook_campaigns::{CampaignId, kinds::Kind};
use evobook_game::job::Task;
use tokio_util::sync::CancellationToken;

use super::{blobs::Blobs, blocking, maintenance::Maintenance, while_asked::require_asker};
use crate::{
    derived::{Replay, baseline},
    leader::Leader,
    ledger::{Accepted, Entry},
};

/// What bounds a prune, besides age.
pub struct Bounds {
    last_entry: u64,
    first_unprunable: Option<(u64, String)>,
    campaigns_with_books: HashSet<CampaignId>,
    unsaved_training_data: HashSet<CampaignId>,
    excluded: BTreeSet<String>,
}

impl Bounds {
    pub fn of(leader: &mut Leader, also: AlsoPruned) -> Result<Bounds, StoreError> {
        leader.checkpoint()?;
        let mut bounds = Bounds {
            last_entry: leader.derived.checkpoint.cursor,
            first_unprunable: leader.first_unprunable(),
            campaigns_with_books: HashSet::new(),
            unsaved_training_data: HashSet::new(),
            excluded: BTreeSet::new(),
        };
        for campaign in leader.derived.campaigns.values() {
            let plan = &campaign.spec.plan;
            if plan.book().is_some() {
                bounds.campaigns_with_books.insert(campaign.id);
            }
            if plan.traits().makes_training_data && !campaign.is_saved && !also.training_data {
                bounds.unsaved_training_data.insert(campaign.id);
            }
        }
        if !also.excluded {
            bounds.excluded = leader.derived.excluded();
        }
        Ok(bounds)
    }

    /// Why this entry must stay, if it must.
    fn reason_to_keep(&self, number: u64, entry: &Entry) -> Option<String> {
        if let Some((first, cause)) = &self.first_unprunable
            && number >= *first
        {
            return Some(cause.clone());
        }
        let Entry::Result(accepted) = entry else {
            return None;
        };
        if work_in(accepted) == (0, 0) {
            return None;
        }
        let contributor = &accepted.ticket.contributor;
        let id = accepted.ticket.unit.campaign;
        if self.excluded.contains(contributor) {
            Some(format!(
                "the results of {contributor}, who is excluded and could be restored: add --drop-excluded to drop them"
            ))
        } else if self.unsaved_training_data.contains(&id) {
            Some(format!(
                "campaign {id}, whose training data is in no file: run `evobook campaign export {id} --out FILE`, or add --drop-training-data"
            ))
        } else {
            None
        }
    }
}

impl Maintenance {
    /// What would go, up to the entry numbered `last_entry`.
    pub(super) async fn plan_prune(
        &self,
        before: u64,
        last_entry: u64,
        also: AlsoPruned,
    ) -> Result<PruneReport, ApiError> {
        let ask = move |leader: &mut Leader| Ok(Bounds::of(leader, also)?);
        let mut bounds = self.leadership.run(ask).await?;
        bounds.last_entry = bounds.last_entry.min(last_entry);
        let store = self.store.clone();
        let read = move || {
            let snapshot = store.snapshot(&[Space::Ledger, Space::Snapshots])?;
            plan(&*snapshot, before, bounds)
        };
        Ok(blocking(read).await?)
    }

    /// One commit puts the new baseline in force. A kill before it changes nothing, and whatever one after it
    /// leaves undeleted goes with the next prune.
    pub(super) async fn prune(
        &self,
        agreed: PruneReport,
        also: AlsoPruned,
        blobs: Blobs,
        left: CancellationToken,
    ) -> Result<PruneReport, ApiError> {
        self.alone(async move |this: Maintenance| {
            this.settle_exclusions().await?;
            let report = this
                .plan_prune(agreed.before, agreed.last_entry, also)
                .await?;
            let last = report.last_entry;
            // A sweep that runs meanwhile frees a part of what is deleted here.
            let store = this.store.clone();
            let freed_before = blobs.freed_bytes().await;
            blocking(move || baseline::delete_replaced(&*store)).await?;
            if report.games + report.searches > 0 {
                let replay = this
                    .replay(Replay::for_baseline, last, move |_, _| require_asker(&left))
                    .await?;
                let store = this.store.clone();
                blocking(move || {
                    // The parts of a baseline that did not fit go too.
                    let saved = replay.into_baseline();
                    saved.and(baseline::delete_replaced(&*store))
                })
                .await?;
                this.drop_unused_editions().await?;
                tracing::info!(games = report.games, entry = last, "pruned the ledger");
            }
            Ok(PruneReport {
                freed_bytes: blobs.sweep().await? - freed_before,
                held_back_by: agreed.held_back_by,
                ..report
            })
        })
        .await
    }
}

/// A baseline can stand only where every book's generation has ended.
pub fn plan(store: &dyn Reader, before: u64, bounds: Bounds) -> Result<PruneReport, StoreError> {
    let pruned = baseline::pruned_through(store)?;
    let mut seen = PruneReport {
        before,
        last_entry: pruned,
        ..PruneReport::default()
    };
    let mut chosen = seen.clone();
    let mut is_in_generation = false;
    let entries = bounds.last_entry.saturating_sub(pruned) as usize;
    for entry in ledger::read(store, pruned + 1).take(entries) {
        let (number, entry) = entry?;
        let time = match &entry {
            Entry::Event { at, .. } => *at,
            Entry::Result(accepted) => accepted.at,
            _ => 0,
        };
        if time > before {
            break;
        }
        if let Some(reason) = bounds.reason_to_keep(number, &entry) {
            chosen.held_back_by = Some(reason);
            break;
        }
        match entry {
            Entry::Result(accepted) => {
                let (games, searches) = work_in(&accepted);
                seen.games += games;
                seen.searches += searches;
                let campaign = accepted.ticket.unit.campaign;
                is_in_generation |= bounds.campaigns_with_books.contains(&campaign);
            }
            Entry::Generation => is_in_generation = false,
            _ => {}
        }
        seen.last_entry = number;
        if !is_in_generation {
            chosen = seen.clone();
        }
    }
    Ok(chosen)
}

/// The number of games and the number of searches in a result.
fn work_in(accepted: &Accepted) -> (u64, u64) {
    let task = &accepted.ticket.task;
    let is_search = task.is_short_games() || matches!(task, Task::Search(_));
    (task.whole_games(), u64::from(is_search))
}
