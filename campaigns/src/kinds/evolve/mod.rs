//! `evolve`: the games that a book learns from.

use evobook_book::Training;
use evobook_game::{Opening, job::Task};
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use crate::{
    kinds::{Kind, SoFar},
    numbers::{NONE, count, counted, percent},
    parts::{
        BookUse, Counted, Editable, GAMES, Inputs, Invalid, Job, Needs, Traits, check_playable,
        within,
    },
    section::{Cell, Section},
};

/// A campaign that grows a book. With neither `games` nor `seconds`, it runs until it is stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evolve {
    pub book: String,
    pub games: Option<u64>,
    /// The running time after which the campaign ends.
    pub seconds: Option<u64>,
    pub from: Opening,
    pub training: Training,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EvolveTally {
    half_points: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvolveResults {
    pub book: String,
    pub searches: u64,
    pub learner_score: Option<f64>,
}

impl Kind for Evolve {
    type Tally = EvolveTally;
    type Results = EvolveResults;

    fn name(&self) -> &'static str {
        "evolve"
    }

    fn title(&self) -> String {
        format!("Evolve {}", self.book)
    }

    fn needs(&self) -> Needs<'_> {
        Needs::of_training(&self.training)
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable::only_engines(self.training.engines_mut())
    }

    fn check(&self) -> Result<(), Invalid> {
        if let Some(games) = self.games {
            within("the number of games", games, GAMES)?;
        }
        if let Some(seconds) = self.seconds {
            within("the time in seconds", seconds, 1..=1_000_000_000)?;
        }
        within(
            "the number of opponents",
            self.training.against.len(),
            0..=32,
        )?;
        check_playable(&self.from).map_err(|cause| format!("the line to grow: {cause}"))?;
        self.training.rule.validate()
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        self.games
    }

    fn start(&self) -> EvolveTally {
        EvolveTally::default()
    }

    fn task(&self, _: &EvolveTally, mut job: Job) -> Task {
        let learner = Color::from_white(job.index.is_multiple_of(2));
        let game = self
            .training
            .whole_game(&self.from, learner, job.slice, &mut job.rng);
        Task::Games(vec![game])
    }

    fn count(&self, tally: &mut EvolveTally, counted: &Counted) {
        tally.half_points += counted.sum();
    }

    fn results(
        &self,
        tally: &EvolveTally,
        SoFar {
            games, searches, ..
        }: SoFar,
    ) -> EvolveResults {
        let learner_score = (games > 0).then(|| tally.half_points as f64 / 2.0 / games as f64);
        EvolveResults {
            book: self.book.clone(),
            searches,
            learner_score,
        }
    }

    fn summary(&self, results: &EvolveResults) -> Cell {
        counted(results.searches, "search").into()
    }

    fn show(&self, results: &EvolveResults) -> Vec<Section> {
        let facts = vec![
            ("Book", Cell::book(&self.book)),
            (
                "Learner's score",
                results.learner_score.map_or(NONE.into(), percent).into(),
            ),
            ("Searches", count(results.searches).into()),
        ];
        vec![Section::Facts(facts), Section::book(&self.book, &self.from)]
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        Some(&mut self.book)
    }

    fn traits(&self) -> Traits<'_> {
        let book = BookUse {
            name: &self.book,
            training: Some(&self.training),
            grows_from: Some(&self.from),
        };
        Traits {
            book: Some(book),
            seconds: self.seconds,
            ..Traits::default()
        }
    }
}
