//! The games that a book learns from, and whom it meets in them.

use evobook_game::{
    Adjudication, Hash, Limit, Move, Opening, Rng,
    job::{Book, Game, Opener, Side},
};
use shakmaty::{Color, Position};

use super::{
    Request,
    fitted::{
        SHORT_GAME_PLIES, WHOLE_GAMES_SHARE, WHOLE_GAMES_SHARE_AGAINST_THE_NAMED,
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
    /// `reply`, so that a move is not judged by the one reply that the engine happens to like.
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
            match rng.below(3) {
                0 => self.side("book", limit, book),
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
        let stronger = self.limit.for_one_move().times(2 + rng.below(7) as u32);
        let opened = |name, wander_centipawns| Side {
            opener: Some(Box::new(Opener {
                engine: None,
                limit: stronger,
                wander_centipawns,
                moves: None,
            })),
            ..self.side(name, self.limit, None)
        };
        match rng.below(6) {
            0 | 1 => self.side("plain", self.limit, None),
            2 => opened("stronger", 0),
            3 => self.side("book", self.limit, book),
            _ => opened("wanderer", WANDER_CENTIPAWNS),
        }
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
