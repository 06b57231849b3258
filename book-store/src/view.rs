//! Reading a book: its learned and imported layers as one, straight from the store.

use std::collections::BTreeMap;

use evobook_game::{Move, PositionKey, Score, Wdl};
use shakmaty::{Chess, Position};

use crate::{
    Store, StoreError, Summary,
    learning::{Estimate, Inherited, Node, PRIOR_GAMES, Rule, to_fixed},
};

const MOST_FAVOURITES: usize = 3;

/// A book as of its last generation.
#[derive(Clone, Copy)]
pub struct BookView<'a> {
    pub store: &'a dyn Store,
    pub summary: &'a Summary,
    pub(crate) rule: Rule,
}

/// What a book knows of one move.
#[derive(Clone, Debug, PartialEq)]
pub struct BookMove {
    pub played: Move,
    pub wdl: Wdl,
    /// The probability that the book plays it. A position's weights sum to 1, or are all 0.
    pub weight: f64,
    /// The expected score for the mover that the weight follows from.
    pub value: Option<f64>,
    /// Present for the learner's candidates.
    pub search: Option<Score>,
    pub average_rating: Option<u32>,
    /// The ledger's number for the latest game that the cluster played with it.
    pub last_game: Option<u64>,
}

impl<'a> BookView<'a> {
    pub fn of(store: &'a dyn Store, summary: &'a Summary) -> BookView<'a> {
        BookView { store, summary, rule: summary.rule() }
    }

    /// Weighs moves with another variety than the book's own.
    pub fn with_variety(self, variety: Option<f64>) -> BookView<'a> {
        BookView { rule: Rule { variety: variety.unwrap_or(self.rule.variety), ..self.rule }, ..self }
    }

    /// The position's moves, all legal, by weight and then by games.
    pub fn moves(&self, position: &Chess) -> Result<Vec<BookMove>, StoreError> {
        let node = Node::load(self.store, self.summary.edition, PositionKey::of(position))?;
        self.merge(position, &node.unwrap_or_default())
    }

    /// The heaviest move at each turn, or else the most played, until the book ends or repeats.
    pub fn main_line(&self, start: &Chess, most_plies: usize) -> Result<Vec<shakmaty::Move>, StoreError> {
        let (mut position, mut seen, mut line) = (start.clone(), vec![PositionKey::of(start)], Vec::new());
        while line.len() < most_plies {
            let best = self
                .moves(&position)?
                .into_iter()
                .next()
                .filter(|best| best.weight > 0.0 || best.wdl.games() > 0);
            let Some(legal) = best.and_then(|best| best.played.legal_in(&position)) else { break };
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
        let rule = self.rule;
        let weighed = move |(key, node): (PositionKey, Node)| {
            node.candidates().next()?;
            Some((key, node.edges.iter().map(|edge| edge.played).zip(rule.node_weights(&node)).collect()))
        };
        Node::all(self.store, self.summary.edition).filter_map(move |node| node.map(weighed).transpose())
    }

    /// The weights that imported games alone give to a position's moves.
    pub fn weights_of_counts(&self, counts: &[Wdl], mover: shakmaty::Color) -> Vec<f64> {
        self.rule.weights(&estimates_of_counts(counts, mover))
    }

    /// The moves that the imported layer alone would play.
    pub(crate) fn imported_favourites(&self, position: &Chess) -> Result<Vec<Inherited>, StoreError> {
        let favourites =
            self.merge(position, &Node::default())?.into_iter().filter(|found| found.weight > 0.0);
        let inherit = |found: BookMove| Inherited {
            played: found.played,
            value: to_fixed(found.value.unwrap_or(0.5)),
            games: found.wdl.games().try_into().unwrap_or(u32::MAX),
        };
        Ok(favourites.take(MOST_FAVOURITES).map(inherit).collect())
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
        for (edge, weight) in node.edges.iter().zip(self.rule.node_weights(node)) {
            let found = moves.entry(edge.played);
            (found.wdl, found.weight) = (edge.wdl, weight);
            found.value = self.rule.estimate(edge).map(|estimate| estimate.value);
            found.search = edge.prior.map(|prior| prior.score);
            found.last_game = Some(edge.last_game).filter(|&number| number > 0);
        }
        let has_candidates = node.candidates().next().is_some();
        let estimates =
            estimates_of_counts(&counts.iter().map(|count| count.wdl).collect::<Vec<_>>(), position.turn());
        for ((count, estimate), weight) in counts.iter().zip(&estimates).zip(self.rule.weights(&estimates)) {
            let found = moves.entry(count.played);
            found.wdl += count.wdl;
            found.average_rating = count.average_rating;
            if !has_candidates {
                (found.weight, found.value) = (weight, estimate.map(|estimate| estimate.value));
            }
        }
        let total: u64 = given.iter().map(|(_, weight)| weight).sum();
        for (played, weight) in given {
            let found = moves.entry(played);
            if !has_candidates && counts.is_empty() && total > 0 {
                found.weight = weight as f64 / total as f64;
            }
        }
        let mut moves: Vec<BookMove> = moves.0.into_values().filter(|found| is_legal(found.played)).collect();
        moves.sort_by(|one, other| {
            other.weight.total_cmp(&one.weight).then(other.wdl.games().cmp(&one.wdl.games()))
        });
        Ok(moves)
    }
}

#[derive(Default)]
struct Moves(BTreeMap<Move, BookMove>);

impl Moves {
    fn entry(&mut self, played: Move) -> &mut BookMove {
        let wdl = Wdl::default();
        let unknown = BookMove {
            played,
            wdl,
            weight: 0.0,
            value: None,
            search: None,
            average_rating: None,
            last_game: None,
        };
        self.0.entry(played).or_insert(unknown)
    }
}

/// Imported games come without a search score, so each move's prior is the position's own mean.
fn estimates_of_counts(counts: &[Wdl], mover: shakmaty::Color) -> Vec<Option<Estimate>> {
    let mut total = Wdl::default();
    counts.iter().for_each(|&wdl| total += wdl);
    let mean = total.points(mover) / total.games().max(1) as f64;
    let estimate = |wdl: &Wdl| {
        let games = wdl.games() as f64;
        Some(Estimate { value: (PRIOR_GAMES * mean + wdl.points(mover)) / (PRIOR_GAMES + games), games })
    };
    counts.iter().map(estimate).collect()
}
