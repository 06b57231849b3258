//! Where the CPU goes next: to the jobs whose worth times *reach*, the chance of meeting their position, is highest.
//!
//! Walkers spread from the root in proportion to each move's probability, and the best jobs that they pass are taken.
//! That costs the same in a book of any size, and leaves no frontier to store or to repair.

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, Opening, PositionKey, Rng};
use shakmaty::{Chess, Color, Position};

use super::{
    Node, Practice, Purpose, Request, Weighed,
    fitted::{BOTH_SIDES, GUESSED_REACH, MIN_DISAGREEMENT},
    likeliest_replies,
    needs::{FirstSearch, Need, Needs},
    node_cache::NodeCache,
    opponent::{Branch, Opposition, Replies},
    weights,
};
use crate::Summary;

const WALKERS_A_JOB: usize = 2;
const MIN_WALKERS: usize = 128;

pub(super) struct Walk<'a> {
    pub store: &'a dyn Reader,
    pub summary: &'a Summary,
    pub nodes: &'a NodeCache,
    pub from: &'a Opening,
    pub count: usize,
    pub first: FirstSearch,
    pub rng: &'a mut Rng,
    pub is_new: &'a dyn Fn(u64) -> bool,
}

#[derive(Default)]
struct Trail {
    /// The side that the book plays; none where people play both.
    side: Option<Color>,
    line: Vec<(PositionKey, Move)>,
    /// The offers found so far, the best first.
    found: Vec<Offer>,
}

/// The walkers that have come to a position by one line.
#[derive(Clone, Copy)]
struct Party {
    walkers: f64,
    reach: f64,
    opposition: Opposition,
}

/// An offer is kept small, since the list is searched and shifted for every new one.
struct Offer {
    worth: f64,
    id: u64,
    request: Box<Request>,
}

