//! `train`: rounds of self-play, training and test, for the built-in engine's network.
//!
//! It has no jobs of its own. Each round's games and test are its children, and
//! between them the command that follows it trains the network.

mod rounds;
mod show;

use evobook_game::{
    Hash, Limit,
    job::{EngineId, Side},
};
pub use rounds::{Candidate, Outcome, Phase, Round, Rounds};
use serde::{Deserialize, Serialize};

use super::{Plan, matches::Match, selfplay::Selfplay};
use crate::{
    kinds::{Kind, SoFar},
    numbers::{count, counted, duration},
    parts::{
        Child, ChildPlan, Conditions, Editable, GAMES, Invalid, Needs, Next, Status, Traits,
        check_limit, within,
    },
    section::{Cell, Section},
};

const NETWORK_OPTION: &str = "EvalFile";
const MAX_ROUNDS: u32 = 1_000;
/// A round's games are few beside those that the embedded network has learned from. With five times this rate, the
/// usual round leaves that network worse than it was.
pub const USUAL_RATE: f32 = 0.000_04;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Train {
    /// The engine, with the network to begin from.
    pub player: Side,
    /// The number of games in each round.
    pub games: u64,
    pub conditions: Conditions,
    pub test_limit: Limit,
    /// A test that is undecided after so many has not passed.
    pub test_games: u64,
    pub rounds: Option<u32>,
    /// No round begins after this much running time.
    pub seconds: Option<u64>,
    pub epochs: u32,
    #[serde(default = "usual_rate")]
    pub rate: f32,
    /// The number of hidden units to which a narrower network is widened.
    pub hidden: Option<usize>,
}

fn usual_rate() -> f32 {
    USUAL_RATE
}

impl Train {
    /// The last network that passed, or else the one that the training began from. `None` stands for the embedded one.
    fn best_network(&self, rounds: &Rounds) -> Option<Hash> {
        let first = self
            .player
            .engine
            .files
            .iter()
            .find(|(name, _)| name == NETWORK_OPTION);
        rounds.best().or(first.map(|(_, network)| *network))
    }

    fn selfplay(&self, rounds: &Rounds) -> Plan {
        let player = self.side("best", rounds.best(), self.player.limit);
        Selfplay {
            player,
            games: self.games,
            conditions: self.conditions.clone(),
        }
        .into()
    }

    fn test(&self, rounds: &Rounds, candidate: Hash) -> Plan {
        let players = [("new", Some(candidate)), ("best", rounds.best())];
        Plan::Match(Match {
            players: players
                .map(|(name, network)| self.side(name, network, self.test_limit))
                .into(),
            games: Some(self.test_games),
            sprt: Some(rounds::sprt()),
            conditions: Conditions {
                random_plies: 2,
                vary: true,
                adjudication: evobook_game::Adjudication::TESTING,
                ..Conditions::default()
            },
            ..Match::default()
        })
    }

    fn side(&self, name: &str, network: Option<Hash>, limit: Limit) -> Side {
        let mut side = Side {
            name: name.to_owned(),
            limit,
            ..self.player.clone()
        };
        if let Some(network) = network {
            side.engine.set_file(NETWORK_OPTION, network);
        }
        side
    }

    /// The share of the training that is done, from 0 to 1, judged by the rounds that have ended.
    fn share_done(&self, rounds: &Rounds) -> f64 {
        let most_rounds = self.rounds.unwrap_or(MAX_ROUNDS);
        let by_rounds = rounds.ended().count() as f64 / f64::from(most_rounds);
        let efforts = rounds.ended().flat_map(Round::efforts);
        let seconds: u64 = efforts.map(|effort| effort.seconds).sum();
        let by_time = self
            .seconds
            .map_or(0.0, |most| seconds as f64 / most as f64);
        by_rounds.max(by_time).min(1.0)
    }
}

impl Kind for Train {
    type Tally = ();
    type Results = Rounds;

