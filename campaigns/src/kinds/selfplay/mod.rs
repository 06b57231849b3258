//! `selfplay`: one engine's games against itself, with scores, to train on.

use evobook_game::job::{Side, Task};
use serde::{Deserialize, Serialize};

use crate::{
    kind::{Conditions, Counted, GAMES, Inputs, Invalid, Job, Kind, Needs, SoFar, Traits, within},
    numbers::{count, counted},
    section::{Cell, Section},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selfplay {
    pub player: Side,
    pub games: u64,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    positions: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub positions: u64,
}

impl Kind for Selfplay {
    type State = State;
    type Results = Results;

    fn name(&self) -> &'static str {
        "selfplay"
    }

    fn title(&self) -> String {
        format!("Self-play at {}", self.player.limit)
    }

    fn needs(&self) -> Needs<'_> {
        Needs::of([&self.player], &self.conditions)
    }

    fn check(&self) -> Result<(), Invalid> {
        within("the number of games", self.games, GAMES)
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(self.games)
    }

    fn traits(&self) -> Traits<'_> {
        Traits {
            makes_training_data: true,
            ..Traits::default()
        }
    }

    fn start(&self) -> State {
        State::default()
    }

    fn task(&self, _: &State, mut job: Job) -> Task {
        Task::Games(vec![job.game(
            &self.conditions,
            job.index,
            self.player.clone(),
            self.player.clone(),
        )])
    }

    fn count(&self, state: &mut State, counted: &Counted) {
        state.positions += counted
            .games()
            .iter()
            .map(|record| record.plies.len() as u64)
            .sum::<u64>();
    }

    fn results(&self, state: &State, _: SoFar) -> Results {
        Results {
            positions: state.positions,
        }
    }

    fn summary(&self, results: &Results) -> Cell {
        counted(results.positions, "position").into()
    }

    fn show(&self, results: &Results) -> Vec<Section> {
        vec![Section::Facts(vec![(
            "Positions",
            count(results.positions).into(),
        )])]
    }
}
