//! Results and failures to the wire and back. `TaskResult::verify` then judges them against a task.

use evobook_game::{
    Ending, GameRecord, MAX_PLIES, Move, Outcome, Ply, Score, Verdict,
    job::{FailureKind, Line, Probed, TaskFailure, TaskResult},
};

use crate::{
    MAX_REASON_BYTES, WireError,
    check::{
        all_from_wire, all_to_wire, at_most, check_name, moves_from_wire, moves_to_wire, narrow,
        printable,
    },
    v1,
};

const NO_SCORE: i32 = -100_000;
const MATE: i32 = 100_000;

const OUTCOMES: [(Outcome, v1::Outcome); 3] = [
    (Outcome::White, v1::Outcome::White),
    (Outcome::Draw, v1::Outcome::Draw),
    (Outcome::Black, v1::Outcome::Black),
];

const ENDINGS: [(Ending, v1::Ending); 13] = [
    (Ending::Checkmate, v1::Ending::Checkmate),
    (Ending::Stalemate, v1::Ending::Stalemate),
    (
        Ending::InsufficientMaterial,
        v1::Ending::InsufficientMaterial,
    ),
    (Ending::FiftyMoves, v1::Ending::FiftyMoves),
    (Ending::Repetition, v1::Ending::Repetition),
    (Ending::Resignation, v1::Ending::Resignation),
    (Ending::AdjudicatedDraw, v1::Ending::AdjudicatedDraw),
    (Ending::MoveCap, v1::Ending::MoveCap),
    (Ending::Tablebase, v1::Ending::Tablebase),
    (Ending::Timeout, v1::Ending::Timeout),
    (Ending::Crash, v1::Ending::Crash),
    (Ending::Hang, v1::Ending::Hang),
    (Ending::IllegalMove, v1::Ending::IllegalMove),
];

const FAILURES: [(FailureKind, v1::setback::Kind); 3] = [
    (FailureKind::Voided, v1::setback::Kind::Voided),
    (FailureKind::Declined, v1::setback::Kind::Declined),
    (FailureKind::EngineBroken, v1::setback::Kind::EngineBroken),
];

impl From<TaskResult> for v1::Findings {
    fn from(result: TaskResult) -> v1::Findings {
        use v1::findings::Kind;
        let kind = match result {
            TaskResult::Games(games) => Kind::Games(v1::GameRecords {
                games: all_to_wire(games),
            }),
            TaskResult::Search(lines) => Kind::Search(v1::Lines {
                lines: all_to_wire(lines),
            }),
            TaskResult::Probe(Probed {
                name,
                bench,
                deterministic,
                repeats_by_depth,
            }) => Kind::Probe(v1::Probed {
                name,
                bench,
                deterministic,
                repeats_by_depth,
            }),
        };
        v1::Findings { kind: Some(kind) }
    }
}

impl TryFrom<v1::Findings> for TaskResult {
    type Error = WireError;

    fn try_from(wire: v1::Findings) -> Result<TaskResult, WireError> {
        use v1::findings::Kind;
        Ok(
            match wire
                .kind
                .ok_or(WireError::Missing("the kind of findings"))?
            {
                Kind::Games(records) => TaskResult::Games(all_from_wire(records.games)?),
                Kind::Search(lines) => TaskResult::Search(all_from_wire(lines.lines)?),
                Kind::Probe(v1::Probed {
                    name,
                    bench,
                    deterministic,
                    repeats_by_depth,
                }) => TaskResult::Probe(Probed {
                    name: check_name(name, "an engine's name")?,
                    bench,
                    deterministic,
                    repeats_by_depth,
                }),
            },
        )
    }
}

impl From<GameRecord> for v1::GameRecord {
    fn from(
        GameRecord {
            plies,
            verdict,
            transcript,
            clock_percent,
            nodes,
        }: GameRecord,
    ) -> v1::GameRecord {
        v1::GameRecord {
            moves: plies.iter().map(|ply| ply.played.0.into()).collect(),
            scores: plies.iter().map(|ply| score_to_wire(ply.score)).collect(),
            depths: plies.iter().map(|ply| ply.depth).collect(),
            millis: plies.iter().map(|ply| ply.millis).collect(),
            outcome: code_of(&OUTCOMES, verdict.outcome),
            ending: code_of(&ENDINGS, verdict.ending),
            transcript: transcript.map(|text| printable(&text, TaskResult::MAX_TRANSCRIPT)),
            clock_percent: clock_percent.map(Into::into),
            nodes,
        }
    }
}

