//! `book review`: one player's openings, or a study's, searched for mistakes.

mod show;

use std::{cmp::Reverse, collections::BTreeMap};

use evobook_book::learning::Purpose;
use evobook_game::{
    Hash, Limit, Move, Score,
    job::{Engine, Search, Task},
    notation,
};
use serde::{Deserialize, Serialize};
use shakmaty::{Position, san::SanPlus};

use crate::{
    kinds::{Kind, SoFar},
    numbers::counted,
    parts::{Counted, Editable, Inputs, Invalid, Job, Needs, Problem, Traits, check_text},
    section::{Cell, Section},
    survey::Survey,
};

pub const USUAL_LIMIT: Limit = Limit::Nodes(30_000);
/// A short search is often wrong by less.
const LEAST_LOSS: i32 = 50;
/// Beyond this a game is decided, and a mate would outweigh every repeated mistake.
const DECISIVE: i32 = 600;
const MOST_MISTAKES: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// Where the games are a book's.
    pub book: Option<String>,
    pub engine: Engine,
    pub limit: Limit,
    /// A blob of [`Problem`]s as a JSON array. Each has two jobs: a search of all moves, and one of the move played.
    pub problems: Hash,
    pub survey: Survey,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewTally {
    /// By job.
    found: BTreeMap<u64, (Move, Score)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewResults {
    /// Moves.
    pub searched: u64,
    pub mistake_count: u64,
    /// By games times loss.
    pub mistakes: Vec<Mistake>,
    #[serde(flatten)]
    pub survey: Survey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mistake {
    /// Before the move.
    pub fen: String,
    /// The way to that position, in numbered SAN.
    pub moves: String,
    pub color: String,
    pub played: String,
    pub better: String,
    pub games: u64,
    pub loss_cp: i32,
    pub examples: Vec<String>,
}

impl Kind for Review {
    type Tally = ReviewTally;
    type Results = ReviewResults;

    fn name(&self) -> &'static str {
        "review"
    }

    fn title(&self) -> String {
        format!(
            "Review of {}",
            self.survey
                .player
                .as_deref()
                .or(self.book.as_deref())
                .unwrap_or("a study")
        )
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            engine: Some((&self.engine, self.limit)),
            problems: Some(self.problems),
            ..Needs::default()
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable::only_engines([&mut self.engine])
    }

    fn check(&self) -> Result<(), Invalid> {
        self.survey
            .player
            .iter()
            .chain(&self.book)
            .try_for_each(|name| check_text("a name", name))
    }

    fn jobs(&self, inputs: &Inputs) -> Option<u64> {
        Some(2 * inputs.problems.len() as u64)
    }

    fn start(&self) -> ReviewTally {
        ReviewTally::default()
    }

    fn task(&self, _: &ReviewTally, job: Job) -> Task {
        let problem = &job.inputs.problems[job.index as usize / 2];
        Task::Search(Search {
            opening: problem.position.clone(),
            engine: self.engine.clone(),
            limit: self.limit.for_one_move(),
            multipv: 1,
            only: problem
                .played
                .iter()
                .filter(|_| job.index % 2 == 1)
                .map(|made| made.played)
                .collect(),
        })
    }

    fn count(&self, tally: &mut ReviewTally, counted: &Counted) {
        let best = counted
            .lines()
            .first()
            .and_then(|line| line.moves.first().copied().zip(line.score));
        tally.found.extend(best.map(|best| (counted.index, best)));
    }

    fn results(&self, tally: &ReviewTally, so_far: SoFar) -> ReviewResults {
        let (mut mistakes, mut searched) = (Vec::new(), 0);
        for (job, problem) in (0..).step_by(2).zip(&so_far.inputs.problems) {
            if let Some((&best, &(_, own))) = tally.found.get(&job).zip(tally.found.get(&(job + 1)))
            {
                searched += 1;
                mistakes.extend(mistake(problem, best, own));
            }
        }
        mistakes.sort_by_key(|found| Reverse(found.games.saturating_mul(found.loss_cp as u64)));
        let mistake_count = mistakes.len() as u64;
        mistakes.truncate(MOST_MISTAKES);
        ReviewResults {
            searched,
            mistake_count,
            mistakes,
            survey: self.survey.clone(),
        }
    }

    fn summary(&self, results: &ReviewResults) -> Cell {
        format!(
            "{} in {}",
            counted(results.mistake_count, "mistake"),
            counted(results.searched, "move")
        )
        .into()
    }

    fn show(&self, results: &ReviewResults) -> Vec<Section> {
        show::sections(self.book.as_deref().unwrap_or_default(), results)
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        self.book.as_mut()
    }

    fn traits(&self) -> Traits<'_> {
        Traits {
            shown_book: self.book.as_deref(),
            searches_for: Some(Purpose::Review),
            ..Traits::default()
        }
    }

    fn notices(&self, tally: &ReviewTally, so_far: SoFar) -> Vec<String> {
        let text = "The engine gave no score in some searches, so those moves are not judged.";
        Vec::from_iter(((tally.found.len() as u64) < so_far.jobs).then(|| text.into()))
    }

    fn abridge(&self, results: &mut ReviewResults) {
        (results.mistakes, results.survey) = Default::default();
    }
}

fn mistake(problem: &Problem, (better, best): (Move, Score), own: Score) -> Option<Mistake> {
    let made = problem
        .played
        .as_ref()
        .filter(|made| made.played != better)?;
    let [best, own] = [best, own].map(|score| score.centipawns().clamp(-DECISIVE, DECISIVE));
    let loss_cp = Some(best - own).filter(|&loss| loss >= LEAST_LOSS)?;
    let (root, mut line) = (problem.position.root().ok()?, Vec::new());
    let mut position = root.clone();
    for played in &problem.position.moves {
        line.push(
            played
                .legal_in(&position)
                .inspect(|&legal| position.play_unchecked(legal))?,
        );
    }
    let san = |played: Move| {
        Some(SanPlus::from_move(position.clone(), played.legal_in(&position)?).to_string())
    };
    Some(Mistake {
        fen: notation::fen(&position),
        moves: notation::line(&root, &line),
        color: position.turn().to_string(),
        played: san(made.played)?,
        better: san(better)?,
        games: made.games,
        loss_cp,
        examples: made.examples.clone(),
    })
}
