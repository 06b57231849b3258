//! `book openings` draws test openings from a book in two steps: the book's own statistics nominate
//! positions, and a match between a stronger and a weaker engine chooses among them.

use std::collections::{BTreeMap, HashSet, VecDeque};

use evobook_book::{BookMove, BookView, learning::Expected};
use evobook_book_store::StoreError;
use evobook_game::{
    Adjudication, GameRecord, Limit, Move, Opening, PositionKey,
    job::{Engine, Game, Side},
};
use shakmaty::{Chess, Position};

use crate::{
    kinds::matches::Match,
    parts::{Conditions, OpeningSet, check_playable},
};

pub const MAX_NOMINEES: usize = 200_000;
/// The walk through the book ends after this many positions for each one wanted, or the least.
const WALK_FACTOR: usize = 20;
const MIN_WALK: usize = 20_000;
/// Shallower positions lead into one another, so their games are too alike.
const WANTED_PLIES: usize = 6;
/// What each missing ply costs a position, in expected score away from even.
const SHALLOW_PENALTY: f64 = 0.05;
/// The stronger engine is the book's own with this many times the limit.
const STRONGER_FACTOR: u32 = 2;

/// The first engine's half points and games from each opening of a match.
#[derive(Default)]
pub struct Scores(BTreeMap<FenAndMoves, (Opening, f64, f64)>);

type FenAndMoves = (Option<String>, Vec<Move>);

/// Up to `count` distinct positions, the most even first: where either side can win, the stronger one does.
pub fn nominees(book: &BookView, count: usize) -> Result<Vec<Opening>, StoreError> {
    let most = (count * WALK_FACTOR).clamp(MIN_WALK, 2 * MAX_NOMINEES);
    let mut seen = HashSet::from([PositionKey::of(&Chess::default())]);
    let mut frontier = VecDeque::from([(Opening::default(), Chess::default())]);
    let mut nominees = Vec::new();
    while let Some((line, position)) = frontier.pop_front() {
        let moves = book.moves(&position)?;
        for legal in moves
            .iter()
            .filter_map(|found| found.played.legal_in(&position))
        {
            let mut next = position.clone();
            next.play_unchecked(legal);
            if seen.len() < most && seen.insert(PositionKey::of(&next)) {
                frontier.push_back((line.extended([legal.into()]), next));
            }
        }
        if let Some(BookMove {
            expected: Some(Expected { mean: value, .. }),
            ..
        }) = moves.first()
            && !line.moves.is_empty()
            && check_playable(&line).is_ok()
        {
            let missing_plies = WANTED_PLIES.saturating_sub(line.moves.len());
            nominees.push((
                (value - 0.5).abs() + SHALLOW_PENALTY * missing_plies as f64,
                line,
            ));
        }
    }
    nominees.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    Ok(nominees
        .into_iter()
        .take(count)
        .map(|(_, line)| line)
        .collect())
}

/// The match that tries the nominees.
pub fn trial(engine: Engine, limit: Limit, nominees: OpeningSet, games: u64) -> Match {
    let stronger = Side::new("stronger", engine.clone(), limit.times(STRONGER_FACTOR));
    let openings = Some(nominees);
    let adjudication = Adjudication::TRAINING;
    Match {
        players: vec![stronger, Side::new("weaker", engine, limit)],
        games: Some(games),
        conditions: Conditions {
            openings,
            vary: true,
            adjudication,
            ..Conditions::default()
        },
        ..Match::default()
    }
}

impl Scores {
    pub fn add(&mut self, game: &Game, record: &GameRecord) {
        let key = (game.opening.fen.clone(), game.opening.moves.clone());
        let (_, half_points, games) = self
            .0
            .entry(key)
            .or_insert_with(|| (game.opening.clone(), 0.0, 0.0));
        *half_points += f64::from(record.verdict.outcome.half_points(game.subject()));
        *games += 1.0;
    }

    /// The `count` openings in which the first engine scored best.
    pub fn best(self, count: usize) -> Vec<Opening> {
        let scored = self
            .0
            .into_values()
            .map(|(opening, half_points, games)| (half_points / games, opening));
        let mut ranked: Vec<_> = scored.collect();
        ranked.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        ranked
            .into_iter()
            .take(count)
            .map(|(_, opening)| opening)
            .collect()
    }
}
