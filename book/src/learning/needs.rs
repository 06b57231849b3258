//! The jobs that one position could use, and what each is worth: the score that it is likely to gain in a game that
//! gets there, over its cost. A cost is a multiple of the book's limit for one move.

use evobook_game::{Move, Opening, PositionKey, Rng};
use shakmaty::{Chess, Position};

use super::{
    Node, Purpose, Request, Rule, Weighed,
    analysis::Scored,
    fitted::{
        EFFORT_OF_A_REPLY, FAVOURITE_SHARE, KEPT_AFTER_A_CHANGE, LOSS_AT_THE_LIMIT, LOSS_POWER,
        OPEN_MARGIN, SECOND_CANDIDATE, SHORT_GAME_PLIES, SHORT_GAMES_A_JOB, WRONG_BELOW,
        foreseen_by_a_list, share_of,
    },
};
use crate::Summary;

/// A deeper search has this many times the effort of the last, up to the greatest multiple of the limit. One step
/// beyond a first search is always allowed.
const DEEPER: f64 = 4.0;
const GREATEST_FACTOR: f64 = 20_000.0;
/// A position that is met often gets a second list of replies, which is this many times as long as the first.
const WIDER: u16 = 3;
const MAX_CANDIDATES: usize = 8;
/// More would tell little, since a move has an error that no number of short games removes.
const MAX_SHORT_GAMES_A_JOB: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Need {
    /// A search of all moves.
    Best {
        factor: u32,
    },
    /// A search of the moves that have none of their own.
    Another,
    Score(Move),
    /// A list of the opponent's best moves.
    Replies {
        width: u16,
    },
    ShortGames(Move),
}

/// The search that gives a position its first answer.
#[derive(Clone, Copy)]
pub(super) struct FirstSearch {
    factor: u32,
    /// What this search is worth. At the usual effort, no job is worth more.
    pub worth: f64,
    /// The cluster's effort, as a multiple of the usual.
    effort: u32,
}

impl FirstSearch {
    pub fn of(rule: &Rule, effort: u32) -> FirstSearch {
        let factor = f64::from(rule.search_factor.saturating_mul(effort));
        FirstSearch {
            factor: factor as u32,
            worth: gain_of(1.0, factor.max(2.0)) / factor,
            effort,
        }
    }

    /// The most that the check of a disputed line can be worth, since none costs less than a first search.
    pub fn greatest_worth_of_a_check(&self, disagreement: f64) -> f64 {
        self.worth_of_a_check(disagreement, self.factor.into())
    }

    fn worth_of_a_check(&self, disagreement: f64, cost: f64) -> f64 {
        let chance = WRONG_BELOW * libm::pow(cost / DEEPER, -LOSS_POWER);
        let worth = KEPT_AFTER_A_CHANGE * chance * disagreement / cost;
        worth.min(self.worth)
    }

    fn short_games_a_job(&self) -> u32 {
        SHORT_GAMES_A_JOB
            .saturating_mul(self.effort)
            .min(MAX_SHORT_GAMES_A_JOB)
    }

    /// A fleet that needs more than the usual effort is short of jobs, and not of cores. Then no job is cheaper than
    /// a first search.
    fn least_cost(&self) -> f64 {
        if self.effort > 1 {
            self.factor.into()
        } else {
            0.0
        }
    }
}

/// One position, as the book sees it.
pub(super) struct Needs<'a> {
    book: &'a Summary,
    rule: Rule,
    node: &'a Node,
    /// The effort of the book's limit.
    unit: f64,
    first: FirstSearch,
}

