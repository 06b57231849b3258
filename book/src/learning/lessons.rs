//! What a book takes from each kind of result. Every result has passed `TaskResult::verify`.

use evobook_book_store::{Reader, StoreError};
use evobook_game::{
    GameRecord, Move, Opening, PositionKey,
    job::{Book, Game, Line, Search},
};
use shakmaty::{Chess, Color, Position};

use super::{
    Purpose, Scale,
    analysis::Review,
    backup::{Backup, Found},
    fitted::{MATCH_MEMORY, SHORT_MEMORY, WholeGames},
    game_value,
    games::{Evidence, MoveRecord},
    line::{Step, walk},
    node_cache::NodeCache,
};
use crate::Summary;

pub struct Lessons<'a> {
    pub(super) store: &'a dyn Reader,
    pub(super) summary: &'a mut Summary,
    pub(super) nodes: &'a mut NodeCache,
    pub(super) given_plies: usize,
}

/// The opening of a game.
struct Walked {
    steps: Vec<Step>,
    /// How many of them come before the learner's first move that is not the book's.
    in_book: usize,
}

impl Lessons<'_> {
    /// Adapts the lessons to the results of a campaign that grows only this line.
    /// The line's own moves gain nothing by the answers below them, since to study a line is not to choose it.
    pub fn below(self, line: &Opening) -> Self {
        Lessons {
            given_plies: line.moves.len(),
            ..self
        }
    }

    /// Gives the move that it has found for the book, if it was to find a new one.
    pub fn search(
        &mut self,
        search: &Search,
        purpose: Purpose,
        lines: &[Line],
    ) -> Result<Option<Move>, StoreError> {
        let opening = &search.opening;
        let steps = walk(opening, std::iter::empty(), |_, _| Ok(false))?;
        let position = opening.position();
        let position = position.map_err(|error| StoreError::damaged("a stored search", error))?;
        let key = PositionKey::of(&position);
        let engine = self.summary.engine_number(&search.engine);
        // The lines of one search share its effort.
        let effort = (search.limit.effort() / lines.len().max(1) as u32).max(1);
        let mut found = Vec::new();
        for line in lines {
            found.extend(line.score.map(|score| Found {
                moves: &line.moves,
                score,
                effort,
                engine,
            }));
        }
        let Some(best) = found.first() else {
            return Ok(None);
        };
        let present_engine = self.summary.present_engine();
        let mut backup = Backup::new(self.store, self.nodes);
        if steps.len() == opening.moves.len() {
            link_line(&mut backup, &steps, key)?;
        }
        let analysis = backup.analysis_mut(key)?;
        let is_first_answer = purpose == Purpose::Answer
            && (analysis.candidates.is_empty() || analysis.engine != engine);
        let is_asked_for_one = search.multipv == 1 || analysis.candidates.is_empty();
        let is_a_find = purpose == Purpose::Answer
            && is_asked_for_one
            && search.only.len() != 1
            && !analysis.candidates.contains(&best.moves[0]);
        for played in found.iter().map(|found| found.moves[0]) {
            if purpose == Purpose::Answer && !analysis.candidates.contains(&played) {
                analysis.candidates.push(played);
            }
        }
        if purpose == Purpose::Review {
            let review = analysis.review.get_or_insert_default();
            // Scores on two scales cannot be compared.
            let scale = Scale::of(&search.engine);
            if review.scale != scale {
                **review = Review {
                    scale,
                    ..Review::default()
                };
            }
            if search.only.is_empty() {
                review.best = Some((best.moves[0], best.score));
            } else {
                review.note_made(best.moves[0], best.score);
            }
        }
        // Another engine's review has its verdict, but leaves the book's own scores in place.
        let is_the_books = present_engine == Some(analysis.engine) && analysis.has_answer();
        if purpose != Purpose::Review || !is_the_books || engine == analysis.engine {
            score_all(&mut backup, search, &position, &found)?;
        }
        backup.finish()?;
        if is_first_answer && steps.len() == opening.moves.len() {
            self.note_preparation(&steps, key)?;
        }
        Ok(is_a_find.then_some(best.moves[0]))
    }

    /// Credits a new answer to the same side's earlier moves. A large count rises seldom and by much, so that an
    /// answer changes only a few positions.
    fn note_preparation(
        &mut self,
        steps: &[Step],
        answered: PositionKey,
    ) -> Result<(), StoreError> {
        const EXACT_UP_TO: u32 = 8;
        for step in steps.iter().skip(self.given_plies).rev().skip(1).step_by(2) {
            let analysis = &self.nodes.get(self.store, step.key)?.analysis;
            let Some(scored) = analysis.scored(step.played) else {
                continue;
            };
            let rise = (scored.prepared / EXACT_UP_TO).next_power_of_two();
            if answered.short().is_multiple_of(rise.into()) {
                let analysis = &mut self.nodes.get_mut(self.store, step.key)?.analysis;
                let scored = analysis.scored_mut(step.played);
                scored.prepared = scored.prepared.saturating_add(rise);
            }
        }
        Ok(())
    }

    /// A whole game in which one side or both followed the book. It counts up to the learner's first move out of book.
    pub fn training_game(
        &mut self,
        number: u64,
        game: &Game,
        record: &GameRecord,
    ) -> Result<(), StoreError> {
        let given = game.opening.moves.len();
        let Walked { steps, in_book } = self.walk_game(game, record, Some(game.subject()))?;
        self.count(number, &steps, record)?;
        let Some(first) = steps.get(given) else {
            return Ok(());
        };
        if !self.is_new_game(&steps, record)? {
            return Ok(());
        }
        let left_at = steps.len() - given - 1;
        let WholeGames {
            share_of_the_result,
            memory,
            ..
        } = WholeGames::of(self.summary);
        let value = game_value::of_whole_game(record, first.mover, left_at, share_of_the_result);
        let opponent = !game.subject();
        let mut opponent_in_book = 0;
        if matches!(game.side(opponent).book, Some(Book::Learning { .. })) {
            opponent_in_book = self.plies_in_book(&steps, game, record, opponent)?;
        }
        let is_modelled = self.summary.prepares_for(game.side(opponent));
        for (ply, step) in steps.iter().enumerate().skip(given) {
            let mover = step.mover;
            let evidence = self.evidence_mut(step)?;
            if mover == opponent && is_modelled {
                evidence.met = evidence.met.saturating_add(1);
            }
            let is_the_books = ply
                < if mover == opponent {
                    opponent_in_book
                } else {
                    in_book
                };
            if is_the_books {
                evidence.whole.add(for_mover(value, mover), memory);
            }
        }
        Ok(())
    }

    /// Learns from a short game, which tests the learner's last move in its opening and the book's later moves.
    /// It adds to nobody's counts.
    pub fn short_game(&mut self, game: &Game, record: &GameRecord) -> Result<(), StoreError> {
        let learner = game.subject();
        let given = game.opening.moves.len();
        let Walked { mut steps, in_book } = self.walk_game(game, record, Some(learner))?;
        let is_the_learners = |step: &Step| step.mover == learner;
        let opening = &steps[..given.min(steps.len())];
        let Some(on_trial) = opening.iter().rposition(is_the_learners) else {
            return Ok(());
        };
        let first_mover = learner ^ ((given - on_trial) % 2 == 1);
        let Some(value) = game_value::of_short_game(record, first_mover) else {
            return Ok(());
        };
        steps.truncate(in_book);
        let own = steps.iter().skip(on_trial).step_by(2);
        // Engines that cannot vary repeat one game. That teaches nothing, but it shows that more would not either.
        let is_new = match own.clone().next_back() {
            Some(last) => self
                .evidence_mut(last)?
                .remember(game_value::identity(record)),
            None => return Ok(()),
        };
        let opponent = game.side(!learner);
        let meets_itself = matches!(opponent.book, Some(Book::Learning { .. }));
        if is_new && !meets_itself && self.summary.prepares_for(opponent) {
            for step in steps
                .iter()
                .skip(given)
                .filter(|step| !is_the_learners(step))
            {
                let evidence = self.evidence_mut(step)?;
                evidence.met = evidence.met.saturating_add(1);
            }
        }
        for step in own {
            let sample = &mut self.evidence_mut(step)?.short;
            if is_new {
                sample.add(for_mover(value, learner), SHORT_MEMORY);
            } else {
                sample.games = sample.games.saturating_add(1);
            }
        }
        Ok(())
    }

    /// Learns from a game of a match.
    /// Its engines are not the book's, so it speaks for both sides' moves as an imported game does.
    pub fn match_game(
        &mut self,
        number: u64,
        game: &Game,
        record: &GameRecord,
    ) -> Result<(), StoreError> {
        let steps = self.walk_game(game, record, None)?.steps;
        self.count(number, &steps, record)?;
        if self.is_new_game(&steps, record)? {
            let value = game_value::of_result(record);
            for step in &steps {
                let value = for_mover(value, step.mover);
                self.evidence_mut(step)?.matches.add(value, MATCH_MEMORY);
            }
        }
        Ok(())
    }

    /// Walks through the game's opening. With a `learner`, the steps end with its first move that is not the book's.
    fn walk_game(
        &self,
        game: &Game,
        record: &GameRecord,
        learner: Option<Color>,
    ) -> Result<Walked, StoreError> {
        let plies = record.plies.iter().take(self.summary.rule().plies.into());
        let mut has_left = false;
        let steps = walk(&game.opening, plies.map(|ply| ply.played), |place, step| {
            has_left =
                learner == Some(step.mover) && self.leaves_the_book(place, step, game, record)?;
            Ok(has_left)
        })?;
        let in_book = steps.len() - usize::from(has_left);
        Ok(Walked { steps, in_book })
    }

    /// The steps before this side's first move that is not the book's.
    fn plies_in_book(
        &self,
        steps: &[Step],
        game: &Game,
        record: &GameRecord,
        side: Color,
    ) -> Result<usize, StoreError> {
        for (place, step) in steps.iter().enumerate() {
            if step.mover == side && self.leaves_the_book(place, step, game, record)? {
                return Ok(place);
            }
        }
        Ok(steps.len())
    }

    fn leaves_the_book(
        &self,
        place: usize,
        step: &Step,
        game: &Game,
        record: &GameRecord,
    ) -> Result<bool, StoreError> {
        let Some(ply) = place.checked_sub(game.opening.moves.len()) else {
            return Ok(false);
        };
        let analysis = &self.nodes.peek(self.store, step.key)?.analysis;
        let is_unsearched = record.plies[ply].score.is_none();
        let is_from_the_book =
            is_unsearched && analysis.has_answer() && analysis.scored(step.played).is_some();
        Ok(!is_from_the_book && !analysis.candidates.contains(&step.played))
    }

    fn count(
        &mut self,
        number: u64,
        steps: &[Step],
        record: &GameRecord,
    ) -> Result<(), StoreError> {
        self.summary.learned_games += 1;
        for step in steps {
            let counted = self.record_mut(step)?;
            counted.wdl += record.verdict.outcome.into();
            counted.last_game = number;
        }
        Ok(())
    }

    /// A line that is replayed is not new evidence.
    fn is_new_game(&mut self, steps: &[Step], record: &GameRecord) -> Result<bool, StoreError> {
        match steps.last() {
            Some(last) => Ok(self
                .evidence_mut(last)?
                .remember(game_value::identity(record))),
            None => Ok(false),
        }
    }

    fn record_mut(&mut self, step: &Step) -> Result<&mut MoveRecord, StoreError> {
        let games = &mut self.nodes.get_mut(self.store, step.key)?.games;
        Ok(games.record_mut(self.summary.era, step.played))
    }

    fn evidence_mut(&mut self, step: &Step) -> Result<&mut Evidence, StoreError> {
        Ok(&mut self.record_mut(step)?.evidence)
    }
}

