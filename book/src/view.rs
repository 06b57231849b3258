//! Reading a book: its learned and imported layers as one, straight from the store.

use std::collections::BTreeMap;

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, PositionKey, Score, Wdl};
use shakmaty::{Chess, Position};

use crate::{
    Summary,
    archive::MoveCounts,
    learning::{Node, Reason, Rule, Weighed, likeliest_replies, weigh},
};

/// A book as of its last generation.
#[derive(Clone, Copy)]
pub struct BookView<'a> {
    pub store: &'a dyn Reader,
    pub summary: &'a Summary,
    rule: Rule,
}

/// What a book knows of one move.
#[derive(Clone, Debug, PartialEq)]
pub struct BookMove {
    pub played: Move,
    pub wdl: Wdl,
    /// The probability that the book plays it. A position's weights sum to 1, or are all 0.
    pub weight: f64,
    /// The expected score for the mover.
    pub value: Option<f64>,
    pub reason: Option<Reason>,
    /// Present for the learner's candidates.
    pub search: Option<Score>,
    pub average_rating: Option<u32>,
    /// The ledger's number for the latest game that the cluster played with it.
    pub last_game: Option<u64>,
}

impl<'a> BookView<'a> {
    pub fn of(store: &'a dyn Reader, summary: &'a Summary) -> BookView<'a> {
        BookView {
            store,
            summary,
            rule: summary.rule(),
        }
    }

    /// Weighs moves with another variety than the book's own.
    pub fn with_variety(self, variety: Option<f64>) -> BookView<'a> {
        BookView {
            rule: Rule {
                variety: variety.unwrap_or(self.rule.variety),
                ..self.rule
            },
            ..self
        }
    }

    /// The position's moves, all legal, by weight and then by games.
    pub fn moves(&self, position: &Chess) -> Result<Vec<BookMove>, StoreError> {
        let node = Node::load(self.store, self.summary.edition, PositionKey::of(position))?;
        self.merge(position, &node.unwrap_or_default())
    }

    /// Where the book has no moves, the opponent's that it has an answer to, the likeliest first.
    pub fn moves_or_replies(&self, position: &Chess) -> Result<Vec<BookMove>, StoreError> {
        let key = PositionKey::of(position);
        let node = Node::load(self.store, self.summary.edition, key)?.unwrap_or_default();
        let mut moves = self.merge(position, &node)?;
        let replies = if moves.is_empty() {
            likeliest_replies(key, &node, &[])
        } else {
            Vec::new()
        };
        for legal in replies
            .into_iter()
            .filter_map(|(played, _)| played.legal_in(position))
        {
            let mut next = position.clone();
            next.play_unchecked(legal);
            if self
                .moves(&next)?
                .iter()
                .any(|answer| answer.search.is_some())
            {
                moves.push(BookMove {
                    reason: Some(Reason::Prepared),
                    ..BookMove::unknown(legal.into())
                });
            }
        }
        Ok(moves)
    }

    /// The heaviest move at each turn, or else the most played, until the book ends or repeats.
    pub fn main_line(
        &self,
        start: &Chess,
        most_plies: usize,
    ) -> Result<Vec<shakmaty::Move>, StoreError> {
        let (mut position, mut seen, mut line) =
            (start.clone(), vec![PositionKey::of(start)], Vec::new());
        while line.len() < most_plies {
            let best = self
                .moves_or_replies(&position)?
                .into_iter()
                .next()
                .filter(|best| {
                    best.weight > 0.0
                        || best.wdl.games() > 0
                        || best.reason == Some(Reason::Prepared)
                });
            let Some(legal) = best.and_then(|best| best.played.legal_in(&position)) else {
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

    /// Every learned position that has candidates, in key order, with their weights.
    pub fn learned_weights(
        &self,
    ) -> impl Iterator<Item = Result<(PositionKey, Vec<(Move, f64)>), StoreError>> + use<'a> {
        let book = *self;
        let searched = Node::all(self.store, self.summary.edition)
            .filter(|found| !matches!(found, Ok((_, node)) if node.candidates().next().is_none()));
        searched.map(move |found| {
            let (key, node) = found?;
            Ok((
                key,
                book.weights(key, &node, &book.summary.archive.tallies(book.store, key)?),
            ))
        })
    }

    pub(crate) fn weights(
        &self,
        key: PositionKey,
        node: &Node,
        imported: &[MoveCounts],
    ) -> Vec<(Move, f64)> {
        weigh(&self.rule, key, node, imported)
            .iter()
            .map(|found| (found.played, found.weight))
            .collect()
    }

    /// Weights come from the best evidence there is: candidates, or else imported games, or else
    /// imported Polyglot weights.
    fn merge(&self, position: &Chess, node: &Node) -> Result<Vec<BookMove>, StoreError> {
        let archive = &self.summary.archive;
        let is_legal = |played: Move| played.legal_in(position).is_some();
        let mut counts = archive.tallies(self.store, PositionKey::of(position))?;
        counts.retain(|count| is_legal(count.played));
        let mut given = archive.weights(self.store, position)?;
        given.retain(|&(played, _)| is_legal(played));

        let mut moves = Moves::default();
        for edge in &node.edges {
            let found = moves.entry(edge.played);
            found.wdl = edge.wdl;
            found.search = edge.prior.map(|prior| prior.score);
            found.last_game = Some(edge.last_game).filter(|&number| number > 0);
        }
        for count in &counts {
            let found = moves.entry(count.played);
            found.wdl += count.wdl;
            found.average_rating = count.average_rating;
        }
        let weighed = weigh(&self.rule, PositionKey::of(position), node, &counts);
        for &Weighed {
            played,
            weight,
            value,
            reason,
            ..
        } in &weighed
        {
            let found = moves.entry(played);
            (found.weight, found.value, found.reason) = (weight, Some(value), Some(reason));
        }
        let total: u64 = given.iter().map(|(_, weight)| weight).sum();
        for (played, weight) in given {
            let found = moves.entry(played);
            if weighed.is_empty() && total > 0 {
                found.weight = weight as f64 / total as f64;
            }
        }
        let mut moves: Vec<BookMove> = moves
            .0
            .into_values()
            .filter(|found| is_legal(found.played))
            .collect();
        moves.sort_by(|one, other| {
            other
                .weight
                .total_cmp(&one.weight)
                .then(other.wdl.games().cmp(&one.wdl.games()))
        });
        Ok(moves)
    }
}

#[derive(Default)]
struct Moves(BTreeMap<Move, BookMove>);

impl Moves {
    fn entry(&mut self, played: Move) -> &mut BookMove {
        self.0.entry(played).or_insert(BookMove::unknown(played))
    }
}

impl BookMove {
    fn unknown(played: Move) -> BookMove {
        let wdl = Wdl::default();
        BookMove {
            played,
            wdl,
            weight: 0.0,
            value: None,
            reason: None,
            search: None,
            average_rating: None,
            last_game: None,
        }
    }
}
