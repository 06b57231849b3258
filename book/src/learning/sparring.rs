//! The games that a book learns from, and whom it meets in them.

use evobook_game::{
    Adjudication, Hash, Limit, Move, Opening, Rng,
    job::{Book, Engine, EngineId, Game, Opener, Side},
};
use shakmaty::{Color, Position};

use super::{
    Request,
    fitted::{
        CLASSICAL_SHARE, SHORT_GAME_PLIES, WHOLE_GAMES_SHARE, WHOLE_GAMES_SHARE_AGAINST_THE_NAMED,
        WHOLE_GAMES_SHARE_WHEN_ASKED_FOR,
    },
};
use crate::Training;

const WANDER_CENTIPAWNS: u16 = 10;

impl Training {
    /// The share of the time that goes to whole games. The rest goes to the jobs that the book asks for.
    pub fn share_of_whole_games(&self, is_their_number_given: bool) -> f64 {
        if is_their_number_given {
            WHOLE_GAMES_SHARE_WHEN_ASKED_FOR
        } else if self.against.is_empty() {
            WHOLE_GAMES_SHARE
        } else {
            WHOLE_GAMES_SHARE_AGAINST_THE_NAMED
        }
    }

    /// The learner plays from `slice`, which is what the book has published, and then its engine plays on.
    pub fn whole_game(
        &self,
        from: &Opening,
        learner: Color,
        slice: Option<Hash>,
        rng: &mut Rng,
    ) -> Game {
        let book = learning_book(slice, self.rule.plies);
        let opponent = match self.named_opponent(rng) {
            Some(named) => named,
            None => self.usual_opponent(book, rng),
        };
        let own = self.side("learner", self.limit, book);
        game(from.clone(), learner, own, opponent, rng)
    }

    /// A short game that tests the last move of the request's opening. An opponent that has no name begins with
    /// any given `reply`, so that a move is not judged by the one reply that the engine happens to like.
    pub(super) fn short_game(
        &self,
        request: &Request,
        reply: Option<Move>,
        slice: Option<Hash>,
        rng: &mut Rng,
    ) -> Game {
        let limit = self.limit.for_one_move();
        let book = learning_book(slice, request.plies_left);
        let mut opening = request.opening.clone();
        let learner = !opening.position().unwrap_or_default().turn();
        let opponent = if let Some(named) = self.named_opponent(rng) {
            named
        } else {
            opening.moves.extend(reply);
            let is_classical = rng.fraction() < CLASSICAL_SHARE;
            match self.classical_engine() {
                Some(classical) if is_classical => Side::new("classical", classical, limit),
                _ if rng.below(3) == 0 => self.side("book", limit, book),
                _ => self.side("plain", limit, None),
            }
        };
        let own = self.side("learner", limit, book);
        let adjudication = Adjudication {
            max_plies: Some(u32::from(request.plies_left + 2 * SHORT_GAME_PLIES)),
            max_scored_plies: Some(SHORT_GAME_PLIES),
            ..Adjudication::default()
        };
        Game {
            adjudication,
            ..game(opening, learner, own, opponent, rng)
        }
    }

    /// Draws one of the named opponents, or none. Together they get two thirds of the games.
    fn named_opponent(&self, rng: &mut Rng) -> Option<Side> {
        if self.against.is_empty() || rng.below(3) == 0 {
            return None;
        }
        let place = rng.below(self.against.len() as u64);
        Some(self.against[place as usize].clone())
    }

    fn usual_opponent(&self, book: Option<Book>, rng: &mut Rng) -> Side {
        let stronger = Opener {
            engine: None,
            limit: self.limit.for_one_move().times(2 + rng.below(7) as u32),
            wander_centipawns: 0,
            moves: None,
        };
        let opened = |name, opener| Side {
            opener: Some(Box::new(opener)),
            ..self.side(name, self.limit, None)
        };
        match (rng.below(6), self.classical_engine()) {
            // The engine itself plays on, so that the result says what the opening was worth to equal players.
            (0 | 1, Some(classical)) => {
                let opener = Opener {
                    engine: Some(classical),
                    limit: self.limit.for_one_move(),
                    ..stronger
                };
                opened("classical", opener)
            }
            (0 | 2, _) => self.side("plain", self.limit, None),
            (3, _) => opened("stronger", stronger),
            (4, _) => self.side("book", self.limit, book),
            _ => {
                let opener = Opener {
                    wander_centipawns: WANDER_CENTIPAWNS,
                    ..stronger
                };
                opened("wanderer", opener)
            }
        }
    }

    /// The built-in engine without its network, if the book's engine is the built-in one.
    ///
    /// Against itself an engine learns only its own habits, and misses the mistakes that it would never make. This
    /// opponent judges positions in another way, so what it does wrong says more of what others will.
    fn classical_engine(&self) -> Option<Engine> {
        if !matches!(self.engine.id, EngineId::Builtin(_)) {
            return None;
        }
        let mut classical = self.engine.clone();
        classical.set_option("UseNetwork", "false".into());
        Some(classical)
    }

    fn side(&self, name: &str, limit: Limit, book: Option<Book>) -> Side {
        Side {
            book,
            ..Side::new(name, self.engine.clone(), limit)
        }
    }
}

fn learning_book(slice: Option<Hash>, plies: u16) -> Option<Book> {
    slice.map(|slice| Book::Learning { slice, plies })
}

fn game(opening: Opening, learner: Color, own: Side, opponent: Side, rng: &mut Rng) -> Game {
    let (white, black) = match learner {
        Color::White => (own, opponent),
        Color::Black => (opponent, own),
    };
    Game {
        seed: rng.next_u64(),
        opening,
        white,
        black,
        white_is_subject: learner.is_white(),
        vary: true,
        adjudication: Adjudication::TRAINING,
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
    }
}
