//! Which move is one's own in a position, and how likely each reply is.

use std::{cmp::Reverse, collections::HashMap};

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, Score};
use shakmaty::{Chess, Color, Position, san::San};

use super::after;
use crate::{
    BookView,
    archive::{Filter, MoveCounts, Player, SelectedMove, Wanted},
    learning::{Practice, likeliest_replies},
    people,
};

/// The chance of a reply that only a study, a Polyglot book or a fixed line has, where it is the only one.
const GIVEN_CHANCE: f64 = 0.3;
/// With fewer games, the built-in table's move may be there only because it has a name.
const LEAST_MASTER_GAMES: f64 = 5.0;

pub struct Choices<'a> {
    book: BookView<'a>,
    pub(super) color: Color,
    /// The moves of both sides in the lines that the player has fixed.
    fixed: HashMap<PositionKey, Vec<shakmaty::Move>>,
}

pub(super) struct Own {
    pub played: shakmaty::Move,
    pub search: Option<Score>,
    /// Where it comes from, if a player would wonder.
    pub origin: Option<String>,
}

impl<'a> Choices<'a> {
    /// Fails with a position in which two of the `fixed` lines differ on the player's move.
    pub fn new(
        book: BookView<'a>,
        color: Color,
        fixed: &[Vec<shakmaty::Move>],
    ) -> Result<Choices<'a>, String> {
        let mut choices = Choices {
            book,
            color,
            fixed: HashMap::new(),
        };
        for line in fixed {
            let mut position = Chess::default();
            for (ply, &played) in line.iter().enumerate() {
                let moves = choices.fixed.entry(PositionKey::of(&position)).or_default();
                moves.extend((!moves.contains(&played)).then_some(played));
                if moves.len() > 1 && position.turn() == color {
                    let [one, other] = [moves[0], played].map(|last| {
                        evobook_game::notation::line(
                            &Chess::default(),
                            &[&line[..ply], &[last]].concat(),
                        )
                    });
                    return Err(format!(
                        "a repertoire has one move in each position, so it cannot hold both {one} and {other}"
                    ));
                }
                position.play_unchecked(played);
            }
        }
        Ok(choices)
    }

    /// The first there is of: a fixed move, a study's, the player's usual one that no search has faulted, a review's
    /// correction, the book's, and in a player's book the masters'.
    pub(super) fn own(&self, position: &Chess) -> Result<Option<Own>, StoreError> {
        let key = PositionKey::of(position);
        let (archive, moves) = (&self.book.summary.archive, self.book.moves(position)?);
        let known = |played: Move| moves.iter().find(|found| found.played == played);
        let fixed = self.fixed.get(&key).map(|moves| Move::from(moves[0]));
        let mut studied = if archive.has_chapters() {
            archive.weights(self.book.store, position)?
        } else {
            Vec::new()
        };
        studied.sort_by_key(|&(_, weight)| weight);
        let is_faulted = |played| {
            known(played).is_some_and(|found| found.correction.is_some() || found.is_unsound())
        };
        let mut games = if archive.player().is_some() {
            self.games(position)?
        } else {
            Vec::new()
        };
        games.sort_by_key(|counts| {
            Reverse((
                counts.wdl.games(),
                (2.0 * counts.wdl.points(self.color)) as u64,
            ))
        });
        let usual = games
            .iter()
            .map(|counts| counts.played)
            .find(|&played| !is_faulted(played));
        let corrected = games
            .iter()
            .find_map(|counts| known(counts.played)?.correction);
        // In a player's book, an unsearched move that is not theirs is an opponent's.
        let best = moves
            .first()
            .filter(|best| best.weight > 0.0 && (archive.player().is_none() || best.is_candidate));
        let masters = people::masters(key)
            .filter(|&(_, games)| archive.player().is_some() && games >= LEAST_MASTER_GAMES);
        let masters = masters
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .map(|(played, _)| played);
        let given = fixed.or(studied.pop().map(|(played, _)| played));
        let found = given
            .or(usual)
            .or(corrected)
            .or(best.map(|best| best.played));
        let Some(played) = found
            .or(masters)
            .and_then(|played| played.legal_in(position))
        else {
            return Ok(None);
        };
        let replaced = games
            .first()
            .and_then(|counts| counts.played.legal_in(position))
            .filter(|&old| old != played);
        let origin = match replaced {
            Some(old) => Some(format!(
                "in place of your {}",
                San::from_move(position, old)
            )),
            None => found.is_none().then(|| "the masters' choice".into()),
        };
        Ok(Some(Own {
            played,
            search: known(played.into()).and_then(|found| found.search),
            origin,
        }))
    }

    pub(super) fn replies(&self, position: &Chess) -> Result<Vec<(Move, f64)>, StoreError> {
        let (BookView { store, summary, .. }, key) = (self.book, PositionKey::of(position));
        let node = self.book.node(key)?;
        let imported = self.games(position)?;
        let mut replies = likeliest_replies(summary, &node, &Practice::of(key, &imported));
        let mut given = summary.archive.weights(store, position)?;
        given.extend(
            self.fixed
                .get(&key)
                .into_iter()
                .flatten()
                .map(|&played| (played.into(), 1)),
        );
        let total: u64 = given.iter().map(|(_, weight)| weight).sum();
        for (played, weight) in given {
            if replies.iter().all(|&(known, _)| known != played) {
                replies.push((played, GIVEN_CHANCE * weight as f64 / total.max(1) as f64));
            }
        }
        // A fixed line belongs in the repertoire, however rare it is.
        for (played, chance) in &mut replies {
            let is_fixed = |legal| {
                self.fixed
                    .contains_key(&PositionKey::of(&after(position, legal)))
            };
            if played.legal_in(position).is_some_and(is_fixed) {
                *chance = chance.max(GIVEN_CHANCE);
            }
        }
        Ok(replies)
    }

    /// In a player's book, only those in which they had this colour.
    fn games(&self, position: &Chess) -> Result<Vec<MoveCounts>, StoreError> {
        let (store, archive) = (self.book.store, &self.book.summary.archive);
        if archive.player().is_none() {
            return archive.tallies(store, PositionKey::of(position));
        }
        let selection = archive.select(
            store,
            position,
            &Filter::of(Player::OfSource, Some(self.color)),
            Wanted::default(),
        )?;
        let mover = position.turn();
        let counts = |found: &SelectedMove| MoveCounts {
            played: found.played,
            mover,
            wdl: found.wdl,
            average_rating: None,
            rating_edge: 0.0,
        };
        Ok(selection.moves.iter().map(counts).collect())
    }
}
