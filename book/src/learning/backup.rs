//! Search scores go up by minimax, to every position that is known to lead to the one that changed.
//!
//! A deep search knows more of its own line than the shallow ones below it, so its line also goes down. Both cost
//! as much as the lines concerned, whatever the size of the book.

use std::collections::VecDeque;

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, PositionKey, Score};
use foldhash::HashMap;
use shakmaty::{Chess, Position};

use super::{
    analysis::{Analysis, Finding, Scored},
    node_cache::NodeCache,
};

/// Moves can lead in a circle, where a change would go round for ever.
const MAX_VISITS: u8 = 8;

/// A search with this many times less effort says nothing against a deeper one above it, short of a refutation.
const FAR_SHALLOWER: u32 = 64;
const REFUTING_CENTIPAWNS: u32 = 100;

/// The changes that one result makes to the analysis.
pub(super) struct Backup<'a> {
    pub store: &'a dyn Reader,
    pub nodes: &'a mut NodeCache,
    changed: VecDeque<PositionKey>,
}

/// One line of a search.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub moves: &'a [Move],
    pub score: Score,
    pub effort: u32,
    pub engine: u16,
}

impl<'a> Backup<'a> {
    pub fn new(store: &'a dyn Reader, nodes: &'a mut NodeCache) -> Backup<'a> {
        Backup {
            store,
            nodes,
            changed: VecDeque::new(),
        }
    }

    /// Notes that `played` leads from one position to the other.
    pub fn link(
        &mut self,
        parent: PositionKey,
        played: Move,
        child: PositionKey,
    ) -> Result<(), StoreError> {
        let known = &self.nodes.get(self.store, child)?.parents;
        if !known.contains(&(parent, played)) {
            let parents = &mut self.nodes.get_mut(self.store, child)?.parents;
            parents.reserve_exact(1);
            parents.push((parent, played));
            self.changed.push_back(child);
        }
        Ok(())
    }

    /// Gives a line's first move its score. The next position gets the reply, and so on for as long as the book has
    /// shallower scores along the line.
    pub fn score(&mut self, position: &Chess, found: Found) -> Result<(), StoreError> {
        let mut position = position.clone();
        let mut found = found;
        let mut key = PositionKey::of(&position);
        for ply in 0.. {
            let Some((&played, line)) = found.moves.split_first() else {
                break;
            };
            let Some(legal) = played.legal_in(&position) else {
                break;
            };
            let finding = Finding::new(found.score, line.iter().copied());
            let analysis = self.analysis_mut(key)?;
            analysis.change_engine(found.engine);
            if !analysis.set_own(played, finding, found.effort) {
                break;
            }
            if ply > 0 {
                analysis.rule_out_better(found.score, found.effort);
            }
            // The score may have been lowered to that of a deeper search.
            let kept = analysis
                .scored(played)
                .and_then(|scored| scored.own.as_ref());
            let score = kept.map_or(found.score, |kept| kept.score);
            position.play_unchecked(legal);
            let next = PositionKey::of(&position);
            let below = &self.nodes.get(self.store, next)?.analysis;
            let is_new = below.moves.is_empty();
            let is_same_engine = below.engine == found.engine;
            if ply > 0 && is_new {
                break;
            }
            self.link(key, played, next)?;
            self.changed.push_back(next);
            if !is_new && !is_same_engine {
                break;
            }
            key = next;
            found = Found {
                moves: line,
                score: score.after_the_move(),
                effort: (found.effort / 2).max(1),
                ..found
            };
        }
        Ok(())
    }

    pub fn analysis_mut(&mut self, key: PositionKey) -> Result<&mut Analysis, StoreError> {
        self.changed.push_back(key);
        Ok(&mut self.nodes.get_mut(self.store, key)?.analysis)
    }

    /// Carries all the changes up.
    pub fn finish(mut self) -> Result<(), StoreError> {
        let mut visits: HashMap<PositionKey, u8> = HashMap::default();
        // The deepest were changed last, and a position waits only once.
        let mut waiting = VecDeque::new();
        for key in self.changed.drain(..).rev() {
            if !waiting.contains(&key) {
                waiting.push_back(key);
            }
        }
        while let Some(key) = waiting.pop_front() {
            let visited = visits.entry(key).or_default();
            if *visited == MAX_VISITS {
                continue;
            }
            *visited += 1;
            for parent in self.tell_parents(key)? {
                if !waiting.contains(&parent) {
                    waiting.push_back(parent);
                }
            }
        }
        Ok(())
    }

    /// Gives the parents whose own best move or score has changed by it.
    fn tell_parents(&mut self, key: PositionKey) -> Result<Vec<PositionKey>, StoreError> {
        let node = self.nodes.get(self.store, key)?;
        let seen_from_above = seen_from_above(&node.analysis);
        let engine = node.analysis.engine;
        let thoroughness = node.analysis.thoroughness;
        let mut affected = Vec::new();
        for (parent, played) in node.parents.clone() {
            let above = &self.nodes.get(self.store, parent)?.analysis;
            let scored = above.scored(played);
            let is_same_engine = above.engine == engine || above.moves.is_empty();
            let below = seen_from_above
                .clone()
                .filter(|below| is_same_engine && overrules(below, thoroughness, scored));
            if scored.and_then(|scored| scored.below.as_ref()) == below.as_ref() {
                continue;
            }
            let before = self::seen_from_above(above);
            let above = &mut self.nodes.get_mut(self.store, parent)?.analysis;
            if below.is_some() {
                above.change_engine(engine);
            }
            above.scored_mut(played).below = below;
            above.moves.retain(|scored| scored.finding().is_some());
            if self::seen_from_above(above) != before {
                affected.push(parent);
            }
        }
        Ok(affected)
    }
}

/// The best that the mover has here, as a finding for the move that led here.
fn seen_from_above(analysis: &Analysis) -> Option<Finding> {
    let (best, finding) = analysis.best()?;
    let line = [best].into_iter().chain(finding.line.iter().copied());
    Some(Finding::new(finding.score.before_the_move(), line))
}

/// Whether a finding from a position of this thoroughness takes the place of the move's own.
fn overrules(below: &Finding, thoroughness: u32, scored: Option<&Scored>) -> bool {
    let Some(Scored {
        own: Some(own),
        effort,
        ..
    }) = scored
    else {
        return thoroughness > 0;
    };
    let gain = below.score.centipawns() - own.score.centipawns();
    // Where some replies are unknown, the known ones can only show a move to be worse than it seemed.
    if thoroughness == 0 {
        return gain < 0;
    }
    thoroughness >= effort / FAR_SHALLOWER || gain.unsigned_abs() >= REFUTING_CENTIPAWNS
}
