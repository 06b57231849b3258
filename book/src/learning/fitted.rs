//! The constants of the learning rule. Scores are shares of a point, for the side that moves.
//!
//! Those under *Expected* are measured in real games, by `benchmarks/book_fit.py`, and those of the engine's list in
//! the moves of masters and of other engines, by `benchmarks/book_replies.py`. Those under *Growth* and *Opponents*
//! are chosen in `examples/simulation`, where a third more or less of any of them changes little. Those under
//! *Weights* give the least variety that still reads as a choice, since real games gain by less of it.
//!
//! The formulas use only basic operations and `libm`, so that a ledger replays to the same book on every machine.

use std::sync::LazyLock;

use evobook_game::{Score, Z95};

use crate::Summary;

// Expected

/// The centipawns at which the odds are e to 1. A score says less in the opening than some moves into a game.
const SEARCH_SCALE: f64 = 200.0;
const GAME_SCALE: f64 = 130.0;

/// How far a move's true score lies from its prior, against the other moves of its position.
pub const MOVE_DEVIATION: f64 = 0.035;
/// How far the part of the true score that all moves of a position have in common lies from its prior.
pub const POSITION_DEVIATION: f64 = 0.07;
/// The same where no move has a score, so that a side may be a piece up. In the first 24 plies of amateurs' games, the
/// share that a search promises deviates by 0.13, which adds to the deviation above.
pub const UNSEARCHED_POSITION_DEVIATION: f64 = 0.15;
/// What a move is worth for being e times as popular among masters. Under half of it shows in games without a book.
/// The rest is that people's replies to it can be foreseen. It equals the usual variety, so that the weights of
/// unsearched moves with like results are in proportion to their games.
pub const POPULARITY_WORTH: f64 = 0.01;
/// Popularity has half of that worth in a position with this many games. A few games, or a name, say little of a move.
pub const HALF_POPULARITY_GAMES: f64 = 20.0;
/// The share of masters' games that is granted to a searched move which nobody plays.
pub const MIN_POPULARITY: f64 = 0.02;
/// What a move is worth for having e times as many answers prepared after it. That adds most of an answer to a game,
/// and an answer gains 3 to 4 Elo.
pub const PREPARATION_WORTH: f64 = 0.005;

/// How much one kind of game tells of a move's true score.
#[derive(Clone, Copy)]
pub struct Noise {
    /// The standard deviation of one game.
    pub of_a_game: f64,
    /// The standard deviation of a move's own error, which no number of such games removes.
    pub lasting: f64,
}

/// The lasting error is fitted to games against a stranger, who does not share the habits of the book's own engine.
/// Books that take it to be half as large gain less.
pub const SHORT_GAMES: Noise = Noise {
    of_a_game: 0.06,
    lasting: 0.045,
};
/// The error that all of a position's moves share in short games, which end before most of an advantage shows.
pub const SHORT_BIAS: f64 = 0.07;

/// How a book learns from its whole games.
#[derive(Clone, Copy)]
pub struct WholeGames {
    /// The bare result's share of a game's value. The rest is that result steadied by the engines' scores.
    pub share_of_the_result: f64,
    pub noise: Noise,
    /// A mean forgets what lies further back than about so many games.
    pub memory: f32,
}

/// The usual opponents differ from the book's engine only in their openings, so the rest of a game is luck. A bare
/// result deviates by 0.42 and a steadied one by 0.15, around nearly the same mean. These opponents only stand in for
/// those whom the book will meet, which leaves a lasting error. It is not fitted, but taken to be that of short games.
/// The book below a move keeps growing, so old games fade.
pub const AGAINST_THE_USUAL: WholeGames = WholeGames {
    share_of_the_result: 0.25,
    noise: Noise {
        of_a_game: 0.19,
        lasting: 0.045,
    },
    memory: 400.0,
};
/// A named opponent is the very one whom the book will meet. He may have a weakness that shows only late in a game,
/// which the scores of its first moves would hide, and he may change.
pub const AGAINST_THE_NAMED: WholeGames = WholeGames {
    share_of_the_result: 0.75,
    noise: Noise {
        of_a_game: 0.38,
        lasting: 0.0,
    },
    memory: 150.0,
};

