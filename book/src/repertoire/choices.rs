//! Which move is one's own in a position, and how likely each reply is.

use std::collections::HashMap;

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, Score};
use shakmaty::{Chess, Color, Position, san::San};

use super::after;
use crate::{
    BookView,
    archive::{Filter, KeptGame, MoveCounts},
    learning::{Practice, Reason, Setbacks, likeliest_replies},
    view::Habits,
};

/// The chance of a reply that only a study, a Polyglot book or a fixed line has, where it is the only one.
const GIVEN_CHANCE: f64 = 0.3;

pub struct Choices<'a> {
    book: BookView<'a>,
    pub(super) color: Color,
    /// The moves of both sides in the lines that the player has fixed.
    fixed: HashMap<PositionKey, Vec<shakmaty::Move>>,
    /// The player's games with this colour, where the repertoire is a player's.
    own_games: Option<Filter>,
    /// Whether a move that was played once stands in where nothing else is known, so that it gets searched.
    pub tries_single_games: bool,
}

pub(super) struct Own {
    pub played: shakmaty::Move,
    pub search: Option<Score>,
    pub is_searched: bool,
    /// Where the move comes from, if a player would wonder, and what is wrong with it.
    pub remarks: Vec<String>,
}

impl<'a> Choices<'a> {
    /// Fails with a position in which two of the `fixed` lines differ on the player's move.
    pub fn new(
        book: BookView<'a>,
        color: Color,
        own_games: Option<Filter>,
        fixed: &[Vec<shakmaty::Move>],
    ) -> Result<Choices<'a>, String> {
        let mut choices = Choices {
            book,
            color,
            fixed: HashMap::new(),
            own_games,
            tries_single_games: false,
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

    /// The first there is of: a fixed move, a study's, what the player's [habits](Habits) give, and the book's.
    pub(super) fn own(&self, position: &Chess) -> Result<Option<Own>, StoreError> {
        let key = PositionKey::of(position);
        let archive = &self.book.summary.archive;
        let node = self.book.node(key)?;
        let moves = match self.own_games {
            Some(_) => self
                .book
                .weighed_moves(position, &node, &Setbacks::default())?,
            None => self.book.moves(position)?,
        };
        let games = match &self.own_games {
            Some(filter) => self.book.games_that_pass(position, filter)?,
            None => Vec::new(),
        };
        let habits = Habits {
            key,
            games: &games,
            analysis: &node.analysis,
            moves: &moves,
        };
        let fixed = self.fixed.get(&key).map(|moves| Move::from(moves[0]));
        let mut studied = if archive.has_chapters() {
            archive.weights(self.book.store, position)?
        } else {
            Vec::new()
        };
        studied.sort_by_key(|&(_, weight)| weight);
        let given = fixed.or(studied.pop().map(|(played, _)| played));
        let is_a_players = self.own_games.is_some();
        let choice = habits.choose().into_iter().next();
        let choice = choice.filter(|_| is_a_players && given.is_none());
        // In a player's book, an unsearched move that is not theirs is an opponent's.
        let heaviest = moves.first();
        let heaviest =
            heaviest.filter(|best| best.weight > 0.0 && (!is_a_players || best.is_candidate));
        let heaviest = heaviest.map(|best| habits.better_than(best.played).unwrap_or(best.played));
        let tried_once = games.first().filter(|_| self.tries_single_games);
        let found = given
            .or(choice.as_ref().map(|choice| choice.played))
            .or(heaviest)
            .or(tried_once.map(|counts| counts.played));
        let Some(legal) = found.and_then(|played| played.legal_in(position)) else {
            return Ok(None);
        };
        let played = Move::from(legal);
        let is_searched = habits.is_searched(played);
        let mut remarks = Vec::new();
        if let Some(usual) = habits.usual().filter(|&usual| usual != played) {
            let mut remark = format!("in place of your {}", san(position, usual));
            if let Some(fault) = fault_of(&habits, position, usual) {
                remark.push_str(&format!(", which {fault}"));
            }
            remarks.push(remark);
        } else if choice.is_some_and(|choice| choice.reason == Reason::Masters) {
            remarks.push("the masters' choice".to_owned());
        }
        if let Some(better) = habits.better_than(played) {
            let fault = fault_of(&habits, position, played);
            let fault = fault.unwrap_or_else(|| "is unsound".to_owned());
            remarks.push(format!(
                "this {fault}, and {} is better",
                san(position, better)
            ));
        }
        if !is_searched && is_a_players {
            remarks.push("not searched yet".to_owned());
        }
        let row = moves.iter().find(|found| found.played == played);
        Ok(Some(Own {
            played: legal,
            search: row.and_then(|found| found.search),
            is_searched,
            remarks,
        }))
    }

    /// The study's chapters for this colour that begin from a position of their own.
    pub(super) fn set_up_chapters(&self) -> Result<Vec<KeptGame>, StoreError> {
        let mut chapters = Vec::new();
        for source in self.book.summary.archive.sources() {
            source.for_each_chapter(self.book.store, |chapter| {
                if chapter.start() != Chess::default() && chapter.moves.side() != Some(!self.color)
                {
                    chapters.push(chapter.clone());
                }
            })?;
        }
        Ok(chapters)
    }

    pub(super) fn replies(&self, position: &Chess) -> Result<Vec<(Move, f64)>, StoreError> {
        let BookView { store, summary, .. } = self.book;
        let key = PositionKey::of(position);
        let node = self.book.node(key)?;
        let imported = self.games(position)?;
        let mut replies = likeliest_replies(summary, &node, &Practice::of(key, &imported));
        let mut given = summary.archive.replies(store, position)?;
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

    /// The imported games in the position. In a player's book, only those in which the player had this colour count.
    fn games(&self, position: &Chess) -> Result<Vec<MoveCounts>, StoreError> {
        match &self.own_games {
            Some(filter) => self.book.games_that_pass(position, filter),
            None => self
                .book
                .summary
                .archive
                .tallies(self.book.store, PositionKey::of(position)),
        }
    }
}

/// What a review has found wrong with a move, as the end of a sentence about it.
fn fault_of(habits: &Habits, position: &Chess, played: Move) -> Option<String> {
    habits.analysis.correction(played)?;
    let pawns = f64::from(habits.analysis.loss_in_review(played)?) / 100.0;
    let next = after(position, played.legal_in(position)?);
    let row = habits.moves.iter().find(|found| found.played == played);
    Some(match row.and_then(|found| found.line.first()) {
        Some(&reply) => format!("loses {pawns:.1} pawns to {}", san(&next, reply)),
        None => format!("loses {pawns:.1} pawns"),
    })
}

fn san(position: &Chess, played: Move) -> String {
    let legal = played.legal_in(position);
    legal.map_or_else(
        || played.to_string(),
        |legal| San::from_move(position, legal).to_string(),
    )
}
