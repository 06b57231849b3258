//! What a player wants to know of a growing book: its coverage, its depth, and what has changed its mind.

use std::{
    cmp::Reverse,
    collections::HashMap,
    time::{Duration, Instant},
};

use evobook_api::{ApiError, BookProgress, Overtaking, PositionQuery, Preference};
use evobook_book::{
    BookId, BookMove, BookView,
    coverage::{self, Visit},
    history, people,
};
use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, notation};
use parking_lot::Mutex;
use shakmaty::{Chess, Color};

use super::Books;

/// This least reach bounds the positions that are read, in a book of any size.
const MIN_REACH: f64 = 0.001;
const DEPTH_REACH: f64 = 0.005;
const CHANGE_REACH: f64 = 0.02;
/// Fewer games end every line at once, whatever the book knows.
const MIN_UNSEEN_GAMES: f64 = 100.0;
/// Results that put a move less far ahead have made a tie, whose two figures may even read the same.
const MIN_LEAD: f64 = 0.001;
const MAX_CHANGES: usize = 3;
const KEPT_FOR: Duration = Duration::from_secs(10);

const MAX_KEPT_ARCHIVES: usize = 1_000;

#[derive(Default)]
pub struct RecentProgress {
    /// Each book's progress is kept for the pages, since each viewer's browser asks every few seconds.
    by_book: Mutex<HashMap<BookId, (Instant, BookProgress)>>,
    /// Whether a book has imported the games that no book should learn from, by the digest of its imports.
    /// The answer is kept, since finding it out reads the identity of every game.
    has_the_unseen: Mutex<HashMap<u128, bool>>,
}

impl Books {
    pub fn progress(&self, query: &PositionQuery) -> Result<BookProgress, ApiError> {
        let snapshot = self.snapshot(&query.book)?;
        let (.., start) = query.parse()?;
        let book = snapshot.view(query.variety)?;
        let mut progress = BookProgress::default();
        let mut preferences = Vec::new();
        let answer = |visit: &Visit| {
            let moves = book.moves(&visit.position)?;
            let best = moves.first().filter(|best| best.weight > 0.0);
            let Some(best) = best.filter(|_| visit.reach >= DEPTH_REACH) else {
                return Ok(weights(&moves));
            };
            progress.depth = progress.depth.max(visit.line.len() + 1);
            if visit.reach >= CHANGE_REACH {
                let change = overtaking(&book, &start, visit, best.played)?;
                progress.changes.extend(change);
            }
            let is_choice = |found: &&BookMove| found.is_candidate && !found.is_unsound();
            if moves.iter().filter(is_choice).count() > 1 {
                progress.by_results.choices += 1;
                let by_search = book.without_results().moves(&visit.position)?;
                let preference = preference(&start, visit, &moves, &by_search);
                preferences.extend(preference.map(|preference| (visit.reach, preference)));
            }
            Ok::<_, StoreError>(weights(&moves))
        };
        coverage::walk(&start, &Color::ALL, MIN_REACH, people::moves_in, answer)?;
        if !self.has_imported_the_unseen(&book)? {
            progress.answers_per_game = unseen_answers(&book, &start)?;
        }
        progress
            .changes
            .sort_by_key(|change| Reverse(change.generation));
        progress.changes.truncate(MAX_CHANGES);
        progress.by_results.changed = preferences.len();
        preferences.sort_by(|one, other| other.0.total_cmp(&one.0));
        let most_met = preferences.into_iter().take(MAX_CHANGES);
        progress.by_results.examples = Vec::from_iter(most_met.map(|(_, preference)| preference));
        Ok(progress)
    }

    /// The book's progress from the start position, as of a few seconds ago.
    pub fn recent_progress(&self, book: &str) -> Result<BookProgress, ApiError> {
        let id = self.summary(book)?.id;
        let mut recent = self.recent.by_book.lock();
        recent.retain(|_, (at, _)| at.elapsed() < KEPT_FOR);
        if let Some((_, progress)) = recent.get(&id) {
            return Ok(progress.clone());
        }
        let progress = self.progress(&PositionQuery {
            book: book.to_owned(),
            ..Default::default()
        })?;
        // The name may have passed to another book while that was read.
        if self.summary(book)?.id == id {
            recent.insert(id, (Instant::now(), progress.clone()));
        }
        Ok(progress)
    }

