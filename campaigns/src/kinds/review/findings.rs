//! What a review's searches have found, and the mistakes among it.
//!
//! Each move has two brief jobs, a search of all moves and one of the move itself, and then two deep ones if it needs
//! them. All the brief jobs come first.

use std::collections::{BTreeMap, BTreeSet};

use evobook_book::learning::Scale;
use evobook_game::{Move, Score, notation};
use serde::{Deserialize, Serialize};
use shakmaty::{Position, san::SanPlus};

use super::{Mistake, Review};
use crate::parts::{Counted, Problem, Turn};

/// A brief search that finds a smaller loss is believed.
const MIN_DOUBTFUL_LOSS: i32 = 25;
const PLIES_OF_A_REFUTATION: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The first move and the score, by job.
    found: BTreeMap<u64, (Move, Score)>,
    /// The moves after the first, for the jobs that search a move which was played.
    #[serde(default)]
    replies: BTreeMap<u64, Vec<Move>>,
    /// The jobs in which the engine gave no score.
    #[serde(default)]
    unscored: BTreeSet<u64>,
    /// The places of the moves that get deep jobs.
    #[serde(default)]
    doubted: BTreeSet<u64>,
    #[serde(default)]
    brief_jobs: u64,
    #[serde(default)]
    deep_jobs: u64,
}

/// A move's two searches, compared.
pub struct Judged<'a> {
    pub better: Move,
    /// The centipawns that the move loses, on the players' scale.
    pub loss: i32,
    is_a_mistake: bool,
    pub refutation: &'a [Move],
}

impl Findings {
    pub(super) fn count(&mut self, review: &Review, counted: &Counted) {
        let job = counted.index;
        let best = counted.lines().first();
        match best.and_then(|line| Some((line.moves.split_first()?, line.score?))) {
            Some(((&first, later), score)) => {
                self.found.insert(job, (first, score));
                if job % 2 == 1 {
                    let kept = later.iter().copied().take(PLIES_OF_A_REFUTATION);
                    self.replies.insert(job, kept.collect());
                }
            }
            None => drop(self.unscored.insert(job)),
        }
        let Some(first_deep_job) = review.first_deep_job() else {
            return;
        };
        if job >= first_deep_job {
            self.deep_jobs += 1;
            return;
        }
        self.brief_jobs += 1;
        let place = job / 2;
        if let Some(brief) = self.compare(2 * place, review.scale) {
            // A trap can look sound at first, and matters most where it is met often.
            if brief.loss >= MIN_DOUBTFUL_LOSS || place < review.survey.frequent_moves {
                self.doubted.insert(place);
            } else {
                self.replies.remove(&(2 * place + 1));
            }
        }
    }

    pub(super) fn turn_of(&self, review: &Review, job: u64) -> Turn {
        let deep_job = review
            .first_deep_job()
            .and_then(|first| job.checked_sub(first));
        let Some(place) = deep_job.map(|job| job / 2) else {
            return Turn::Now;
        };
        let is_done = |job: u64| self.found.contains_key(&job) || self.unscored.contains(&job);
        if self.doubted.contains(&place) {
            Turn::Now
        } else if is_done(2 * place) && is_done(2 * place + 1) {
            Turn::Never
        } else {
            Turn::Later
        }
    }

    /// The shares of the brief and of the deep jobs that are done. None for a review without deep ones.
    pub(super) fn shares_done(&self, review: &Review) -> Option<[f64; 2]> {
        let brief = self.brief_jobs as f64 / review.first_deep_job()? as f64;
        let deep = (self.deep_jobs + 1) as f64 / (2 * self.doubted.len() + 1) as f64;
        Some([brief, deep])
    }

    pub(super) fn scored_jobs(&self) -> u64 {
        self.found.len() as u64
    }

    /// Judges a move by its deep searches once both are done, and until then by its brief ones.
    pub fn judge(&self, review: &Review, place: u64) -> Option<Judged<'_>> {
        let deep = review.first_deep_job().map(|first| first + 2 * place);
        let deep = deep.and_then(|job| self.compare(job, review.scale));
        deep.or_else(|| self.compare(2 * place, review.scale))
    }

    /// `job` is the first of a move's two.
    fn compare(&self, job: u64, scale: Scale) -> Option<Judged<'_>> {
        let &(better, best) = self.found.get(&job)?;
        let &(played, own) = self.found.get(&(job + 1))?;
        let loss = if played == better {
            0
        } else {
            scale.loss(best, own)
        };
        Some(Judged {
            better,
            loss,
            is_a_mistake: scale.is_a_mistake(loss),
            refutation: self.replies.get(&(job + 1)).map_or(&[], Vec::as_slice),
        })
    }
}

impl Judged<'_> {
    pub fn mistake(&self, problem: &Problem) -> Option<Mistake> {
        let made = problem.played.as_ref().filter(|_| self.is_a_mistake)?;
        let root = problem.position.root().ok()?;
        let (way, position) = Move::legal_line(&root, &problem.position.moves);
        let san = |played: Move| {
            Some(SanPlus::from_move(position.clone(), played.legal_in(&position)?).to_string())
        };
        let (_, after) = Move::legal_line(&position, &[made.played]);
        let (refutation, _) = Move::legal_line(&after, self.refutation);
        Some(Mistake {
            fen: notation::fen(&position),
            moves: notation::line(&root, &way),
            color: position.turn().to_string(),
            played: san(made.played)?,
            better: san(self.better)?,
            refutation: notation::line(&after, &refutation),
            games: made.games,
            loss_cp: self.loss,
            examples: made.examples.clone(),
            latest_game: made.latest_game.clone(),
        })
    }
}