impl<'a> Needs<'a> {
    pub fn of(book: &'a Summary, first: FirstSearch, node: &'a Node) -> Needs<'a> {
        let limit = book.training.as_ref().map(|training| training.limit);
        Needs {
            book,
            rule: book.rule(),
            node,
            first,
            unit: limit.map_or(1.0, |limit| limit.for_one_move().effort().into()),
        }
    }

    /// Whether the book's present engine has looked for a move to play here.
    pub fn is_answered(&self) -> bool {
        let analysis = &self.node.analysis;
        analysis.has_answer() && analysis.is_complete() && self.is_current()
    }

    /// Offers each need, with its worth, of a position where the book is to move.
    /// `popular` has each move's share of people's games.
    pub fn of_the_book(
        &self,
        weighed: &[Weighed],
        popular: &[(Move, f64)],
        mut offer: impl FnMut(Need, f64),
    ) {
        let first = self.first.factor;
        let first_worth = self.first.worth;
        if !self.is_answered() {
            return offer(Need::Best { factor: first }, first_worth);
        }
        if let Some((need, cost)) = self.deeper() {
            offer(
                need,
                KEPT_AFTER_A_CHANGE * gain_of(cost / DEEPER, cost) / cost,
            );
        }
        for &(played, share) in popular {
            if self.node.analysis.scored(played).is_none() {
                let worth = first_worth * (share / FAVOURITE_SHARE).min(0.99);
                offer(Need::Score(played), worth);
            }
        }
        let sound = Vec::from_iter(weighed.iter().filter(|found| found.is_sound()));
        let searched = self.searched_moves();
        // Once a search of the other moves has found an unsound one, the rest are worse.
        if searched < MAX_CANDIDATES && weighed.len() <= sound.len() + popular.len() {
            let gain = SECOND_CANDIDATE / searched.max(1).pow(2) as f64;
            offer(Need::Another, gain / f64::from(first));
        }
        for found in &sound {
            if let Some(worth) = self.worth_of_short_games(found, &sound) {
                offer(Need::ShortGames(found.played), worth);
            }
        }
    }

    /// The need of a position where the opponent is to move, with its worth.
    /// The engine's list has `share_of_the_engine` of the say in the chances of his replies.
    pub fn of_the_opponent(&self, share_of_the_engine: f64) -> Option<(Need, f64)> {
        let cover = self.rule.cover;
        if cover < 2 {
            return None;
        }
        let analysis = &self.node.analysis;
        let mut listed = 0;
        let mut foreseen = 0.0;
        if analysis.is_complete() && self.is_current() {
            listed = analysis.width.into();
            foreseen = foreseen_by_a_list(listed);
        }
        let width = [cover, WIDER * cover]
            .into_iter()
            .find(|&width| width > listed)?;
        let newly_foreseen = share_of_the_engine * (foreseen_by_a_list(width) - foreseen);
        let cost = f64::from(self.replies_factor(width)).max(self.first.least_cost());
        let searches = cost / f64::from(self.first.factor);
        let worth = self.first.worth * (newly_foreseen / searches).min(0.99);
        Some((Need::Replies { width }, worth))
    }

    /// How far a move's Search has strayed from what a search of this position found for it.
    pub fn disagreement(scored: &Scored) -> f64 {
        match (&scored.own, &scored.below) {
            (Some(own), Some(below)) => (share_of(own.score) - share_of(below.score)).abs(),
            _ => 0.0,
        }
    }

    /// The need, with its worth, of the position at the end of the line that a strayed Search rests on.
    pub fn of_a_disputed_line(&self, disagreement: f64) -> Option<(Need, f64)> {
        let (need, cost) = self.deeper()?;
        Some((need, self.first.worth_of_a_check(disagreement, cost)))
    }

    /// An id that is the same for the same need in the same state of the position.
    pub fn id(&self, key: PositionKey, need: Need) -> u64 {
        let (kind, played, state) = match need {
            Need::Best { .. } if !self.is_answered() => (0, Move(0), 0),
            Need::Best { .. } => (0, Move(0), self.node.analysis.thoroughness),
            Need::Another => (1, Move(0), self.searched_moves() as u32),
            Need::Score(played) => (2, played, 0),
            Need::Replies { width } => (3, Move(0), width.into()),
            Need::ShortGames(played) => {
                let evidence = self.node.games.evidence_of(self.book.era, played);
                (
                    4,
                    played,
                    evidence.map_or(0, |known| known.short.games / SHORT_GAMES_A_JOB),
                )
            }
        };
        let detail = u64::from(state) << 24 | u64::from(played.0) << 8 | kind;
        Rng::stream(key.short(), detail).next_u64()
    }

    /// The request that meets this need, or `None` where there is no move to search. `opening` leads to `position`.
    pub fn request(
        &self,
        need: Need,
        position: &Chess,
        opening: Opening,
        plies_left: u16,
    ) -> Option<Request> {
        let mut legal = Vec::from_iter(position.legal_moves().into_iter().map(Move::from));
        let all = legal.len();
        let mut request = Request {
            id: self.id(PositionKey::of(position), need),
            opening,
            purpose: Purpose::Answer,
            factor: self.first.factor,
            multipv: 1,
            only: Vec::new(),
            replies: Vec::new(),
            plies_left,
            games: 0,
        };
        match need {
            Need::Best { factor } => request.factor = factor,
            Need::Another => legal.retain(|&played| !self.has_own_score(played)),
            Need::Score(played) => legal.retain(|&other| other == played),
            Need::Replies { width } => {
                request.purpose = Purpose::Replies;
                request.factor = self.replies_factor(width);
                request.multipv = width;
            }
            Need::ShortGames(played) => {
                request.purpose = Purpose::ShortGames;
                request.games = self.first.short_games_a_job();
                request.opening.moves.push(played);
                request.plies_left = plies_left.saturating_sub(1);
                return legal.contains(&played).then_some(request);
            }
        }
        if legal.is_empty() {
            return None;
        }
        if legal.len() < all {
            request.only = legal;
        }
        Some(request)
    }

    /// What short games with this move are worth, or `None` for a move without a rival.
    /// The games go through the book, so their gain allows for its preparation.
    fn worth_of_short_games(&self, found: &Weighed, sound: &[&Weighed]) -> Option<f64> {
        let rivals = sound.iter().filter(|other| other.played != found.played);
        let rival = rivals.map(|other| other.expected().mean).reduce(f64::max)?;
        let gap = (found.expected().mean - rival).abs();
        let games = f64::from(self.first.short_games_a_job());
        let trust = self.rule.trust_in_games();
        let shift = found.estimate.shift_by_short_games(games, trust);
        let cost = games * f64::from(SHORT_GAME_PLIES);
        Some(gain_by_shift(shift, gap) / cost.max(self.first.least_cost()))
    }

    /// The need for a deeper search with its cost, or `None` if that would cost too much.
    fn deeper(&self) -> Option<(Need, f64)> {
        let cost = (DEEPER * self.thoroughness()).max(self.first.factor.into());
        let need = Need::Best {
            factor: cost as u32,
        };
        let greatest = GREATEST_FACTOR.max(DEEPER * f64::from(self.first.factor));
        (cost <= greatest).then_some((need, cost))
    }

    /// The effort of the best search of every move, as a multiple of the book's limit.
    fn thoroughness(&self) -> f64 {
        f64::from(self.node.analysis.thoroughness) / self.unit
    }

    fn replies_factor(&self, width: u16) -> u32 {
        let of_a_line = f64::from(self.first.factor) * EFFORT_OF_A_REPLY;
        (of_a_line * f64::from(width)).ceil() as u32
    }

    fn is_current(&self) -> bool {
        self.book.present_engine() == Some(self.node.analysis.engine)
    }

    fn has_own_score(&self, played: Move) -> bool {
        let scored = self.node.analysis.scored(played);
        scored.is_some_and(|scored| scored.own.is_some())
    }

    fn searched_moves(&self) -> usize {
        let moves = self.node.analysis.moves.iter();
        moves.filter(|scored| scored.own.is_some()).count()
    }
}

/// What a choice gains by a search of `after` times the limit, in place of one of `before`.
fn gain_of(before: f64, after: f64) -> f64 {
    LOSS_AT_THE_LIMIT * (libm::pow(before, -LOSS_POWER) - libm::pow(after, -LOSS_POWER))
}

/// What a choice gains if one move's Expected is about to shift by this deviation, and lies `gap` from its rival's.
fn gain_by_shift(shift: f64, gap: f64) -> f64 {
    const AT_A_TIE: f64 = 0.4;
    let reach = libm::hypot(shift, OPEN_MARGIN);
    AT_A_TIE * shift * shift / reach * libm::exp(-1.3 * gap / reach)
}
