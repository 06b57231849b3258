//! The jobs that one position could use, and what each is worth: the score that it is likely to gain in a game that
//! gets there, over its cost. A cost is a multiple of the book's limit for one move.

use evobook_game::{Move, Opening, PositionKey, Rng};
use shakmaty::{Chess, Position};

use super::{
    Node, Purpose, Request, Rule, Weighed,
    analysis::Scored,
    fitted::{LOSS_AT_THE_LIMIT, LOSS_POWER, SHORT_GAME_PLIES, SHORT_GAMES_A_JOB, share_of},
};
use crate::Summary;

/// A deeper search has this many times the effort of the last, up to the greatest multiple of the limit.
const DEEPER: f64 = 4.0;
const GREATEST_FACTOR: f64 = 20_000.0;
/// Scoring a move that this share of people play is worth as much as a first answer. It keeps the book in theory.
const FAVOURITE_SHARE: f64 = 0.45;
/// What the second-best move by search is worth as a candidate. The nth is worth this over (n - 1) squared.
const SECOND_CANDIDATE: f64 = 0.002;
const MOST_CANDIDATES: usize = 8;
/// A move's Expected may be this far off for reasons that no game measures, so no choice is ever closed for good.
const OPEN_MARGIN: f64 = 0.01;
/// The chance that a score which contradicts a deeper one above it is itself the wrong one.
const WRONG_BELOW: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Need {
    /// A search of all moves.
    Best {
        factor: u32,
    },
    /// A search of the moves that have none of their own.
    Another {
        factor: u32,
    },
    Score {
        played: Move,
        factor: u32,
    },
    Replies,
    ShortGames(Move),
}

/// One position, as the book sees it.
pub(super) struct Needs<'a> {
    book: &'a Summary,
    rule: Rule,
    node: &'a Node,
    /// The effort of the book's limit.
    unit: f64,
    /// That of a first answer.
    first_worth: f64,
}