impl WholeGames {
    pub fn of(book: &Summary) -> WholeGames {
        if book.has_named_opponents() {
            AGAINST_THE_NAMED
        } else {
            AGAINST_THE_USUAL
        }
    }
}

/// Imports and matches, whose players and limits are not the book's. Masters' results choose best when they are
/// shrunk over about 300 games, which this noise does.
pub const OTHERS_GAMES: Noise = Noise {
    of_a_game: 0.6,
    lasting: 0.08,
};
/// The error that all of a position's moves share in such games. A move's own is greater, since each has its own players.
pub const OTHERS_BIAS: f64 = 0.04;
/// A move with a smaller share of others' games is played by its few devotees, so its games count for less.
pub const DEVOTEES_SHARE: f64 = 0.1;

/// A short game ends after this many plies out of book. From 6 to 16 tell about as much.
pub const SHORT_GAME_PLIES: u16 = 8;
/// A mean forgets what lies further back than about so many games, since the book below a move keeps changing.
pub const SHORT_MEMORY: f32 = 96.0;
/// The games of matches do not depend on the book, so they hardly fade.
pub const MATCH_MEMORY: f32 = 20_000.0;

// Weights

/// Where the book has searched, the temperature is this part of its variety.
pub const SEARCHED_TEMPERATURE: f64 = 0.3;
/// Smaller weights, as shares of the greatest, become 0.
pub const MIN_SEARCHED: f64 = 0.1;
pub const MIN_UNSEARCHED: f64 = 0.005;
/// At the usual variety, a position keeps n runners-up in play if this share of all games, times n squared, reaches
/// it. That is two at the start, and one after 1. e4 or 1. d4.
pub const SHARE_FOR_A_RUNNER_UP: f64 = 0.24;
/// The nth of them has at least this share of what the leading moves have, over n.
pub const ODDS_OF_A_RUNNER_UP: f64 = 0.135;
/// A move whose Expected is further behind is a runner-up only while it lies within the best move's interval.
pub const CLEAR_LEAD: f64 = 0.035;
/// The 95% interval of the gap between two moves is never wider. A wider one of a single move comes from doubt about
/// the whole position, which is no reason to keep a runner-up.
pub const SURE_LEAD: f64 = Z95 * std::f64::consts::SQRT_2 * MOVE_DEVIATION;

// Growth

/// What the engine's own choice in an opening loses at the book's limit. A search of n times that limit loses this
/// over n to the power below.
pub const LOSS_AT_THE_LIMIT: f64 = 0.018;
pub const LOSS_POWER: f64 = 0.37;
/// A better move must be prepared anew, so a search that finds it keeps only this share of its gain.
pub const KEPT_AFTER_A_CHANGE: f64 = 0.4;
/// Scoring a move that this share of people play is worth as much as a first answer. It keeps the book in theory.
pub const FAVOURITE_SHARE: f64 = 0.45;
/// A move's share of amateurs' games counts for this much in that, since it is less often the best move.
pub const WORTH_OF_AMATEURS: f64 = 0.4;
/// What the second-best move by search is worth as a candidate. The nth is worth this over (n - 1) squared.
pub const SECOND_CANDIDATE: f64 = 0.003;
/// A move's Expected may be this far off for reasons that no game measures, so no choice is ever closed for good.
pub const OPEN_MARGIN: f64 = 0.01;
/// A smaller difference between two searches is their usual noise.
pub const MIN_DISAGREEMENT: f64 = 0.015;
/// The chance that a score which contradicts a deeper one above it is itself the wrong one.
pub const WRONG_BELOW: f64 = 0.25;
/// The share of games in which people play both sides. They give answers outside the book's own repertoire.
pub const BOTH_SIDES: f64 = 0.15;
/// The reach beyond a position that is yet to be searched is a guess, which counts for this much.
pub const GUESSED_REACH: f64 = 0.5;
pub const SHORT_GAMES_A_JOB: u32 = 4;
/// The share of short games in which the built-in engine meets itself without its network.
pub const CLASSICAL_SHARE: f64 = 0.75;
/// The share of short games that begin with a reply which is drawn by its chance. In the others the opponent finds its
/// own, which tells the book what to expect.
pub const DRAWN_REPLIES_SHARE: f64 = 0.5;
/// The share of the time that whole games get. Short ones tell more for a tenth of the cost, but only whole ones show
/// what a named opponent does late in a game.
pub const WHOLE_GAMES_SHARE: f64 = 0.05;
pub const WHOLE_GAMES_SHARE_AGAINST_THE_NAMED: f64 = 0.15;
pub const WHOLE_GAMES_SHARE_WHEN_ASKED_FOR: f64 = 0.4;

