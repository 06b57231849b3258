//! The kinds of campaign: a folder for each, and a line in [`with_kinds`](crate::with_kinds).
//!
//! Every method of a [`Kind`] must be pure, since a recount calls it again: random choices come from `job.rng`.
//! Plans, states and results are stored as JSON, so a field that is added later needs a default. `Results` must be a
//! struct, whose fields join those of `CampaignView` and so must avoid their names, such as `id`, `games` and `state`.

pub mod analyse;
pub mod evolve;
pub mod matches;
pub mod prove;
pub mod regression;
pub mod review;
pub mod selfplay;
pub mod train;
pub mod tune;

use evobook_game::job::Task;
use serde::{Deserialize, Serialize};

use crate::{
    kind::{BookUse, Counted, Inputs, Invalid, Job, Kind, Needs, SoFar, Status, Traits},
    section::{Cell, Section},
    stats::Pairing,
};

/// Hands the list of kinds to another macro. A line is `folder: Plan`, and the program takes its commands
/// from the file of the same name in `cli/src/commands/kinds`.
///
/// In snake case, `Plan` names the kind in stored plans, and in the `kind` of its results.
#[macro_export]
macro_rules! with_kinds {
    ($receiver:ident) => {
        $receiver! {
            under_book {
                prove: Prove,
                review: Review,
            }
            commands {
                evolve: Evolve,
                analyse: Analyse,
                regression: Regression,
                selfplay: Selfplay,
                train: Train,
                tune: Tune,
                // Its results name their own kind, `match` or `test`. serde wants such a one last.
                #[serde(untagged)] matches: Match,
            }
        }
    };
}

macro_rules! define {
    ($($group:ident { $($(#[$tagging:meta])* $folder:ident: $Kind:ident,)* })*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Plan { $($($Kind($folder::$Kind),)*)* }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum KindState { $($($Kind(<$folder::$Kind as Kind>::State),)*)* }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Results { $($($(#[$tagging])* $Kind(<$folder::$Kind as Kind>::Results),)*)* }

        /// Calls on the plan's own kind. `Same` stands for its variant of a state or of results.
        macro_rules! dispatch {
            ($on:expr, |$plan:ident| $call:expr) => {
                match $on { $($(Plan::$Kind($plan) => $call,)*)* }
            };
            ($on:expr, |$plan:ident, $Enum:ident::Same($part:ident)| $call:expr) => {
                match $on {
                    $($((Plan::$Kind($plan), $Enum::$Kind($part)) => $call,)*)*
                    _ => unreachable!("states and results are made from their plan"),
                }
            };
        }

        impl Plan {
            fn start_of_kind(&self) -> KindState {
                match self { $($(Plan::$Kind(plan) => KindState::$Kind(plan.start()),)*)* }
            }

            fn results_of_kind(&self, state: &KindState, so_far: SoFar) -> Results {
                match (self, state) {
                    $($((Plan::$Kind(plan), KindState::$Kind(state)) => Results::$Kind(plan.results(state, so_far)),)*)*
                    _ => unreachable!("a state is made from its plan"),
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
    type State = KindState;
    type Results = Results;

    fn name(&self) -> &'static str {
        dispatch!(self, |plan| plan.name())
    }

    fn title(&self) -> String {
        dispatch!(self, |plan| plan.title())
    }

    fn needs(&self) -> Needs<'_> {
        dispatch!(self, |plan| plan.needs())
    }

    fn check(&self) -> Result<(), Invalid> {
        dispatch!(self, |plan| plan.check())
    }

    fn jobs(&self, inputs: &Inputs) -> Option<u64> {
        dispatch!(self, |plan| plan.jobs(inputs))
    }

    fn start(&self) -> KindState {
        self.start_of_kind()
    }

    fn task(&self, state: &KindState, job: Job) -> Task {
        dispatch!((self, state), |plan, KindState::Same(state)| plan
            .task(state, job))
    }

    fn count(&self, state: &mut KindState, counted: &Counted) {
        dispatch!((self, state), |plan, KindState::Same(state)| plan
            .count(state, counted))
    }

    fn results(&self, state: &KindState, so_far: SoFar) -> Results {
        self.results_of_kind(state, so_far)
    }

    fn summary(&self, results: &Results) -> Cell {
        dispatch!((self, results), |plan, Results::Same(results)| plan
            .summary(results))
    }

    fn show(&self, results: &Results) -> Vec<Section> {
        dispatch!((self, results), |plan, Results::Same(results)| plan
            .show(results))
    }

    fn traits(&self) -> Traits<'_> {
        dispatch!(self, |plan| plan.traits())
    }

    fn status(&self, state: &KindState) -> Status {
        dispatch!((self, state), |plan, KindState::Same(state)| plan
            .status(state))
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        dispatch!(self, |plan| plan.settings())
    }

    fn notices(&self, state: &KindState, so_far: SoFar) -> Vec<String> {
        dispatch!((self, state), |plan, KindState::Same(state)| plan
            .notices(state, so_far))
    }

    fn abridge(&self, results: &mut Results) {
        dispatch!((self, results), |plan, Results::Same(results)| plan
            .abridge(results))
    }

    fn pass_over(&self, state: &mut KindState) {
        dispatch!((self, state), |plan, KindState::Same(state)| plan
            .pass_over(state))
    }

    fn pairings(&self, results: &Results) -> Vec<Pairing> {
        dispatch!((self, results), |plan, Results::Same(results)| plan
            .pairings(results))
    }
}

impl Plan {
    /// The test that starts when this has finished.
    pub fn next(&self, results: &Results) -> Option<Plan> {
        match (self, results) {
            (Plan::Match(plan), Results::Match(results)) => plan.next(results).map(Plan::from),
            (Plan::Tune(plan), Results::Tune(results)) => plan.next(results).map(Plan::from),
            _ => None,
        }
    }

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
