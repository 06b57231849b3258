//! What a bot's own games have shown in one position.
//!
//! A book shrinks imported results by hundreds of games, since they are other people's. A bot meets the same opponents
//! again, so it must turn from a lost line at once. A win raises nothing, or the bot would soon play one line alone.

use evobook_game::{Move, Wdl};
use shakmaty::Color;

/// A bot that is outmatched loses with everything, and must not end up in the worst openings for that.
const MAX_SETBACK: f64 = 0.05;
/// A move that has lost this many games, and nothing else, has half of the greatest setback.
const HALF_GAMES: f64 = 3.0;

#[derive(Default)]
pub(crate) struct Setbacks {
    /// The moves with which a lost game went wrong.
    pub barred: Vec<Move>,
    by_move: Vec<(Move, f64)>,
}

impl Setbacks {
    /// `games` has each move once.
    pub fn new(barred: Vec<Move>, games: &[(Move, Wdl)], mover: Color) -> Setbacks {
        let mut by_move = Vec::new();
        for &(played, record) in games {
            let count = record.games() as f64;
            let losses_less_wins = count - 2.0 * record.points(mover);
            if losses_less_wins > 0.0 {
                let setback = MAX_SETBACK * losses_less_wins / (count + HALF_GAMES);
                by_move.push((played, setback));
            }
        }
        Setbacks { barred, by_move }
    }

    /// The share of the point that the bot's losses take off the move's Expected.
    pub fn of(&self, played: Move) -> f64 {
        let found = self.by_move.iter().find(|(known, _)| *known == played);
        found.map_or(0.0, |&(_, setback)| setback)
    }
}
