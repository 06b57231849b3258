//! What the scheduler is handed, since it reads nothing itself.

use evobook_book::learning::{Demand, Request};
use evobook_book_store::StoreError;
use evobook_campaigns::{
    Campaign,
    parts::{InputError, Inputs},
};
use evobook_game::{Rng, job::Task};

/// The parts of a job that come from the store.
pub trait Supply {
    /// The campaign's job of this number.
    fn task(&self, campaign: &Campaign, inputs: &Inputs, index: u64) -> Result<Task, InputError>;

    /// Jobs that grow the campaign's book, with ids that are new.
    fn searches(
        &self,
        campaign: &Campaign,
        demand: Demand,
        rng: &mut Rng,
        is_new: &dyn Fn(u64) -> bool,
    ) -> Result<Vec<Request>, StoreError>;
}
