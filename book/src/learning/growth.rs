//! Where a book is searched next: where its *reach*, the chance of meeting a position, is highest.
//!
//! Walkers spread from the root in proportion to each move's probability, and the most urgent needs that they
//! pass are taken. That costs the same in a book of any size, and leaves no frontier to store or to repair.

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, Opening, PositionKey, Rng};
use shakmaty::{Chess, Color, Position};

use super::{
    Rule, SearchRequest, node_cache::NodeCache, opponent::Replies, search_request::Need, weights,
};
use crate::Summary;

/// Where people play both sides, the book gains answers to the openings that are not in its own repertoire. That is
/// the share of such walkers in a new book and in a large one. It has halved at so many positions.
const BOTH_SIDES: (f64, f64) = (0.3, 0.1);
const BOTH_SIDES_HALF_POSITIONS: f64 = 50_000.0;
const WALKERS_A_PLAN: f64 = 512.0;
/// The reach beyond a position that is yet to be searched is a guess, which counts for this much.
const GUESSED: f64 = 0.5;
/// A better answer is worth this much of a first one.
const REFINEMENT: f64 = 0.25;
/// The likeliest of the engine's replies has about this share.
const LIKELIEST_REPLY: f64 = 0.5;

pub(super) struct Walk<'a> {
    pub store: &'a dyn Reader,
    pub summary: &'a Summary,
    pub nodes: &'a NodeCache,
    pub from: &'a Opening,
    pub count: usize,
    pub rng: &'a mut Rng,
    pub is_new: &'a dyn Fn(u64) -> bool,
}

#[derive(Default)]
struct Trail {
    side: Option<Color>,
    line: Vec<(PositionKey, Move)>,
    /// The most urgent first.
    found: Vec<(f64, u64, SearchRequest)>,
}

impl Walk<'_> {
    pub fn plan(mut self) -> Result<Vec<SearchRequest>, StoreError> {
        let root = self
            .from
            .position()
            .map_err(|error| StoreError::damaged("the line to grow", error))?;
        let mut trail = Trail::default();
        let both = (BOTH_SIDES.0
            / (1.0 + self.summary.learned_positions as f64 / BOTH_SIDES_HALF_POSITIONS))
            .max(BOTH_SIDES.1);
        // Each kind of walker, by the side that the book plays, with its share.
        for (side, share) in [
            (Some(Color::White), (1.0 - both) / 2.0),
            (Some(Color::Black), (1.0 - both) / 2.0),
            (None, both),
        ] {
            trail.side = side;
            self.visit(&mut trail, &root, share, (share * WALKERS_A_PLAN).round())?;
        }
        Ok(trail
            .found
            .into_iter()
            .map(|(.., request)| request)
            .collect())
    }

    fn visit(
        &mut self,
        trail: &mut Trail,
        position: &Chess,
        reach: f64,
        walkers: f64,
    ) -> Result<(), StoreError> {
        let (key, rule) = (PositionKey::of(position), self.summary.rule());
        if trail.line.len() >= rule.plies.into() || trail.line.iter().any(|&(seen, _)| seen == key)
        {
            return Ok(());
        }
        let moves = self.note_needs(trail, &rule, key, position, reach)?;
        // Systematic sampling: each move gets its due of the walkers, rounded up or down by one draw.
        let mut passed = self.rng.fraction();
        for (played, chance) in moves {
            let before = passed.floor();
            passed += chance * walkers;
            if passed.floor() > before
                && reach * chance > self.least_urgency(trail)
                && let Some(legal) = played.legal_in(position)
            {
                let mut next = position.clone();
                next.play_unchecked(legal);
                trail.line.push((key, played));
                self.visit(trail, &next, reach * chance, passed.floor() - before)?;
                trail.line.pop();
            }
        }
        Ok(())
    }

    /// Returns the chance of each move from here.
    fn note_needs(
        &self,
        trail: &mut Trail,
        rule: &Rule,
        key: PositionKey,
        position: &Chess,
        reach: f64,
    ) -> Result<Vec<(Move, f64)>, StoreError> {
        let (node, imported) = (
            self.nodes.peek(self.store, key)?,
            self.summary.archive.tallies(self.store, key)?,
        );
        let is_named = self
            .summary
            .training
            .as_ref()
            .is_some_and(|training| !training.against.is_empty());
        let replies = || Replies::of(key, &node, &imported, is_named);
        let side = trail.side;
        let mut offer = |need: Need, urgency: f64| {
            let id = need.id(key, &node);
            if urgency > self.least_urgency(trail) && (self.is_new)(id) {
                let line = self
                    .from
                    .extended(trail.line.iter().map(|&(_, played)| played));
                let Some(request) = need.request(rule, &node, position, line) else {
                    return;
                };
                // Walkers of another kind, or by another order of moves, have been here.
                let earlier = trail.found.iter().position(|&(_, known, _)| known == id);
                let urgency = urgency + earlier.map_or(0.0, |place| trail.found.remove(place).0);
                let place = trail.found.partition_point(|&(other, ..)| other >= urgency);
                trail.found.insert(place, (urgency, id, request));
                trail.found.truncate(self.count);
            }
        };
        if side == Some(!position.turn()) {
            let replies = replies();
            if rule.cover > 0 && node.replies.is_empty() {
                offer(
                    Need::Replies,
                    reach * replies.engine_share * LIKELIEST_REPLY,
                );
            }
            return Ok(replies.chances);
        }
        let weighed = weights::weigh(rule, key, &node, &imported);
        let prominent = weights::prominence(key, &imported);
        let (need, urgency) = Need::of(rule, self.summary.era, &node, &weighed, &prominent);
        let is_answered = urgency < 1.0;
        offer(
            need,
            reach * urgency * if is_answered { REFINEMENT } else { 1.0 },
        );
        Ok(match side {
            None => replies().chances,
            Some(_) if is_answered => weighed
                .iter()
                .map(|found| (found.played, found.weight))
                .collect(),
            Some(_) => weights::popularity(key, &imported)
                .into_iter()
                .map(|(played, share)| (played, share * GUESSED))
                .collect(),
        })
    }

    fn least_urgency(&self, trail: &Trail) -> f64 {
        trail
            .found
            .get(self.count - 1)
            .map_or(0.0, |&(urgency, ..)| urgency)
    }
}