fn link_line(backup: &mut Backup, steps: &[Step], end: PositionKey) -> Result<(), StoreError> {
    let later = steps.iter().skip(1).map(|step| step.key).chain([end]);
    for (step, next) in steps.iter().zip(later) {
        backup.link(step.key, step.played, next)?;
    }
    Ok(())
}

/// Records each line that a search has found. `found` has at least one line.
fn score_all(
    backup: &mut Backup,
    search: &Search,
    position: &Chess,
    found: &[Found],
) -> Result<(), StoreError> {
    for &line in found {
        backup.score(position, line)?;
    }
    let last = found[found.len() - 1];
    let analysis = backup.analysis_mut(PositionKey::of(position))?;
    if search.only.is_empty() {
        analysis.rule_out_better(last.score, last.effort);
        // The search has listed all that it was asked for, even where there are fewer moves.
        analysis.width = analysis.width.max(search.multipv.min(u8::MAX.into()) as u8);
    } else if !analysis.is_complete() {
        let is_covered =
            |played| search.only.contains(&played) || analysis.scored(played).is_some();
        if position
            .legal_moves()
            .into_iter()
            .map(Move::from)
            .all(is_covered)
        {
            analysis.thoroughness = last.effort;
        }
    }
    Ok(())
}

fn for_mover(for_white: f64, mover: Color) -> f64 {
    mover.fold_wb(for_white, 1.0 - for_white)
}
