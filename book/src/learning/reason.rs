//! Why a move has its weight, in one sentence that follows from the numbers in its row.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// The move's Search lies this many centipawns below the best one's.
    Unsound(i32),
    OnlySound,
    /// It is the only move with games, and has no Search.
    OnlyPlayed,
    Highest,
    /// The move's Expected is lower than the best by this share of a point, and it has some weight.
    Close(f64),
    /// The same, but it has its weight only because many games reach its position.
    RunnerUp(f64),
    /// The move's Expected is lower than the best by this share of a point, and it has no weight.
    Outweighed(f64),
    Unsearched,
    /// A game of the book's bot went wrong with it.
    LostByBot,
    FoundByBot,
    LosingForBot,
    PassedOverByBot,
    /// A study or a Polyglot file has given it its weight.
    Chosen,
    /// It is an opponent's move, which the book has an answer to.
    Prepared,
    /// It has the best Search in a position where the book has yet to look for a move of its own.
    BestKnown,
    /// It is another sound move in such a position.
    Unweighed,
    /// The rest are for a player's own moves, in their book.
    Habit,
    /// A review has found it to lose so many centipawns.
    Mistake(i32),
    Correction,
    Masters,
    TriedOnce,
    Reviewed,
    NoHabit,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Reason::Unsound(loss @ ..1_000) => {
                write!(f, "Search puts it {loss} cp below the best.")
            }
            Reason::Unsound(_) => f.write_str("Search puts it far below the best."),
            Reason::OnlySound => f.write_str("No other move is known to be sound."),
            Reason::OnlyPlayed => f.write_str("No other sound move has been played here."),
            Reason::Highest => f.write_str("No sound move has a higher Expected."),
            Reason::Close(..0.0005) => f.write_str("It is level with the best."),
            Reason::Close(gap) => write!(f, "It is only {} behind the best.", Points(gap)),
            Reason::RunnerUp(gap) => {
                write!(f, "It is {} behind, but kept as a runner-up.", Points(gap))
            }
            Reason::Outweighed(gap) => write!(f, "It is {} behind the best.", Points(gap)),
            Reason::Unsearched => f.write_str("It has not been searched."),
            Reason::LostByBot => f.write_str("A game that the bot lost went wrong with it."),
            Reason::FoundByBot => f.write_str("The bot's own engine chose it."),
            Reason::LosingForBot => f.write_str("The bot has been losing with it."),
            Reason::PassedOverByBot => f.write_str("The bot's own engine chose another move."),
            Reason::Chosen => f.write_str("An imported study or book chose it."),
            Reason::BestKnown => f.write_str("It is the best known. Weights need a search here."),
            Reason::Unweighed => f.write_str("It is sound. Weights need a search here."),
            Reason::Habit => f.write_str("It is the player's habit, and no search has faulted it."),
            Reason::Mistake(loss) => write!(f, "A review found that it loses {loss} cp."),
            Reason::Correction => f.write_str("It is better than the player's habit."),
            Reason::Masters => f.write_str("The player has no habit here, and masters choose it."),
            Reason::TriedOnce => f.write_str("The player has tried it once, and it is sound."),
            Reason::Reviewed => {
                f.write_str("The player has no habit here, and a review found it best.")
            }
            Reason::NoHabit => f.write_str("The player's repertoire has another move."),
            Reason::Prepared => f.write_str("The book has an answer to it."),
        }
    }
}

struct Points(f64);

impl fmt::Display for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}%", 100.0 * self.0)
    }
}
