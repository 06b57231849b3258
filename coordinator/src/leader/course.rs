//! Does what a campaign says comes next: it ends, hands over, starts a child or waits for a file.

use std::sync::Arc;

use evobook_api::{ApiError, Role};
use evobook_book_store::{StoreError, StoredFile};
use evobook_campaigns::{
    CampaignId, CampaignState,
    kinds::{Kind, Plan},
    parts::{ChildPlan, InputError, Inputs, Next, OfferedFile},
};

use super::{Leader, links::Linked};
use crate::{ledger::Event, trust::Caller};

impl Leader {
    /// `children` is how many the campaign had when it asked for the file. A file that it no longer awaits is
    /// dropped, so the call may be repeated.
    pub fn offer_file(
        &mut self,
        caller: &Caller,
        id: CampaignId,
        children: usize,
        file: OfferedFile,
    ) -> Result<(), ApiError> {
        let campaign = self.derived.campaigns.get(&id);
        let campaign = campaign.ok_or_else(|| ApiError::no_campaign(id))?;
        if caller.role < Role::Admin && caller.name != campaign.author {
            return Err(ApiError::Forbidden(format!(
                "campaign {id} belongs to {}",
                campaign.author
            )));
        }
        if !campaign.spec.plan.traits().needs_follower {
            return Err(ApiError::Invalid(format!("campaign {id} takes no file")));
        }
        file.check().map_err(ApiError::Invalid)?;
        let Some(queue) = self.scheduler.queues.get(&id) else {
            return Ok(());
        };
        let is_awaited = campaign.children().len() == children
            && campaign.next_step(queue.job_count, None) == Next::AwaitFile;
        if !is_awaited {
            return Ok(());
        }
        if StoredFile::open(&*self.store, file.blob)?.is_none() {
            return Err(ApiError::invalid("the file has not been uploaded"));
        }
        let next = campaign.next_step(queue.job_count, Some(file.blob));
        Ok(self.carry_out(id, next, Some(file))?)
    }

    /// The child that a campaign is waiting for, unless that has ended.
    pub(super) fn open_child(&self, id: CampaignId) -> Option<CampaignId> {
        let child = self.derived.campaigns[&id].awaited_child()?;
        (!self.derived.campaigns[&child].state.has_ended()).then_some(child)
    }

    /// No result arrives for a campaign whose own jobs are done, so only time moves it on.
    pub(super) fn advance_idle_campaigns(&mut self) -> Result<(), StoreError> {
        let mut idle = Vec::new();
        let mut compared = Vec::new();
        for (id, queue) in &self.scheduler.queues {
            let campaign = &self.derived.campaigns[id];
            if campaign.state != CampaignState::Running {
                continue;
            }
            if campaign.is_complete(queue.job_count) {
                idle.push(*id);
            } else if self.eligibility().has_compared_all(*id) {
                compared.push(*id);
            }
        }
        for id in compared {
            self.end(id, CampaignState::Finished, None)?;
        }
        for id in idle {
            self.advance(id)?;
        }
        Ok(())
    }

    pub(super) fn advance(&mut self, id: CampaignId) -> Result<(), StoreError> {
        self.hear_of_child(id)?;
        let Some(queue) = self.scheduler.queues.get_mut(&id) else {
            return Ok(());
        };
        let campaign = &self.derived.campaigns[&id];
        let next = campaign.next_step(queue.job_count, None);
        if next == Next::Go || queue.lingers(self.clock, campaign) {
            return Ok(());
        }
        let is_held_back = campaign.awaits_approval || campaign.state != CampaignState::Running;
        if is_held_back && matches!(next, Next::Start(_)) {
            return Ok(());
        }
        if matches!(next, Next::End | Next::HandOver(_)) && self.holds_back_for_an_outlier(id)? {
            return Ok(());
        }
        self.carry_out(id, next, None)
    }

    /// A child that somebody has stopped counts as far as it came. One that has failed fails its parent.
    fn hear_of_child(&mut self, id: CampaignId) -> Result<(), StoreError> {
        if !self.scheduler.queues.contains_key(&id) {
            return Ok(());
        }
        let Some(child) = self.derived.campaigns[&id].awaited_child() else {
            return Ok(());
        };
        let child = &self.derived.campaigns[&child];
        if child.state == CampaignState::Failed {
            let failure = format!("its campaign {} failed", child.id);
            return self.end(id, CampaignState::Failed, Some(failure));
        }
        if child.state.has_ended() {
            let outcome = child.outcome();
            self.record_event(Event::ChildEnded { id, outcome })?;
        }
        Ok(())
    }

    fn carry_out(
        &mut self,
        id: CampaignId,
        next: Next<Plan>,
        file: Option<OfferedFile>,
    ) -> Result<(), StoreError> {
        match next {
            Next::Go | Next::AwaitFile => Ok(()),
            Next::End => self.end(id, CampaignState::Finished, None),
            Next::HandOver(plan) => self.hand_over(id, plan),
            Next::Start(child) => self.start_child(id, child, file),
        }
    }

    fn hand_over(&mut self, id: CampaignId, plan: Plan) -> Result<(), StoreError> {
        let inputs = self.inputs_after(id, &plan)?;
        let campaign = &self.derived.campaigns[&id];
        let author = campaign.author.clone();
        let spec = campaign.spec_of_next_stage(plan);
        let linked = Linked::like(campaign);
        self.end(id, CampaignState::Finished, None)?;
        self.begin(author, spec, Some(id), inputs, linked)?;
        Ok(())
    }

    fn start_child(
        &mut self,
        id: CampaignId,
        child: ChildPlan<Plan>,
        file: Option<OfferedFile>,
    ) -> Result<(), StoreError> {
        let inputs = self.inputs_after(id, &child.plan)?;
        let parent = &self.derived.campaigns[&id];
        let author = parent.author.clone();
        let is_paused = parent.state == CampaignState::Paused;
        let spec = parent.spec_of_child(child);
        let child = self.begin(author, spec, None, inputs, Linked::like(parent))?;
        if is_paused {
            self.record_event(Event::Paused(child))?;
        }
        self.record_event(Event::ChildStarted { id, child, file })
    }

    /// The inputs of a plan that an open campaign starts. They are read anew only if they are others.
    fn inputs_after(&self, id: CampaignId, plan: &Plan) -> Result<Arc<Inputs>, StoreError> {
        let needs = plan.needs();
        let own_needs = self.derived.campaigns[&id].spec.plan.needs();
        if needs.input_blobs().eq(own_needs.input_blobs()) {
            return Ok(self.scheduler.queues[&id].inputs.clone());
        }
        Ok(Arc::new(
            Inputs::load(&*self.store, &needs).map_err(InputError::into_damage)?,
        ))
    }
}
