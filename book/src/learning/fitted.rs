//! The constants of the learning rule. Scores are shares of a point, for the side that moves.
//!
//! The formulas use only basic operations and `libm`, so that a ledger replays to the same book on every machine.

use evobook_game::Score;

/// The centipawns at which the odds are e to 1.
const CENTIPAWN_SCALE: f64 = 220.0;

/// How far a move's true score lies from what its search promises, against the other moves of its position.
pub const MOVE_DEVIATION: f64 = 0.035;
/// The same for what all moves of a position have in common, such as being well prepared.
pub const POSITION_DEVIATION: f64 = 0.05;
/// What a move is worth for being e times as popular among strong players.
pub const POPULARITY_WORTH: f64 = 0.01;
/// The share of people's games that is granted to a searched move which nobody plays.
pub const LEAST_POPULARITY: f64 = 0.02;

/// How much one kind of game tells of a move's true score.
#[derive(Clone, Copy)]
pub struct Noise {
    /// The standard deviation of one game.
    pub of_a_game: f64,
    /// That of the error which no number of such games removes. A move has one of its own, and shares another with
    /// the other moves of its position.
    pub lasting: f64,
}

pub const SHORT_GAMES: Noise = Noise {
    of_a_game: 0.07,
    lasting: 0.03,
};
pub const WHOLE_GAMES: Noise = Noise {
    of_a_game: 0.38,
    lasting: 0.0,
};
/// Imports and matches, whose players and limits are not the book's. Masters' results choose best when they are
/// shrunk over about 300 games, which this noise does.
pub const OTHERS_GAMES: Noise = Noise {
    of_a_game: 0.6,
    lasting: 0.06,
};

/// A move with a smaller share of others' games is played by its few devotees, so its games count for less.
pub const DEVOTEES_SHARE: f64 = 0.1;

/// A short game ends after this many plies out of book.
pub const SHORT_GAME_PLIES: u16 = 10;
pub const SHORT_GAMES_A_JOB: u32 = 6;
/// A mean forgets what lies further back than about so many games. The book below a move keeps changing, and so may
/// an opponent that has a name.
pub const SHORT_MEMORY: f32 = 48.0;
pub const LIVE_MEMORY: f32 = 150.0;
pub const LONG_MEMORY: f32 = 20_000.0;

/// What the engine's own choice in an opening loses at the book's limit. A search of n times that limit loses this
/// over n to the power below.
pub const LOSS_AT_THE_LIMIT: f64 = 0.018;
pub const LOSS_POWER: f64 = 0.37;

pub fn share_of(score: Score) -> f64 {
    1.0 / (1.0 + libm::exp(-f64::from(score.centipawns()) / CENTIPAWN_SCALE))
}
