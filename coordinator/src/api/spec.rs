use evobook_book_store::Training;
use evobook_game::{
    Adjudication, Hash, Limit, Move, Opening,
    job::{Engine, Side},
};
use serde::{Deserialize, Serialize};

use crate::stats::{Sprt, spsa::Parameter};

/// A campaign as its author asks for it. Every engine and file is already pinned by hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Made up from the plan when empty.
    pub name: String,
    pub notes: String,
    /// Workers serve the highest priority that they can.
    pub priority: i32,
    /// Its share of their time among campaigns of equal priority; 100 is usual.
    pub share: u32,
    pub seed: u64,
    /// Gives work that cannot be audited to untrusted contributors too.
    pub allow_untrusted: bool,
    /// Receives the campaign's JSON in a POST when it ends.
    pub webhook: Option<String>,
    pub plan: Plan,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    Evolve(Evolve),
    /// A match, a tournament or, with an SPRT, a test.
    Match(Match),
    Tune(Tune),
    Selfplay(Selfplay),
    Analyse(Analyse),
    Prove(Prove),
}

/// With neither `games` nor `seconds`, it runs until stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evolve {
    pub book: String,
    pub games: Option<u64>,
    /// Time spent running.
    pub seconds: Option<u64>,
    pub from: Opening,
    pub training: Training,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub players: Vec<Side>,
    /// The first player meets each other one, and they do not meet each other.
    pub gauntlet: bool,
    /// In all, rounded up to whole pairs. Only a test may have none.
    pub games: Option<u64>,
    pub sprt: Option<Sprt>,
    /// After a pass, the same test starts again at this limit.
    pub then: Option<Limit>,
    /// The players, by index, that keep their own limit in that second test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep_limit: Vec<usize>,
    pub conditions: Conditions,
    /// Adds the games to this book's counts.
    pub into_book: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tune {
    pub player: Side,
    pub parameters: Vec<Parameter>,
    pub games: u64,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selfplay {
    pub player: Side,
    pub games: u64,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analyse {
    pub engine: Engine,
    pub limit: Limit,
    pub multipv: u16,
    /// A blob of [`Problem`]s as a JSON array.
    pub problems: Hash,
}

/// A position to analyse, with its answers when it comes from a suite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub id: Option<String>,
    pub position: Opening,
    pub best: Vec<Move>,
    pub avoid: Vec<Move>,
    /// Moves to mate, negative when the mover is mated.
    pub mate: Option<i16>,
}

/// Plays each trial with a book and without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prove {
    pub book: String,
    /// The book as a Polyglot blob.
    pub pinned: Hash,
    /// For each trial: this many games with the book, and as many without.
    pub games: u64,
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// Without a book.
    pub player: Side,
    pub opponent: Side,
    pub held_out: bool,
}

/// How the games of an engine test begin and end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// The built-in set when absent.
    pub openings: Option<OpeningSet>,
    /// Takes the openings in file order and not shuffled.
    pub in_order: bool,
    /// Without a set, games start from random Chess960 positions.
    pub chess960: bool,
    /// Random moves after each opening.
    pub random_plies: u8,
    /// Varies node limits and seeds engines, so that a repeated opening gives a new game.
    pub vary: bool,
    pub adjudication: Adjudication,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpeningSet {
    pub name: String,
    /// A blob of [`Opening`]s as a JSON array.
    pub blob: Hash,
}
