//! `selfplay`: one engine's games against itself, with scores, to train on.

use evobook_game::job::{Side, Task};
use serde::{Deserialize, Serialize};

use crate::{
    kinds::{Kind, SoFar},
    numbers::{count, counted},
    parts::{Conditions, Counted, Editable, GAMES, Inputs, Invalid, Job, Needs, Traits, within},
    section::{Cell, Section},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selfplay {
    pub player: Side,
    pub games: u64,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SelfplayTally {
    positions: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelfplayResults {
    pub positions: u64,
}

impl Kind for Selfplay {
    type Tally = SelfplayTally;
    type Results = SelfplayResults;

    fn name(&self) -> &'static str {
        "selfplay"
    }

    fn title(&self) -> String {
        format!("Self-play at {}", self.player.limit)
    }

    fn needs(&self) -> Needs<'_> {
        Needs::of([&self.player], &self.conditions)
    }

    fn editable(&mut self) -> Editable<'_> {
        let players = std::slice::from_mut(&mut self.player);
        Editable::of_games(players, &mut self.games, &mut self.conditions)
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

    fn start(&self) -> SelfplayTally {
        SelfplayTally::default()
    }

    fn task(&self, _: &SelfplayTally, mut job: Job) -> Task {
        Task::Games(vec![job.game(
            &self.conditions,
            self.player.clone(),
            self.player.clone(),
        )])
    }

    fn count(&self, tally: &mut SelfplayTally, counted: &Counted) {
        tally.positions += counted
            .games()
            .iter()
            .map(|record| record.plies.len() as u64)
            .sum::<u64>();
    }

    fn results(&self, tally: &SelfplayTally, _: SoFar) -> SelfplayResults {
        SelfplayResults {
            positions: tally.positions,
        }
    }

    fn summary(&self, results: &SelfplayResults) -> Cell {
        counted(results.positions, "position").into()
    }

    fn show(&self, results: &SelfplayResults) -> Vec<Section> {
        vec![Section::Facts(vec![(
            "Positions",
            count(results.positions).into(),
        )])]
    }
}