// Opponents

/// One kind of opponent. Each source of replies has a *say* in the chance of his next reply. A source with n games has
/// n / (n + 4) of its say, and the engine needs no games.
#[derive(Clone, Copy)]
pub struct KindOfOpponent {
    /// The share of all games that the book prepares to play against this kind.
    pub share: f64,
    pub say_of_masters: f64,
    pub say_of_amateurs: f64,
    pub say_of_the_engine: f64,
    /// The say of the training opponents of a book that has no named ones.
    pub say_of_usual_opponents: f64,
}

const MASTERS: KindOfOpponent = KindOfOpponent {
    share: 0.4,
    say_of_masters: 1.8,
    say_of_amateurs: 0.05,
    say_of_the_engine: 0.15,
    say_of_usual_opponents: 0.15,
};
const AMATEURS: KindOfOpponent = KindOfOpponent {
    share: 0.2,
    say_of_masters: 0.3,
    say_of_amateurs: 1.4,
    say_of_the_engine: 0.25,
    say_of_usual_opponents: 0.3,
};
const ENGINES: KindOfOpponent = KindOfOpponent {
    share: 0.4,
    say_of_masters: 0.4,
    say_of_amateurs: 0.15,
    say_of_the_engine: 1.1,
    say_of_usual_opponents: 1.2,
};
pub const KINDS_OF_OPPONENTS: [KindOfOpponent; 3] = [MASTERS, AMATEURS, ENGINES];
/// These sources tell whom this very book will meet, so they outweigh the others with every kind.
pub const SAY_OF_NAMED_OPPONENTS: f64 = 3.0;
pub const SAY_OF_IMPORTS: f64 = 3.0;
pub const HALF_SAY_GAMES: f64 = 4.0;

// The engine's list of replies

/// A reply is e times as rare for each so many centipawns that the engine puts it below its best.
pub const REPLY_CENTIPAWNS: f64 = 45.0;
/// It is also rarer by its rank in the list, to this power.
pub const REPLY_RANK_POWER: f64 = 0.6;
/// How often an opponent does not make the engine's best move. It falls by this power of the length of the list.
const UNFORESEEN_BY_THE_BEST: f64 = 0.65;
const UNFORESEEN_POWER: f64 = 0.7;
/// Each line of the list gets this part of a first search. Twice as much foresees no more.
pub const EFFORT_OF_A_REPLY: f64 = 0.125;

/// How often an opponent makes one of the engine's `width` best moves.
pub fn foreseen_by_a_list(width: u16) -> f64 {
    1.0 - UNFORESEEN_BY_THE_BEST * libm::pow(width.max(1).into(), -UNFORESEEN_POWER)
}

/// The share of the point that a search with this score promises.
pub fn share_of(score: Score) -> f64 {
    logistic(f64::from(score.centipawns()) / SEARCH_SCALE)
}

/// What a score in the course of a game promises.
pub fn share_in_a_game(score: Score) -> f64 {
    // A whole game asks for a hundred of these, nearly all within ten pawns.
    const USUAL: i32 = 1_000;
    static USUAL_SHARES: LazyLock<Vec<f64>> =
        LazyLock::new(|| (-USUAL..=USUAL).map(share).collect());
    fn share(centipawns: i32) -> f64 {
        logistic(f64::from(centipawns) / GAME_SCALE)
    }
    match score.centipawns() {
        usual if usual.abs() <= USUAL => USUAL_SHARES[(usual + USUAL) as usize],
        decisive => share(decisive),
    }
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}