    fn has_imported_the_unseen(&self, book: &BookView) -> Result<bool, StoreError> {
        let archive = &book.summary.archive;
        if let Some(&known) = self.recent.has_the_unseen.lock().get(&archive.digest()) {
            return Ok(known);
        }
        let imported = archive.counted_among(book.store, &people::unseen_games())?;
        let mut known = self.recent.has_the_unseen.lock();
        if known.len() >= MAX_KEPT_ARCHIVES {
            known.clear();
        }
        known.insert(archive.digest(), !imported.is_empty());
        Ok(!imported.is_empty())
    }
}

/// A book is grown towards the table of what people play, so only other games can tell how far it answers.
fn unseen_answers(book: &BookView, start: &Chess) -> Result<Option<f64>, StoreError> {
    let opponent = people::unseen_moves_in;
    let games: f64 = opponent(start).iter().map(|(_, games)| games).sum();
    if games < MIN_UNSEEN_GAMES {
        return Ok(None);
    }
    let answer = |visit: &Visit| Ok(weights(&book.moves(&visit.position)?));
    coverage::walk(start, &Color::ALL, MIN_REACH, opponent, answer).map(Some)
}

fn weights(moves: &[BookMove]) -> Vec<(Move, f64)> {
    let weighted = moves.iter().map(|found| (found.played, found.weight));
    weighted.collect()
}

/// How results have changed the favourite move, or `None` where the favourite without them is still level or ahead.
fn preference(
    start: &Chess,
    visit: &Visit,
    with_results: &[BookMove],
    without_results: &[BookMove],
) -> Option<Preference> {
    let chosen = with_results.first()?;
    let otherwise = without_results.first()?.played;
    let passed_over = with_results[1..]
        .iter()
        .find(|found| found.played == otherwise)?;
    let expected = [chosen.expected?.mean, passed_over.expected?.mean];
    if expected[0] - expected[1] < MIN_LEAD {
        return None;
    }
    Some(Preference {
        after: notation::line(start, &visit.line),
        with_results: written(visit, chosen.played)?,
        without_results: written(visit, otherwise)?,
        expected,
    })
}

fn written(visit: &Visit, played: Move) -> Option<String> {
    let legal = played.legal_in(&visit.position)?;
    Some(notation::line(&visit.position, &[legal]))
}

fn overtaking(
    book: &BookView,
    start: &Chess,
    visit: &Visit,
    best: Move,
) -> Result<Option<Overtaking>, StoreError> {
    let points = history::weights(book.store, book.summary, PositionKey::of(&visit.position))?;
    Ok(points.iter().rev().find_map(|point| {
        let &(old, weight) = point
            .weights
            .iter()
            .max_by(|one, other| one.1.total_cmp(&other.1))?;
        (old != best && weight > 0.0).then_some(())?;
        let after = notation::line(start, &visit.line);
        Some(Overtaking {
            generation: point.generation,
            after,
            new: written(visit, best)?,
            old: written(visit, old)?,
        })
    }))
}

#[cfg(test)]
mod tests {
    use evobook_book::learning::Expected;

    use super::*;

    /// A table of first moves, each with its Expected.
    fn table(moves: &[(&str, f64)]) -> Vec<BookMove> {
        let row = |&(text, mean): &(&str, f64)| {
            let played = notation::parse_moves(&Chess::default(), text).unwrap()[0];
            BookMove {
                weight: 0.5,
                expected: Some(Expected {
                    mean,
                    low: 0.0,
                    high: 1.0,
                }),
                is_candidate: true,
                ..BookMove::unknown(played.into())
            }
        };
        moves.iter().map(row).collect()
    }

    /// What is said of these results, where 1.e4 would be the favourite without them.
    fn preference_by(results: &[(&str, f64)]) -> Option<Preference> {
        let start = Chess::default();
        let without_results = table(&[("e4", 0.52), ("d4", 0.51)]);
        let mut found = None;
        let at_the_start = |visit: &Visit| {
            found = preference(&start, visit, &table(results), &without_results);
            Ok::<_, StoreError>(Vec::new())
        };
        coverage::walk(&start, &[Color::White], 0.5, |_| Vec::new(), at_the_start).unwrap();
        found
    }

    #[test]
    fn results_change_a_choice_only_where_they_give_another_move_a_lead() {
        let changed = preference_by(&[("d4", 0.55), ("e4", 0.53)]).unwrap();
        assert_eq!(changed.with_results, "1. d4");
        assert_eq!(changed.without_results, "1. e4");
        assert_eq!(changed.expected, [0.55, 0.53]);
        assert!(preference_by(&[("e4", 0.55), ("d4", 0.53)]).is_none());
        assert!(preference_by(&[("d4", 0.5024), ("e4", 0.5016)]).is_none());
    }
}
