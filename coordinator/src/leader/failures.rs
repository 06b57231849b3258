//! Work that a worker has turned down, and when that ends a campaign.

use evobook_book_store::StoreError;
use evobook_campaigns::{CampaignState, Witness};
use evobook_game::job::{FailureKind, TaskFailure};

use super::Leader;
use crate::{ledger::Ticket, scheduler::WorkerId};

impl Leader {
    /// In the preflight, two vetted contributors end a campaign at once. Otherwise it ends only when nobody
    /// else could run it, on the word of its author, of those two or, in the preflight, of a trusted one.
    pub(super) fn take_failure(
        &mut self,
        worker: &WorkerId,
        ticket: &Ticket,
        failure: TaskFailure,
    ) -> Result<(), StoreError> {
        let id = ticket.unit.campaign;
        let name = &worker.contributor;
        let TaskFailure { kind, reason } = failure;
        if kind == FailureKind::Voided {
            return Ok(());
        }
        tracing::info!(
            campaign = id.0,
            contributor = name,
            ?reason,
            "a worker turned the work down"
        );
        let is_broken = kind == FailureKind::EngineBroken;
        if ticket.purpose.is_some() && !is_broken {
            self.scheduler.decline_searches(worker, id);
            return Ok(());
        }
        self.scheduler.refuse(worker, id, reason.clone());
        // A coordinator's machine need not be fit to build engines, so its failure says nothing of the engine.
        let found = self.scheduler.workers().get(worker);
        if found.is_some_and(|found| found.abilities.is_on_call) {
            return Ok(());
        }
        let Some(campaign) = self.derived.campaigns.get(&id) else {
            return Ok(());
        };
        let witness = self.eligibility().witness(name, campaign);
        let is_preflight = campaign.state == CampaignState::Preflight;
        let Some(queue) = self.scheduler.queues.get_mut(&id) else {
            return Ok(());
        };
        if is_broken && witness != Witness::Stranger {
            queue.broken_for.insert(name.clone());
        }
        let is_agreed = queue.broken_for.len() >= 2;
        if is_agreed && is_preflight {
            return self.end(id, CampaignState::Failed, Some(reason));
        }
        let is_authors_word = *name == campaign.author && (is_broken || is_preflight);
        if is_agreed
            || is_authors_word
            || (witness == Witness::Trusted && is_broken && is_preflight)
        {
            queue.fails_with = Some(reason);
        }
        self.end_stranded()
    }

    /// Fails the broken campaigns that no worker is left to run.
    /// It is also called as time passes, since the last worker that could run one may simply leave.
    pub(super) fn end_stranded(&mut self) -> Result<(), StoreError> {
        let doomed = self
            .scheduler
            .queues
            .iter()
            .filter_map(|(&id, queue)| Some((id, queue.fails_with.clone()?)));
        let is_stranded = |id| {
            self.derived.campaigns[&id].state != CampaignState::Paused
                && self.eligibility().is_stranded(id)
        };
        for (id, reason) in Vec::from_iter(doomed.filter(|&(id, _)| is_stranded(id))) {
            self.end(id, CampaignState::Failed, Some(reason))?;
        }
        Ok(())
    }
}
