//! Copies the cluster's state to its status, a few times a second and after every event.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use evobook_api::{ClusterView, Program, Trust};
use evobook_book_store::StoreError;
use evobook_campaigns::{CampaignId, CampaignState};

use super::{CampaignStatus, SharedStatus, pauses::Pauses, workers};
use crate::{
    derived::{Audiences, Derived},
    scheduler::{Eligibility, Scheduler},
};

const INTERVAL_MILLIS: u64 = 200;
/// Going through every worker is worth doing less often once there are this many.
const MANY_WORKERS: usize = 500;
/// How long a new campaign may go without a worker before it is said to be waiting.
const PATIENCE_MILLIS: u64 = 3_000;
const OPEN_ENDED_JOBS: u64 = 10_000;

#[derive(Default)]
pub struct Publisher {
    pub pauses: Pauses,
    next: u64,
    next_list_of_workers: u64,
    cluster: Meter,
    campaigns: BTreeMap<CampaignId, Meter>,
}

/// The rate at which a count has lately grown.
#[derive(Default)]
struct Meter(VecDeque<(u64, u64)>);

impl Publisher {
    /// `status` has all of `derived` but what changed since the last call.
    pub fn publish(
        &mut self,
        now: u64,
        is_urgent: bool,
        derived: &mut Derived,
        scheduler: &Scheduler,
        status: &SharedStatus,
    ) -> Result<(), StoreError> {
        if !is_urgent && now < self.next {
            return Ok(());
        }
        self.next = now
            + INTERVAL_MILLIS
                * if scheduler.workers().len() > MANY_WORKERS {
                    5
                } else {
                    1
                };
        self.campaigns
            .retain(|id, _| scheduler.queues.contains_key(id));
        let mut changed = derived.campaigns.take_unpublished();
        changed.extend(
            scheduler
                .queues
                .keys()
                .filter(|id| derived.campaigns[id].state != CampaignState::Paused),
        );
        changed.extend(affected(derived, &status.read().audiences));
        derived.audits.take_unpublished();
        let contributors = derived.contributors.take_unpublished();
        let state = Eligibility { derived, scheduler };
        let campaigns = changed
            .into_iter()
            .map(|id| Ok((id, Arc::new(self.campaign(now, state, id)?))));
        let campaigns = campaigns.collect::<Result<Vec<_>, StoreError>>()?;
        let (cluster, online) = self.census(now, state);

        let mut list_of_workers = None;
        if now >= self.next_list_of_workers {
            // A millisecond's wait for each worker keeps this a small share of the leader's time.
            self.next_list_of_workers = now + cluster.workers;
            list_of_workers = Some(Arc::new(workers::list(state)));
        }

        let mut status = status.write();
        if let Some(list) = list_of_workers {
            status.workers = list;
        }
        status.campaigns.extend(campaigns);
        status.audiences.clone_from(&derived.audiences);
        status.contributors.extend(
            contributors
                .into_iter()
                .map(|name| (name.clone(), derived.contributors[&name].view(&name))),
        );
        for (name, view) in &mut status.contributors {
            (view.workers, view.cores) = online.get(name).copied().unwrap_or_default();
        }
        status.cluster = cluster;
        status.left_out.clone_from(&derived.checkpoint.left_out);
        status.longest_pause_millis = self.pauses.longest().as_millis() as u64;
        status.ledger_entries = derived.checkpoint.cursor;
        Ok(())
    }

    fn campaign(
        &mut self,
        now: u64,
        state: Eligibility,
        id: CampaignId,
    ) -> Result<CampaignStatus, StoreError> {
        let campaign = &state.derived.campaigns[&id];
        let Some(queue) = state.scheduler.queues.get(&id) else {
            return CampaignStatus::load(state.derived.store(), campaign, &state.derived.audiences);
        };
        let mut view = campaign.view(&queue.inputs);
        let meter = self.campaigns.entry(id).or_default();
        if campaign.state != CampaignState::Paused {
            view.games_per_second = meter.observe(now, view.games);
        }
        // The time left assumes the pace so far. A test's progress is its LLR's, so this follows the LLR's drift.
        let progress = view
            .progress
            .filter(|&progress| progress > 0.01 && queue.is_being_worked_on());
        view.seconds_left =
            progress.map(|progress| campaign.ran_millis as f64 / 1e3 * (1.0 - progress) / progress);
        if meter.span() >= PATIENCE_MILLIS
            && campaign.state != CampaignState::Paused
            && !queue.is_being_worked_on()
        {
            view.waiting = state.waiting_reason(id);
        }
        Ok(CampaignStatus::of(campaign, view, &state.derived.audiences))
    }

    /// The view of the cluster, and the numbers of workers and cores that each contributor has online.
    fn census(
        &mut self,
        now: u64,
        state: Eligibility,
    ) -> (ClusterView, BTreeMap<String, (u64, u64)>) {
        let mut online: BTreeMap<String, (u64, u64)> = BTreeMap::new();
        let mut programs = BTreeSet::new();
        for (id, worker) in state.scheduler.lent_workers() {
            let (workers, cores) = online.entry(id.contributor.clone()).or_default();
            *workers += 1;
            *cores += u64::from(worker.abilities.cores);
            programs.extend(
                worker
                    .abilities
                    .programs
                    .iter()
                    .map(|(name, hash)| Program {
                        name: name.clone(),
                        hash: *hash,
                        trusted: state.derived.standing(&id.contributor) == Trust::Trusted,
                    }),
            );
        }
        let queues = state
            .scheduler
            .queues
            .iter()
            .map(|(id, queue)| (&state.derived.campaigns[id], queue));
        let running = queues.filter(|(campaign, _)| campaign.state != CampaignState::Paused);
        let cluster = ClusterView {
            workers: online.values().map(|(workers, _)| workers).sum(),
            cores: online.values().map(|(_, cores)| cores).sum(),
            games: state.derived.checkpoint.games,
            jobs_leased: state.scheduler.units_out() as u64,
            jobs_queued: running
                .map(|(campaign, queue)| queue.backlog(campaign).unwrap_or(OPEN_ENDED_JOBS))
                .sum(),
            audits_pending: state.derived.audits.len() as u64,
            programs: programs.into_iter().collect(),
            games_per_second: self.cluster.observe(now, state.derived.checkpoint.games),
            ..ClusterView::default()
        };
        (cluster, online)
    }
}

/// The campaigns that read a book whose audience has changed.
fn affected(derived: &Derived, before: &Audiences) -> Vec<CampaignId> {
    let now = &derived.audiences;
    if before == now {
        return Vec::new();
    }
    let has_changed = |book| before.of_book(book) != now.of_book(book);
    let campaigns = derived.campaigns.values();
    let affected = campaigns.filter(|campaign| campaign.books.all().any(has_changed));
    affected.map(|campaign| campaign.id).collect()
}

impl Meter {
    fn observe(&mut self, now: u64, count: u64) -> f64 {
        const WINDOW_MILLIS: u64 = 30_000;
        self.0.push_back((now, count));
        while self.0.len() > 2 && self.span() > WINDOW_MILLIS {
            self.0.pop_front();
        }
        count.saturating_sub(self.0[0].1) as f64 * 1e3 / self.span().max(1) as f64
    }

    fn span(&self) -> u64 {
        self.0
            .back()
            .zip(self.0.front())
            .map_or(0, |(last, first)| last.0 - first.0)
    }
}