    fn name(&self) -> &'static str {
        "train"
    }

    fn title(&self) -> String {
        format!("Training, on {} a round", counted(self.games, "game"))
    }

    /// No engine is listed, since the rounds probe it themselves.
    fn needs(&self) -> Needs<'_> {
        Needs {
            later_blobs: Needs::of([&self.player], &self.conditions).job_blobs(),
            ..Needs::of([], &self.conditions)
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable::only_sides([&mut self.player])
    }

    fn check(&self) -> Result<(), Invalid> {
        if !matches!(self.player.engine.id, EngineId::Builtin(_)) {
            return Err(
                "only the built-in engine can be trained: use `selfplay` for another's data".into(),
            );
        }
        Needs::of([&self.player], &self.conditions).check()?;
        check_limit(self.test_limit)?;
        // One game in 40 is held out.
        within(
            "the number of games in a round",
            self.games,
            400..=*GAMES.end(),
        )?;
        within("the number of games in a test", self.test_games, GAMES)?;
        within(
            "the number of rounds",
            self.rounds.unwrap_or(1),
            1..=MAX_ROUNDS,
        )?;
        within(
            "the time in seconds",
            self.seconds.unwrap_or(1),
            1..=u32::MAX.into(),
        )?;
        within("the learning rate", self.rate, 0.000_001..=0.1)?;
        within("the number of epochs", self.epochs, 1..=1_000)
    }

    fn start(&self) {}

    fn results(&self, _: &(), so_far: SoFar) -> Rounds {
        Rounds::of(so_far.children)
    }

    fn summary(&self, rounds: &Rounds) -> Cell {
        show::summary(rounds)
    }

    fn show(&self, rounds: &Rounds) -> Vec<Section> {
        show::sections(rounds)
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let start = self.best_network(&Rounds::default());
        let ends = [
            self.rounds.map(|rounds| counted(rounds.into(), "round")),
            self.seconds.map(duration),
        ];
        let ends = ends
            .into_iter()
            .flatten()
            .reduce(|rounds, time| format!("{rounds} or {time}"));
        vec![
            (
                "First network",
                start.map_or("the embedded one".into(), |network| network.abbreviated()),
            ),
            (
                "Games a round",
                format!("{} at {}", count(self.games), self.player.limit),
            ),
            ("Training", counted(self.epochs.into(), "epoch")),
            (
                "Test",
                format!(
                    "up to {} at {}",
                    counted(self.test_games, "game"),
                    self.test_limit
                ),
            ),
            (
                "Length",
                ends.unwrap_or_else(|| "until it is stopped".into()),
            ),
        ]
    }

    fn traits(&self) -> Traits<'_> {
        Traits {
            needs_follower: true,
            ..Traits::default()
        }
    }

    fn status(&self, _: &(), children: &[Child]) -> Status {
        let rounds = Rounds::of(children);
        let has_end = self.rounds.is_some() || self.seconds.is_some();
        Status {
            progress: has_end.then(|| self.share_done(&rounds)),
            best_network: self.best_network(&rounds),
            ..Status::default()
        }
    }

    fn next(&self, _: &(), children: &[Child], network: Option<Hash>) -> Next<Plan> {
        let rounds = Rounds::of(children);
        let begun = rounds.rounds.len();
        match (rounds.phase(), network) {
            (Phase::BetweenRounds, _) if self.share_done(&rounds) >= 1.0 => Next::End,
            (Phase::BetweenRounds, _) => Next::Start(ChildPlan {
                step: format!("Round {}", begun + 1),
                purpose: "games",
                plan: self.selfplay(&rounds),
            }),
            (Phase::Training, None) => Next::AwaitFile,
            (Phase::Training, Some(network)) => Next::Start(ChildPlan {
                step: format!("Round {begun}"),
                purpose: "test",
                plan: self.test(&rounds, network),
            }),
            (Phase::Playing(_) | Phase::Testing(_), _) => Next::Go,
        }
    }
}
