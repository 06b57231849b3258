//! What a player's own book has them play in a position. The explorer, the bot and the repertoire all ask here.

use evobook_game::{Move, PositionKey};

use super::BookMove;
use crate::{
    archive::MoveCounts,
    learning::{Analysis, Reason},
    people,
};

/// A move that was played once is no habit.
const MIN_GAMES: u64 = 2;
/// With fewer games, the built-in table's move may be there only because it has a name.
const MIN_MASTER_GAMES: f64 = 5.0;

pub(crate) struct Habits<'a> {
    pub key: PositionKey,
    /// The player's own games, in which they were to move here.
    pub games: &'a [MoveCounts],
    pub analysis: &'a Analysis,
    /// The book's rows, as searches and everybody's games weigh them.
    pub moves: &'a [BookMove],
}

pub(crate) struct Choice {
    pub played: Move,
    pub weight: f64,
    pub reason: Reason,
}

impl Habits<'_> {
    /// The moves to play, the heaviest first.
    /// The list is empty where the book's own search decides, and where nothing is known.
    pub fn choose(&self) -> Vec<Choice> {
        let alone = |played, reason| {
            vec![Choice {
                played,
                weight: 1.0,
                reason,
            }]
        };
        let habits = self.habits();
        if let Some(&(usual, _)) = habits.first() {
            return match self.better_than(usual) {
                Some(better) => alone(better, Reason::Correction),
                None => self.share_out(habits),
            };
        }
        if self.analysis.has_answer() {
            return Vec::new();
        }
        if let Some(played) = self
            .masters_move()
            .filter(|&played| self.better_than(played).is_none())
        {
            return alone(played, Reason::Masters);
        }
        let mut tried = self.games.iter().map(|counts| counts.played);
        if let Some(played) =
            tried.find(|&played| self.is_searched(played) && self.better_than(played).is_none())
        {
            return alone(played, Reason::TriedOnce);
        }
        let reviewed = self.analysis.review.as_ref().and_then(|review| review.best);
        reviewed.map_or_else(Vec::new, |(best, _)| alone(best, Reason::Reviewed))
    }

    /// What the player would do untaught: their chief habit, or else a mistake that they have made here.
    pub fn usual(&self) -> Option<Move> {
        let mut tried = self.games.iter().map(|counts| counts.played);
        let habit = self.habits().first().map(|&(played, _)| played);
        habit.or_else(|| tried.find(|&played| self.better_than(played).is_some()))
    }

    /// Whether a search could have found the move to be a mistake.
    pub fn is_searched(&self, played: Move) -> bool {
        self.analysis.loss_in_review(played).is_some()
            || self.analysis.has_answer() && self.analysis.scored(played).is_some()
    }

    /// The move to play in its place, if it is a mistake. A review's word counts first, since the player has read it.
    pub fn better_than(&self, played: Move) -> Option<Move> {
        if self.analysis.loss_in_review(played).is_some() {
            return self.analysis.correction(played);
        }
        let row = self.moves.iter().find(|found| found.played == played)?;
        let (best, _) = self.analysis.best()?;
        row.is_unsound().then_some(best)
    }

    /// The player's habits with their odds, the greatest first.
    /// Of two with equal games, the one that has scored more leads.
    fn habits(&self) -> Vec<(Move, f64)> {
        let mut habits = Vec::new();
        for counts in self.games {
            let games = counts.wdl.games();
            if games >= MIN_GAMES {
                let score = counts.wdl.points(counts.mover) / games as f64;
                habits.push((counts.played, games as f64 + score / 100.0));
            }
        }
        habits.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        habits
    }

    fn share_out(&self, mut habits: Vec<(Move, f64)>) -> Vec<Choice> {
        habits.retain(|&(played, _)| self.better_than(played).is_none());
        let total: f64 = habits.iter().map(|&(_, odds)| odds).sum();
        let choices = habits.into_iter().map(|(played, odds)| Choice {
            played,
            weight: odds / total,
            reason: Reason::Habit,
        });
        choices.collect()
    }

    fn masters_move(&self) -> Option<Move> {
        let known = people::masters(self.key).filter(|&(_, games)| games >= MIN_MASTER_GAMES);
        let (played, _) = known.max_by(|one, other| one.1.total_cmp(&other.1))?;
        Some(played)
    }
}
