//! A job that the book has asked for.

use evobook_game::{
    Adjudication, Hash, Move, Opening, Rng,
    job::{Book, Game, Search, Side, Task},
};
use serde::{Deserialize, Serialize};
use shakmaty::Position;

use super::fitted::{SHORT_GAME_PLIES, SHORT_GAMES_A_JOB};
use crate::Training;

/// Workers decline a job of over four hours.
const LONGEST_SEARCH_MILLIS: f64 = 3_600_000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The same for the same need.
    pub id: u64,
    /// For short games, its last move is the one on trial.
    pub opening: Opening,
    pub purpose: Purpose,
    /// A search gets this many times the book's limit.
    pub factor: u32,
    pub multipv: u16,
    /// The only root moves to search; all when empty.
    pub only: Vec<Move>,
    /// How much further the book may go.
    pub plies_left: u16,
}

/// What the book does with a result. The ledger keeps it with the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// The search's lines are moves that the book may play.
    Answer,
    /// They are an opponent's moves, to prepare for.
    Replies,
    /// They judge a player's move, or name the best one in its place.
    Review,
    ShortGames,
}

impl Request {
    /// `slice` is what the book has published.
    pub fn task(&self, training: &Training, slice: Option<Hash>, rng: &mut Rng) -> Task {
        if self.purpose != Purpose::ShortGames {
            return Task::Search(self.search(training));
        }
        let games = (0..SHORT_GAMES_A_JOB).map(|_| self.short_game(training, slice, rng));
        Task::Games(games.collect())
    }

    pub fn search(&self, training: &Training) -> Search {
        let limit = |factor| training.limit.for_one_move().times(factor);
        let mut factor = self.factor;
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

    /// The side that made the move on trial goes on by the book, and the engine plays the rest.
    fn short_game(&self, training: &Training, slice: Option<Hash>, rng: &mut Rng) -> Game {
        let side = |name| Side::new(name, training.engine.clone(), training.limit.for_one_move());
        let mut learner = side("learner");
        learner.book = slice.map(|slice| Book::Learning {
            slice,
            plies: self.plies_left,
        });
        let named = &training.against;
        let opponent = if !named.is_empty() && rng.below(3) > 0 {
            named[rng.below(named.len() as u64) as usize].clone()
        } else {
            side("plain")
        };
        let after = self.opening.position().unwrap_or_default();
        let white_is_subject = after.turn().is_black();
        let (white, black) = if white_is_subject {
            (learner, opponent)
        } else {
            (opponent, learner)
        };
        Game {
            seed: rng.next_u64(),
            opening: self.opening.clone(),
            white,
            black,
            white_is_subject,
            vary: true,
            adjudication: Adjudication {
                max_plies: Some(u32::from(self.plies_left + 2 * SHORT_GAME_PLIES)),
                max_scored_plies: Some(SHORT_GAME_PLIES),
                ..Adjudication::default()
            },
            unscaled_clocks: false,
            counts_nodes: false,
        }
    }
}
