//! What a book is worth in the made-up world. No game is played: every line is weighed by its chance.

use evobook_book::{BookView, coverage, people};
use evobook_book_store::StoreError;
use evobook_game::{Move, job::Engine};
use shakmaty::{Chess, Color};

use crate::{
    cluster::{Cluster, Spent},
    players,
    world::World,
};

/// Of rarer lines, only a fair sample is followed.
const MIN_REACH: f64 = 2e-4;

type Figure = (&'static str, fn(&Measures) -> f64);

pub const FIGURES: [Figure; 7] = [
    ("Elo gained against strangers", |book| book.stranger.elo),
    ("Elo gained against its own engine", |book| book.own.elo),
    ("Elo gained against people", |book| book.people.elo),
    ("Answers a game against strangers", |book| {
        book.stranger.answers
    }),
    ("Answers a game against people", |book| book.people.answers),
    ("Percent of the time in short games", |book| {
        100.0 * book.spent.short_games / book.spent.total()
    }),
    ("Positions", |book| book.positions as f64),
];

#[derive(Clone)]
pub struct Measures {
    stranger: Gain,
    own: Gain,
    people: Gain,
    spent: Spent,
    positions: u64,
}

#[derive(Clone, Copy)]
struct Gain {
    elo: f64,
    answers: f64,
}

struct Opponent {
    engine: Engine,
    /// It makes the masters' moves for as long as their table has any.
    knows_theory: bool,
}

impl Measures {
    pub fn of(world: &World, cluster: &Cluster) -> Result<Measures, StoreError> {
        let book = cluster.book();
        let gain = |engine, knows_theory| {
            let opponent = Opponent {
                engine,
                knows_theory,
            };
            opponent.gain_of(world, book)
        };
        let mut against_strangers = Vec::new();
        for number in players::STRANGERS {
            against_strangers.push(gain(players::engine(number), false)?);
        }
        Ok(Measures {
            stranger: Gain::mean(&against_strangers),
            own: gain(players::own_engine(), false)?,
            people: gain(players::engine(1), true)?,
            spent: cluster.spent,
            positions: book.summary.learned_positions,
        })
    }
}

impl Gain {
    fn mean(gains: &[Gain]) -> Gain {
        let count = gains.len() as f64;
        Gain {
            elo: gains.iter().map(|gain| gain.elo).sum::<f64>() / count,
            answers: gains.iter().map(|gain| gain.answers).sum::<f64>() / count,
        }
    }
}

impl Opponent {
    fn gain_of(&self, world: &World, book: BookView) -> Result<Gain, StoreError> {
        let (with, answers) = self.score_of(world, Some(book))?;
        let (without, _) = self.score_of(world, None)?;
        let elo = |score: f64| 400.0 * (score / (1.0 - score)).log10();
        Ok(Gain {
            elo: elo(with) - elo(without),
            answers,
        })
    }

    /// The book's score, and its answers a game.
    fn score_of(&self, world: &World, book: Option<BookView>) -> Result<(f64, f64), StoreError> {
        let mut points = 0.0;
        let mut games = 0.0;
        let answer = |visit: &coverage::Visit| {
            let mut moves = Vec::new();
            if let Some(book) = book {
                moves = weighted_moves(world, book, &visit.position)?;
            }
            if moves.is_empty() {
                points += visit.reach * self.score_out_of_book(world, &visit.position);
                games += visit.reach;
            }
            Ok::<_, StoreError>(moves)
        };
        let replies = |position: &Chess| self.replies(world, position);
        let answers = coverage::walk(&Chess::default(), &Color::ALL, MIN_REACH, replies, answer)?;
        Ok((points / games, answers))
    }

    fn replies(&self, world: &World, position: &Chess) -> Vec<(Move, f64)> {
        let habits = players::habits(world, &self.engine, position);
        let mut theory = people::moves_in(position);
        theory.retain(|(played, _)| self.knows_theory && played.legal_in(position).is_some());
        if theory.is_empty() { habits } else { theory }
    }

    fn score_out_of_book(&self, world: &World, position: &Chess) -> f64 {
        let mut score = world.truth(position).score();
        if self.engine == players::own_engine() {
            score += players::familiarity(world, position);
        }
        score
    }
}

fn weighted_moves(
    world: &World,
    book: BookView,
    position: &Chess,
) -> Result<Vec<(Move, f64)>, StoreError> {
    let mut moves = Vec::new();
    for found in book.moves(position)? {
        if found.weight > 0.0 {
            // The position after it needs its truth.
            world.choice(position, found.played);
            moves.push((found.played, found.weight));
        }
    }
    Ok(moves)
}
