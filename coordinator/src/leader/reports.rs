//! A worker's call: its results, its failures and what it still holds.

use evobook_api::{ApiError, Trust};
use evobook_book_store::StoreError;
use evobook_campaigns::UnitKind;
use evobook_game::job::{TaskFailure, TaskResult};
use evobook_proto::{Abilities, Receipt};
use uuid::Uuid;

use super::{Layers, Leader};
use crate::{
    ledger::{Accepted, Packed, Ticket},
    scheduler::WorkerId,
};

const MAX_WORKERS_UNTRUSTED: usize = 1_000;
const MAX_WORKERS_SELF_REGISTERED: usize = 16;

#[derive(Clone)]
pub struct Call {
    pub worker: WorkerId,
    pub abilities: Abilities,
    pub reports: Vec<Checked>,
    pub holding: Vec<Uuid>,
    pub idle_cores: u32,
    pub wanted_millis: u32,
    pub leaving: bool,
}

/// A report whose ticket is the caller's own, and whose result has been replayed.
#[derive(Clone)]
pub struct Checked {
    pub ticket: Ticket,
    pub spent: Spent,
    pub result: Result<TaskResult, TaskFailure>,
    pub packed: Packed,
}

/// What a job took. The elapsed time sets the pace of later jobs, and the core's time counts as credit.
#[derive(Clone, Copy)]
pub struct Spent {
    pub elapsed_millis: u32,
    pub core_millis: u32,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub receipts: Vec<Receipt>,
    /// The leased jobs, each with the milliseconds that it should take.
    pub jobs: Vec<(Ticket, u32)>,
    pub cancelled: Vec<Uuid>,
    pub idle_reason: String,
    pub contributed_games: u64,
    pub pause_millis: u32,
}

impl Leader {
    pub fn sync(&mut self, call: Call) -> Result<Answer, ApiError> {
        let Call {
            worker,
            abilities,
            reports,
            holding,
            idle_cores,
            wanted_millis,
            leaving,
        } = call;
        self.admit(&worker)?;
        let mut answer = Answer::default();
        let mut failures = Vec::new();
        for Checked {
            ticket,
            spent,
            result,
            packed,
        } in reports
        {
            let is_accepted = match result {
                Ok(result) => self.accept(ticket, result, packed, spent)?,
                Err(failure) => {
                    failures.push((ticket, failure));
                    false
                }
            };
            answer.receipts.push(if is_accepted {
                Receipt::Accepted
            } else {
                Receipt::Unneeded
            });
        }
        let derived = &self.derived;
        answer.cancelled = self.scheduler.check_in(
            self.clock,
            &worker,
            abilities,
            &holding,
            |unit| match unit.kind {
                UnitKind::Audit => derived.audits.contains_key(&unit.index),
                _ => derived
                    .campaigns
                    .get(&unit.campaign)
                    .is_some_and(|campaign| campaign.wants(unit)),
            },
        );
        for (ticket, failure) in failures {
            self.take_failure(&worker, &ticket, failure)?;
        }
        if leaving || self.derived.standing(&worker.contributor).is_excluded() {
            self.scheduler.leave(&worker);
        } else if idle_cores > 0 || wanted_millis > 0 {
            answer.jobs = self.lease(&worker, idle_cores, wanted_millis)?;
            if answer.jobs.is_empty() {
                answer.idle_reason = self.eligibility().idle_reason(&worker);
            }
        }
        answer.contributed_games = self
            .derived
            .contributors
            .get(&worker.contributor)
            .map_or(0, |found| found.games);
        answer.pause_millis = self.scheduler.pause_millis();
        Ok(answer)
    }

    fn admit(&self, worker: &WorkerId) -> Result<(), ApiError> {
        let name = &worker.contributor;
        let most_workers = match self.derived.standing(name) {
            Trust::Quarantined => {
                return Err(ApiError::Forbidden(format!(
                    "{name} is quarantined, because its results could not be reproduced: check this machine, and ask the operator to restore it"
                )));
            }
            Trust::Excluded => {
                return Err(ApiError::Forbidden(format!(
                    "the operator has excluded {name}"
                )));
            }
            _ if self.derived.checkpoint.left_out.contains(name) => {
                return Err(ApiError::Unavailable(format!("{name} is being restored")));
            }
            Trust::Trusted => return Ok(()),
            Trust::Untrusted if self.derived.contributors[name].is_self_registered => {
                MAX_WORKERS_SELF_REGISTERED
            }
            Trust::Untrusted => MAX_WORKERS_UNTRUSTED,
        };
        if !self.scheduler.workers().contains_key(worker)
            && self.scheduler.workers_of(name).count() >= most_workers
        {
            return Err(ApiError::Limited(format!(
                "{name} has {most_workers} workers online, the most without the operator's trust"
            )));
        }
        Ok(())
    }

    /// Takes a result, and returns whether it was news.
    fn accept(
        &mut self,
        ticket: Ticket,
        result: TaskResult,
        packed: Packed,
        spent: Spent,
    ) -> Result<bool, StoreError> {
        let unit = ticket.unit;
        if self.derived.standing(&ticket.contributor).is_excluded() {
            return Ok(false);
        }
        if unit.kind == UnitKind::Audit {
            return self.hear(&ticket, &result);
        }
        let campaign = self
            .derived
            .campaigns
            .get(&unit.campaign)
            .filter(|campaign| {
                campaign.wants(unit) && !campaign.purged.contains(&ticket.contributor)
            });
        let Some(campaign) = campaign else {
            return Ok(false);
        };
        let witness = self.eligibility().witness(&ticket.contributor, campaign);
        let Some(queue) = self.scheduler.queues.get(&unit.campaign) else {
            return Ok(false);
        };
        let is_auditable = queue.why_unauditable(campaign).is_none();
        if !is_auditable
            && unit.kind != UnitKind::Probe
            && !self
                .eligibility()
                .may_go_unaudited(&ticket.contributor, campaign)
        {
            return Ok(false);
        }
        let rate = self.audit_rate(&ticket, &result, witness);
        let is_audited = rate > 0.0 && self.rng.fraction() < rate;
        let overdue = self.derived.contributors[&ticket.contributor].audit_to_give_up();
        let Some(queue) = self.scheduler.queues.get_mut(&unit.campaign) else {
            return Ok(false);
        };
        // A result that comes after its slice has been deleted could not be replayed.
        if let Some(slice) = ticket
            .task
            .slice()
            .filter(|slice| is_audited && queue.slices_out.get(&unit.index) != Some(slice))
            && !Layers::default().follow(&*self.store, slice, &mut Default::default())?
        {
            return Ok(false);
        }
        if unit.kind == UnitKind::Probe {
            self.after_commit.has_work = true;
        } else {
            queue.observe_pace(&ticket.task, spent.elapsed_millis);
        }
        queue.fails_with.take_if(|_| unit.kind == UnitKind::Main);
        queue.take_back(unit);
        let accepted = Accepted {
            at: self.unix_seconds(),
            ticket,
            result,
            core_millis: spent.core_millis,
            is_audited,
            witness,
            gives_up_audit: overdue,
        };
        self.record_result(accepted, packed)?;
        self.advance(unit.campaign)?;
        Ok(true)
    }
}
