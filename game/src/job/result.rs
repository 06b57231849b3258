use serde::{Deserialize, Serialize};
use shakmaty::Position;

use super::{Search, Task};
use crate::{Ending, GameRecord, Hash, Move, Referee, RuleError, Score};

/// What a worker found by doing a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskResult {
    Games(Vec<GameRecord>),
    /// Best first; empty only where there is no legal move.
    Search(Vec<Line>),
    Probe(Probed),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub moves: Vec<Move>,
    pub score: Option<Score>,
    pub depth: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probed {
    /// What the engine calls itself.
    pub name: String,
    pub bench: Option<u64>,
    /// Whether the same searches gave the same answers twice, so that its work can be audited.
    pub deterministic: bool,
    /// Whether a game on a clock began the same when it was [replayed by depth](Task::replay_by_depth).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeats_by_depth: bool,
}

/// Why a worker has no results for a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct TaskFailure {
    pub kind: FailureKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// The machine was suspended, overloaded or cut off. Anyone may try again, this worker too.
    Voided,
    /// This worker will not or cannot do such work. Others may.
    Declined,
    /// The engine does not build, start, take its options or obey its limit.
    EngineBroken,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResultError {
    #[error(transparent)]
    Rules(#[from] RuleError),
    #[error("the result does not fit its job: {0}")]
    Misfit(&'static str),
}

impl TaskResult {
    /// The longest transcript kept with a game, in bytes.
    pub const MAX_TRANSCRIPT: usize = 16 * 1024;
    /// The most moves kept of a line.
    pub const MAX_LINE: usize = 64;

    /// Checks all that can be checked without an engine: every move is replayed.
    pub fn verify(&self, task: &Task) -> Result<(), ResultError> {
        match (task, self) {
            (Task::Games(games), TaskResult::Games(records)) => {
                require(games.len() == records.len(), "wrong number of games")?;
                games.iter().zip(records).try_for_each(|(game, record)| {
                    let ending = record.verdict.ending;
                    let is_timed = game.is_timed();
                    require(
                        ending != Ending::Timeout || is_timed,
                        "a loss on time without a clock",
                    )?;
                    let is_scaled = record.clock_percent.is_some_and(|percent| percent != 100);
                    require(
                        !is_scaled || (is_timed && !game.unscaled_clocks),
                        "a clock was scaled",
                    )?;
                    let counts = if game.counts_nodes {
                        record.plies.len()
                    } else {
                        0
                    };
                    require(record.nodes.len() == counts, "wrong number of node counts")?;
                    let allowed = if ending.is_fault() {
                        Self::MAX_TRANSCRIPT
                    } else {
                        0
                    };
                    require(
                        record.transcript.as_ref().map_or(0, String::len) <= allowed,
                        "transcript too long",
                    )?;
                    Ok(Referee::replay(&game.opening, game.adjudication, record)?)
                })
            }
            (Task::Search(search), TaskResult::Search(lines)) => verify_lines(search, lines),
            (Task::Probe(_), TaskResult::Probe(probed)) => {
                require(probed.name.len() <= 200, "name too long")
            }
            _ => Err(ResultError::Misfit("another kind of work")),
        }
    }

    /// Equal exactly when two workers found the same; times and transcripts do not count.
    ///
    /// The ledger keeps fingerprints, so these bytes never change: each field is named here, as a primitive.
    pub fn fingerprint(&self) -> Hash {
        let score = |score: Option<Score>| {
            score.map(|score| match score {
                Score::Cp(centipawns) => (0u8, centipawns),
                Score::Mate(moves) => (1, moves),
            })
        };
        let game = |record: &GameRecord| {
            let plies = record
                .plies
                .iter()
                .map(|ply| (ply.played.0.to_le_bytes(), score(ply.score), ply.depth, 0u8));
            (
                Vec::from_iter(plies),
                record.verdict.outcome as u8,
                record.verdict.ending as u8,
                0u8,
            )
        };
        let line = |line: &Line| {
            (
                Vec::from_iter(line.moves.iter().map(|played| played.0.to_le_bytes())),
                score(line.score),
                line.depth,
            )
        };
        let bytes = match self {
            TaskResult::Games(records) => {
                postcard::to_stdvec(&(0u8, Vec::from_iter(records.iter().map(game))))
            }
            TaskResult::Search(lines) => {
                postcard::to_stdvec(&(1u8, Vec::from_iter(lines.iter().map(line))))
            }
            TaskResult::Probe(probed) => {
                postcard::to_stdvec(&(2u8, &probed.name, probed.bench, probed.deterministic))
            }
        };
        Hash::of(&bytes.expect("primitives are plain data"))
    }

    pub fn games(&self) -> &[GameRecord] {
        if let TaskResult::Games(records) = self {
            records
        } else {
            &[]
        }
    }
}

fn verify_lines(search: &Search, lines: &[Line]) -> Result<(), ResultError> {
    let root = search.opening.position()?;
    require(
        lines.len() <= search.multipv.into(),
        "more lines than were asked for",
    )?;
    require(lines.is_empty() == root.legal_moves().is_empty(), "no line")?;
    for (index, line) in lines.iter().enumerate() {
        let first = line
            .moves
            .first()
            .ok_or(ResultError::Misfit("an empty line"))?;
        require(line.moves.len() <= TaskResult::MAX_LINE, "line too long")?;
        require(
            search.only.is_empty() || search.only.contains(first),
            "a move that was not to be searched",
        )?;
        require(
            lines[..index]
                .iter()
                .all(|earlier| earlier.moves[0] != *first),
            "the same move twice",
        )?;
        let mut position = root.clone();
        for (ply, &played) in line.moves.iter().enumerate() {
            position.play_unchecked(
                played
                    .legal_in(&position)
                    .ok_or(RuleError::Illegal { played, ply })?,
            );
        }
    }
    Ok(())
}

fn require(condition: bool, misfit: &'static str) -> Result<(), ResultError> {
    if condition {
        Ok(())
    } else {
        Err(ResultError::Misfit(misfit))
    }
}
