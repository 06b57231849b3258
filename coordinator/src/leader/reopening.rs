//! `campaign extend` and `campaign purge`, after which an ended campaign goes on.

use std::sync::Arc;

use evobook_api::ApiError;
use evobook_book_store::StoreError;
use evobook_campaigns::{
    Campaign, CampaignId, CampaignState,
    kinds::{Kind, Plan},
    numbers::counted,
    parts::{InputError, Inputs},
};
use evobook_game::job::EngineId;

use super::Leader;
use crate::{derived::Derived, ledger::Event, scheduler::Queue, trust::Caller};

impl Leader {
    /// Gives a finished or stopped campaign more games. `inputs` are the campaign's own.
    pub fn extend_campaign(
        &mut self,
        caller: &Caller,
        id: CampaignId,
        games: u64,
        inputs: Arc<Inputs>,
    ) -> Result<(), ApiError> {
        let campaign = self.campaign_to_change(caller, id)?;
        if !matches!(
            campaign.state,
            CampaignState::Finished | CampaignState::Stopped
        ) {
            return Err(ApiError::Invalid(format!(
                "only a finished or stopped campaign can be extended, and campaign {id} is {}",
                campaign.state
            )));
        }
        if self.has_a_retired_engine(campaign) {
            return Err(ApiError::Invalid(format!(
                "campaign {id} has the engine of an earlier release: run `evobook campaign rerun {id}`"
            )));
        }
        let plan = campaign.extended_plan(games);
        let plan = plan.map_err(|cause| ApiError::Invalid(format!("campaign {id}: {cause}")))?;
        self.require_room_for_a_campaign()?;
        let text = format!(
            "Extended by {}, by {}.",
            counted(games, "game"),
            caller.name
        );
        self.record_event(Event::Notice { id, text })?;
        Ok(self.reopen(id, plan, inputs)?)
    }

    pub fn purge(
        &mut self,
        caller: &Caller,
        id: CampaignId,
        contributor: String,
    ) -> Result<(), ApiError> {
        let campaign = self.campaign_to_change(caller, id)?;
        if campaign.purged.contains(&contributor) {
            return Ok(());
        }
        if !campaign.has_results_of(&contributor) {
            return Err(ApiError::Invalid(format!(
                "campaign {id} has no game of {contributor:?}: `evobook campaign show {id} --json` lists its contributors"
            )));
        }
        let text = format!(
            "The games of {contributor} were taken out by {}.",
            caller.name
        );
        Ok(self.take_out(id, contributor, text)?)
    }

    /// Has finished campaigns play again what a recount has just taken out of them. `before` is the state that it replaced.
    pub(super) fn reopen_the_purged(&mut self, before: &Derived) -> Result<(), StoreError> {
        let newly_purged = self
            .derived
            .checkpoint
            .purged
            .difference(&before.checkpoint.purged);
        for id in Vec::from_iter(newly_purged.map(|(id, _)| *id)) {
            let campaign = &self.derived.campaigns[&id];
            let plan = campaign.spec.plan.clone();
            // A book may have another engine by now, and its next `evolve` makes up for the loss.
            if campaign.state != CampaignState::Finished
                || plan.learns()
                || self.has_a_retired_engine(campaign)
            {
                continue;
            }
            let inputs = match Inputs::load(&*self.store, &plan.needs()) {
                Ok(inputs) => inputs,
                Err(InputError::Store(error)) => return Err(error),
                Err(InputError::Invalid(_)) => continue,
            };
            if !campaign.is_complete(plan.jobs(&inputs)) {
                self.reopen(id, plan, Arc::new(inputs))?;
            }
        }
        Ok(())
    }

    fn reopen(
        &mut self,
        id: CampaignId,
        plan: Plan,
        inputs: Arc<Inputs>,
    ) -> Result<(), StoreError> {
        let plan = Box::new(plan);
        self.record_event(Event::Reopened { id, plan })?;
        let queue = Queue::new(&self.derived.campaigns[&id], inputs);
        self.scheduler.queues.insert(id, queue);
        self.join_the_shares(id);
        // A book that it reads may have become private since its end.
        self.stop_the_shut_out()?;
        self.advance(id)
    }

    fn has_a_retired_engine(&self, campaign: &Campaign) -> bool {
        let engines = campaign.spec.plan.needs().engines();
        let mut ids = engines.iter().map(|(engine, _)| &engine.id);
        ids.any(|id| matches!(id, EngineId::Builtin(identity) if *identity != self.builtin))
    }
}
