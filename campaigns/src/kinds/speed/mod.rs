//! `speed`: whether two builds search alike, and how much faster the first does it on each kind of machine.
//!
//! A job is a pair of short games between them, without a clock. If they search alike, both games are the same, so each
//! build has made every search once. They take turns on one core, so a machine's changing load meets both.

mod show;

use std::collections::BTreeMap;

use evobook_game::{
    Adjudication, GameRecord,
    job::{Game, Side, Task},
    notation,
};
use serde::{Deserialize, Serialize};
use shakmaty::Position;

use crate::{
    kinds::{Kind, SoFar},
    parts::{
        Child, Conditions, Counted, Editable, Inputs, Invalid, Job, Needs, Status, Traits, pair,
        within,
    },
    section::{Cell, Section},
    stats::{Ratios, Verdict},
};

const PLIES_A_GAME: u32 = 12;
/// Times are whole milliseconds, so shorter searches are timed badly.
const MIN_MILLIS_A_MOVE: u64 = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    /// The changed build, and its base.
    players: Box<[Side; 2]>,
    /// The number of games on each kind of machine.
    games: u64,
    conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpeedTally {
    /// The timings of each kind of machine, by its processor's name.
    machines: BTreeMap<String, Timings>,
    difference: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Timings {
    /// The base's time over the changed build's, for each pair.
    ratios: Ratios,
    searches: u64,
    nodes: u64,
    millis: [u64; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedResults {
    /// Whether every search so far gave the same move, score, depth and nodes in both.
    pub same_search: bool,
    /// The first search in which the two builds differed.
    pub difference: Option<String>,
    /// The number of searches that both builds have made alike.
    pub searches: u64,
    /// Above 1 where the changed build is faster. Each kind of machine counts the same.
    pub ratio: Option<f64>,
    pub ratio_low: Option<f64>,
    pub ratio_high: Option<f64>,
    pub machines: Vec<MachineSpeed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineSpeed {
    pub cpu: String,
    pub games: u64,
    pub ratio: f64,
    pub ratio_low: f64,
    pub ratio_high: f64,
    /// The speed of the changed build, and that of its base.
    pub nodes_per_second: [u64; 2],
}

impl Speed {
    pub fn new(mut players: [Side; 2], games: u64) -> Speed {
        // Where a process's memory happens to lie changes its speed, so each game draws that luck anew.
        for side in &mut players {
            side.engine.restarts = true;
        }
        let conditions = Conditions {
            adjudication: Adjudication {
                max_plies: Some(PLIES_A_GAME),
                ..Adjudication::default()
            },
            counts_nodes: true,
            ..Conditions::default()
        };
        Speed {
            players: Box::new(players),
            games,
            conditions,
        }
    }

    fn pairs_a_machine(&self) -> u64 {
        self.games.div_ceil(2)
    }

    /// The first search in which a pair's games part. The changed build is White in the first.
    fn difference(&self, game: &Game, records: [&GameRecord; 2]) -> Option<String> {
        let mut position = game.opening.position().ok()?;
        for index in 0.. {
            let mut deeds = records.map(|record| match record.plies.get(index) {
                Some(ply) => {
                    let nodes = record.nodes.get(index).unwrap_or(&0);
                    format!("played {} after {nodes} nodes", ply.describe(&position))
                }
                None => format!("ended the game ({})", record.verdict),
            });
            if deeds[0] != deeds[1] {
                if position.turn().is_black() {
                    deeds.reverse();
                }
                let [dev, base] =
                    [0, 1].map(|side| format!("{} {}", self.players[side].name, deeds[side]));
                return Some(format!(
                    "In {}, {dev}, and {base}.",
                    notation::fen(&position)
                ));
            }
            position.play_unchecked(records[0].plies.get(index)?.played.legal_in(&position)?);
        }
        None
    }
}

impl Kind for Speed {
    type Tally = SpeedTally;
    type Results = SpeedResults;

    fn name(&self) -> &'static str {
        "speed"
    }

    fn title(&self) -> String {
        let [dev, base] = &*self.players;
        format!("Speed of {} against {}", dev.name, base.name)
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            takes_times: true,
            ..Needs::of(&*self.players, &self.conditions)
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable {
            players: &mut *self.players,
            games: Some(&mut self.games),
            ..Editable::default()
        }
    }

    fn check(&self) -> Result<(), Invalid> {
        let [dev, base] = &*self.players;
        if dev.limit.is_timed() || dev.limit != base.limit {
            return Err("two builds can search alike only at one limit in nodes or depth: give --nodes or --depth".into());
        }
        let is_plain = |side: &Side| {
            side.engine.threads() == 1 && side.book.is_none() && side.opener.is_none()
        };
        if !self.players.iter().all(is_plain) {
            return Err("speeds are compared on one thread, and without a book or an opener: leave out threads=, book= and opener=".into());
        }
        within("the number of games", self.games, 10..=100_000)
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        None
    }

    fn traits(&self) -> Traits<'_> {
        Traits {
            compares_machines: true,
            ..Traits::default()
        }
    }

    fn start(&self) -> SpeedTally {
        SpeedTally::default()
    }

    fn task(&self, _: &SpeedTally, mut job: Job) -> Task {
        let [dev, base] = (*self.players).clone();
        pair(Game {
            vary: false,
            ..job.game(&self.conditions, dev, base)
        })
    }

    fn count(&self, tally: &mut SpeedTally, counted: &Counted) {
        let (Some(Task::Games(games)), [first, second]) = (counted.task, counted.games()) else {
            return;
        };
        if let Some(difference) = self.difference(&games[0], [first, second]) {
            tally.difference.get_or_insert(difference);
            return;
        }
        let Ok(start) = games[0].opening.position() else {
            return;
        };
        let mut millis = [0; 2];
        for (index, plies) in first.plies.iter().zip(&second.plies).enumerate() {
            let is_white = start.turn().is_white() == (index % 2 == 0);
            let (dev, base) = if is_white { plies } else { (plies.1, plies.0) };
            millis[0] += u64::from(dev.millis);
            millis[1] += u64::from(base.millis);
        }
        let searches = first.plies.len() as u64;
        // Each time has lost its fraction, which is half a millisecond on average.
        let millis = millis.map(|sum| (sum + searches / 2).max(1));
        let timings = tally.machines.entry(counted.cpu.to_owned()).or_default();
        timings.ratios.add(millis[1] as f64 / millis[0] as f64);
        timings.searches += searches;
        let nodes = first.nodes.iter().copied();
        timings.nodes = nodes.fold(timings.nodes, u64::saturating_add);
        timings.millis[0] += millis[0];
        timings.millis[1] += millis[1];
    }

    fn has_enough_from(&self, tally: &SpeedTally, cpu: &str) -> bool {
        let timings = tally.machines.get(cpu);
        timings.is_some_and(|timings| timings.ratios.count() >= self.pairs_a_machine())
    }

    fn status(&self, tally: &SpeedTally, _: &[Child]) -> Status {
        let pairs = tally
            .machines
            .values()
            .map(|timings| timings.ratios.count());
        let fewest = pairs.min().unwrap_or(0);
        Status {
            is_decided: tally.difference.is_some(),
            progress: Some(fewest as f64 / self.pairs_a_machine() as f64),
            ..Status::default()
        }
    }

    fn results(&self, tally: &SpeedTally, _: SoFar) -> SpeedResults {
        let mut machines = Vec::new();
        let mut measured = Vec::new();
        // The times of builds that search differently say nothing of their speed.
        for (cpu, timings) in tally.machines.iter().filter(|_| tally.difference.is_none()) {
            let Some(own) = Ratios::mean_of(&[timings.ratios]) else {
                continue;
            };
            measured.push(timings.ratios);
            machines.push(MachineSpeed {
                cpu: cpu.clone(),
                games: 2 * timings.ratios.count(),
                ratio: own.mean,
                ratio_low: own.low,
                ratio_high: own.high,
                nodes_per_second: timings
                    .millis
                    .map(|millis| timings.nodes.saturating_mul(1_000) / millis),
            });
        }
        let all = Ratios::mean_of(&measured);
        SpeedResults {
            same_search: tally.difference.is_none(),
            difference: tally.difference.clone(),
            searches: tally
                .machines
                .values()
                .map(|timings| timings.searches)
                .sum(),
            ratio: all.map(|all| all.mean),
            ratio_low: all.map(|all| all.low),
            ratio_high: all.map(|all| all.high),
            machines,
        }
    }

    fn notices(&self, tally: &SpeedTally, _: SoFar) -> Vec<String> {
        let is_too_quick = |timings: &Timings| {
            timings.ratios.count() >= 5 && timings.millis[1] < MIN_MILLIS_A_MOVE * timings.searches
        };
        let notice = format!(
            "A search takes under {MIN_MILLIS_A_MOVE} ms, which is too short to time well: give a greater limit."
        );
        Vec::from_iter(tally.machines.values().any(is_too_quick).then_some(notice))
    }

    fn verdict(&self, results: &SpeedResults) -> Option<Verdict> {
        (!results.same_search).then_some(Verdict::Fail)
    }

    fn summary(&self, results: &SpeedResults) -> Cell {
        show::summary(results)
    }

    fn show(&self, results: &SpeedResults) -> Vec<Section> {
        show::sections(&self.players, results)
    }
}
