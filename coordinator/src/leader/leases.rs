//! Reads what the scheduler needs for a worker's next jobs, and deals with what cannot be read.

use evobook_book::learning::{BookWriter, Demand, Request};
use evobook_book_store::StoreError;
use evobook_campaigns::{
    Campaign, CampaignState,
    parts::{InputError, Inputs},
};
use evobook_game::{Rng, job::Task};

use super::Leader;
use crate::{
    derived::Derived,
    ledger::Ticket,
    scheduler::{Leased, Leasing, Supply, WorkerId},
};

impl Leader {
    /// A campaign fails if its input is bad or damaged, which no later try would mend. A store that does not answer
    /// is no fault of the campaign, which goes on under the next leader.
    pub(super) fn lease(
        &mut self,
        worker: &WorkerId,
        idle_cores: u32,
        wanted_millis: u32,
    ) -> Result<Vec<(Ticket, u32)>, StoreError> {
        let mut leasing = Leasing {
            supply: &self.derived,
            derived: &self.derived,
            scheduler: &mut self.scheduler,
            rng: &mut self.rng,
            clock: self.clock,
        };
        let Leased { jobs, faults } = leasing.fill(worker, idle_cores, wanted_millis);
        for (id, fault) in faults {
            match fault {
                InputError::Invalid(_) | InputError::Store(StoreError::Damaged(_)) => {
                    self.end(id, CampaignState::Failed, Some(fault.to_string()))?;
                }
                InputError::Store(error) => return Err(error),
            }
        }
        Ok(jobs)
    }
}

impl Supply for Derived {
    fn task(&self, campaign: &Campaign, inputs: &Inputs, index: u64) -> Result<Task, InputError> {
        let slice = book_of(self, campaign).and_then(|book| book.summary().slice);
        campaign.task(index, inputs, self.store(), slice)
    }

    fn searches(
        &self,
        campaign: &Campaign,
        demand: Demand,
        rng: &mut Rng,
        is_new: &dyn Fn(u64) -> bool,
    ) -> Result<Vec<Request>, StoreError> {
        let from = campaign.spec.plan.book().and_then(|used| used.grows_from);
        match book_of(self, campaign).zip(from) {
            Some((book, from)) => book.plan(from, demand, rng, is_new),
            None => Ok(Vec::new()),
        }
    }
}

fn book_of<'a>(derived: &'a Derived, campaign: &Campaign) -> Option<&'a BookWriter> {
    derived.books.get(&campaign.fed_book()?)
}