impl<'a> Needs<'a> {
    /// `first_worth` is the book's [greatest](Self::greatest_worth), which is slow to work out.
    pub fn of(book: &'a Summary, first_worth: f64, node: &'a Node) -> Needs<'a> {
        let limit = book.training.as_ref().map(|training| training.limit);
        Needs {
            book,
            rule: book.rule(),
            node,
            first_worth,
            unit: limit.map_or(1.0, |limit| limit.for_one_move().effort().into()),
        }
    }

    /// No job is worth more.
    pub fn greatest_worth(rule: &Rule) -> f64 {
        let factor = f64::from(rule.search_factor);
        gain_of(1.0, factor.max(2.0)) / factor
    }

    /// Whether the book's present engine has looked for a move to play here.
    pub fn is_answered(&self) -> bool {
        let analysis = &self.node.analysis;
        analysis.has_answer() && analysis.is_complete() && self.is_current()
    }

    /// Where the book is to move. `popular` has each move's share of people's games.
    pub fn of_the_book(
        &self,
        weighed: &[Weighed],
        popular: &[(Move, f64)],
        mut offer: impl FnMut(Need, f64),
    ) {
        let first = self.rule.search_factor;
        let first_worth = self.first_worth;
        if !self.is_answered() {
            return offer(Need::Best { factor: first }, first_worth);
        }
        if let Some((need, cost)) = self.deeper() {
            offer(need, gain_of(cost / DEEPER, cost) / cost);
        }
        for &(played, share) in popular {
            if self.node.analysis.scored(played).is_none() {
                let need = Need::Score {
                    played,
                    factor: first,
                };
                offer(need, first_worth * (share / FAVOURITE_SHARE).min(0.99));
            }
        }
        let sound = Vec::from_iter(weighed.iter().filter(|found| found.is_sound()));
        let searched = self.searched_moves();
        // Once a search of the other moves has found an unsound one, the rest are worse.
        if searched < MOST_CANDIDATES && weighed.len() <= sound.len() + popular.len() {
            let gain = SECOND_CANDIDATE / searched.max(1).pow(2) as f64;
            offer(Need::Another { factor: first }, gain / f64::from(first));
        }
        for found in &sound {
            self.of_a_sound_move(found, &sound, &mut offer);
        }
    }

    /// Where the opponent is to move, and the engine would foresee this share of their moves.
    pub fn of_the_opponent(&self, foreseeable: f64) -> Option<(Need, f64)> {
        let is_asked = self.node.analysis.width > 1 && self.is_current();
        if self.rule.cover < 2 || is_asked {
            return None;
        }
        // It gains nothing until the replies are answered, which costs as much again.
        let searches = 2.0 * f64::from(self.replies_factor()) / f64::from(self.rule.search_factor);
        let worth = foreseeable * self.first_worth / searches;
        Some((Need::Replies, worth))
    }

    /// How far a move's Search has strayed from what a search of this position found for it.
    pub fn disagreement(scored: &Scored) -> f64 {
        match (&scored.own, &scored.below) {
            (Some(own), Some(below)) => (share_of(own.score) - share_of(below.score)).abs(),
            _ => 0.0,
        }
    }

    /// For the position at the end of the line that such a Search rests on.
    pub fn of_a_disputed_line(&self, disagreement: f64) -> Option<(Need, f64)> {
        let (need, cost) = self.deeper()?;
        let worth = WRONG_BELOW * disagreement * libm::pow(cost / DEEPER, -LOSS_POWER) / cost;
        Some((need, worth.min(self.first_worth)))
    }

    /// The same for the same need in the same state of the position.
    pub fn id(&self, key: PositionKey, need: Need) -> u64 {
        let (kind, played, state) = match need {
            Need::Best { factor } => (0, Move(0), factor),
            Need::Another { .. } => (1, Move(0), self.searched_moves() as u32),
            Need::Score { played, factor } => (2, played, factor),
            Need::Replies => (3, Move(0), 0),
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

    /// None where there is no move to search. `opening` leads to `position`.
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
            factor: 1,
            multipv: 1,
            only: Vec::new(),
            plies_left,
        };
        match need {
            Need::Best { factor } => request.factor = factor,
            Need::Another { factor } => {
                request.factor = factor;
                legal.retain(|&played| !self.has_own_score(played));
            }
            Need::Score { played, factor } => {
                request.factor = factor;
                legal.retain(|&other| other == played);
            }
            Need::Replies => {
                request.purpose = Purpose::Replies;
                request.factor = self.replies_factor();
                request.multipv = self.rule.cover;
            }
            Need::ShortGames(played) => {
                request.purpose = Purpose::ShortGames;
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

    fn of_a_sound_move(
        &self,
        found: &Weighed,
        sound: &[&Weighed],
        offer: &mut impl FnMut(Need, f64),
    ) {
        let rivals = sound.iter().filter(|other| other.played != found.played);
        let Some(rival) = rivals.map(|other| other.expected().mean).reduce(f64::max) else {
            return;
        };
        let gap = (found.expected().mean - rival).abs();
        let played = found.played;
        let games = f64::from(SHORT_GAMES_A_JOB);
        let shift = found
            .estimate
            .shift_by_short_games(games, self.rule.trust_in_games());
        let cost = games * f64::from(SHORT_GAME_PLIES);
        offer(Need::ShortGames(played), gain_by_shift(shift, gap) / cost);

        let effort = self
            .node
            .analysis
            .scored(played)
            .map_or(0, |scored| scored.effort);
        let factor = (f64::from(effort) / self.unit).max(self.rule.search_factor.into());
        let thorough = self.thoroughness();
        if thorough > 2.0 * factor {
            let need = Need::Score {
                played,
                factor: thorough as u32,
            };
            offer(
                need,
                gain_by_shift(2.0 * gain_of(factor, thorough), gap) / thorough,
            );
        }
    }

    /// With its cost.
    fn deeper(&self) -> Option<(Need, f64)> {
        let cost = (DEEPER * self.thoroughness()).max(self.rule.search_factor.into());
        let need = Need::Best {
            factor: cost as u32,
        };
        (cost <= GREATEST_FACTOR).then_some((need, cost))
    }

    /// As a multiple of the limit.
    fn thoroughness(&self) -> f64 {
        f64::from(self.node.analysis.thoroughness) / self.unit
    }

    fn replies_factor(&self) -> u32 {
        (self.rule.search_factor * u32::from(self.rule.cover)).div_ceil(4)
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
