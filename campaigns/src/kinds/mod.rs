//! The kinds of campaign. Each has a folder, whose plan implements [`Kind`], and a line in
//! [`with_kinds`](crate::with_kinds).
//!
//! Every method of a [`Kind`] must be pure, since a recount calls it again: random choices come from `job.rng`.
//! Plans, tallies and results are stored as JSON, so a field that is added later needs a default. Its results must be a
//! struct, whose fields join those of `CampaignView` and so must avoid their names, such as `id`, `games` and `state`.

pub mod analyse;
pub mod evolve;
pub mod inquiry;
pub mod matches;
pub mod prepare;
pub mod prove;
pub mod regression;
pub mod review;
pub mod selfplay;
pub mod speed;
pub mod train;
pub mod tune;

use std::fmt::Debug;

use evobook_game::{Hash, job::Task};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    CampaignId,
    parts::{
        BookUse, Child, Counted, Editable, Inputs, Invalid, Job, Needs, Next, Status, Traits, Turn,
    },
    section::{Cell, Section},
    stats::{Pairing, Verdict},
};

/// Implemented by a kind's plan: the campaign as its author asks for it, with every engine and file
/// pinned by hash. Plans, tallies and results are stored as JSON, so a new field needs a default.
///
/// Every method is a pure function, since a recount calls them again and must come out the same.
pub trait Kind: Sized {
    /// The running sums, which each checkpoint stores.
    type Tally: Clone + Debug + PartialEq + Serialize + DeserializeOwned;
    /// What `--json` shows.
    type Results: Clone + Debug + PartialEq + Serialize + DeserializeOwned;

    /// The command that starts it.
    fn name(&self) -> &'static str;

    /// The title for a campaign that was given no name.
    fn title(&self) -> String;

    /// The engines and files of its jobs. They are checked, probed and kept for it.
    fn needs(&self) -> Needs<'_>;

    /// What a rerun may change. It holds every engine, since a rerun moves each built-in one to today's.
    fn editable(&mut self) -> Editable<'_>;

    /// Refuses whatever else is out of bounds.
    fn check(&self) -> Result<(), Invalid>;

    /// How many jobs it has; none when it is open-ended. A kind whose children do all its work leaves out this,
    /// `task` and `count`.
    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(0)
    }

    fn start(&self) -> Self::Tally;

    /// A kind that leaves jobs out must say by its [`status`](Self::status) when it is done.
    fn turn_of(&self, _: &Self::Tally, _job: u64) -> Turn {
        Turn::Now
    }

    /// A job may be issued several times, and the first result counts.
    fn task(&self, _: &Self::Tally, _: Job) -> Task {
        Task::Games(Vec::new())
    }

    /// Takes one job's result, once. Results come in any order.
    fn count(&self, _: &mut Self::Tally, _: &Counted) {}

    fn results(&self, tally: &Self::Tally, so_far: SoFar) -> Self::Results;

    /// A few words, for lists and progress bars.
    fn summary(&self, results: &Self::Results) -> Cell;

    fn show(&self, results: &Self::Results) -> Vec<Section>;

    fn traits(&self) -> Traits<'_> {
        Traits::default()
    }

    /// The name of the book in its [`traits`](Self::traits), which follows a rename.
    fn book_name_mut(&mut self) -> Option<&mut String> {
        None
    }

    fn status(&self, _: &Self::Tally, _: &[Child]) -> Status {
        Status::default()
    }

    /// Whether a kind that [compares machines](Traits::compares_machines) is done with this processor.
    fn has_enough_from(&self, _: &Self::Tally, _cpu: &str) -> bool {
        false
    }

    /// What the campaign does next. This is asked when its own jobs are done and all its children have ended.
    /// `file` is the one that it has awaited.
    fn next(&self, _: &Self::Tally, _: &[Child], _file: Option<Hash>) -> Next<Plan> {
        Next::End
    }

    /// Makes the plan one of so many more games than the tally has.
    fn extend(&mut self, _: &Self::Tally, _games: u64) -> Result<(), Invalid> {
        Err("only a match or a test can be extended: `evobook campaign rerun` starts another of this kind".into())
    }

    /// This is called when the campaign goes on after its end, perhaps with a plan that has been extended.
    fn reopen(&self, _: &mut Self::Tally) {}

    /// Whatever of its plan [`needs`](Self::needs) does not show.
    fn settings(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The warnings that are due. Each text is given once.
    fn notices(&self, _: &Self::Tally, _: SoFar) -> Vec<String> {
        Vec::new()
    }

    /// The verdict of a test, or `None` for any other campaign.
    fn verdict(&self, _: &Self::Results) -> Option<Verdict> {
        None
    }

    /// What a reader of its [`summary`](Self::summary) must know too, in a few words each.
    fn caveats(&self, _: &Self::Results) -> Vec<String> {
        Vec::new()
    }

    /// Drops what only its own page needs, for a list of many campaigns.
    fn abridge(&self, _: &mut Self::Results) {}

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
    /// The number of searches that the campaign's book asked for.
    pub searches: u64,
    /// Whether a recount has left out a result, which may have steered later jobs.
    pub has_left_out: bool,
    pub children: &'a [Child],
    /// The notices that the campaign has been given.
    pub notices: &'a [String],
    /// The stage before this one.
    pub previous: Option<CampaignId>,
    pub inputs: &'a Inputs,
}

