//! `book prove`: each opponent is played with the book and without it.

mod trials;

use std::collections::BTreeSet;

use evobook_game::{
    Hash, Opening, Rng,
    job::{Book, Side, Task},
};
use serde::{Deserialize, Serialize};
pub use trials::{Opponents, Trial, TrialKind};

use crate::{
    kinds::{Kind, SoFar},
    numbers::{count, percent},
    parts::{
        Counted, Editable, Inputs, Invalid, Job, Needs, Traits, check_book_name, pair,
        training_game, within,
    },
    section::{Cell, Section, Table},
    stats::{Evidence, Pentanomial, gain},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prove {
    pub book: String,
    /// The book as a Polyglot blob.
    pub pinned: Hash,
    /// Each trial plays this many games with the book, and as many without.
    pub games: u64,
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProveTally {
    trials: Vec<TrialState>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct TrialState {
    with: Pentanomial,
    without: Pentanomial,
    /// A hash of each game played with the book.
    games_seen: BTreeSet<u64>,
    /// The ways to choose two games with the book that are the same game, as in [`Evidence`].
    #[serde(default)]
    twins_with: u64,
    #[serde(default)]
    twins_without: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProveResults {
    pub book: String,
    pub results: Vec<TrialResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialResult {
    pub opponent: String,
    pub limit: String,
    pub held_out: bool,
    /// The number of games with the book. As many were played without it.
    pub games: u64,
    /// The gain: `elo_with` less `elo_without`.
    pub elo: f64,
    pub elo95: Option<f64>,
    pub elo_with: f64,
    pub elo_without: f64,
    /// The share of the book's games that repeat no earlier one.
    pub distinct: f64,
}

impl Kind for Prove {
    type Tally = ProveTally;
    type Results = ProveResults;

    fn name(&self) -> &'static str {
        "prove"
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        Some(&mut self.book)
    }

    fn traits(&self) -> Traits<'_> {
        Traits {
            shown_book: Some(&self.book),
            weighs_repeats: true,
            ..Traits::default()
        }
    }

    fn title(&self) -> String {
        format!("Prove {}", self.book)
    }

    fn needs(&self) -> Needs<'_> {
        let sides = self
            .trials
            .iter()
            .flat_map(|trial| [&trial.player, &trial.opponent])
            .collect();
        Needs {
            sides,
            blob: Some(self.pinned),
            ..Needs::default()
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        let trials = self.trials.iter_mut();
        Editable::only_sides(trials.flat_map(|trial| [&mut trial.player, &mut trial.opponent]))
    }

    fn check(&self) -> Result<(), Invalid> {
        check_book_name(&self.book)?;
        within("the number of games", self.games, 1..=100_000)?;
        within("the number of opponents", self.trials.len(), 1..=40)
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(self.games.div_ceil(2) * 2 * self.trials.len() as u64)
    }

    fn start(&self) -> ProveTally {
        ProveTally {
            trials: vec![TrialState::default(); self.trials.len()],
        }
    }

    fn task(&self, _: &ProveTally, mut job: Job) -> Task {
        let (trial, has_book) = self.arm(job.index);
        let Trial {
            player, opponent, ..
        } = self.trials[trial].clone();
        let player = Side {
            book: has_book.then_some(Book::Polyglot(self.pinned)),
            ..player
        };
        pair(training_game(
            Opening::default(),
            player,
            opponent,
            job.rng.next_u64(),
        ))
    }

    fn count(&self, tally: &mut ProveTally, counted: &Counted) {
        let (trial, has_book) = self.arm(counted.index);
        let tally = &mut tally.trials[trial];
        if !has_book {
            tally.without += counted.pentanomial();
            tally.twins_without += counted.twins;
            return;
        }
        tally.with += counted.pentanomial();
        tally.twins_with += counted.twins;
        tally
            .games_seen
            .extend(counted.games().iter().map(|record| {
                record.plies.iter().fold(0, |hash, ply| {
                    Rng::stream(hash, ply.played.0.into()).next_u64()
                })
            }));
    }

    fn results(&self, tally: &ProveTally, _: SoFar) -> ProveResults {
        let result = |(trial, tally): (&Trial, &TrialState)| {
            let games = 2 * tally.with.pairs();
            // Each repeat has a twin, also in a campaign that is stored without a count of them.
            let repeats = games.saturating_sub(tally.games_seen.len() as u64);
            let with = Evidence::of_match(tally.with, tally.twins_with.max(repeats));
            let without = Evidence::of_match(tally.without, tally.twins_without);
            let gain = gain(&with, &without);
            TrialResult {
                opponent: trial.opponent.name.clone(),
                limit: trial.player.limit.to_string(),
                held_out: trial.held_out,
                games,
                elo: gain.elo,
                elo95: gain.elo95,
                elo_with: tally.with.estimate().elo,
                elo_without: tally.without.estimate().elo,
                distinct: tally.games_seen.len() as f64 / games.max(1) as f64,
            }
        };
        ProveResults {
            book: self.book.clone(),
            results: self.trials.iter().zip(&tally.trials).map(result).collect(),
        }
    }

    fn summary(&self, results: &ProveResults) -> Cell {
        results
            .results
            .first()
            .map(|first| first.gain().labelled("Gain"))
            .unwrap_or_default()
    }

    fn show(&self, results: &ProveResults) -> Vec<Section> {
        vec![
            Section::Facts(vec![("Book", Cell::book(&self.book))]),
            Section::Table(results.table()),
        ]
    }
}

impl Prove {
    /// A job's trial, and whether it is played with the book.
    fn arm(&self, index: u64) -> (usize, bool) {
        (
            (index / 2) as usize % self.trials.len(),
            index.is_multiple_of(2),
        )
    }
}

impl ProveResults {
    pub fn table(&self) -> Table {
        let rows = self.results.iter().map(|trial| {
            let held_out = if trial.held_out { ", held out" } else { "" };
            let level = |elo: f64| {
                trial
                    .elo95
                    .map(|_| format!("{elo:+.0}"))
                    .unwrap_or_default()
                    .into()
            };
            vec![
                Cell::noted(&trial.opponent, format!("({}{held_out})", trial.limit)),
                trial.gain(),
                level(trial.elo_with),
                level(trial.elo_without),
                count(trial.games).into(),
                percent(trial.distinct).into(),
            ]
        });
        let columns = [
            "Opponent",
            ">Gain in Elo",
            ">With",
            ">Without",
            ">Games",
            ">Distinct",
        ];
        let note =
            "The Elo with the book less the Elo without it, over as many games; intervals are 95%.";
        Table {
            note: note.into(),
            ..Table::new("What the book gains", &columns, rows)
        }
    }
}

impl TrialResult {
    fn gain(&self) -> Cell {
        match self.elo95 {
            Some(_) => Cell::elo(self.elo, self.elo95),
            None => "not measurable".into(),
        }
    }
}
