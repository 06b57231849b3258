//! Whom a book is tried against.

use evobook_book::Training;
use evobook_game::{
    Limit,
    job::{Engine, EngineId, Opener, Side},
};
use serde::{Deserialize, Serialize};

use crate::{engine_text::OPENER_MOVES, parts::Invalid};

const LONGER_FACTOR: u32 = 4;
const OPENER_FACTOR: u32 = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The side under test, without a book.
    pub player: Side,
    pub opponent: Side,
    pub held_out: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialKind {
    Bookless,
    Trained,
    HeldOut,
    Longer,
}

/// What the author has asked for.
pub struct Opponents {
    /// The usual trials to play.
    pub kinds: Vec<TrialKind>,
    pub against: Vec<Side>,
    /// These opponents take the place of the usual held-out one.
    pub held_out: Vec<Side>,
    /// Stockfish, where a worker will have it, to pick the first moves of the usual held-out opponent.
    pub stockfish: Option<EngineId>,
}

impl Opponents {
    pub fn trials(
        self,
        book: &str,
        training: &Training,
        limit: Limit,
    ) -> Result<Vec<Trial>, Invalid> {
        let player = Side::new(&format!("book {book}"), training.engine.clone(), limit);
        let bookless = Side {
            name: "no book".into(),
            ..player.clone()
        };
        let is_known = |side: &Side| {
            let mut known = training.against.iter().chain([&bookless]);
            known.any(|known| {
                (&known.engine, known.book, &known.opener)
                    == (&side.engine, side.book, &side.opener)
            })
        };
        if let Some(known) = self.held_out.iter().find(|side| is_known(side)) {
            return Err(format!(
                "the book has trained against {}, so that is not held out",
                known.name
            ));
        }
        let wants = |kind| self.kinds.contains(&kind);
        let mut opponents = Vec::from_iter(wants(TrialKind::Bookless).then(|| bookless.clone()));
        opponents.extend(
            training
                .against
                .iter()
                .filter(|_| wants(TrialKind::Trained))
                .map(|side| Side {
                    limit: if side.limit == training.limit {
                        limit
                    } else {
                        side.limit
                    },
                    ..side.clone()
                }),
        );
        opponents.extend(self.against.iter().chain(&self.held_out).cloned());
        if self.held_out.is_empty() && wants(TrialKind::HeldOut) {
            let opened = |name, engine, limit| {
                let opener = Opener {
                    engine,
                    limit,
                    wander_centipawns: 0,
                    moves: Some(OPENER_MOVES),
                };
                Side {
                    name,
                    opener: Some(Box::new(opener)),
                    ..bookless.clone()
                }
            };
            let once = limit.for_one_move();
            let deeper = limit.for_one_move().times(OPENER_FACTOR);
            let by_stockfish = self
                .stockfish
                .clone()
                .map(|id| opened("opened by stockfish".into(), Some(Engine::new(id)), once));
            let unknown = by_stockfish.filter(|side| !is_known(side));
            opponents.push(
                unknown.unwrap_or_else(|| opened(format!("opened at {deeper}"), None, deeper)),
            );
        }
        let trial = |opponent| Trial {
            player: player.clone(),
            held_out: !is_known(&opponent),
            opponent,
        };
        let mut trials: Vec<Trial> = opponents.into_iter().map(trial).collect();
        if wants(TrialKind::Longer) {
            let longer = |side: &Side| Side {
                limit: limit.times(LONGER_FACTOR),
                ..side.clone()
            };
            trials.push(Trial {
                player: longer(&player),
                opponent: longer(&bookless),
                held_out: false,
            });
        }
        if trials.is_empty() {
            return Err(format!(
                "the book {book:?} has trained against no named opponent"
            ));
        }
        Ok(trials)
    }
}
