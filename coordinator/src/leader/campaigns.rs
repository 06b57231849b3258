//! Campaigns from start to end.

use std::sync::Arc;

use evobook_api::{ApiError, CampaignChange, Role};
use evobook_book_store::StoreError;
use evobook_campaigns::{
    Campaign, CampaignId, CampaignState, Spec,
    kinds::Kind,
    parts::{BookUse, InputError, Inputs},
};

use super::{Leader, Step, links::Linked};
use crate::{ledger::Event, scheduler::Queue, trust::Caller};

const MAX_OPEN_CAMPAIGNS: usize = 1_000;
/// The most campaigns of one submitter that may wait for approval.
const MAX_HELD: usize = 20;

impl Leader {
    /// The spec is valid, and `inputs` is its own.
    pub fn start_campaign(
        &mut self,
        author: &Caller,
        mut spec: Spec,
        inputs: Arc<Inputs>,
    ) -> Result<CampaignId, ApiError> {
        self.require_room_for_a_campaign()?;
        let linked = self.link_books(author, &mut spec)?;
        let era = spec
            .plan
            .book()
            .map(|book| self.era_notice(book))
            .transpose()?
            .flatten();
        let bounds = self.bounds_notice(author, &spec);
        self.hide_own_problems(author, &spec)?;
        let id = self.begin(author.name.clone(), spec, None, inputs.clone(), linked)?;
        // The campaign's book may have become private by what the campaign reads.
        self.stop_the_shut_out()?;
        for text in era.into_iter().chain(bounds) {
            self.record_event(Event::Notice { id, text })?;
        }
        while let Some(text) = self.derived.campaigns[&id].new_notice(&inputs) {
            self.record_event(Event::Notice { id, text })?;
        }
        Ok(id)
    }

    /// Starts a campaign by the rules of its author's role.
    pub fn submit_campaign(
        &mut self,
        author: &Caller,
        mut spec: Spec,
        inputs: Arc<Inputs>,
    ) -> Result<CampaignId, ApiError> {
        let is_held = author.role < Role::Author;
        let highest = author.role.highest_priority();
        let open = self
            .scheduler
            .queues
            .keys()
            .map(|id| &self.derived.campaigns[id]);
        if is_held
            && open
                .filter(|open| open.awaits_approval && open.author == author.name)
                .count()
                >= MAX_HELD
        {
            return Err(ApiError::Limited(format!(
                "{MAX_HELD} of your campaigns wait for approval: stop one first"
            )));
        }
        if is_held && spec.plan.book_name().is_some() {
            return Err(ApiError::Forbidden(
                "a campaign that uses a book needs an author's token".into(),
            ));
        }
        self.require_right_to_request(author, &spec)?;
        let is_capped = spec.priority > highest;
        spec.priority = spec.priority.min(highest);
        let id = self.start_campaign(author, spec, inputs)?;
        if is_held {
            self.record_event(Event::Held(id))?;
        }
        if is_capped {
            self.record_event(Event::Notice {
                id,
                text: format!("Its priority is {highest}, the highest for its author's role."),
            })?;
        }
        self.announce(id, Step::Submitted);
        Ok(id)
    }

