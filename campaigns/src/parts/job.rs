//! A job on its way out, and on its way back.

use evobook_game::{
    Adjudication, GameRecord, Hash, Opening, Rng,
    job::{Game, Line, Side, Task, TaskResult},
};

use super::{BUILT_IN_COUNT, Conditions, FaultCounts, Inputs};
use crate::stats::Pentanomial;

/// What a task is made from. The same number always gets the same opening and seed.
pub struct Job<'a> {
    /// The job's number in its campaign, counted from 0.
    pub index: u64,
    /// The campaign's seed.
    pub seed: u64,
    /// The source of this job's own random choices.
    pub rng: Rng,
    /// Jobs of one round share their opening.
    pub round: u64,
    /// The round's opening, under the conditions that the kind [needs](super::Needs).
    pub opening: Opening,
    pub inputs: &'a Inputs,
    /// The slice that the campaign's book has published.
    pub slice: Option<Hash>,
}

/// When a job is to be issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Now,
    /// The job depends on a result that is yet to come, and holds back the jobs after it.
    Later,
    Never,
}

/// A result that counts.
pub struct Counted<'a> {
    /// The number of the result's job.
    pub index: u64,
    /// The campaign's seed.
    pub seed: u64,
    /// The number of the campaign's games, including this result's.
    pub total_games: u64,
    /// The subject's half points in each game, with 2 for a win.
    pub half_points: &'a [u8],
    /// The earlier games that these repeat, for a kind that [weighs repeats](super::Traits::weighs_repeats).
    pub twins: u64,
    /// The faults of the subject, and those of its opponent.
    pub faults: [FaultCounts; 2],
    /// The worker's processor, for a kind that [compares machines](super::Traits::compares_machines).
    pub cpu: &'a str,
    pub(crate) result: Option<&'a TaskResult>,
    pub(crate) task: Option<&'a Task>,
}

impl Job<'_> {
    /// A game from the round's opening. Its subject is White.
    pub fn game(&mut self, conditions: &Conditions, white: Side, black: Side) -> Game {
        let opening = self.opening.clone();
        // A long test goes through the built-in set more than once, and without a clock it would only repeat itself.
        let would_repeat = conditions.has_built_in_openings()
            && self.round >= BUILT_IN_COUNT
            && !white.limit.is_timed()
            && !black.limit.is_timed();
        let game = training_game(opening, white, black, self.rng.next_u64());
        let Conditions {
            vary,
            adjudication,
            unscaled_clocks,
            counts_nodes,
            ..
        } = *conditions;
        Game {
            vary: vary || would_repeat,
            adjudication,
            unscaled_clocks,
            counts_nodes,
            ..game
        }
    }
}

impl Counted<'_> {
    pub fn games(&self) -> &[GameRecord] {
        self.result.map_or(&[], TaskResult::games)
    }

    /// The names of the subject and of its opponent.
    pub fn players(&self) -> Option<[&str; 2]> {
        let game = self.task?.games().first()?;
        Some([game.subject(), !game.subject()].map(|color| game.side(color).name.as_str()))
    }

    /// A search's lines, best first.
    pub fn lines(&self) -> &[Line] {
        if let Some(TaskResult::Search(lines)) = self.result {
            lines
        } else {
            &[]
        }
    }

    /// The subject's half points in all the games together.
    pub fn sum(&self) -> u64 {
        self.half_points.iter().copied().map(u64::from).sum()
    }

    /// The result as a count of one pair. It is empty unless the result is a pair.
    pub fn pentanomial(&self) -> Pentanomial {
        let mut pairs = Pentanomial::default();
        if let [first, second] = *self.half_points {
            pairs.0[usize::from(first + second)] = 1;
        }
        pairs
    }
}

/// A varied game in which only the opening's worth matters. Its subject is White.
pub fn training_game(opening: Opening, white: Side, black: Side, seed: u64) -> Game {
    let adjudication = Adjudication::TRAINING;
    Game {
        seed,
        opening,
        white,
        black,
        white_is_subject: true,
        vary: true,
        adjudication,
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
    }
}

/// The game, and the same with the colours changed.
pub fn pair(game: Game) -> Task {
    let second = Game {
        seed: Rng::new(game.seed).next_u64(),
        ..reversed(game.clone())
    };
    Task::Games(vec![game, second])
}

pub fn reversed(game: Game) -> Game {
    Game {
        white: game.black,
        black: game.white,
        white_is_subject: !game.white_is_subject,
        ..game
    }
}
