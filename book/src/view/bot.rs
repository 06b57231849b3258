//! How a bot's games and lessons change its book's weights. The bot draws from these weights and no others.

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, Wdl};
use shakmaty::{Chess, Color, Position};

use super::{BookMove, BookView};
use crate::{
    archive::{Filter, MoveCounts, Player, Wanted},
    bot::{Notes, bots_of},
    learning::{Node, Reason, Setbacks},
};

/// A weight that does not follow Expected falls by the factor e for each such setback.
const TEMPERATURE: f64 = 0.01;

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
        let games = self.games_of_bots(position, Some(position.turn()))?;
        let notes = node.bot.as_deref();
        let barred = notes.map_or(Vec::new(), |notes| notes.barred(&self.summary.archive));
        let setbacks = Setbacks::new(barred, &games, position.turn());
        let mut moves = self.merge(position, node, &setbacks)?;
        if notes.is_none() && games.is_empty() {
            return Ok(moves);
        }
        bar(&mut moves, position, &setbacks.barred);
        let follows_expected = |found: &BookMove| found.weight > 0.0 && found.expected.is_some();
        if moves.iter().any(follows_expected) {
            return Ok(moves);
        }
        if let Some(notes) = notes
            && moves.iter().all(|found| found.weight == 0.0)
        {
            follow_choices(&mut moves, position, notes, &setbacks.barred);
        }
        tilt(&mut moves, &setbacks);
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
        let mut games: Vec<(Move, Wdl)> = Vec::new();
        for (name, _) in bots_of(archive) {
            let filter = Filter::of(Player::Named(name.into()), color);
            let selection = archive.select(self.store, position, &filter, Wanted::default())?;
            for found in selection.moves {
                match games.iter_mut().find(|(known, _)| *known == found.played) {
                    Some((_, sum)) => *sum += found.wdl,
                    None => games.push((found.played, found.wdl)),
                }
            }
        }
        Ok(games)
    }
}

fn bar(moves: &mut Vec<BookMove>, position: &Chess, barred: &[Move]) {
    for &played in barred {
        if let Some(found) = entry(moves, position, played) {
            found.weight = 0.0;
            found.reason = Some(Reason::LostByBot);
        }
    }
}

/// Gives the weight to the moves that the bot's own engine has found.
fn follow_choices(moves: &mut Vec<BookMove>, position: &Chess, notes: &Notes, barred: &[Move]) {
    let mut choices = notes.choices.clone();
    choices.retain(|(played, _)| !barred.contains(played));
    if choices.is_empty() {
        return;
    }
    // Two engines' scores cannot be compared, so they never share a table.
    let has_scores = moves.iter().any(|found| found.search.is_some());
    for found in moves.iter_mut() {
        found.reason.get_or_insert(Reason::PassedOverByBot);
    }
    for &(played, score) in &choices {
        if let Some(found) = entry(moves, position, played) {
            found.weight = 1.0 / choices.len() as f64;
            found.reason = Some(Reason::FoundByBot);
            if !has_scores {
                found.search = Some(score);
            }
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

/// Lowers the weights that a study, a player's habits or the bot's engine have given, which have no Expected to lower.
fn tilt(moves: &mut [BookMove], setbacks: &Setbacks) {
    for found in moves.iter_mut().filter(|found| found.weight > 0.0) {
        let setback = setbacks.of(found.played);
        if setback > 0.0 {
            found.weight *= libm::exp(-setback / TEMPERATURE);
            found.reason = Some(Reason::LosingForBot);
        }
    }
}