impl Walk<'_> {
    pub fn plan(mut self) -> Result<Vec<Request>, StoreError> {
        let root = self.from.position();
        let root = root.map_err(|error| StoreError::damaged("the line to grow", error))?;
        let walkers = (WALKERS_A_JOB * self.count).max(MIN_WALKERS) as f64;
        let mut trail = Trail::default();
        for (side, share) in [
            (Some(Color::White), (1.0 - BOTH_SIDES) / 2.0),
            (Some(Color::Black), (1.0 - BOTH_SIDES) / 2.0),
            (None, BOTH_SIDES),
        ] {
            trail.side = side;
            let party = Party {
                reach: share,
                walkers: (share * walkers).round(),
                opposition: Opposition::default(),
            };
            self.visit(&mut trail, &root, party)?;
        }
        let mut requests = Vec::new();
        for mut found in trail.found {
            if found.request.purpose == Purpose::ShortGames {
                found.request.replies = self.replies_after(&found.request.opening)?;
            }
            requests.push(*found.request);
        }
        Ok(requests)
    }

    /// The legal ones that leave a game to play.
    fn replies_after(&self, opening: &Opening) -> Result<Vec<(Move, f64)>, StoreError> {
        let position = opening.position();
        let position = position.map_err(|error| StoreError::damaged("a line to try", error))?;
        let key = PositionKey::of(&position);
        let node = self.nodes.peek(self.store, key)?;
        let imported = self.summary.archive.tallies(self.store, key)?;
        let practice = Practice::of(key, &imported);
        let mut chances = likeliest_replies(self.summary, &node, &practice);
        chances
            .retain(|&(reply, _)| after(&position, reply).is_some_and(|next| !next.is_game_over()));
        Ok(chances)
    }

    fn visit(
        &mut self,
        trail: &mut Trail,
        position: &Chess,
        party: Party,
    ) -> Result<(), StoreError> {
        let key = PositionKey::of(position);
        if self.is_at_an_end(trail, key) {
            return Ok(());
        }
        let branches = self.note_needs(trail, key, position, party)?;
        // Systematic sampling: each move gets its due of the walkers, rounded up or down by one draw.
        let mut passed = self.rng.fraction();
        for branch in branches {
            let before = passed.floor();
            passed += branch.chance * party.walkers;
            let followers = Party {
                walkers: passed.floor() - before,
                reach: party.reach * branch.chance,
                opposition: branch.opposition,
            };
            if followers.walkers > 0.0
                && followers.reach * self.first.worth > self.least_worth(trail)
                && let Some(next) = after(position, branch.played)
            {
                trail.line.push((key, branch.played));
                self.visit(trail, &next, followers)?;
                trail.line.pop();
            }
        }
        Ok(())
    }

    /// Returns the ways in which a game goes on from here.
    fn note_needs(
        &self,
        trail: &mut Trail,
        key: PositionKey,
        position: &Chess,
        party: Party,
    ) -> Result<Vec<Branch>, StoreError> {
        let Party {
            reach, opposition, ..
        } = party;
        let book = self.summary;
        let node = self.nodes.peek(self.store, key)?;
        let imported = book.archive.tallies(self.store, key)?;
        let practice = Practice::of(key, &imported);
        let needs = Needs::of(book, self.first, &node);
        if trail.side == Some(!position.turn()) {
            let replies = Replies::of(book, &node, &practice, opposition);
            if let Some((need, worth)) = needs.of_the_opponent(replies.share_of_the_engine) {
                self.offer(trail, &needs, key, position, need, reach * worth);
            }
            return Ok(replies.branches().collect());
        }
        let weighed = weights::weigh(book, &book.rule(), &node, &practice);
        let prominent = practice.prominence();
        needs.of_the_book(&weighed, &prominent, |need, worth| {
            self.offer(trail, &needs, key, position, need, reach * worth);
        });
        if trail.side.is_none() {
            let replies = Replies::of(book, &node, &practice, opposition);
            return Ok(replies.branches().collect());
        }
        // The book's own move tells nothing of the opponent.
        let own_move = |played, chance| Branch {
            played,
            chance,
            opposition,
        };
        if !node.analysis.has_answer() {
            let popular = practice.popularity().into_iter();
            return Ok(Vec::from_iter(
                popular.map(|(played, share)| own_move(played, share * GUESSED_REACH)),
            ));
        }
        if needs.is_answered() {
            self.note_disputes(trail, position, &node, &weighed, reach)?;
        }
        Ok(Vec::from_iter(
            weighed
                .iter()
                .map(|found| own_move(found.played, found.weight)),
        ))
    }

    /// One shallow score far below can move a Search here, though hardly a game gets there. It is checked by the
    /// reach of this position, if the book plays that move or would have by its own search.
    fn note_disputes(
        &self,
        trail: &mut Trail,
        position: &Chess,
        node: &Node,
        weighed: &[Weighed],
        reach: f64,
    ) -> Result<(), StoreError> {
        let own_score = |played| {
            Some(
                node.analysis
                    .scored(played)?
                    .own
                    .as_ref()?
                    .score
                    .centipawns(),
            )
        };
        let best_own = weighed
            .iter()
            .filter_map(|found| own_score(found.played))
            .max();
        for found in weighed {
            let Some(scored) = node.analysis.scored(found.played) else {
                continue;
            };
            let share = if own_score(found.played) == best_own {
                1.0
            } else {
                found.weight
            };
            let disagreement = Needs::disagreement(scored) - MIN_DISAGREEMENT;
            if share <= 0.0 || disagreement <= 0.0 {
                continue;
            }
            // The line may lead far into positions that are in no cache.
            let greatest_worth = self.first.greatest_worth_of_a_check(disagreement);
            if reach * share * greatest_worth > self.least_worth(trail) {
                let depth = trail.line.len();
                self.check_line(trail, position, found.played, reach * share, disagreement)?;
                trail.line.truncate(depth);
            }
        }
        Ok(())
    }

    /// Follows the best moves to the position whose own search the score comes from.
    fn check_line(
        &self,
        trail: &mut Trail,
        start: &Chess,
        first: Move,
        reach: f64,
        disagreement: f64,
    ) -> Result<(), StoreError> {
        let mut position = start.clone();
        let mut key = PositionKey::of(start);
        let mut played = first;
        while let Some(next) = after(&position, played) {
            trail.line.push((key, played));
            position = next;
            key = PositionKey::of(&position);
            if self.is_at_an_end(trail, key) {
                break;
            }
            let node = self.nodes.peek(self.store, key)?;
            let Some((best, _)) = node.analysis.best() else {
                break;
            };
            if rests_below(&node, best) {
                played = best;
                continue;
            }
            let needs = Needs::of(self.summary, self.first, &node);
            if let Some((need, worth)) = needs.of_a_disputed_line(disagreement) {
                self.offer(trail, &needs, key, &position, need, reach * worth);
            }
            break;
        }
        Ok(())
    }

    fn offer(
        &self,
        trail: &mut Trail,
        needs: &Needs,
        key: PositionKey,
        position: &Chess,
        need: Need,
        mut worth: f64,
    ) {
        if worth <= self.least_worth(trail) {
            return;
        }
        let id = needs.id(key, need);
        if !(self.is_new)(id) {
            return;
        }
        // Walkers of another kind, or by another order of moves, may have been here.
        let earlier = trail.found.iter().position(|found| found.id == id);
        let request = if let Some(earlier) = earlier {
            let earlier = trail.found.remove(earlier);
            worth += earlier.worth;
            earlier.request
        } else {
            let line = self
                .from
                .extended(trail.line.iter().map(|&(_, played)| played));
            let plies_left = self.summary.rule().plies - trail.line.len() as u16;
            let Some(request) = needs.request(need, position, line, plies_left) else {
                return;
            };
            Box::new(request)
        };
        let place = trail.found.partition_point(|found| found.worth >= worth);
        trail.found.insert(place, Offer { worth, id, request });
        trail.found.truncate(self.count);
    }

    fn is_at_an_end(&self, trail: &Trail, key: PositionKey) -> bool {
        trail.line.len() >= self.summary.rule().plies.into()
            || trail.line.iter().any(|&(seen, _)| seen == key)
    }

    fn least_worth(&self, trail: &Trail) -> f64 {
        let last = trail.found.get(self.count - 1);
        last.map_or(0.0, |found| found.worth)
    }
}

fn after(position: &Chess, played: Move) -> Option<Chess> {
    let legal = played.legal_in(position)?;
    let mut next = position.clone();
    next.play_unchecked(legal);
    Some(next)
}

/// Whether a move's Search comes from further down than this position's own search.
fn rests_below(node: &Node, played: Move) -> bool {
    let Some(scored) = node.analysis.scored(played) else {
        return false;
    };
    match (&scored.own, &scored.below) {
        (Some(own), Some(below)) => own.score != below.score,
        (_, below) => below.is_some(),
    }
}
