//! The rounds of a `train`: it starts each one's games and test, and takes the network made between them.

use std::sync::Arc;

use evobook_api::{ApiError, Role};
use evobook_book_store::{StoreError, StoredFile};
use evobook_campaigns::{
    CampaignId, Spec, State,
    kind::{Inputs, Kind},
    kinds::{
        Plan,
        train::{Candidate, Phase, Step},
    },
};
use evobook_game::Rng;

use super::Leader;
use crate::{ledger::Event, trust::Caller};

impl Leader {
    /// `round` counts from 1. A network for a round that has one is dropped, so the call may be repeated.
    pub fn offer_network(
        &mut self,
        caller: &Caller,
        id: CampaignId,
        round: usize,
        candidate: Candidate,
    ) -> Result<(), ApiError> {
        let campaign = self
            .derived
            .campaigns
            .get(&id)
            .ok_or_else(|| ApiError::no_campaign(id))?;
        if caller.role < Role::Admin && caller.name != campaign.author {
            return Err(ApiError::Forbidden(format!(
                "campaign {id} belongs to {}",
                campaign.author
            )));
        }
        let (plan, rounds) = campaign
            .training()
            .ok_or_else(|| ApiError::Invalid(format!("campaign {id} trains no network")))?;
        if campaign.state.has_ended()
            || (rounds.phase(), rounds.rounds.len()) != (Phase::Training, round)
        {
            return Ok(());
        }
        if StoredFile::open(&*self.store, candidate.network)?.is_none() {
            return Err(ApiError::invalid("the network has not been uploaded"));
        }
        let test = self.begin_step(id, round, "test", plan.test(rounds, candidate.network))?;
        Ok(self.record_event(Event::Round {
            id,
            step: Step::Trained(candidate, test),
        })?)
    }

    /// The games or the test that a `train` is waiting for.
    pub(super) fn open_step(&self, id: CampaignId) -> Option<CampaignId> {
        let (Phase::Playing(step) | Phase::Testing(step)) =
            self.derived.campaigns[&id].training()?.1.phase()
        else {
            return None;
        };
        self.scheduler.queues.contains_key(&step).then_some(step)
    }

    pub(super) fn advance_trainings(&mut self) -> Result<(), StoreError> {
        let is_due = |id: &CampaignId| {
            let campaign = &self.derived.campaigns[id];
            campaign.training().is_some()
                && campaign.state == State::Running
                && !campaign.awaits_approval
                && self.open_step(*id).is_none()
        };
        let due: Vec<_> = self
            .scheduler
            .queues
            .keys()
            .copied()
            .filter(is_due)
            .collect();
        due.into_iter().try_for_each(|id| self.advance(id))
    }

    /// A step that somebody has stopped counts as far as it came.
    fn advance(&mut self, id: CampaignId) -> Result<(), StoreError> {
        let Some((plan, rounds)) = self.derived.campaigns[&id].training() else {
            return Ok(());
        };
        let step = match rounds.phase() {
            Phase::Training => return Ok(()),
            Phase::BetweenRounds if plan.status(rounds).is_decided => {
                return self.finish_if_complete(id);
            }
            Phase::BetweenRounds => Step::Began(self.begin_step(
                id,
                rounds.rounds.len() + 1,
                "games",
                plan.selfplay(rounds),
            )?),
            Phase::Playing(step) | Phase::Testing(step) => {
                let ended = &self.derived.campaigns[&step];
                if ended.state == State::Failed {
                    return self.end(
                        id,
                        State::Failed,
                        Some(format!("its campaign {step} failed")),
                    );
                }
                ended
                    .outcome()
                    .map_or(Step::Played(ended.effort()), Step::Judged)
            }
        };
        self.record_event(Event::Round { id, step })
    }

    fn begin_step(
        &mut self,
        id: CampaignId,
        round: usize,
        what: &str,
        plan: Plan,
    ) -> Result<CampaignId, StoreError> {
        let campaign = &self.derived.campaigns[&id];
        let inputs = match plan.needs().opening_set() {
            Some(_) => self.scheduler.queues[&id].inputs.clone(),
            None => Arc::new(Inputs::load(self.store.clone(), &plan.needs())?),
        };
        let spec = Spec {
            name: format!("Round {round} of campaign {id}: {what}"),
            notes: String::new(),
            // As small as one that a command makes up.
            seed: Rng::stream(
                campaign.spec.seed,
                2 * round as u64 + u64::from(plan.traits().sprt.is_some()),
            )
            .next_u64()
                >> 32,
            webhook: None,
            plan,
            ..campaign.spec.clone()
        };
        let is_paused = campaign.state == State::Paused;
        let step = self.begin(campaign.author.clone(), spec, None, inputs)?;
        if is_paused {
            self.record_event(Event::Paused(step))?;
        }
        Ok(step)
    }
}
