//! The layer of searches: each move's score in one position, all by one engine.

use arrayvec::ArrayVec;
use evobook_game::{Move, Score};
use serde::{Deserialize, Serialize};

use super::Scale;

/// The plies that are kept of a line, which are enough to show a refutation.
const KEPT_PLIES: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Analysis {
    /// The place in the book's list of engines.
    pub engine: u16,
    /// The scored moves, sorted by move.
    pub moves: Vec<Scored>,
    /// The [effort](evobook_game::Limit::effort) of the best search that looked at every move; 0 for none.
    pub thoroughness: u32,
    /// The most lines that such a search has listed.
    pub width: u8,
    /// The moves that were searched so that the book can play here.
    pub candidates: Vec<Move>,
    /// What a review has found here. It outlasts a change of the engine.
    pub review: Option<Box<Review>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scored {
    pub played: Move,
    /// What a search of this position found for it, and with what effort.
    pub own: Option<Finding>,
    pub effort: u32,
    /// What is known of the position after it, which overrules that.
    pub below: Option<Finding>,
    /// About how many answers the book has found for its side in the lines after it.
    pub prepared: u32,
}

/// A score for the mover, and the moves that are expected to follow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub score: Score,
    pub line: ArrayVec<Move, KEPT_PLIES>,
}

/// What the latest reviews found: the best move, and the score of each move that a player made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Review {
    pub best: Option<(Move, Score)>,
    pub made: Vec<(Move, Score)>,
    pub scale: Scale,
}

impl Analysis {
    pub fn scored(&self, played: Move) -> Option<&Scored> {
        self.moves.iter().find(|scored| scored.played == played)
    }

    /// Each move that has a Search, together with that Search.
    pub fn findings(&self) -> impl Iterator<Item = (Move, &Finding)> {
        let moves = self.moves.iter();
        moves.filter_map(|scored| Some((scored.played, scored.finding()?)))
    }

    pub fn best(&self) -> Option<(Move, &Finding)> {
        self.findings()
            .max_by_key(|(_, finding)| finding.score.centipawns())
    }

    /// Whether no move that lacks a score is likely to be better than the best.
    pub fn is_complete(&self) -> bool {
        self.thoroughness > 0
    }

    /// Whether the book chooses its move here by search. A review only bars the unsound among the moves played.
    pub fn has_answer(&self) -> bool {
        !self.candidates.is_empty() && self.best().is_some()
    }

    /// The centipawns that the move loses, if a review has judged it.
    pub fn loss_in_review(&self, played: Move) -> Option<i32> {
        let review = self.review.as_ref()?;
        let (better, best) = review.best?;
        if better == played {
            return Some(0);
        }
        let &(_, own) = review.made.iter().find(|(made, _)| *made == played)?;
        Some(review.scale.loss(best, own))
    }

    /// The better move, if a review has found this one to be a mistake.
    pub fn correction(&self, played: Move) -> Option<Move> {
        let review = self.review.as_ref()?;
        let (better, _) = review.best?;
        let loss = self.loss_in_review(played)?;
        review.scale.is_a_mistake(loss).then_some(better)
    }

    /// Two engines' scores never share a position.
    pub(super) fn change_engine(&mut self, engine: u16) {
        if self.engine != engine {
            self.engine = engine;
            self.moves.clear();
            self.thoroughness = 0;
            self.width = 0;
        }
    }

    /// Records the move's own score. It returns false if a greater effort has scored the move already.
    pub(super) fn set_own(&mut self, played: Move, mut finding: Finding, effort: u32) -> bool {
        // A far shorter search of one move can overrate it, but hardly beat the search of them all.
        if effort <= self.thoroughness / 2
            && let Some(ceiling) = self.best_own_score()
            && finding.score.centipawns() > ceiling.centipawns()
        {
            finding.score = ceiling;
        }
        let scored = self.scored_mut(played);
        if scored.own.is_some() && scored.effort > effort {
            return false;
        }
        scored.own = Some(finding);
        scored.effort = effort;
        true
    }

    /// A search of every move has found none beside its lines that is better than `last`.
    pub(super) fn rule_out_better(&mut self, last: Score, effort: u32) {
        self.thoroughness = self.thoroughness.max(effort);
        for scored in &mut self.moves {
            if let Some(own) = &mut scored.own
                && scored.effort < effort
                && own.score.centipawns() > last.centipawns()
            {
                own.score = last;
            }
        }
    }

    pub(super) fn scored_mut(&mut self, played: Move) -> &mut Scored {
        let place = self.moves.partition_point(|scored| scored.played < played);
        if self
            .moves
            .get(place)
            .is_none_or(|scored| scored.played != played)
        {
            let unscored = Scored {
                played,
                own: None,
                effort: 0,
                below: None,
                prepared: 0,
            };
            self.moves.reserve_exact(1);
            self.moves.insert(place, unscored);
        }
        &mut self.moves[place]
    }

    fn best_own_score(&self) -> Option<Score> {
        let scores = self.moves.iter().filter_map(|scored| scored.own.as_ref());
        scores
            .map(|finding| finding.score)
            .max_by_key(|score| score.centipawns())
    }
}

impl Finding {
    /// Keeps only the beginning of the line.
    pub(super) fn new(score: Score, line: impl IntoIterator<Item = Move>) -> Finding {
        let line = line.into_iter().take(KEPT_PLIES).collect();
        Finding { score, line }
    }
}

impl Scored {
    /// The move's Search.
    pub fn finding(&self) -> Option<&Finding> {
        self.below.as_ref().or(self.own.as_ref())
    }
}

impl Review {
    pub(super) fn note_made(&mut self, played: Move, score: Score) {
        self.made.retain(|(made, _)| *made != played);
        self.made.push((played, score));
    }
}
