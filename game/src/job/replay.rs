//! Doing a job again, to check its result.

use shakmaty::Position;

use super::{Game, Line, Task, TaskResult};
use crate::{Adjudication, Ending, GameRecord, Outcome, Ply, Verdict};

/// A search that the clock cuts short leaves traces which a search to a depth does not, so only a game's start repeats.
pub const PLIES_REPLAYED_BY_DEPTH: usize = 16;

impl Task {
    /// For games on a clock: the task that searches their first moves to the depths which they reached, and the result
    /// that it should give. None if no game is long enough.
    pub fn replay_by_depth(&self, result: &TaskResult) -> Option<(Task, TaskResult)> {
        let mut games = Vec::new();
        let mut records = Vec::new();
        for (game, record) in self.games().iter().zip(result.games()) {
            if record.plies.len() <= PLIES_REPLAYED_BY_DEPTH {
                continue;
            }
            let plies = record.plies[..PLIES_REPLAYED_BY_DEPTH].to_vec();
            games.push(Game {
                depths: plies.iter().map(|ply| ply.depth).collect(),
                adjudication: Adjudication {
                    max_plies: Some(PLIES_REPLAYED_BY_DEPTH as u32),
                    ..Adjudication::default()
                },
                counts_nodes: false,
                ..game.clone()
            });
            records.push(GameRecord {
                plies,
                verdict: Verdict {
                    outcome: Outcome::Draw,
                    ending: Ending::MoveCap,
                },
                transcript: None,
                clock_percent: None,
                nodes: Vec::new(),
            });
        }
        (!games.is_empty()).then_some((Task::Games(games), TaskResult::Games(records)))
    }

    pub fn is_a_replay_by_depth(&self) -> bool {
        self.games().iter().any(|game| !game.depths.is_empty())
    }

    /// Where two results of this task first part, as a clause for its author. Both have been verified.
    pub fn first_difference(&self, one: &TaskResult, other: &TaskResult) -> Option<String> {
        if let (Task::Search(search), TaskResult::Search(one), TaskResult::Search(other)) =
            (self, one, other)
        {
            let position = search.opening.position().ok()?;
            let (one, other) = one.iter().zip(other).find(|(one, other)| one != other)?;
            let [one, other] = [one, other].map(|line| first_ply(line).describe(&position));
            return Some(format!("a search gave {one} once and {other} once"));
        }
        let records = one.games().iter().zip(other.games());
        let mut games = self.games().iter().zip(records);
        games.find_map(|(game, (one, other))| difference_in_a_game(game, one, other))
    }
}

fn difference_in_a_game(game: &Game, one: &GameRecord, other: &GameRecord) -> Option<String> {
    let mut position = game.opening.position().ok()?;
    for index in 0.. {
        let [one_deed, other_deed] = [one, other].map(|record| match record.plies.get(index) {
            Some(ply) => format!("played {}", ply.describe(&position)),
            None => format!("ended the game ({})", record.verdict),
        });
        if one_deed != other_deed {
            let name = &game.side(position.turn()).name;
            let number = position.fullmoves();
            return Some(format!(
                "at move {number}, {name} {one_deed} once and {other_deed} once"
            ));
        }
        position.play_unchecked(one.plies.get(index)?.played.legal_in(&position)?);
    }
    None
}

fn first_ply(line: &Line) -> Ply {
    Ply {
        played: line.moves[0],
        score: line.score,
        depth: line.depth,
        millis: 0,
    }
}
