//! Work for a worker, and what comes back.
//!
//! A task is self-contained: with the blobs that it names, it can be done again at any later time.
//! It never holds a command or a path. The ledger stores these types as `job.proto` does, and
//! checkpoints as JSON, so a new field needs a number there and a default here.

mod commit;
pub mod cpu;
mod engine;
mod recipe;
mod replay;
mod result;

pub use commit::Commit;
pub use engine::{Engine, EngineId};
pub use recipe::{Compiler, Recipe};
pub use replay::PLIES_REPLAYED_BY_DEPTH;
pub use result::{FailureKind, Line, Probed, ResultError, TaskFailure, TaskResult};
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use crate::{Adjudication, Hash, Limit, Move, Opening};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// One game, or a pair that is counted only as a whole.
    Games(Vec<Game>),
    Search(Search),
    Probe(Probe),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Game {
    /// Drives every random choice in the game.
    pub seed: u64,
    pub opening: Opening,
    pub white: Side,
    pub black: Side,
    /// Whether White is the side that the campaign is about: the learner, or the first engine.
    pub white_is_subject: bool,
    /// Makes deterministic engines differ from game to game: each move's node limit varies by up
    /// to 20%, and an engine with a `Seed` option gets one.
    pub vary: bool,
    pub adjudication: Adjudication,
    /// The clocks are as given, whatever the speed of the worker.
    #[serde(default)]
    pub unscaled_clocks: bool,
    /// Whether the record holds each search's nodes.
    #[serde(default)]
    pub counts_nodes: bool,
    /// In a [replay](Task::replay_by_depth): the depth to search at each ply, in place of a side's clock.
    #[serde(default)]
    pub depths: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Side {
    pub name: String,
    pub engine: Engine,
    pub limit: Limit,
    /// The side's book, which is asked before any engine. No book move ever repeats a position.
    pub book: Option<Book>,
    /// Few sides have one, and it would double the size of every game.
    pub opener: Option<Box<Opener>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Book {
    /// The top layer of a [`slice`](crate::slice). It is used until it first has no move, for at
    /// most `plies` after the opening.
    Learning { slice: Hash, plies: u16 },
    /// A Polyglot file, drawn from by weight whenever it has a move.
    Polyglot(Hash),
}

/// A different way of choosing the first moves that no book supplies. It uses no clock time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opener {
    /// The engine that opens. When it is absent, the side's own engine does.
    pub engine: Option<Engine>,
    pub limit: Limit,
    /// Draws among the best root moves by softmax at this temperature; 0 takes the best.
    pub wander_centipawns: u16,
    /// How many of the side's moves the opener makes.
    /// When it is absent, the opener plays for as long as the other side is in book.
    pub moves: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    /// The position after its moves is searched.
    pub opening: Opening,
    pub engine: Engine,
    pub limit: Limit,
    pub multipv: u16,
    /// The only root moves to consider; all when empty.
    pub only: Vec<Move>,
}

/// A preflight: does the engine build, take its options, obey its limit and repeat itself?
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub engine: Engine,
    pub limit: Limit,
    pub chess960: bool,
}

impl Task {
    pub fn games(&self) -> &[Game] {
        if let Task::Games(games) = self {
            games
        } else {
            &[]
        }
    }

    /// Whether its games are cut short to weigh a book's move. Such a job counts as a search, and not as games.
    pub fn is_short_games(&self) -> bool {
        let mut games = self.games().iter();
        games.any(|game| game.adjudication.max_scored_plies.is_some())
    }

    /// The games that it adds to anybody's count.
    pub fn whole_games(&self) -> u64 {
        if self.is_short_games() {
            0
        } else {
            self.games().len() as u64
        }
    }

    /// The top layer of the slice that it plays from.
    pub fn slice(&self) -> Option<Hash> {
        self.games()
            .iter()
            .flat_map(|game| [game.white.book, game.black.book])
            .find_map(|book| match book? {
                Book::Learning { slice, .. } => Some(slice),
                Book::Polyglot(_) => None,
            })
    }

    /// Each engine that the task runs, with its limit.
    pub fn engines(&self) -> impl Iterator<Item = (&Engine, Limit)> {
        let alone = match self {
            Task::Games(_) => None,
            Task::Search(search) => Some((&search.engine, search.limit)),
            Task::Probe(probe) => Some((&probe.engine, probe.limit)),
        };
        let games = self.games().iter();
        let sides = games.flat_map(|game| [&game.white, &game.black]);
        sides.flat_map(Side::engines).chain(alone)
    }

    pub fn has_an_outside_engine(&self) -> bool {
        let mut ids = self.engines().map(|(engine, _)| &engine.id);
        ids.any(|id| !matches!(id, EngineId::Builtin(_)))
    }

    /// The cores that it occupies: sides think in turn.
    pub fn threads(&self) -> u32 {
        self.engines()
            .map(|(engine, _)| engine.threads())
            .max()
            .unwrap_or(1)
    }

    /// A rough duration on a present-day core.
    pub fn rough_millis(&self) -> f64 {
        const MOVES_A_GAME: f64 = 55.0;
        let game = |game: &Game| {
            let replayed = (!game.depths.is_empty()).then_some(game.depths.len() as u16);
            let cut = replayed.or(game.adjudication.max_scored_plies);
            cut.map_or(MOVES_A_GAME, |plies| f64::from(plies) / 2.0)
                * (game.white.limit.rough_millis() + game.black.limit.rough_millis())
        };
        match self {
            Task::Games(games) => games.iter().map(game).sum(),
            Task::Search(search) => search.limit.rough_millis(),
            Task::Probe(_) => 1_000.0,
        }
    }
}

impl Game {
    pub fn side(&self, color: Color) -> &Side {
        color.fold_wb(&self.white, &self.black)
    }

    pub fn is_timed(&self) -> bool {
        self.white.limit.is_timed() || self.black.limit.is_timed()
    }

    pub fn subject(&self) -> Color {
        Color::from_white(self.white_is_subject)
    }
}

impl Side {
    /// A side without a book or an opener.
    pub fn new(name: &str, engine: Engine, limit: Limit) -> Side {
        Side {
            name: name.to_owned(),
            engine,
            limit,
            book: None,
            opener: None,
        }
    }

    /// Each engine that the side runs, with its limit.
    pub fn engines(&self) -> impl Iterator<Item = (&Engine, Limit)> {
        let opener = self
            .opener
            .iter()
            .map(|opener| (opener.engine.as_ref().unwrap_or(&self.engine), opener.limit));
        [(&self.engine, self.limit)].into_iter().chain(opener)
    }
}
