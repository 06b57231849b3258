//! Which work goes to which worker.

use evobook_book::{Training, learning::Purpose};
use evobook_book_store::StoreError;
use evobook_campaigns::{Campaign, CampaignId, CampaignState, Unit, UnitKind, parts::InputError};
use evobook_game::{Rng, job::Task};
use uuid::Uuid;

use super::{Eligibility, Pick, Scheduler, Supply, WorkerId};
use crate::{derived::Derived, ledger::Ticket, trust::Audit};

/// Keeps a reply far below the size limit of a message.
const MAX_LEASE_BYTES: usize = 1 << 20;
const MAX_JOBS_A_LEASE: usize = 512;
/// The most work that a worker may ask for, for each of its cores.
const MAX_MILLIS_A_CORE: u32 = 30_000;
/// How many waiting audits are looked through for those that a worker may do.
const AUDIT_SEARCH: usize = 128;
/// Allowed for the network and the worker's pace of reporting.
const SLACK_MILLIS: f64 = 1_000.0;

struct Work {
    unit: Unit,
    task: Task,
    purpose: Option<Purpose>,
}

#[derive(Default)]
pub struct Leased {
    /// The leased jobs, each with the milliseconds that it should take.
    pub jobs: Vec<(Ticket, u32)>,
    /// The campaigns whose next job could not be made.
    pub faults: Vec<(CampaignId, InputError)>,
}

pub struct Leasing<'a> {
    pub supply: &'a dyn Supply,
    pub derived: &'a Derived,
    pub scheduler: &'a mut Scheduler,
    /// Draws audits and job ids.
    pub rng: &'a mut Rng,
    pub clock: u64,
}

