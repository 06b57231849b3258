//! `tune`: SPSA, in which each pair of games is one iteration.

mod show;

use evobook_game::{
    Hash, Rng,
    job::{Side, Task},
};
use serde::{Deserialize, Serialize};

use crate::{
    kinds::{Kind, Plan, SoFar, matches::Match},
    numbers::counted,
    parts::{
        Child, Conditions, Counted, Editable, GAMES, History, Inputs, Invalid, Job, Needs, Next,
        pair, within,
    },
    section::{Cell, Section},
    stats::{
        Sprt,
        spsa::{Parameter, Schedule},
    },
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tune {
    pub player: Side,
    pub parameters: Vec<Parameter>,
    pub games: u64,
    pub conditions: Conditions,
    /// The test of the rounded values against the engine's own, which begins when the tuning ends.
    #[serde(default)]
    pub test: Option<Sprt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TuneTally {
    theta: Vec<f64>,
    history: History<(u64, Vec<f64>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TuneResults {
    pub parameters: Vec<Tuned>,
    /// Games of an excluded contributor steered the run, which no recount can undo.
    pub tainted: bool,
    /// Games so far, with each parameter's value then.
    pub history: Vec<(u64, Vec<f64>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    pub name: String,
    pub start: f64,
    pub value: f64,
    /// Whole for an `int`, and else to four significant digits of its range.
    #[serde(default)]
    pub rounded: f64,
}

impl Kind for Tune {
    type Tally = TuneTally;
    type Results = TuneResults;

    fn name(&self) -> &'static str {
        "tune"
    }

    fn title(&self) -> String {
        format!("Tune {}", self.player.name)
    }

    fn needs(&self) -> Needs<'_> {
        let options = self.parameters.iter().map(
            |Parameter {
                 name,
                 integer,
                 start,
                 ..
             }| {
                (
                    name.as_str(),
                    if *integer { start.round() } else { *start }.to_string(),
                )
            },
        );
        Needs {
            options: options.collect(),
            ..Needs::of([&self.player], &self.conditions)
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        let players = std::slice::from_mut(&mut self.player);
        Editable::of_games(players, &mut self.games, &mut self.conditions)
    }

    fn check(&self) -> Result<(), Invalid> {
        within("the number of games", self.games, GAMES)?;
        within("the number of parameters", self.parameters.len(), 1..=500)?;
        self.test
            .map(|sprt| sprt.validate())
            .transpose()
            .map_err(|cause| cause.to_string())?;
        self.parameters.iter().try_for_each(Parameter::validate)
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(self.games.div_ceil(2))
    }

    fn start(&self) -> TuneTally {
        let theta = self
            .parameters
            .iter()
            .map(|parameter| parameter.start)
            .collect();
        TuneTally {
            theta,
            history: History::default(),
        }
    }

    fn task(&self, tally: &TuneTally, mut job: Job) -> Task {
        let schedule = Schedule::new(self.games.div_ceil(2));
        let mut sides = ["plus", "minus"].map(|name| Side {
            name: format!("{} {name}", self.player.name),
            ..self.player.clone()
        });
        for ((parameter, &theta), sign) in self
            .parameters
            .iter()
            .zip(&tally.theta)
            .zip(signs(job.seed, job.index))
        {
            let gains = schedule.gains(parameter, job.index + 1);
            for (side, value) in
                sides
                    .iter_mut()
                    .zip(parameter.perturb(theta, gains, sign, job.rng.fraction()))
            {
                // Adding zero turns -0 into 0, which an engine's integer parser may insist on.
                side.engine
                    .set_option(&parameter.name, (value + 0.0).to_string());
            }
        }
        let [plus, minus] = sides;
        pair(job.game(&self.conditions, plus, minus))
    }

    fn count(&self, TuneTally { theta, history, .. }: &mut TuneTally, counted: &Counted) {
        let schedule = Schedule::new(self.games.div_ceil(2));
        let signs = signs(counted.seed, counted.index);
        for ((parameter, value), sign) in self.parameters.iter().zip(theta.iter_mut()).zip(signs) {
            let gains = schedule.gains(parameter, counted.index + 1);
            *value = parameter.update(*value, gains, sign, counted.sum() as i64 - 2);
        }
        history.offer(|| (counted.total_games, theta.clone()));
    }

    fn results(&self, tally: &TuneTally, so_far: SoFar) -> TuneResults {
        let tuned = self.parameters.iter().zip(&tally.theta);
        let tuned = tuned.map(|(given, &value)| Tuned {
            name: given.name.clone(),
            start: given.start,
            value,
            rounded: rounded(given, value),
        });
        TuneResults {
            parameters: tuned.collect(),
            tainted: so_far.has_left_out,
            history: tally.history.points.clone(),
        }
    }

    fn summary(&self, results: &TuneResults) -> Cell {
        counted(results.parameters.len() as u64, "parameter").into()
    }

    fn show(&self, results: &TuneResults) -> Vec<Section> {
        show::sections(&self.parameters, results)
    }

    fn notices(&self, _: &TuneTally, so_far: SoFar) -> Vec<String> {
        Vec::from_iter(so_far.inputs.repeat_notice(&self.conditions, so_far.jobs))
    }

    fn abridge(&self, results: &mut TuneResults) {
        results.history.clear();
    }

    fn next(&self, tally: &TuneTally, _: &[Child], _: Option<Hash>) -> Next<Plan> {
        match self.test {
            Some(sprt) => Next::HandOver(self.closing_test(tally, sprt).into()),
            None => Next::End,
        }
    }
}

impl Tune {
    /// The rounded values against the engine as it is. Its own values may differ from the file's starting ones.
    fn closing_test(&self, tally: &TuneTally, sprt: Sprt) -> Match {
        let mut players = ["tuned", "before"].map(|name| Side {
            name: format!("{} {name}", self.player.name),
            ..self.player.clone()
        });
        for (parameter, &tuned) in self.parameters.iter().zip(&tally.theta) {
            let value = rounded(parameter, tuned).to_string();
            players[0].engine.set_option(&parameter.name, value);
        }
        Match {
            players: players.into(),
            sprt: Some(sprt),
            conditions: self.conditions.clone(),
            ..Match::default()
        }
    }
}

fn rounded(parameter: &Parameter, value: f64) -> f64 {
    let digits = if parameter.integer {
        0.0
    } else {
        4.0 - libm::log10(parameter.max - parameter.min).ceil()
    };
    let digits = digits.clamp(0.0, 15.0) as usize;
    format!("{value:.digits$}")
        .parse::<f64>()
        .unwrap_or(value)
        .clamp(parameter.min, parameter.max)
        + 0.0
}

/// The direction in which each parameter is nudged in one iteration.
fn signs(seed: u64, index: u64) -> impl Iterator<Item = f64> {
    let mut rng = Rng::stream(seed.rotate_left(32) ^ 1, index);
    std::iter::repeat_with(move || if rng.below(2) == 0 { 1.0 } else { -1.0 })
}
