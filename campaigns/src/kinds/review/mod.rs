//! `book review`: one player's openings, or a study's, searched for mistakes.

mod findings;
mod show;

use std::cmp::Reverse;

use evobook_book::learning::{Purpose, Scale};
use evobook_game::{
    Hash, Limit,
    job::{Engine, Search, Task},
};
pub use findings::Findings;
use serde::{Deserialize, Serialize};

use crate::{
    kinds::{Kind, SoFar},
    numbers::counted,
    parts::{
        Child, Counted, Editable, Inputs, Invalid, Job, MAX_PROBLEMS, Needs, Status, Traits, Turn,
        check_limit, check_text, within,
    },
    section::{Cell, Section},
    survey::Survey,
};

const DEEP: Limit = Limit::Nodes(300_000);
/// About this share of a usual review's time goes to its brief searches.
const BRIEF_SHARE: f64 = 0.2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The book that holds the games, if they come from one.
    pub book: Option<String>,
    pub engine: Engine,
    pub limit: Limit,
    /// The limit for a second look at the moves that `limit` leaves in doubt.
    #[serde(default)]
    pub deep_limit: Option<Limit>,
    #[serde(default)]
    pub scale: Scale,
    /// A blob of [`Problem`](crate::parts::Problem)s as a JSON array.
    pub problems: Hash,
    pub survey: Survey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewResults {
    /// The number of moves that have been searched.
    pub searched: u64,
    pub mistake_count: u64,
    /// The mistakes, sorted by their games times their loss.
    pub mistakes: Vec<Mistake>,
    #[serde(flatten)]
    pub survey: Survey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mistake {
    /// The position before the move.
    pub fen: String,
    /// The way to that position, in numbered SAN.
    pub moves: String,
    pub color: String,
    pub played: String,
    pub better: String,
    /// The moves that follow the mistake, in numbered SAN.
    #[serde(default)]
    pub refutation: String,
    pub games: u64,
    pub loss_cp: i32,
    pub examples: Vec<String>,
    /// The id of the first example, where a book keeps it.
    #[serde(default)]
    pub latest_game: Option<String>,
}

impl Review {
    /// The usual limit of the first look.
    pub const BRIEF: Limit = Limit::Nodes(25_000);

    /// Plans a review. At any limit other than the usual one, each move is searched only once.
    pub fn new(
        book: Option<String>,
        engine: Engine,
        limit: Limit,
        survey: Survey,
        problems: Hash,
    ) -> Review {
        Review {
            book,
            scale: Scale::of(&engine),
            engine,
            limit: limit.for_one_move(),
            deep_limit: (limit == Review::BRIEF).then_some(DEEP),
            problems,
            survey,
        }
    }

    /// The name of the player or the book whose moves the review searches.
    pub fn subject(&self) -> &str {
        let player = self.survey.player.as_deref();
        player.or(self.book.as_deref()).unwrap_or("a study")
    }

    fn first_deep_job(&self) -> Option<u64> {
        self.deep_limit.map(|_| 2 * self.survey.moves_to_search)
    }
}

impl Kind for Review {
    type Tally = Findings;
    type Results = ReviewResults;

    fn name(&self) -> &'static str {
        "review"
    }

    fn title(&self) -> String {
        format!("Review of {}", self.subject())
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
        if let Some(limit) = self.deep_limit {
            check_limit(limit)?;
            within(
                "the number of moves",
                self.survey.moves_to_search,
                1..=MAX_PROBLEMS as u64,
            )?;
        }
        self.survey
            .player
            .iter()
            .chain(&self.book)
            .try_for_each(|name| check_text("a name", name))
    }

    fn jobs(&self, inputs: &Inputs) -> Option<u64> {
        let brief_jobs = 2 * inputs.problems.len() as u64;
        Some(self.first_deep_job().map_or(brief_jobs, |first| 2 * first))
    }

    fn start(&self) -> Findings {
        Findings::default()
    }

    fn turn_of(&self, findings: &Findings, job: u64) -> Turn {
        findings.turn_of(self, job)
    }

    fn task(&self, _: &Findings, job: Job) -> Task {
        let (index, limit) = match self.first_deep_job().zip(self.deep_limit) {
            Some((first, deep)) if job.index >= first => (job.index - first, deep),
            _ => (job.index, self.limit),
        };
        // The plan's count of moves is its author's word.
        let problems = &job.inputs.problems;
        let problem = &problems[index as usize / 2 % problems.len()];
        let made = problem.played.iter().filter(|_| index % 2 == 1);
        Task::Search(Search {
            opening: problem.position.clone(),
            engine: self.engine.clone(),
            limit: limit.for_one_move(),
            multipv: 1,
            only: made.map(|made| made.played).collect(),
        })
    }

    fn count(&self, findings: &mut Findings, counted: &Counted) {
        findings.count(self, counted);
    }

    fn status(&self, findings: &Findings, _: &[Child]) -> Status {
        let Some([brief, deep]) = findings.shares_done(self) else {
            return Status::default();
        };
        Status {
            is_decided: brief >= 1.0 && deep >= 1.0,
            progress: Some(brief * (BRIEF_SHARE + (1.0 - BRIEF_SHARE) * deep)),
            ..Status::default()
        }
    }

    fn results(&self, findings: &Findings, so_far: SoFar) -> ReviewResults {
        let mut mistakes = Vec::new();
        let mut searched = 0;
        for (place, problem) in (0..).zip(&so_far.inputs.problems) {
            if let Some(judged) = findings.judge(self, place) {
                searched += 1;
                mistakes.extend(judged.mistake(problem));
            }
        }
        mistakes.sort_by_key(|found| Reverse(found.games.saturating_mul(found.loss_cp as u64)));
        ReviewResults {
            searched,
            mistake_count: mistakes.len() as u64,
            mistakes,
            survey: self.survey.clone(),
        }
    }

    fn summary(&self, results: &ReviewResults) -> Cell {
        let mistakes = counted(results.mistake_count, "mistake");
        let text = format!("{mistakes} in {}", counted(results.searched, "move"));
        let worst = results.mistakes.first().map(|worst| {
            let played = show::numbered(&worst.fen, &worst.played);
            format!("(worst: {played} in {})", counted(worst.games, "game"))
        });
        Cell::noted(text, worst.unwrap_or_default())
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

    fn notices(&self, findings: &Findings, so_far: SoFar) -> Vec<String> {
        let text = "The engine gave no score in some searches, so those moves are not judged.";
        Vec::from_iter((findings.scored_jobs() < so_far.jobs).then(|| text.into()))
    }

    fn abridge(&self, results: &mut ReviewResults) {
        (results.mistakes, results.survey) = Default::default();
    }
}