impl Leasing<'_> {
    /// Jobs to occupy `idle_cores`, and then to fill `wanted_millis`.
    pub fn fill(&mut self, id: &WorkerId, idle_cores: u32, wanted_millis: u32) -> Leased {
        let worker = &self.scheduler.workers()[id];
        let cores = worker.abilities.cores.max(1);
        let room = self.scheduler.room_of(worker).min(MAX_JOBS_A_LEASE);
        let slack = SLACK_MILLIS + f64::from(self.scheduler.pause_millis());
        let mut idle_cores = idle_cores.min(cores);
        let wanted = f64::from(wanted_millis.min(cores * MAX_MILLIS_A_CORE));
        let mut campaigns: Vec<CampaignId> = self
            .scheduler
            .queues
            .keys()
            .copied()
            .filter(|&campaign| self.eligibility().obstacle(id, campaign).is_none())
            .collect();
        let mut audits = self.audits_for(id);
        let mut faults = Vec::new();
        let mut jobs = Vec::new();
        let mut filled = 0.0;
        let mut bytes = 0;
        while jobs.len() < room && bytes < MAX_LEASE_BYTES && (idle_cores > 0 || filled < wanted) {
            // Urgent audits go first. The others take a random half of the places at most, so they stall nothing and
            // show no pattern.
            let is_an_audits_turn = self.rng.below(2) == 0;
            let audit = audits
                .pop_if(|number| is_an_audits_turn || self.is_urgent(&self.derived.audits[number]));
            let work = audit
                .map(|number| self.audit_work(number))
                .or_else(|| self.campaign_work(id, &mut campaigns, idle_cores > 0, &mut faults))
                .or_else(|| audits.pop().map(|number| self.audit_work(number)));
            let Some(Work {
                unit,
                task,
                purpose,
            }) = work
            else {
                break;
            };
            let mut expected = task.rough_millis();
            let threads = task.threads();
            if let Some(queue) = self.scheduler.queues.get_mut(&unit.campaign) {
                expected = queue.expected_millis(&task);
                queue.served += expected * f64::from(threads)
                    / f64::from(self.derived.campaigns[&unit.campaign].spec.share);
                if unit.kind == UnitKind::Main {
                    queue.expect_back(
                        unit.index,
                        self.clock + (filled / f64::from(cores) + 1.5 * expected + slack) as u64,
                        task.slice(),
                    );
                }
            }
            idle_cores = idle_cores.saturating_sub(threads);
            filled += expected * f64::from(threads);
            let job = self.new_uuid();
            self.scheduler.lease(id, job, unit);
            let mut ticket = Ticket {
                job,
                contributor: id.contributor.clone(),
                unit,
                task,
                purpose,
                needs_new_processes: false,
                processor: 0,
                cpu: String::new(),
            };
            let abilities = || &self.scheduler.workers()[id].abilities;
            if self
                .scheduler
                .queues
                .get(&unit.campaign)
                .is_some_and(|queue| queue.compares_machines)
            {
                ticket.cpu.clone_from(&abilities().cpu);
            }
            if ticket.task.has_an_outside_engine() {
                ticket.needs_new_processes = self
                    .eligibility()
                    .needs_new_processes(&id.contributor, unit);
                ticket.processor = abilities().kind_of_processor();
            }
            bytes += postcard::experimental::serialized_size(&ticket.task).unwrap_or(0);
            jobs.push((ticket, expected.ceil() as u32));
        }
        Leased { jobs, faults }
    }

    fn eligibility(&self) -> Eligibility<'_> {
        Eligibility {
            derived: self.derived,
            scheduler: self.scheduler,
        }
    }

    /// The numbers of the audits that this worker could do. They are taken from the end, where the urgent ones stand.
    fn audits_for(&mut self, id: &WorkerId) -> Vec<u64> {
        let audits = &self.derived.audits;
        let (Some((&first, _)), Some((&last, _))) =
            (audits.first_key_value(), audits.last_key_value())
        else {
            return Vec::new();
        };
        let from = first + self.rng.below(last - first + 1);
        let doable = audits
            .range(from..)
            .chain(audits.range(..from))
            .take(AUDIT_SEARCH)
            .filter(|&(&number, audit)| {
                self.eligibility().may_audit(&id.contributor, audit)
                    && self.scheduler.holders(unit_of(number, audit)) == 0
                    && self.eligibility().can_replay(id, audit)
                    && !(audit.is_disputed() && self.eligibility().has_a_better_judge(id, audit))
            });
        let mut doable = Vec::from_iter(doable);
        doable.sort_by_cached_key(|(_, audit)| self.is_urgent(audit));
        doable.into_iter().map(|(&number, _)| number).collect()
    }

    /// Whether there is a sign that somebody may be lying meanwhile.
    fn is_urgent(&self, audit: &Audit) -> bool {
        let replays = &self.derived.campaigns[&audit.campaign].replays;
        audit.is_disputed() || replays.is_in_doubt(&audit.answers[0].contributor)
    }

    fn audit_work(&self, number: u64) -> Work {
        let audit = &self.derived.audits[&number];
        Work {
            unit: unit_of(number, audit),
            task: audit.task.clone(),
            purpose: audit.purpose,
        }
    }

    /// Takes work from the least served campaign of the highest priority.
    /// Campaigns with nothing to give are removed from the list.
    fn campaign_work(
        &mut self,
        id: &WorkerId,
        campaigns: &mut Vec<CampaignId>,
        is_idle: bool,
        faults: &mut Vec<(CampaignId, InputError)>,
    ) -> Option<Work> {
        loop {
            let priority = |campaign| self.derived.campaigns[campaign].spec.priority;
            let served = |campaign| self.scheduler.queues[campaign].served;
            let next = *campaigns.iter().min_by(|one, other| {
                priority(*other)
                    .cmp(&priority(*one))
                    .then(served(*one).total_cmp(&served(*other)))
            })?;
            match self.work_of(id, next, is_idle) {
                Ok(Some(work)) => return Some(work),
                Ok(None) => {}
                Err(fault) => faults.push((next, fault)),
            }
            campaigns.retain(|&campaign| campaign != next);
        }
    }

    fn work_of(
        &mut self,
        worker: &WorkerId,
        id: CampaignId,
        is_idle: bool,
    ) -> Result<Option<Work>, InputError> {
        let campaign = &self.derived.campaigns[&id];
        let plan = &campaign.spec.plan;
        let unit = |kind, index| Unit {
            campaign: id,
            kind,
            index,
        };
        if let Some(index) = self.eligibility().probe_for(worker, campaign) {
            let task = Task::Probe(self.scheduler.queues[&id].probes[index as usize].clone());
            return Ok(Some(Work {
                unit: unit(UnitKind::Probe, index),
                task,
                purpose: None,
            }));
        } else if campaign.state == CampaignState::Preflight {
            return Ok(None);
        }
        let book = campaign
            .fed_book()
            .and_then(|id| self.derived.books.get(&id));
        if let Some(asking) = self.scheduler.workers.get_mut(worker) {
            asking.last_campaign = Some(id);
        }
        let grown = plan.book().filter(|used| used.grows_from.is_some());
        if book.is_some()
            && let Some(training) = grown.and_then(|used| used.training)
        {
            self.plan_searches(campaign, training)?;
        }
        let (work, is_planned) = match self.scheduler.pick(self.clock, worker, campaign, is_idle) {
            None => return Ok(None),
            Some(Pick::Main(index)) => {
                let inputs = &self.scheduler.queues[&id].inputs;
                let work = Work {
                    unit: unit(UnitKind::Main, index),
                    task: self.supply.task(campaign, inputs, index)?,
                    purpose: None,
                };
                (work, false)
            }
            Some(Pick::Search { index, request }) => {
                let Some(training) = plan.book().and_then(|used| used.training) else {
                    return Ok(None);
                };
                let slice = book.and_then(|book| book.summary().slice);
                let mut rng = Rng::stream(!campaign.spec.seed, index);
                let work = Work {
                    unit: unit(UnitKind::Search, index),
                    task: request.task(training, slice, &mut rng),
                    purpose: Some(request.purpose),
                };
                (work, true)
            }
        };
        let Some(queue) = self.scheduler.queues.get_mut(&id) else {
            return Ok(None);
        };
        if let Some(training) = plan.book().and_then(|used| used.training) {
            let share = training.share_of_whole_games(queue.job_count.is_some());
            let mut millis = queue.expected_millis(&work.task);
            // Whole games do not grow with the effort, so they would otherwise become ever more of the results.
            if !is_planned && queue.job_count.is_none() {
                millis *= f64::from(queue.searches.effort());
            }
            queue
                .searches
                .spend(millis, is_planned, (1.0 - share) / share);
        }
        Ok(Some(work))
    }

    fn plan_searches(
        &mut self,
        campaign: &Campaign,
        training: &Training,
    ) -> Result<(), StoreError> {
        let queue = self.scheduler.queues.get_mut(&campaign.id);
        if !queue.is_some_and(|queue| queue.searches.wants_plan(self.clock)) {
            return Ok(());
        }
        let cores = self.scheduler.cores_for(campaign.id);
        let Some(queue) = self.scheduler.queues.get_mut(&campaign.id) else {
            return Ok(());
        };
        let limit = training.limit.for_one_move();
        let usual_millis =
            queue.expected_millis_of_a_search(limit.times(training.rule.search_factor));
        let searches = &mut queue.searches;
        let demand = searches.demand(cores, usual_millis);
        let is_new = |id| searches.is_new(id);
        let planned = self.supply.searches(campaign, demand, self.rng, &is_new)?;
        searches.plan(planned);
        Ok(())
    }

    /// Hashed, because the generator's own output would give away its state and so the audits.
    fn new_uuid(&mut self) -> Uuid {
        let hash = evobook_game::Hash::of(&self.rng.next_u64().to_le_bytes());
        uuid::Builder::from_random_bytes(hash.0.as_chunks().0[0]).into_uuid()
    }
}

fn unit_of(number: u64, audit: &Audit) -> Unit {
    Unit {
        campaign: audit.campaign,
        kind: UnitKind::Audit,
        index: number,
    }
}
