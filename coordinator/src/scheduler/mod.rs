//! Who holds which work. It does no I/O and reads no clock: calls and the time go in, decisions
//! come out. Nothing here is stored, since a ticket proves its own job after a restart.

mod eligibility;
mod leasing;
mod queue;
mod requirements;
mod searches;
mod supply;

use std::collections::{BTreeMap, BTreeSet};

pub use eligibility::Eligibility;
use evobook_campaigns::{Campaign, CampaignId, Unit, UnitKind};
use evobook_proto::{Abilities, MAX_HELD_JOBS, MAX_PAUSE_MILLIS};
use foldhash::{HashMap, HashSet};
pub use leasing::{Leased, Leasing};
pub use queue::{Pick, Queue};
pub use requirements::Requirements;
pub use supply::Supply;
use uuid::Uuid;

/// A worker that has not called for this long is dead, and its jobs go to others.
pub const SILENCE_MILLIS: u64 = 10_000;
/// Under overload all calls come late. To give their jobs to others would add to the load, so the silence grows to
/// so many usual gaps between calls.
const SILENT_GAPS: f64 = 3.0;
const LONGEST_SILENCE_MILLIS: u64 = 60_000;
const CALLS_IN_USUAL_GAP: f64 = 256.0;
/// A large fleet is told to pause for so long that it makes about this many calls.
const CALLS_A_SECOND: usize = 1_000;
/// Past this many jobs out, each call gets only an equal part of as many. That bounds the results which come back
/// with the next calls, and wait in memory if the leader is behind.
const CROWDED_JOBS_OUT: usize = 70_000;
/// A worker whose jobs outlast several calls may then hold this many parts, so no worker can keep jobs from the others.
const MAX_PARTS_HELD: usize = 3;

/// A worker's own id, under the contributor whose token it uses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkerId {
    pub contributor: String,
    pub run: Uuid,
}

#[derive(Debug, Default)]
pub struct Worker {
    pub abilities: Abilities,
    /// Campaigns that it has turned down, and why.
    pub refusals: BTreeMap<CampaignId, String>,
    /// Campaigns whose games it plays, but not the searches of their book.
    pub declines_searches: BTreeSet<CampaignId>,
    /// The campaign whose turn it was when it last asked for a job.
    last_campaign: Option<CampaignId>,
    last_call: u64,
    jobs: BTreeMap<Uuid, Unit>,
}

#[derive(Debug, Default)]
pub struct Scheduler {
    /// Ordered, so that a contributor's workers stand together and simulations repeat.
    workers: BTreeMap<WorkerId, Worker>,
    /// One queue for each campaign that has not ended.
    pub queues: BTreeMap<CampaignId, Queue>,
    /// How many jobs are out for each unit.
    holders: HashMap<Unit, u32>,
    usual_gap_millis: f64,
}

impl Scheduler {
    pub fn workers(&self) -> &BTreeMap<WorkerId, Worker> {
        &self.workers
    }

    /// The workers that people have lent, which are all but the coordinator's own cores on call.
    pub fn lent_workers(&self) -> impl Iterator<Item = (&WorkerId, &Worker)> {
        let all = self.workers.iter();
        all.filter(|(_, worker)| !worker.abilities.is_on_call)
    }

    pub fn workers_of<'a>(&'a self, contributor: &'a str) -> impl Iterator<Item = &'a Worker> {
        let first = WorkerId {
            contributor: contributor.to_owned(),
            run: Uuid::nil(),
        };
        self.workers
            .range(first..)
            .take_while(move |(id, _)| id.contributor == contributor)
            .map(|(_, worker)| worker)
    }

    pub fn holders(&self, unit: Unit) -> u32 {
        self.holders.get(&unit).copied().unwrap_or(0)
    }

    pub fn units_out(&self) -> usize {
        self.holders.len()
    }

    /// What workers are to leave between their calls.
    pub fn pause_millis(&self) -> u32 {
        let millis = self.workers.len() * 1_000 / CALLS_A_SECOND;
        millis.min(MAX_PAUSE_MILLIS as usize) as u32
    }

    /// How many more jobs this worker may take with its call.
    pub fn room_of(&self, worker: &Worker) -> usize {
        let held = worker.jobs.len();
        let room = MAX_HELD_JOBS.saturating_sub(held);
        if self.units_out() < CROWDED_JOBS_OUT {
            return room;
        }
        let part = (CROWDED_JOBS_OUT / self.workers.len()).max(1);
        let room_in_its_parts = (MAX_PARTS_HELD * part).saturating_sub(held);
        room.min(part).min(room_in_its_parts)
    }

