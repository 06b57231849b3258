//! What a kind of campaign says of itself, and the parts that kinds share.

mod conditions;
mod history;
mod inputs;
mod job;
mod limits;
mod needs;
mod packed_openings;
mod settings;
mod traits;

use std::fmt::Debug;

pub use conditions::{Conditions, OpeningSet, PlayedMove, Problem};
use evobook_game::job::Task;
pub use history::History;
pub use inputs::{BUILT_IN_COUNT, Inputs, MOST_PROBLEMS, check_playable};
pub use job::{Counted, Job, pair, reversed, training_game};
pub use limits::{
    GAMES, Invalid, check_book_name, check_engine_name, check_identifier, check_limit, check_text,
    within,
};
pub use needs::Needs;
pub use packed_openings::OpeningPacker;
use serde::{Serialize, de::DeserializeOwned};
pub use settings::Settings;
pub use traits::{BookUse, Status, Traits};

use crate::{
    section::{Cell, Section},
    stats::Pairing,
};

/// Implemented by a kind's plan: the campaign as its author asks for it, with every engine and file
/// pinned by hash. Plans, states and results are stored as JSON, so a new field needs a default.
///
/// Every method is a pure function, since a recount calls them again and must come out the same.
pub trait Kind: Sized {
    /// The running sums, which each checkpoint stores.
    type State: Clone + Debug + PartialEq + Serialize + DeserializeOwned;
    /// What `--json` shows.
    type Results: Clone + Debug + PartialEq + Serialize + DeserializeOwned;

    /// The command that starts it.
    fn name(&self) -> &'static str;

    /// For a campaign that was given none.
    fn title(&self) -> String;

    /// The engines and files of its jobs. They are checked, probed and kept for it.
    fn needs(&self) -> Needs<'_>;

    /// Refuses whatever else is out of bounds.
    fn check(&self) -> Result<(), Invalid>;

    /// How many jobs it has; none when it is open-ended.
    fn jobs(&self, inputs: &Inputs) -> Option<u64>;

    fn start(&self) -> Self::State;

    /// A job may be issued several times, and the first result counts.
    fn task(&self, state: &Self::State, job: Job) -> Task;

    /// Takes one job's result, once. Results come in any order.
    fn count(&self, state: &mut Self::State, counted: &Counted);

    fn results(&self, state: &Self::State, so_far: SoFar) -> Self::Results;

    /// A few words, for lists and progress bars.
    fn summary(&self, results: &Self::Results) -> Cell;

    fn show(&self, results: &Self::Results) -> Vec<Section>;

    fn traits(&self) -> Traits<'_> {
        Traits::default()
    }

    fn status(&self, _: &Self::State) -> Status {
        Status::default()
    }

    /// Whatever of its plan [`needs`](Self::needs) does not show.
    fn settings(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The warnings that are due. Each text is given once.
    fn notices(&self, _: &Self::State, _: SoFar) -> Vec<String> {
        Vec::new()
    }

    /// Drops what only its own page needs, for a list of many campaigns.
    fn abridge(&self, _: &mut Self::Results) {}

    /// Notes that a recount has left out a result which may have steered later jobs.
    fn pass_over(&self, _: &mut Self::State) {}

    /// Who has met whom, by their places among the sides of [`needs`](Self::needs), for an engine's rating list.
    fn pairings(&self, _: &Self::Results) -> Vec<Pairing> {
        Vec::new()
    }
}

/// How far a campaign has come.
#[derive(Clone, Copy)]
pub struct SoFar<'a> {
    pub jobs: u64,
    pub games: u64,
    /// Those that its book asked for.
    pub searches: u64,
    pub inputs: &'a Inputs,
}
