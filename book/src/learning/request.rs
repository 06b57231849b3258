//! A job that the book has asked for.

use evobook_game::{
    Hash, Limit, Move, Opening, Rng,
    job::{Search, Task},
};
use serde::{Deserialize, Serialize};

use super::fitted::DRAWN_REPLIES_SHARE;
use crate::Training;

/// Workers decline a job of over four hours.
const LONGEST_SEARCH_MILLIS: f64 = 3_600_000.0;

/// What a cluster asks of the book at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    pub jobs: usize,
    /// First searches get this many times the rule's factor, so that a large fleet needs no more jobs than a small one.
    pub effort: u32,
}

impl Demand {
    pub fn usual(jobs: usize) -> Demand {
        Demand { jobs, effort: 1 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// An id that is the same for the same need.
    pub id: u64,
    /// The line to the position. For short games, its last move is the one on trial.
    pub opening: Opening,
    pub purpose: Purpose,
    /// A search gets this many times the book's limit.
    pub factor: u32,
    pub multipv: u16,
    /// The only root moves to search; all when empty.
    pub only: Vec<Move>,
    /// For short games: the chance of each reply, for those of them that begin with a drawn one.
    pub replies: Vec<(Move, f64)>,
    /// How much further the book may go.
    pub plies_left: u16,
    /// How many short games to play.
    pub games: u32,
}

/// What the book does with a result. The ledger keeps it with the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// The search's lines are moves that the book may play.
    Answer,
    /// The search's lines are an opponent's moves, to prepare for.
    Replies,
    /// The search's lines judge a player's move, or name the best one in its place.
    Review,
    ShortGames,
}

impl Request {
    /// `slice` is what the book has published.
    pub fn task(&self, training: &Training, slice: Option<Hash>, rng: &mut Rng) -> Task {
        if self.purpose != Purpose::ShortGames {
            return Task::Search(self.search(training));
        }
        // Evenly spaced draws give each reply its due of the games.
        let offset = rng.fraction();
        let mut games = Vec::new();
        for place in 0..self.games {
            let draw = (f64::from(place) + offset) / f64::from(self.games);
            games.push(training.short_game(self, self.reply_at(draw), slice, rng));
        }
        Task::Games(games)
    }

    fn reply_at(&self, draw: f64) -> Option<Move> {
        let mut passed = 0.0;
        for &(reply, chance) in &self.replies {
            passed += DRAWN_REPLIES_SHARE * chance;
            if draw < passed {
                return Some(reply);
            }
        }
        None
    }

    pub fn search(&self, training: &Training) -> Search {
        let limit = |factor| training.limit.for_one_move().times(factor);
        let mut factor = self.factor;
        // The lines of a search share its nodes or its time, but each of them gets its whole depth.
        if matches!(training.limit, Limit::Depth(_)) {
            factor = factor.div_ceil(self.multipv.into());
        }
        while factor > 1 && limit(factor).rough_millis() > LONGEST_SEARCH_MILLIS {
            factor /= 2;
        }
        Search {
            opening: self.opening.clone(),
            engine: training.engine.clone(),
            limit: limit(factor),
            multipv: self.multipv,
            only: self.only.clone(),
        }
    }
}
