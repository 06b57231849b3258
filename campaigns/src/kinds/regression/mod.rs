//! `regression`: a row of commits, rated against each other or searched for the one that lost strength.

use evobook_game::job::{Side, Task};
use serde::{Deserialize, Serialize};

use crate::{
    kinds::{Kind, SoFar},
    numbers::{count, counted, percent},
    parts::{
        Child, Conditions, Counted, Editable, GAMES, Inputs, Invalid, Job, Needs, Status, Traits,
        pair, within,
    },
    section::{Cell, Chart, Section, Table, Tone},
    stats::{Bisection, Pairing, ratings_from},
};

pub const MAX_COMMITS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    /// The commits as players, the oldest first. Each has its own name.
    pub players: Vec<Side>,
    /// The number of games in all. A bisection ends sooner once it is sure.
    pub games: u64,
    pub bisects: bool,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegressionTally {
    /// The later commit is each one's first.
    pairings: Vec<Pairing>,
    verdict: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegressionResults {
    pub commits: Vec<Rated>,
    /// Whether a bisection is sure, be it of a commit or that none lost strength.
    pub decided: bool,
    /// The commit that it is sure of.
    pub culprit: Option<String>,
    pub pairings: Vec<Pairing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rated {
    pub commit: String,
    pub name: String,
    pub games: u64,
    /// The commit's Elo over the first commit.
    /// A bisection has none, since it plays too few of the commits to rate them.
    pub elo: Option<f64>,
    pub elo95: Option<f64>,
    /// In a bisection, the chance that this is the commit that lost strength.
    pub chance: Option<f64>,
}

impl Kind for Regression {
    type Tally = RegressionTally;
    type Results = RegressionResults;

    fn name(&self) -> &'static str {
        "regression"
    }

    fn title(&self) -> String {
        format!(
            "{} {}",
            if self.bisects { "Bisect" } else { "Rate" },
            counted(self.players.len() as u64, "commit")
        )
    }

    fn needs(&self) -> Needs<'_> {
        Needs::of(&self.players, &self.conditions)
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable::of_games(&mut self.players, &mut self.games, &mut self.conditions)
    }

    fn check(&self) -> Result<(), Invalid> {
        within("the number of commits", self.players.len(), 2..=MAX_COMMITS)?;
        if self
            .players
            .iter()
            .enumerate()
            .any(|(index, player)| self.place(&player.name) != Some(index))
        {
            return Err("each commit needs a name of its own".into());
        }
        within(
            "the number of games",
            self.games,
            2 * self.players.len() as u64..=*GAMES.end(),
        )
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(self.games.div_ceil(2))
    }

    fn start(&self) -> RegressionTally {
        RegressionTally::default()
    }

    fn task(&self, tally: &RegressionTally, mut job: Job) -> Task {
        let (later, earlier) = if self.bisects {
            self.bisection(tally).next_pairing()
        } else {
            self.in_turn(job.index)
        };
        pair(job.game(
            &self.conditions,
            self.players[later].clone(),
            self.players[earlier].clone(),
        ))
    }

    fn count(&self, tally: &mut RegressionTally, counted: &Counted) {
        let Some([Some(first), Some(second)]) = counted
            .players()
            .map(|names| names.map(|name| self.place(name)))
        else {
            return;
        };
        let found = tally
            .pairings
            .binary_search_by_key(&(first, second), |pairing| (pairing.first, pairing.second));
        let index = found.unwrap_or_else(|index| {
            tally.pairings.insert(index, Pairing::new(first, second));
            index
        });
        tally.pairings[index].counts += counted.pentanomial();
        tally.pairings[index].twins += counted.twins;
        tally.verdict = self
            .bisects
            .then(|| self.bisection(tally).verdict())
            .flatten();
    }

    fn results(&self, tally: &RegressionTally, _: SoFar) -> RegressionResults {
        let chances = self.bisects.then(|| self.bisection(tally).chances);
        let meetings = Vec::from_iter(tally.pairings.iter().map(Pairing::meeting));
        let ratings = (!self.bisects).then(|| ratings_from(0, self.players.len(), &meetings));
        let rated = self.players.iter().enumerate().map(|(index, player)| {
            let own = tally
                .pairings
                .iter()
                .filter(|pairing| [pairing.first, pairing.second].contains(&index));
            let games = own.map(|pairing| 2 * pairing.counts.pairs()).sum();
            let rating = ratings
                .as_ref()
                .map(|ratings| ratings[index])
                .filter(|_| games > 0);
            Rated {
                commit: player.engine.id.commit().unwrap_or(&player.name).to_owned(),
                name: player.name.clone(),
                games,
                elo: rating.map(|rating| rating.elo),
                elo95: rating.and_then(|rating| rating.elo95),
                chance: chances
                    .as_ref()
                    .filter(|_| index > 0)
                    .map(|chances| chances[index]),
            }
        });
        let commits: Vec<_> = rated.collect();
        let culprit = tally
            .verdict
            .filter(|&index| index > 0)
            .map(|index| commits[index].commit.clone());
        RegressionResults {
            commits,
            decided: tally.verdict.is_some(),
            culprit,
            pairings: tally.pairings.clone(),
        }
    }

    fn summary(&self, results: &RegressionResults) -> Cell {
        let chance = |rated: &Rated| rated.chance.unwrap_or(0.0);
        let likeliest = results
            .commits
            .iter()
            .max_by(|one, other| chance(one).total_cmp(&chance(other)));
        match (likeliest, results.commits.last()) {
            _ if results.decided && results.culprit.is_none() => "no commit lost strength".into(),
            (Some(found), _) if results.decided => Cell {
                tone: Tone::Bad,
                ..format!("{} lost strength", found.name).into()
            },
            (Some(found), _) if self.bisects => {
                Cell::noted(format!("likeliest {}", found.name), percent(chance(found)))
            }
            (
                _,
                Some(Rated {
                    elo: Some(elo),
                    elo95,
                    ..
                }),
            ) => Cell::elo(*elo, *elo95).labelled("Elo"),
            _ => Cell::default(),
        }
    }

    fn show(&self, results: &RegressionResults) -> Vec<Section> {
        let rows = results.commits.iter().map(|rated| {
            let elo = rated
                .elo
                .map(|elo| Cell::rating(elo, rated.elo95))
                .unwrap_or_default();
            vec![
                rated.name.as_str().into(),
                count(rated.games).into(),
                elo,
                rated.chance.map(percent).unwrap_or_default().into(),
            ]
        });
        let table = Table::new(
            "Commits, the oldest first",
            &["Commit", ">Games", ">Elo", ">Chance that it lost"],
            rows,
        );
        let points = results
            .commits
            .iter()
            .map_while(|rated| Some((rated.name.as_str(), rated.elo?, rated.elo95)));
        let label = if self.bisects {
            "Finding"
        } else {
            "The last over the first"
        };
        let chart = (!self.bisects).then(|| Section::Chart(Chart::by_commit(points)));
        [Section::Facts(vec![(label, self.summary(results))])]
            .into_iter()
            .chain(chart)
            .chain([Section::Table(table)])
            .collect()
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        vec![("Length", format!("up to {}", counted(self.games, "game")))]
    }

    fn notices(&self, _: &RegressionTally, so_far: SoFar) -> Vec<String> {
        Vec::from_iter(so_far.inputs.repeat_notice(&self.conditions, so_far.jobs))
    }

    fn traits(&self) -> Traits<'_> {
        Traits {
            weighs_repeats: true,
            lists_commits: true,
            ..Traits::default()
        }
    }

    fn pairings(&self, results: &RegressionResults) -> Vec<Pairing> {
        results.pairings.clone()
    }

    fn status(&self, tally: &RegressionTally, _: &[Child]) -> Status {
        Status {
            is_decided: tally.verdict.is_some(),
            ..Status::default()
        }
    }
}

impl Regression {
    fn place(&self, name: &str) -> Option<usize> {
        self.players.iter().position(|player| player.name == name)
    }

    fn bisection(&self, tally: &RegressionTally) -> Bisection {
        Bisection::of(self.players.len(), &tally.pairings)
    }

    /// Each commit meets those 1, 2, 4 and so on before it, or else the first. Neighbours alone would let the errors add up.
    fn in_turn(&self, index: u64) -> (usize, usize) {
        let others = self.players.len() as u64 - 1;
        let later = 1 + index % others;
        let distance = 1 << (index / others % u64::from(others.ilog2() + 2));
        (later as usize, later.saturating_sub(distance) as usize)
    }
}