/// Hands the list of kinds to another macro. A line is `folder: Plan`, and the program takes its commands
/// from the file of the same name in `cli/src/commands/kinds`.
///
/// In snake case, `Plan` names the kind in stored plans, and in the `kind` of its results.
#[macro_export]
macro_rules! with_kinds {
    ($receiver:ident) => {
        $receiver! {
            without_a_command {
                inquiry: Inquiry,
            }
            under_book {
                prepare: Prepare,
                prove: Prove,
                review: Review,
            }
            commands {
                evolve: Evolve,
                analyse: Analyse,
                regression: Regression,
                selfplay: Selfplay,
                speed: Speed,
                train: Train,
                tune: Tune,
                // The results of a match name their own kind, `match` or `test`. serde wants such a variant last.
                #[serde(untagged)] matches: Match,
            }
        }
    };
}

/// Each [name](Kind::name) that a plan can have, for filters.
pub const KIND_NAMES: [&str; 13] = [
    "analyse",
    "evolve",
    "inquiry",
    "match",
    "prepare",
    "prove",
    "regression",
    "review",
    "selfplay",
    "speed",
    "test",
    "train",
    "tune",
];

macro_rules! define {
    ($($group:ident { $($(#[$tagging:meta])* $folder:ident: $Kind:ident,)* })*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Plan { $($($Kind($folder::$Kind),)*)* }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum KindTally { $($($Kind(<$folder::$Kind as Kind>::Tally),)*)* }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum KindResults { $($($(#[$tagging])* $Kind(<$folder::$Kind as Kind>::Results),)*)* }

        /// Calls on the plan's own kind. `Same` stands for its variant of a tally or of results.
        macro_rules! dispatch {
            ($on:expr, |$plan:ident| $call:expr) => {
                match $on { $($(Plan::$Kind($plan) => $call,)*)* }
            };
            ($on:expr, |$plan:ident, $Enum:ident::Same($part:ident)| $call:expr) => {
                match $on {
                    $($((Plan::$Kind($plan), $Enum::$Kind($part)) => $call,)*)*
                    _ => unreachable!("tallies and results are made from their plan"),
                }
            };
        }

        impl Plan {
            fn start_of_kind(&self) -> KindTally {
                match self { $($(Plan::$Kind(plan) => KindTally::$Kind(plan.start()),)*)* }
            }

            fn results_of_kind(&self, tally: &KindTally, so_far: SoFar) -> KindResults {
                match (self, tally) {
                    $($((Plan::$Kind(plan), KindTally::$Kind(tally)) => KindResults::$Kind(plan.results(tally, so_far)),)*)*
                    _ => unreachable!("a tally is made from its plan"),
                }
            }
        }

        $($(impl From<$folder::$Kind> for Plan {
            fn from(plan: $folder::$Kind) -> Plan {
                Plan::$Kind(plan)
            }
        })*)*
    };
}

with_kinds!(define);

impl Kind for Plan {
    type Tally = KindTally;
    type Results = KindResults;

    fn name(&self) -> &'static str {
        dispatch!(self, |plan| plan.name())
    }

    fn title(&self) -> String {
        dispatch!(self, |plan| plan.title())
    }

    fn needs(&self) -> Needs<'_> {
        dispatch!(self, |plan| plan.needs())
    }

    fn editable(&mut self) -> Editable<'_> {
        dispatch!(self, |plan| plan.editable())
    }

    fn check(&self) -> Result<(), Invalid> {
        dispatch!(self, |plan| plan.check())
    }

    fn jobs(&self, inputs: &Inputs) -> Option<u64> {
        dispatch!(self, |plan| plan.jobs(inputs))
    }

    fn start(&self) -> KindTally {
        self.start_of_kind()
    }

    fn turn_of(&self, tally: &KindTally, job: u64) -> Turn {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .turn_of(tally, job))
    }

    fn task(&self, tally: &KindTally, job: Job) -> Task {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .task(tally, job))
    }

    fn count(&self, tally: &mut KindTally, counted: &Counted) {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .count(tally, counted))
    }

    fn results(&self, tally: &KindTally, so_far: SoFar) -> KindResults {
        self.results_of_kind(tally, so_far)
    }

    fn summary(&self, results: &KindResults) -> Cell {
        dispatch!((self, results), |plan, KindResults::Same(results)| plan
            .summary(results))
    }

    fn show(&self, results: &KindResults) -> Vec<Section> {
        dispatch!((self, results), |plan, KindResults::Same(results)| plan
            .show(results))
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        dispatch!(self, |plan| plan.book_name_mut())
    }

    fn traits(&self) -> Traits<'_> {
        dispatch!(self, |plan| plan.traits())
    }

    fn status(&self, tally: &KindTally, children: &[Child]) -> Status {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .status(tally, children))
    }

    fn has_enough_from(&self, tally: &KindTally, cpu: &str) -> bool {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .has_enough_from(tally, cpu))
    }

    fn next(&self, tally: &KindTally, children: &[Child], file: Option<Hash>) -> Next<Plan> {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .next(tally, children, file))
    }

    fn extend(&mut self, tally: &KindTally, games: u64) -> Result<(), Invalid> {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .extend(tally, games))
    }

    fn reopen(&self, tally: &mut KindTally) {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .reopen(tally))
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        dispatch!(self, |plan| plan.settings())
    }

    fn notices(&self, tally: &KindTally, so_far: SoFar) -> Vec<String> {
        dispatch!((self, tally), |plan, KindTally::Same(tally)| plan
            .notices(tally, so_far))
    }

    fn verdict(&self, results: &KindResults) -> Option<Verdict> {
        dispatch!((self, results), |plan, KindResults::Same(results)| plan
            .verdict(results))
    }

    fn caveats(&self, results: &KindResults) -> Vec<String> {
        dispatch!((self, results), |plan, KindResults::Same(results)| plan
            .caveats(results))
    }

    fn abridge(&self, results: &mut KindResults) {
        dispatch!((self, results), |plan, KindResults::Same(results)| plan
            .abridge(results))
    }

    fn pairings(&self, results: &KindResults) -> Vec<Pairing> {
        dispatch!((self, results), |plan, KindResults::Same(results)| plan
            .pairings(results))
    }
}

impl Plan {
    /// The book that its games go into.
    pub fn book(&self) -> Option<BookUse<'_>> {
        self.traits().book
    }

    /// The book whose content it shows, whether or not it adds to it.
    pub fn book_name(&self) -> Option<&str> {
        let traits = self.traits();
        traits.book.map(|book| book.name).or(traits.shown_book)
    }

    /// Whether a book learns from its games, and asks for searches.
    pub fn learns(&self) -> bool {
        self.book().is_some_and(|book| book.training.is_some())
    }
}