impl TryFrom<v1::GameRecord> for GameRecord {
    type Error = WireError;

    fn try_from(wire: v1::GameRecord) -> Result<GameRecord, WireError> {
        let count = wire.moves.len();
        at_most(count, MAX_PLIES as usize, "plies in a game")?;
        if [wire.scores.len(), wire.depths.len(), wire.millis.len()] != [count; 3] {
            return Err(WireError::Malformed("a game's list of plies"));
        }
        let mut plies = Vec::with_capacity(count);
        for index in 0..count {
            plies.push(Ply {
                played: Move(narrow(wire.moves[index], "a move")?),
                score: score_from_wire(wire.scores[index])?,
                depth: wire.depths[index],
                millis: wire.millis[index],
            });
        }
        let verdict = Verdict {
            outcome: named_by(&OUTCOMES, wire.outcome, "a game's outcome")?,
            ending: named_by(&ENDINGS, wire.ending, "a game's ending")?,
        };
        let transcript = wire
            .transcript
            .map(|text| printable(&text, TaskResult::MAX_TRANSCRIPT));
        let clock_percent = wire
            .clock_percent
            .map(|percent| narrow(percent, "a clock's scale"))
            .transpose()?;
        Ok(GameRecord {
            plies,
            verdict,
            transcript,
            clock_percent,
            nodes: wire.nodes,
        })
    }
}

impl From<Line> for v1::Line {
    fn from(
        Line {
            moves,
            score,
            depth,
        }: Line,
    ) -> v1::Line {
        v1::Line {
            moves: moves_to_wire(&moves),
            score: score_to_wire(score),
            depth: depth.into(),
        }
    }
}

impl TryFrom<v1::Line> for Line {
    type Error = WireError;

    fn try_from(wire: v1::Line) -> Result<Line, WireError> {
        at_most(wire.moves.len(), TaskResult::MAX_LINE, "moves in a line")?;
        Ok(Line {
            moves: moves_from_wire(&wire.moves)?,
            score: score_from_wire(wire.score)?,
            depth: narrow(wire.depth, "a depth")?,
        })
    }
}

impl From<TaskFailure> for v1::Setback {
    fn from(TaskFailure { kind, reason }: TaskFailure) -> v1::Setback {
        v1::Setback {
            kind: code_of(&FAILURES, kind),
            reason: printable(&reason, MAX_REASON_BYTES),
        }
    }
}

impl TryFrom<v1::Setback> for TaskFailure {
    type Error = WireError;

    fn try_from(wire: v1::Setback) -> Result<TaskFailure, WireError> {
        at_most(
            wire.reason.len(),
            MAX_REASON_BYTES,
            "bytes in a setback's reason",
        )?;
        let kind = named_by(&FAILURES, wire.kind, "a setback's kind")?;
        Ok(TaskFailure {
            kind,
            reason: printable(&wire.reason, MAX_REASON_BYTES),
        })
    }
}

fn score_to_wire(score: Option<Score>) -> i32 {
    match score {
        None => NO_SCORE,
        Some(Score::Cp(centipawns)) => centipawns.into(),
        Some(Score::Mate(moves)) => MATE + i32::from(moves),
    }
}

fn score_from_wire(number: i32) -> Result<Option<Score>, WireError> {
    if number == NO_SCORE {
        return Ok(None);
    }
    let mate = |_| i16::try_from(number.saturating_sub(MATE)).map(Score::Mate);
    i16::try_from(number)
        .map(Score::Cp)
        .or_else(mate)
        .map(Some)
        .map_err(|_| WireError::Malformed("a score"))
}

fn code_of<T: PartialEq, W: Copy + Into<i32>>(table: &[(T, W)], value: T) -> i32 {
    table
        .iter()
        .find(|(named, _)| *named == value)
        .map_or(0, |&(_, code)| code.into())
}

fn named_by<T: Copy, W: Copy + Into<i32>>(
    table: &[(T, W)],
    code: i32,
    what: &'static str,
) -> Result<T, WireError> {
    let found = table.iter().find(|&&(_, known)| known.into() == code);
    found
        .map(|&(named, _)| named)
        .ok_or(WireError::Malformed(what))
}
