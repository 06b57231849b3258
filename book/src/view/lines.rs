//! How a book goes on from a position: by its own moves, or else by the replies that it expects.

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey};
use shakmaty::{Chess, Position};

use super::{BookMove, BookView};
use crate::learning::{Node, Practice, Reason, likeliest_replies};

impl BookView<'_> {
    /// The book's moves. Where the book has none to play, this adds the opponent's likely moves that it has an
    /// answer to. Those come first, and the unsound moves come last.
    pub fn moves_or_replies(&self, position: &Chess) -> Result<Vec<BookMove>, StoreError> {
        let key = PositionKey::of(position);
        let node = self.node(key)?;
        let mut others = self.steered(position, &node)?;
        if others.iter().any(|found| found.weight > 0.0) {
            return Ok(others);
        }
        let mut moves = Vec::new();
        for (played, _) in likeliest_replies(self.summary, &node, &Practice::of(key, &[])) {
            let Some(legal) = played.legal_in(position) else {
                continue;
            };
            let mut next = position.clone();
            next.play_unchecked(legal);
            if self.node(PositionKey::of(&next))?.analysis.has_answer() {
                let place = others.iter().position(|found| found.played == played);
                let mut found =
                    place.map_or(BookMove::unknown(played), |place| others.remove(place));
                found.reason = Some(Reason::Prepared);
                moves.push(found);
            }
        }
        moves.append(&mut others);
        self.judge_by_search(&mut moves, &node);
        moves.sort_by_key(BookMove::is_unsound);
        Ok(moves)
    }

    /// A likely reply may be a blunder, and must read as one.
    fn judge_by_search(&self, moves: &mut [BookMove], node: &Node) {
        let Some((best, finding)) = node.analysis.best() else {
            return;
        };
        for found in moves {
            let Some(search) = found.search else {
                continue;
            };
            let loss = finding.score.centipawns() - search.centipawns();
            if found.played == best {
                found.reason = Some(Reason::BestKnown);
            } else if loss > self.rule.risk.into() {
                found.reason = Some(Reason::Unsound(loss));
            } else if found.reason.is_none() {
                found.reason = Some(Reason::Unweighed);
            }
        }
    }

    /// The heaviest move at each turn, or else the likeliest sound one, until the book ends or repeats. In a book
    /// that has trained against somebody, the other side makes the reply that it is likeliest to meet.
    pub fn main_line(
        &self,
        start: &Chess,
        most_plies: usize,
    ) -> Result<Vec<shakmaty::Move>, StoreError> {
        let mut position = start.clone();
        let mut seen = vec![PositionKey::of(start)];
        let mut line = Vec::new();
        while line.len() < most_plies {
            let is_the_rivals_turn = line.len() % 2 == 1 && self.summary.has_named_opponents();
            let played = if is_the_rivals_turn {
                self.likeliest_reply(&position)?
            } else {
                self.heaviest_move(&position)?
            };
            let Some(legal) = played.and_then(|played| played.legal_in(&position)) else {
                break;
            };
            position.play_unchecked(legal);
            if seen.contains(&PositionKey::of(&position)) {
                break;
            }
            seen.push(PositionKey::of(&position));
            line.push(legal);
        }
        Ok(line)
    }

    fn heaviest_move(&self, position: &Chess) -> Result<Option<Move>, StoreError> {
        let moves = self.moves_or_replies(position)?;
        let best = moves.iter().find(|found| {
            let is_foreseen = matches!(found.reason, Some(Reason::Prepared | Reason::BestKnown));
            found.weight > 0.0 || found.wdl().games() > 0 || is_foreseen
        });
        Ok(best.map(|best| best.played))
    }

    fn likeliest_reply(&self, position: &Chess) -> Result<Option<Move>, StoreError> {
        let key = PositionKey::of(position);
        let replies = likeliest_replies(self.summary, &self.node(key)?, &Practice::of(key, &[]));
        Ok(replies.first().map(|&(played, _)| played))
    }
}
