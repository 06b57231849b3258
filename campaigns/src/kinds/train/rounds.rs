//! A `train`'s children, read as rounds: each has its games, and then the test of the network made from them.

use std::collections::BTreeMap;

use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use crate::{
    CampaignId,
    parts::{Child, ChildOutcome, Effort, OfferedFile},
    stats::{Evidence, Pentanomial, Sprt, Verdict},
};

const POSITIONS: &str = "positions";
const VALIDATION_LOSS: &str = "validation_loss";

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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub network: Hash,
    /// The number of positions that the network was trained on, from this round and earlier ones.
    pub positions: u64,
    pub validation_loss: f64,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub pentanomial: Pentanomial,
    /// The ways to choose two games that are the same game, as in [`Evidence`].
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub twins: u64,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    BetweenRounds,
    Playing(CampaignId),
    Training,
    Testing(CampaignId),
}

/// A round that is worth its games gains tens of Elo, which wide bounds show in a few hundred.
pub(super) fn sprt() -> Sprt {
    Sprt {
        elo0: 0.0,
        elo1: 10.0,
        ..Sprt::default()
    }
}

impl Rounds {
    pub(super) fn of(children: &[Child]) -> Rounds {
        let mut rounds = Vec::new();
        for pair in children.chunks(2) {
            let games = &pair[0];
            let test = pair.get(1);
            rounds.push(Round {
                selfplay: games.id,
                played: games.outcome.map(|outcome| outcome.effort),
                candidate: test.and_then(|test| test.file.as_ref()).map(Candidate::of),
                test: test.map(|test| test.id),
                outcome: test.and_then(|test| test.outcome).map(Outcome::of),
            });
        }
        Rounds { rounds }
    }

    pub fn phase(&self) -> Phase {
        let Some(round) = self.rounds.last() else {
            return Phase::BetweenRounds;
        };
        if round.outcome.is_some() {
            Phase::BetweenRounds
        } else if let Some(test) = round.test {
            Phase::Testing(test)
        } else if round.played.is_some() {
            Phase::Training
        } else {
            Phase::Playing(round.selfplay)
        }
    }

    /// The last network that passed.
    pub fn best(&self) -> Option<Hash> {
        let round = self.rounds.iter().rfind(|round| round.has_passed())?;
        Some(round.candidate?.network)
    }

    /// The rounds whose test has ended.
    pub(super) fn ended(&self) -> impl Iterator<Item = &Round> {
        self.rounds.iter().filter(|round| round.outcome.is_some())
    }
}

impl Round {
    pub fn has_passed(&self) -> bool {
        self.outcome
            .is_some_and(|outcome| outcome.verdict == Verdict::Pass)
    }

    pub(super) fn efforts(&self) -> impl Iterator<Item = Effort> + use<> {
        let training = self.candidate.map(|candidate| candidate.effort);
        let test = self.outcome.map(|outcome| outcome.effort);
        [self.played, training, test].into_iter().flatten()
    }
}

impl Candidate {
    fn of(file: &OfferedFile) -> Candidate {
        let figure = |name| file.figures.get(name).copied().unwrap_or_default();
        Candidate {
            network: file.blob,
            positions: figure(POSITIONS) as u64,
            validation_loss: figure(VALIDATION_LOSS),
            effort: file.effort,
        }
    }
}

impl From<Candidate> for OfferedFile {
    fn from(candidate: Candidate) -> OfferedFile {
        OfferedFile {
            blob: candidate.network,
            effort: candidate.effort,
            figures: BTreeMap::from([
                (POSITIONS.to_owned(), candidate.positions as f64),
                (VALIDATION_LOSS.to_owned(), candidate.validation_loss),
            ]),
        }
    }
}

impl Outcome {
    fn of(test: ChildOutcome) -> Outcome {
        Outcome {
            verdict: test.verdict.unwrap_or(Verdict::Undecided),
            pentanomial: test.pentanomial,
            twins: test.twins,
            effort: test.effort,
        }
    }

    pub fn evidence(&self) -> Evidence {
        Evidence {
            counts: self.pentanomial,
            twins: self.twins,
            test: Some(sprt()),
        }
    }
}
