//! How a bot's games and lessons change its book's weights. The bot draws from these weights and no others.
//!
//! A book shrinks results by hundreds of games, since they are other people's. A bot meets the same opponents again,
//! so it must turn from a lost line at once. A win raises no weight, or the bot would soon play one line alone.

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, Wdl};
use shakmaty::{Chess, Color, Position};

use super::{BookMove, BookView};
use crate::{
    archive::{Filter, MoveCounts, Player, Wanted},
    bot::{Notes, bots_of},
    learning::{Node, Reason},
};

/// One loss multiplies a weight by 0.45, and four by 0.14.
const TILT: f64 = 8.0;
const HALF_GAMES: f64 = 4.0;
/// This part of the weight that losses take goes to the best few sound moves that had none. A bot that is outmatched
/// loses with everything, and must not end up in the worst openings for that.
const SPARE_SHARE: f64 = 1.0 / 3.0;
const MAX_SPARES: usize = 2;
/// A losing move is given up once it has less than this share of the greatest weight.
const MIN_ODDS: f64 = 0.1;

impl BookView<'_> {
    /// The moves that a bot has lost with here, and plays no more.
    pub fn barred_moves(&self, position: &Chess) -> Result<Vec<Move>, StoreError> {
        let notes = self.node(PositionKey::of(position))?.bot;
        Ok(notes.map_or(Vec::new(), |notes| notes.barred(&self.summary.archive)))
    }

    /// A move is no more popular for having been made by the bot, or against it.
    pub(super) fn without_bots(
        &self,
        position: &Chess,
        imported: &[MoveCounts],
    ) -> Result<Vec<MoveCounts>, StoreError> {
        let mut others = imported.to_vec();
        for (played, wdl) in self.games_of_bots(position, None)? {
            let Some(counts) = others.iter_mut().find(|counts| counts.played == played) else {
                continue;
            };
            let all = counts.wdl.games().max(1);
            counts.wdl.white = counts.wdl.white.saturating_sub(wdl.white);
            counts.wdl.draws = counts.wdl.draws.saturating_sub(wdl.draws);
            counts.wdl.black = counts.wdl.black.saturating_sub(wdl.black);
            counts.rating_edge *= counts.wdl.games() as f64 / all as f64;
        }
        others.retain(|counts| counts.wdl.games() > 0);
        Ok(others)
    }

    /// The position's moves, with the weights that a bot's lessons and results leave them.
    pub(super) fn steered(
        &self,
        position: &Chess,
        node: &Node,
    ) -> Result<Vec<BookMove>, StoreError> {
        let mut moves = self.merge(position, node)?;
        let games = self.games_of_bots(position, Some(position.turn()))?;
        if node.bot.is_none() && games.is_empty() {
            return Ok(moves);
        }
        if let Some(notes) = &node.bot {
            let barred = notes.barred(&self.summary.archive);
            follow_lessons(&mut moves, position, notes, &barred);
        }
        tilt(&mut moves, &games, position.turn());
        let total: f64 = moves.iter().map(|found| found.weight).sum();
        if total > 0.0 {
            for found in &mut moves {
                found.weight /= total;
            }
        }
        moves.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        Ok(moves)
    }

    fn games_of_bots(
        &self,
        position: &Chess,
        color: Option<Color>,
    ) -> Result<Vec<(Move, Wdl)>, StoreError> {
        let archive = &self.summary.archive;
        let mut games = Vec::new();
        for (name, _) in bots_of(archive) {
            let filter = Filter::of(Player::Named(name.into()), color);
            let selection = archive.select(self.store, position, &filter, Wanted::default())?;
            for found in selection.moves {
                games.push((found.played, found.wdl));
            }
        }
        Ok(games)
    }
}

fn follow_lessons(moves: &mut Vec<BookMove>, position: &Chess, notes: &Notes, barred: &[Move]) {
    for &played in barred {
        if let Some(found) = entry(moves, position, played) {
            found.weight = 0.0;
            found.reason = Some(Reason::LostByBot);
        }
    }
    if moves.iter().any(|found| found.weight > 0.0) {
        return;
    }
    let mut choices = notes.choices.clone();
    choices.retain(|(played, _)| !barred.contains(played));
    for &(played, score) in &choices {
        if let Some(found) = entry(moves, position, played) {
            found.weight = 1.0 / choices.len() as f64;
            found.reason = Some(Reason::FoundByBot);
            found.search.get_or_insert(score);
        }
    }
}

/// The row of a legal move, which is added if need be.
fn entry<'a>(
    moves: &'a mut Vec<BookMove>,
    position: &Chess,
    played: Move,
) -> Option<&'a mut BookMove> {
    played.legal_in(position)?;
    if moves.iter().all(|found| found.played != played) {
        moves.push(BookMove::unknown(played));
    }
    moves.iter_mut().find(|found| found.played == played)
}

fn tilt(moves: &mut [BookMove], games: &[(Move, Wdl)], mover: Color) {
    let mut taken = 0.0;
    for found in moves.iter_mut().filter(|found| found.weight > 0.0) {
        let factor = factor_of(found.played, games, mover);
        if factor < 1.0 {
            taken += found.weight * (1.0 - factor);
            found.weight *= factor;
            found.reason = Some(Reason::LosingForBot);
        }
    }
    if taken == 0.0 {
        return;
    }
    let is_spare = |found: &&mut BookMove| {
        matches!(found.reason, Some(Reason::Outweighed(_))) && found.correction.is_none()
    };
    let spares = Vec::from_iter(moves.iter_mut().filter(is_spare).take(MAX_SPARES));
    let share = SPARE_SHARE * taken / spares.len().max(1) as f64;
    for found in spares {
        found.weight = share * factor_of(found.played, games, mover);
        found.reason = Some(Reason::SpareForBot);
    }
    let greatest = moves.iter().map(|found| found.weight).fold(0.0, f64::max);
    for found in moves {
        if found.reason == Some(Reason::LosingForBot) && found.weight < MIN_ODDS * greatest {
            found.weight = 0.0;
        }
    }
}

/// What the bot's results with a move leave of its weight.
fn factor_of(played: Move, games: &[(Move, Wdl)], mover: Color) -> f64 {
    let mut record = Wdl::default();
    for &(_, wdl) in games.iter().filter(|(known, _)| *known == played) {
        record += wdl;
    }
    let games = record.games() as f64;
    let surplus = record.points(mover) - games / 2.0;
    libm::exp(TILT * surplus.min(0.0) / (games + HALF_GAMES))
}
