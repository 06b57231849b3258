//! What people play in one position: masters, amateurs, and the players of the book's imports.

use evobook_game::{Move, PositionKey};

use super::fitted::{HALF_SAY_GAMES, WORTH_OF_AMATEURS};
use crate::{archive::MoveCounts, people};

pub(crate) struct Practice<'a> {
    key: PositionKey,
    masters: Vec<(Move, f64)>,
    pub imported: &'a [MoveCounts],
}

impl<'a> Practice<'a> {
    pub fn of(key: PositionKey, imported: &'a [MoveCounts]) -> Practice<'a> {
        Practice {
            key,
            masters: Vec::from_iter(people::masters(key)),
            imported,
        }
    }

    pub(super) fn games_of_masters(&self) -> &[(Move, f64)] {
        &self.masters
    }

    pub(super) fn games_of_amateurs(&self) -> Vec<(Move, f64)> {
        Vec::from_iter(people::amateurs(self.key))
    }

    pub(super) fn games_of_imports(&self) -> Vec<(Move, f64)> {
        let imported = self.imported.iter();
        Vec::from_iter(imported.map(|counts| (counts.played, counts.wdl.games() as f64)))
    }

    /// The share of all games that reach the position.
    pub(super) fn reach(&self) -> f64 {
        total(&self.masters) / people::all_games_of_masters()
    }

    /// The games that [`popularity`](Self::popularity) is counted from.
    pub(super) fn games(&self) -> f64 {
        let imported: u64 = self.imported.iter().map(|counts| counts.wdl.games()).sum();
        total(&self.masters) + imported as f64
    }

    /// Each move's share of masters' and imported games, short of 1 where they are few.
    pub(super) fn popularity(&self) -> Vec<(Move, f64)> {
        let mut moves = self.masters.clone();
        for (played, games) in self.games_of_imports() {
            add(&mut moves, played, games);
        }
        let all = self.games() + 1.0;
        for (_, games) in &mut moves {
            *games /= all;
        }
        moves
    }

    /// Each move's greatest share: by popularity, among amateurs, or in the imported games. The masters' table must
    /// not hide a player's favourite from the searches.
    pub(super) fn prominence(&self) -> Vec<(Move, f64)> {
        let mut moves = self.popularity();
        let sources = [
            (1.0, self.games_of_imports()),
            (WORTH_OF_AMATEURS, self.games_of_amateurs()),
        ];
        for (say, source) in sources {
            let all = total(&source) + HALF_SAY_GAMES;
            for (played, games) in source {
                let share = say * games / all;
                match moves.iter_mut().find(|(known, _)| *known == played) {
                    Some((_, greatest)) => *greatest = greatest.max(share),
                    None => moves.push((played, share)),
                }
            }
        }
        moves
    }
}

pub(super) fn total(moves: &[(Move, f64)]) -> f64 {
    moves.iter().map(|(_, amount)| amount).sum()
}

pub(super) fn add(moves: &mut Vec<(Move, f64)>, played: Move, amount: f64) {
    match moves.iter_mut().find(|(known, _)| *known == played) {
        Some((_, sum)) => *sum += amount,
        None => moves.push((played, amount)),
    }
}
