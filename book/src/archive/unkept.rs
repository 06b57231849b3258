//! Finds the games of an import that a source [with only counts](Source::has_only_counts) has counted already.
//!
//! That source kept no games, but its counts tell much. A game *fits* if each of its moves has a count left with its
//! result, and if its ratings are the stored ones wherever a move has only one game. A new game can fit by chance, in
//! a well-known line. Old games come in unbroken stretches of a file, so a stretch of fitting games is taken for old
//! once it holds enough evidence.

use std::collections::{HashMap, HashSet};

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, Outcome, PositionKey};
use shakmaty::Position;

use super::{
    Archive, Facts, KeptGame, Source,
    row::{BLACK_MARK, Kind, Row},
};

/// A game that alone made its last moves, with both its ratings, is so much evidence. One without ratings is 1.
const ENOUGH_EVIDENCE: u64 = 8;
/// The plies that such a source has counted, unless its import named another number.
const LIKELIEST_DEPTH: usize = 20;
const CACHED_POSITIONS: usize = 100_000;

struct Matcher<'a> {
    store: &'a dyn Reader,
    /// An archive that holds the old source alone.
    old: Archive,
    cache: HashMap<PositionKey, Vec<Row>>,
    /// How much of each count is explained by the games so far.
    used: HashMap<Step, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    position: u64,
    played: Move,
    /// The result's place in a row's fields.
    field: u8,
}

#[derive(Default)]
struct Fit {
    steps: Vec<Step>,
    evidence: u64,
}

/// Consecutive games of one file that all fit.
#[derive(Default)]
struct Stretch {
    places: Vec<u32>,
    /// The steps that its games have used up.
    /// They are kept only while the stretch is in doubt, since they may then have to be given back.
    steps: Vec<Step>,
    evidence: u64,
    /// Whether a game that does not fit comes before it in its file.
    follows_new_game: bool,
}

/// The places of those games, in the source's blocks from `first` on.
pub(super) fn counted_already(
    store: &dyn Reader,
    archive: &Archive,
    source: &Source,
    first: u32,
) -> Result<HashSet<u32>, StoreError> {
    let mut found = HashSet::new();
    let old_games = archive.unkept_games();
    if old_games == 0 || source.manifest.counts_duplicates {
        return Ok(found);
    }
    let mut matcher = Matcher::new(store, archive);
    // A tiny source cannot give as much.
    let needed = ENOUGH_EVIDENCE.min(old_games.div_ceil(2));
    let mut stretch = Stretch::default();
    for number in first..source.manifest.blocks {
        let block = source.upload.block(store, number)?;
        if block.starts_file {
            found.extend(matcher.settle(&mut stretch, needed, true));
        }
        for (place, game) in (number << 8..).zip(&block.games) {
            let Some(fit) = matcher.take(game)? else {
                found.extend(matcher.settle(&mut stretch, needed, false));
                stretch.follows_new_game = true;
                continue;
            };
            stretch.places.push(place);
            stretch.evidence += fit.evidence;
            if stretch.evidence < needed {
                stretch.steps.extend(fit.steps);
            }
        }
    }
    found.extend(matcher.settle(&mut stretch, needed, true));
    Ok(found)
}

impl<'a> Matcher<'a> {
    fn new(store: &'a dyn Reader, archive: &Archive) -> Matcher<'a> {
        let mut old = Archive::default();
        let old_runs = archive.runs.iter().filter(|run| archive.is_unkept(run));
        old.runs.extend(old_runs.cloned());
        Matcher {
            store,
            old,
            cache: HashMap::new(),
            used: HashMap::new(),
        }
    }

    /// Ends a stretch, and gives its games if they are old.
    fn settle(&mut self, stretch: &mut Stretch, needed: u64, ends_file: bool) -> Vec<u32> {
        let ended = std::mem::take(stretch);
        let is_whole_file = ends_file && !ended.follows_new_game;
        if ended.evidence >= needed || (is_whole_file && ended.evidence > 0) {
            return ended.places;
        }
        for step in ended.steps {
            self.used.entry(step).and_modify(|used| *used -= 1);
        }
        Vec::new()
    }

    /// Tries whether the game fits. One that does uses up its counts.
    fn take(&mut self, game: &KeptGame) -> Result<Option<Fit>, StoreError> {
        let Some(facts) = Facts::of(game) else {
            return Ok(None);
        };
        let fit = self.fit(game, facts)?;
        for &step in fit.iter().flat_map(|fit| &fit.steps) {
            *self.used.entry(step).or_default() += 1;
        }
        Ok(fit)
    }

    fn fit(&mut self, game: &KeptGame, facts: Facts) -> Result<Option<Fit>, StoreError> {
        let field: u8 = match facts.outcome {
            Outcome::White => 0,
            Outcome::Draw => 1,
            Outcome::Black => 2,
        };
        let mut position = game.start();
        let mut steps = Vec::new();
        // How many of the last moves were made in one old game alone.
        let mut lone_moves = 0;
        for (ply, played) in game.main_line(usize::MAX).into_iter().enumerate() {
            let key = PositionKey::of(&position);
            let mover = position.turn();
            let marked = Move(Move::from(played).0 | mover.fold_wb(0, BLACK_MARK));
            let rows = self.rows(key)?;
            // The old import's depth is not stored. Its counts run out there, except where lines transpose.
            let is_past_depth = (ply > 0 && rows.is_empty()) || ply == LIKELIEST_DEPTH;
            let row = rows.iter().find(|row| row.played == marked).copied();
            let step = Step {
                position: key.short(),
                played: marked,
                field,
            };
            let used = self.used.get(&step).copied().unwrap_or(0);
            let rating = u64::from(*facts.ratings.get(mover));
            let Some(row) = row.filter(|row| has_room(row, field, used, rating)) else {
                if is_past_depth {
                    break;
                }
                return Ok(None);
            };
            lone_moves = if games_of(&row) == 1 {
                lone_moves + 1
            } else {
                0
            };
            // A game that repeats a move in a position counts there once.
            if !steps.contains(&step) {
                steps.push(step);
            }
            position.play_unchecked(played);
        }
        let is_rated = facts.ratings.white > 0 && facts.ratings.black > 0;
        let evidence = match lone_moves {
            0 => 0,
            2.. if is_rated => ENOUGH_EVIDENCE,
            _ => 1,
        };
        Ok(Some(Fit { steps, evidence }))
    }

    fn rows(&mut self, key: PositionKey) -> Result<&[Row], StoreError> {
        if !self.cache.contains_key(&key) {
            if self.cache.len() >= CACHED_POSITIONS {
                self.cache.clear();
            }
            let wide_key = u128::from_be_bytes(key.0);
            let rows = self.old.find(self.store, Kind::Games, wide_key)?;
            self.cache.insert(key, rows);
        }
        Ok(&self.cache[&key])
    }
}

fn games_of(row: &Row) -> u64 {
    row.fields[..3].iter().sum()
}

fn has_room(row: &Row, field: u8, used: u64, rating: u64) -> bool {
    let [_, _, _, _, sum_of_ratings, ..] = row.fields;
    let is_other_game = games_of(row) == 1 && sum_of_ratings != rating;
    used < row.fields[usize::from(field)] && !is_other_game
}
