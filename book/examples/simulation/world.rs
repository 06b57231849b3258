//! Chess with made-up values that are known exactly. The moves and what people play are real.
//!
//! A position has a *value*, which searches see through noise that falls with their effort. It also has a *comfort*,
//! which only games show. Both are shares of a point.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use evobook_book::people;
use evobook_game::{Move, PositionKey, Rng};
use shakmaty::{Chess, Position};

/// So many moves of a position are worth a thought, or more where people play more.
const PLAUSIBLE_MOVES: usize = 8;
/// What a move loses for each factor of e in its rank among those, and the spread around that.
const LOSS_BY_RANK: f64 = 0.035;
const LOSS_DEVIATION: f64 = 0.022;
const IMPLAUSIBLE_LOSS: f64 = 0.15;
/// How much of its comfort a position hands on, and what each move adds.
const COMFORT_KEPT: f64 = 0.9;
const COMFORT_DEVIATION: f64 = 0.016;
/// The error in a move's score at the book's limit. It falls by this power of the effort.
const ERROR_AT_THE_LIMIT: f64 = 0.036;
const ERROR_POWER: f64 = 0.22;
/// Each search repeats the errors of those that are this many times as deep, and adds its own.
const OCTAVE: f64 = 4.0;
const OCTAVES: u64 = 9;

#[derive(Default)]
pub struct World {
    truths: RefCell<HashMap<PositionKey, Truth>>,
    choices: RefCell<HashMap<PositionKey, Rc<[Choice]>>>,
    pub seed: u64,
}

/// For the side that is to move.
#[derive(Clone, Copy)]
pub struct Truth {
    pub value: f64,
    pub comfort: f64,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub played: Move,
    /// For the side that makes it.
    pub value: f64,
    /// Seeds all that is random about it.
    pub tag: u64,
}

impl Truth {
    const START: Truth = Truth {
        value: 0.52,
        comfort: 0.0,
    };

    /// What the engine scores against itself from here.
    pub fn score(self) -> f64 {
        self.value + self.comfort
    }
}

impl World {
    pub fn new(seed: u64) -> World {
        World {
            seed,
            ..World::default()
        }
    }

    pub fn truth(&self, position: &Chess) -> Truth {
        let known = self
            .truths
            .borrow()
            .get(&PositionKey::of(position))
            .copied();
        known.unwrap_or(Truth::START)
    }

    /// The plausible moves.
    pub fn choices(&self, position: &Chess) -> Rc<[Choice]> {
        let key = PositionKey::of(position);
        if let Some(known) = self.choices.borrow().get(&key) {
            return known.clone();
        }
        let ranked = self.ranked_moves(position);
        let mut losses = Vec::new();
        for (rank, &played) in ranked.iter().enumerate() {
            let luck = normal(self.tag(key, played), 0);
            losses.push(LOSS_BY_RANK * (rank as f64).ln_1p() + LOSS_DEVIATION * luck);
        }
        let least = losses.iter().copied().fold(f64::INFINITY, f64::min);
        let mut choices = Vec::new();
        for (played, loss) in ranked.into_iter().zip(losses) {
            choices.push(self.make_up(position, played, loss - least));
        }
        let choices: Rc<[Choice]> = choices.into();
        self.choices.borrow_mut().insert(key, choices.clone());
        choices
    }

    /// Of any legal move.
    pub fn choice(&self, position: &Chess, played: Move) -> Choice {
        let choices = self.choices(position);
        let plausible = choices.iter().find(|choice| choice.played == played);
        match plausible {
            Some(&choice) => choice,
            None => self.make_up(position, played, IMPLAUSIBLE_LOSS),
        }
    }

    /// Whoever makes a move does it here, so that the next position has its truth.
    pub fn play(&self, position: &mut Chess, played: Move) {
        self.choice(position, played);
        *position = after(position, played);
    }

    /// A position that several orders of moves reach keeps the truth that the first one gave it.
    fn make_up(&self, position: &Chess, played: Move, loss: f64) -> Choice {
        let before = self.truth(position);
        let tag = self.tag(PositionKey::of(position), played);
        let fresh = Truth {
            value: 1.0 - (before.value - loss).clamp(0.05, 0.95),
            comfort: -COMFORT_KEPT * before.comfort + COMFORT_DEVIATION * normal(tag, 1),
        };
        let next = PositionKey::of(&after(position, played));
        let value = 1.0 - self.truths.borrow_mut().entry(next).or_insert(fresh).value;
        Choice { played, value, tag }
    }

    fn ranked_moves(&self, position: &Chess) -> Vec<Move> {
        let key = PositionKey::of(position);
        let popular = people::moves_in(position);
        let games = |played| {
            let found = popular.iter().find(|&&(known, _)| known == played);
            found.map_or(0, |&(_, games)| games as i64)
        };
        let mut moves = Vec::from_iter(position.legal_moves().into_iter().map(Move::from));
        moves.sort_by_cached_key(|&played| (-games(played), self.tag(key, played)));
        moves.truncate(PLAUSIBLE_MOVES.max(popular.len()));
        moves
    }

    fn tag(&self, key: PositionKey, played: Move) -> u64 {
        Rng::stream(key.short() ^ self.seed, played.0.into()).next_u64()
    }
}

impl Choice {
    /// Its value, as the engine of this number sees it at `factor` times the book's limit.
    pub fn seen_by(&self, engine: u64, factor: f64) -> f64 {
        let mut error = 0.0;
        let mut effort = factor;
        let first = factor.log(OCTAVE).round() as u64;
        for octave in first..first + OCTAVES {
            let variance = search_error(effort).powi(2) - search_error(effort * OCTAVE).powi(2);
            error += variance.sqrt() * normal(self.tag ^ engine, 2 + octave);
            effort *= OCTAVE;
        }
        self.value + error
    }
}

fn search_error(factor: f64) -> f64 {
    ERROR_AT_THE_LIMIT * factor.powf(-ERROR_POWER)
}

pub fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(
        played
            .legal_in(position)
            .expect("only legal moves are made"),
    );
    next
}

/// A standard normal variate that is the same for the same arguments.
pub fn normal(seed: u64, index: u64) -> f64 {
    Rng::stream(seed, index).normal() as f64 / 65_536.0
}
