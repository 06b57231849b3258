//! `train`: rounds of self-play, training and test, for the built-in engine's network.
//!
//! It has no jobs of its own. Each round's games and test are campaigns that the coordinator starts, and
//! between them the command that follows it trains the network.

mod show;

use evobook_game::{
    Hash, Limit,
    job::{EngineId, Side, Task},
};
use serde::{Deserialize, Serialize};

use super::{Plan, matches::Match, selfplay::Selfplay};
use crate::{
    CampaignId,
    kind::{
        Conditions, Counted, GAMES, Inputs, Invalid, Job, Kind, Needs, SoFar, Status, Traits,
        check_limit, within,
    },
    numbers::{count, counted, duration},
    section::{Cell, Section},
    stats::{Evidence, Pentanomial, Sprt, Verdict},
};

const NETWORK_OPTION: &str = "EvalFile";
const MOST_ROUNDS: u32 = 1_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Train {
    /// With the network to begin from.
    pub player: Side,
    /// In each round.
    pub games: u64,
    pub conditions: Conditions,
    pub test_limit: Limit,
    /// A test that is undecided after so many has not passed.
    pub test_games: u64,
    pub rounds: Option<u32>,
    /// No round begins after this much running time.
    pub seconds: Option<u64>,
    pub epochs: u32,
    /// Widens a narrower network.
    pub hidden: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rounds {
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub selfplay: CampaignId,
    pub played: Option<Effort>,
    pub candidate: Option<Candidate>,
    pub test: Option<CampaignId>,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    pub games: u64,
    pub core_seconds: u64,
    /// While workers were on it.
    pub seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub network: Hash,
    /// Those that it was trained on, of this round and earlier ones.
    pub positions: u64,
    pub validation_loss: f64,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub pentanomial: Pentanomial,
    /// As in [`Evidence`].
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub twins: u64,
    pub effort: Effort,
}

/// What the ledger records of a round.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Began(CampaignId),
    Played(Effort),
    Trained(Candidate, CampaignId),
    Judged(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    BetweenRounds,
    Playing(CampaignId),
    Training,
    Testing(CampaignId),
}

/// A round that is worth its games gains tens of Elo, which wide bounds show in a few hundred.
fn sprt() -> Sprt {
    Sprt {
        elo0: 0.0,
        elo1: 10.0,
        ..Sprt::default()
    }
}

impl Outcome {
    pub fn evidence(&self) -> Evidence {
        Evidence {
            counts: self.pentanomial,
            twins: self.twins,
            test: Some(sprt()),
        }
    }
}

impl Rounds {
    pub fn phase(&self) -> Phase {
        match self.rounds.last() {
            None
            | Some(Round {
                outcome: Some(_), ..
            }) => Phase::BetweenRounds,
            Some(Round {
                test: Some(test), ..
            }) => Phase::Testing(*test),
            Some(Round {
                played: Some(_), ..
            }) => Phase::Training,
            Some(round) => Phase::Playing(round.selfplay),
        }
    }

    /// The last network that passed.
    pub fn best(&self) -> Option<Hash> {
        Some(
            self.rounds
                .iter()
                .rfind(|round| round.has_passed())?
                .candidate?
                .network,
        )
    }

    pub(crate) fn take(&mut self, step: Step) {
        match (step, self.rounds.last_mut()) {
            (Step::Began(selfplay), _) => self.rounds.push(Round {
                selfplay,
                played: None,
                candidate: None,
                test: None,
                outcome: None,
            }),
            (Step::Played(effort), Some(round)) => round.played = Some(effort),
            (Step::Trained(candidate, test), Some(round)) => {
                (round.candidate, round.test) = (Some(candidate), Some(test))
            }
            (Step::Judged(outcome), Some(round)) => round.outcome = Some(outcome),
            (_, None) => {}
        }
    }
}

impl Round {
    pub fn has_passed(&self) -> bool {
        self.outcome
            .is_some_and(|outcome| outcome.verdict == Verdict::Pass)
    }

    pub(crate) fn efforts(&self) -> impl Iterator<Item = Effort> + use<> {
        let (training, test) = (
            self.candidate.map(|it| it.effort),
            self.outcome.map(|it| it.effort),
        );
        [self.played, training, test].into_iter().flatten()
    }
}

impl Train {
    /// None for the embedded one.
    pub fn best_network(&self, rounds: &Rounds) -> Option<Hash> {
        let first = self
            .player
            .engine
            .files
            .iter()
            .find(|(name, _)| name == NETWORK_OPTION);
        rounds.best().or(first.map(|(_, network)| *network))
    }

    pub fn selfplay(&self, rounds: &Rounds) -> Plan {
        let player = self.side("best", rounds.best(), self.player.limit);
        Selfplay {
            player,
            games: self.games,
            conditions: self.conditions.clone(),
        }
        .into()
    }

    pub fn test(&self, rounds: &Rounds, candidate: Hash) -> Plan {
        let players = [("new", Some(candidate)), ("best", rounds.best())];
        Plan::Match(Match {
            players: players
                .map(|(name, network)| self.side(name, network, self.test_limit))
                .into(),
            games: Some(self.test_games),
            sprt: Some(sprt()),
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
        network
            .into_iter()
            .for_each(|network| side.engine.set_file(NETWORK_OPTION, network));
        side
    }

    /// From 0 to 1, by the rounds that have ended.
    fn share_done(&self, rounds: &Rounds) -> f64 {
        let ended = rounds.rounds.iter().filter(|round| round.outcome.is_some());
        let seconds: u64 = ended
            .clone()
            .flat_map(Round::efforts)
            .map(|effort| effort.seconds)
            .sum();
        let by_rounds = ended.count() as f64 / f64::from(self.rounds.unwrap_or(MOST_ROUNDS));
        self.seconds
            .map_or(by_rounds, |most| {
                by_rounds.max(seconds as f64 / most as f64)
            })
            .min(1.0)
    }
}

impl Kind for Train {
    type State = Rounds;
    type Results = Rounds;

    fn name(&self) -> &'static str {
        "train"
    }

    fn title(&self) -> String {
        format!("Training, on {} a round", counted(self.games, "game"))
    }

    /// Its rounds probe the engine themselves.
    fn needs(&self) -> Needs<'_> {
        Needs {
            later_blobs: Needs::of([&self.player], &self.conditions).job_blobs(),
            ..Needs::of([], &self.conditions)
        }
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
            1..=MOST_ROUNDS,
        )?;
        within(
            "the time in seconds",
            self.seconds.unwrap_or(1),
            1..=u32::MAX.into(),
        )?;
        within("the number of epochs", self.epochs, 1..=1_000)
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(0)
    }

    fn start(&self) -> Rounds {
        Rounds::default()
    }

    fn task(&self, _: &Rounds, _: Job) -> Task {
        Task::Games(Vec::new())
    }

    fn count(&self, _: &mut Rounds, _: &Counted) {}

    fn results(&self, rounds: &Rounds, _: SoFar) -> Rounds {
        rounds.clone()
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

    fn status(&self, rounds: &Rounds) -> Status {
        let share_done = self.share_done(rounds);
        let has_end = self.rounds.is_some() || self.seconds.is_some();
        Status {
            is_decided: share_done >= 1.0,
            progress: has_end.then_some(share_done),
            best_network: self.best_network(rounds),
            ..Status::default()
        }
    }
}