    pub fn change_campaign(
        &mut self,
        caller: &Caller,
        id: CampaignId,
        change: CampaignChange,
    ) -> Result<(), ApiError> {
        let campaign = self
            .derived
            .campaigns
            .get(&id)
            .ok_or_else(|| ApiError::no_campaign(id))?;
        let may_approve = caller.role >= Role::Author && campaign.awaits_approval;
        if change == CampaignChange::Approve && !may_approve {
            return Err(match campaign.awaits_approval {
                true => {
                    ApiError::Forbidden("only an author or an admin can approve a campaign".into())
                }
                false => ApiError::Invalid(format!("campaign {id} waits for no approval")),
            });
        }
        let campaign = self.campaign_to_change(caller, id)?;
        match (change, campaign.state) {
            (CampaignChange::Stop, state) if state.has_ended() => {}
            (_, state) if state.has_ended() => {
                return Err(ApiError::Invalid(format!(
                    "campaign {id} has ended: it is {state}"
                )));
            }
            (CampaignChange::Stop, _) => {
                self.end_by(Some(caller), id, CampaignState::Stopped, None)?;
            }
            (CampaignChange::Approve, _) => {
                self.record_event(Event::Approved {
                    id,
                    by: caller.name.clone(),
                })?;
                self.announce(id, Step::Approved);
                self.join_the_shares(id);
            }
            (CampaignChange::Priority(priority), _) => {
                let highest = caller.role.highest_priority();
                if priority > highest {
                    return Err(ApiError::Forbidden(format!(
                        "your role's highest priority is {highest}"
                    )));
                }
                self.record_event(Event::Prioritized { id, priority })?;
                self.join_the_shares(id);
            }
            (CampaignChange::Pause, _) => self.record_event(Event::Paused(id))?,
            (CampaignChange::Resume, _) => {
                self.record_event(Event::Resumed(id))?;
                self.join_the_shares(id);
            }
        }
        match self.open_child(id) {
            Some(child) if change != CampaignChange::Approve => {
                self.change_campaign(caller, child, change)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn campaign_to_change(
        &self,
        caller: &Caller,
        id: CampaignId,
    ) -> Result<&Campaign, ApiError> {
        let campaign = self.derived.campaigns.get(&id);
        let campaign = campaign.ok_or_else(|| ApiError::no_campaign(id))?;
        let is_submission = campaign.is_a_submission();
        if caller.name == campaign.author || caller.role.may_change_others_campaign(is_submission) {
            return Ok(campaign);
        }
        Err(ApiError::Forbidden(format!(
            "campaign {id} belongs to {}",
            campaign.author
        )))
    }

    pub(super) fn require_room_for_a_campaign(&self) -> Result<(), ApiError> {
        if self.scheduler.queues.len() < MAX_OPEN_CAMPAIGNS {
            return Ok(());
        }
        Err(ApiError::Limited(format!(
            "{MAX_OPEN_CAMPAIGNS} campaigns are open: stop some first"
        )))
    }

    /// Somebody else's copy is of no use to the campaign's author, so it changes nothing.
    pub fn note_saved(&mut self, caller: &Caller, id: CampaignId) -> Result<(), ApiError> {
        let campaign = self.derived.campaigns.get(&id);
        let campaign = campaign.ok_or_else(|| ApiError::no_campaign(id))?;
        let is_responsible = caller.role >= Role::Admin || caller.name == campaign.author;
        if is_responsible && campaign.state.has_ended() && !campaign.is_saved {
            self.record_event(Event::Saved(id))?;
        }
        Ok(())
    }

    /// Gives each open campaign a queue that agrees with its records.
    pub(super) fn sync_queues(&mut self) -> Result<(), StoreError> {
        let open: Vec<CampaignId> = self
            .derived
            .campaigns
            .values()
            .filter(|found| !found.state.has_ended())
            .map(|found| found.id)
            .collect();
        for id in open {
            let campaign = &self.derived.campaigns[&id];
            match self.scheduler.queues.get_mut(&id) {
                Some(queue) => queue.rewind(campaign),
                None => {
                    let inputs = Inputs::load(&*self.store, &campaign.spec.plan.needs())
                        .map_err(InputError::into_damage)?;
                    self.scheduler
                        .queues
                        .insert(id, Queue::new(campaign, Arc::new(inputs)));
                }
            }
            self.advance(id)?;
        }
        Ok(())
    }

    /// A campaign's time runs only while somebody works on it.
    pub(super) fn run_campaign_clocks(&mut self, millis: u64) -> Result<(), StoreError> {
        let busy: Vec<CampaignId> = self
            .scheduler
            .queues
            .iter()
            .filter(|(_, queue)| queue.is_being_worked_on())
            .map(|(&id, _)| id)
            .collect();
        for id in busy {
            if let Some(campaign) = self
                .derived
                .campaigns
                .get_mut(&id)
                .filter(|campaign| campaign.state == CampaignState::Running)
            {
                campaign.ran_millis += millis;
                if let Some(text) = campaign.new_notice(&self.scheduler.queues[&id].inputs) {
                    self.record_event(Event::Notice { id, text })?;
                }
                self.advance(id)?;
            }
        }
        Ok(())
    }

    pub(super) fn end(
        &mut self,
        id: CampaignId,
        state: CampaignState,
        failure: Option<String>,
    ) -> Result<(), StoreError> {
        self.end_by(None, id, state, failure)
    }

    fn end_by(
        &mut self,
        caller: Option<&Caller>,
        id: CampaignId,
        state: CampaignState,
        failure: Option<String>,
    ) -> Result<(), StoreError> {
        let Some(queue) = self.scheduler.queues.remove(&id) else {
            return Ok(());
        };
        while let Some(text) = self.derived.campaigns[&id].new_notice(&queue.inputs) {
            self.record_event(Event::Notice { id, text })?;
        }
        let mut end =
            self.derived.campaigns[&id].ending(self.unix_seconds(), state, failure, &queue.inputs);
        end.stopped_by = caller.map(|caller| caller.name.clone());
        self.after_commit.has_ended_campaign = true;
        tracing::info!(campaign = id.0, %state, "campaign ended");
        self.announce(id, Step::Ended);
        self.record_event(Event::Ended {
            id,
            end: Box::new(end),
        })
    }

    pub(super) fn begin(
        &mut self,
        author: String,
        spec: Spec,
        previous: Option<CampaignId>,
        inputs: Arc<Inputs>,
        linked: Linked,
    ) -> Result<CampaignId, StoreError> {
        let id = CampaignId(
            self.derived
                .campaigns
                .last_key_value()
                .map_or(1, |(last, _)| last.0 + 1),
        );
        tracing::info!(campaign = id.0, author, "campaign started");
        self.record_event(Event::Started {
            id,
            author,
            spec: Box::new(Spec {
                is_strict: true,
                ..spec
            }),
            previous,
            books: linked.books,
            founding: linked.founding,
        })?;
        self.scheduler
            .queues
            .insert(id, Queue::new(&self.derived.campaigns[&id], inputs));
        self.join_the_shares(id);
        Ok(id)
    }

    /// A campaign that joins is level with the least served, and owed nothing for the past.
    pub(super) fn join_the_shares(&mut self, id: CampaignId) {
        let busy = self
            .scheduler
            .queues
            .iter()
            .filter(|(other, queue)| **other != id && queue.is_being_worked_on());
        let least = busy
            .map(|(_, queue)| queue.served)
            .reduce(f64::min)
            .unwrap_or(0.0);
        if let Some(queue) = self.scheduler.queues.get_mut(&id) {
            queue.served = least;
        }
        self.after_commit.has_work = true;
    }

    /// A preset has bounds of its own, and whoever reruns a test with one may not think of that.
    fn bounds_notice(&self, author: &Caller, spec: &Spec) -> Option<String> {
        let earlier = self.derived.campaigns.get(&spec.rerun_of?)?;
        let audience = self.derived.audiences.of_campaign(earlier);
        let before = earlier.spec.plan.traits().sprt?;
        let now = spec.plan.traits().sprt?;
        if !audience.includes(&author.name) || now.has_the_bounds_of(&before) {
            return None;
        }
        Some(format!(
            "Its bounds are [{}, {}], where campaign {} had [{}, {}].",
            now.elo0, now.elo1, earlier.id, before.elo0, before.elo1
        ))
    }

    fn era_notice(
        &self,
        BookUse { name, training, .. }: BookUse,
    ) -> Result<Option<String>, ApiError> {
        let Some(training) = training else {
            return Ok(None);
        };
        let book = self.derived.book_named(name);
        let Some(book) = book.filter(|book| book.would_start_era(training)) else {
            return Ok(None);
        };
        let mut open = self
            .scheduler
            .queues
            .keys()
            .map(|id| &self.derived.campaigns[id]);
        if let Some(other) = open.find(|other| {
            other.spec.plan.learns() && other.spec.plan.book().is_some_and(|book| book.name == name)
        }) {
            let id = other.id;
            return Err(ApiError::Invalid(format!(
                "campaign {id} is still evolving {name} with another engine or limit: run `evobook campaign stop {id}`, or use another --book"
            )));
        }
        let before = match &book.training {
            Some(old) => format!("learned with {} at {}", old.engine.id, old.limit),
            None if book.learned_games > 0 => "holds the games of matches".to_owned(),
            None => return Ok(None),
        };
        Ok(Some(format!(
            "The book {} {before}. A new era starts, with {} at {}: old counts stay visible, but the cluster's old games no longer move any weight.",
            name, training.engine.id, training.limit
        )))
    }
}