    /// Notes a worker's call. Its jobs that it no longer lists are free again, and those that
    /// `is_wanted` rejects are returned, for it to cancel.
    pub fn check_in(
        &mut self,
        now: u64,
        id: &WorkerId,
        abilities: Abilities,
        holding: &[Uuid],
        is_wanted: impl Fn(Unit) -> bool,
    ) -> Vec<Uuid> {
        let Some(worker) = self.workers.get_mut(id) else {
            let worker = Worker {
                abilities,
                last_call: now,
                ..Worker::default()
            };
            self.workers.insert(id.clone(), worker);
            return Vec::new();
        };
        let gap = (now - worker.last_call) as f64;
        self.usual_gap_millis += (gap - self.usual_gap_millis) / CALLS_IN_USUAL_GAP;
        worker.abilities = abilities;
        worker.last_call = now;
        let holding: HashSet<&Uuid> = holding.iter().collect();
        let is_over = |job: &Uuid, unit: &mut Unit| !holding.contains(job) || !is_wanted(*unit);
        let over = Vec::from_iter(worker.jobs.extract_if(.., is_over));
        let mut cancelled = Vec::new();
        for (job, unit) in over {
            if holding.contains(&job) {
                cancelled.push(job);
            }
            self.release(unit);
        }
        cancelled
    }

    pub fn lease(&mut self, id: &WorkerId, job: Uuid, unit: Unit) {
        if let Some(worker) = self.workers.get_mut(id) {
            worker.jobs.insert(job, unit);
            *self.holders.entry(unit).or_default() += 1;
        }
    }

    /// The cores that work for a campaign.
    fn cores_for(&self, campaign: CampaignId) -> usize {
        let workers = self.workers.values();
        let own = workers.filter(|worker| worker.last_campaign == Some(campaign));
        own.map(|worker| worker.abilities.cores as usize).sum()
    }

    /// The next work of a campaign for this worker.
    pub fn pick(
        &mut self,
        now: u64,
        id: &WorkerId,
        campaign: &Campaign,
        is_idle: bool,
    ) -> Option<Pick> {
        let worker = self.workers.get(id)?;
        let unit = |index| Unit {
            campaign: campaign.id,
            kind: UnitKind::Main,
            index,
        };
        let is_out = |index| self.holders.contains_key(&unit(index));
        let is_its_own = |index| worker.holds(unit(index));
        let queue = self.queues.get_mut(&campaign.id)?;
        let search = if worker.declines_searches.contains(&campaign.id) {
            None
        } else {
            queue.pick_search(campaign)
        };
        search.or_else(|| queue.pick(now, campaign, is_idle, is_out, is_its_own))
    }

    pub fn refuse(&mut self, id: &WorkerId, campaign: CampaignId, reason: String) {
        if let Some(worker) = self.workers.get_mut(id) {
            worker.refusals.insert(campaign, reason);
        }
    }

    pub fn decline_searches(&mut self, id: &WorkerId, campaign: CampaignId) {
        self.workers
            .get_mut(id)
            .map(|worker| worker.declines_searches.insert(campaign));
    }

    /// Forgets the workers that `is_gone` picks, and frees their jobs.
    pub fn dismiss(&mut self, is_gone: impl Fn(&WorkerId, &Worker) -> bool) {
        let gone: Vec<_> = self
            .workers
            .extract_if(.., |id, worker| is_gone(id, worker))
            .collect();
        for unit in gone
            .into_iter()
            .flat_map(|(_, worker)| worker.jobs.into_values())
        {
            self.release(unit);
        }
    }

    pub fn leave(&mut self, id: &WorkerId) {
        for unit in self
            .workers
            .remove(id)
            .into_iter()
            .flat_map(|worker| worker.jobs.into_values())
        {
            self.release(unit);
        }
    }

    pub fn expire(&mut self, now: u64) {
        let gap = self.usual_gap_millis.max(self.pause_millis().into());
        let silence = ((SILENT_GAPS * gap) as u64).clamp(SILENCE_MILLIS, LONGEST_SILENCE_MILLIS);
        self.dismiss(|_, worker| now - worker.last_call > silence);
    }

    fn release(&mut self, unit: Unit) {
        let Some(holders) = self.holders.get_mut(&unit) else {
            return;
        };
        *holders -= 1;
        if *holders == 0 {
            self.holders.remove(&unit);
            if let Some(queue) = self.queues.get_mut(&unit.campaign) {
                queue.take_back(unit);
            }
        }
    }
}

impl Worker {
    pub fn holds(&self, unit: Unit) -> bool {
        self.jobs.values().any(|held| *held == unit)
    }

    pub fn jobs_held(&self) -> usize {
        self.jobs.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_crowd_each_call_gets_an_equal_part_and_a_worker_holds_three() {
        let mut scheduler = Scheduler::default();
        let id = |number| WorkerId {
            contributor: "ann".into(),
            run: Uuid::from_u128(number),
        };
        for number in 0..1_000 {
            scheduler.check_in(0, &id(number), Abilities::default(), &[], |_| true);
        }
        let mut next_job = 0;
        let mut take_all = |number| {
            let room = scheduler.room_of(&scheduler.workers()[&id(number)]);
            for index in next_job..next_job + room as u64 {
                let unit = Unit {
                    campaign: CampaignId(1),
                    kind: UnitKind::Main,
                    index,
                };
                scheduler.lease(&id(number), Uuid::from_u128(index.into()), unit);
            }
            next_job += room as u64;
            room
        };
        for number in 0..9 {
            assert_eq!(take_all(number), MAX_HELD_JOBS);
        }
        assert_eq!([9, 9, 9, 9, 10, 0].map(take_all), [70, 70, 70, 0, 70, 0]);
    }
}
