//! Engines, behind one interface.

mod builtin;
mod pool;
mod rehearsal;
mod uci;

use std::{sync::atomic::AtomicBool, time::Duration};

use evobook_game::{
    Ending, Limit, Move, Opening, RuleError,
    job::{Line, TaskFailure, TaskResult},
    notation,
};
use evobook_proto::printable;
pub(crate) use pool::{Pool, Seat};
use shakmaty::{ByColor, Chess, Position, uci::UciMove};

pub use self::uci::exact_score_in;
pub(crate) use self::{rehearsal::rehearse, uci::fuzz};
use crate::error::{broken, declined, stopped};

/// An engine. After any [`Failure`] it is dropped, never used again.
pub(crate) trait Player {
    fn name(&self) -> &str;

    /// Sets options. It is always given the same names.
    fn configure(&mut self, options: &[Setting]) -> Result<(), TaskFailure>;

    /// Forgets all earlier searches. `seed` goes to the `Seed` option, if there is one.
    fn new_game(
        &mut self,
        start: &Start,
        seed: Option<u64>,
        stop: &AtomicBool,
    ) -> Result<(), Failure>;

    fn think(&mut self, question: &Question) -> Result<Answer, Failure>;

    /// Sends these lines as they are, and reads up to the one that begins with `awaited`.
    fn converse(
        &mut self,
        _lines: &str,
        _awaited: &str,
        _allowed: Duration,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether the engine has this option.
    fn declares(&self, _option: &str) -> bool {
        true
    }

    /// The last lines to and from the engine, in at most `max_bytes`.
    fn transcript(&self, max_bytes: usize) -> String;

    /// `deed` completes a sentence about the engine.
    fn fault(&self, ending: Ending, deed: &str) -> Failure {
        let cause = printable(&format!("# {} {deed}", self.name()), 500);
        let transcript = self.transcript(TaskResult::MAX_TRANSCRIPT - 501);
        Failure::Fault {
            ending,
            transcript: format!("{transcript}\n{cause}").trim_start().to_owned(),
        }
    }
}

/// A UCI option. A list of them holds each name once.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Setting {
    pub name: String,
    pub value: String,
    /// The value is this worker's own path of a blob, or comes from the worker's owner.
    pub may_name_a_file: bool,
}

/// The position that a game's moves lead from.
pub(crate) struct Start {
    /// The start position's FEN as we write it, whatever the job's own text was. It is absent for the standard start.
    pub fen: Option<String>,
    pub chess960: bool,
}

pub(crate) struct Question<'a> {
    /// All moves since the start. Within a game the list only grows.
    pub moves: &'a [shakmaty::Move],
    /// The position that the moves lead to. It has a legal move.
    pub position: &'a Chess,
    pub go: Go,
    /// The number of lines to search. When it is absent, the engine's own setting applies.
    pub multipv: Option<u16>,
    /// The root moves to consider; all when empty.
    pub only: &'a [shakmaty::Move],
    /// How long the answer may take, less any stall. Without a clock, the engine's patience applies.
    pub allowed: Option<Duration>,
    /// Whether the lines are wanted whole, or only their first moves.
    pub whole_lines: bool,
    /// Whether searching far past the limit is a failure.
    pub is_strict: bool,
    pub stop: &'a AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Go {
    Nodes(u64),
    Depth(u32),
    Movetime(Duration),
    Clock {
        remaining: ByColor<Duration>,
        increment: ByColor<Duration>,
        moves_to_go: Option<u32>,
    },
}

#[derive(Clone)]
pub(crate) struct Answer {
    /// There is at least one line. All are legal, with different first moves. The first is the engine's choice.
    pub lines: Vec<Line>,
    pub nodes: Option<u64>,
    pub elapsed: Duration,
    /// The part of `elapsed` in which this machine kept the engine from running.
    pub stall: Duration,
}

pub(crate) enum Failure {
    /// The engine's own, which loses a game. The transcript ends with what went wrong.
    Fault {
        ending: Ending,
        transcript: String,
    },
    TaskFailure(TaskFailure),
}

impl Start {
    pub fn of(opening: &Opening) -> Result<(Start, Vec<shakmaty::Move>), TaskFailure> {
        let mut position = opening.root().map_err(bad_opening)?;
        let write = if opening.chess960 {
            notation::shredder_fen
        } else {
            notation::fen
        };
        let fen = opening.fen.is_some().then(|| write(&position));
        let mut moves = Vec::new();
        for (ply, &played) in opening.moves.iter().enumerate() {
            let legal = played
                .legal_in(&position)
                .ok_or(RuleError::Illegal { played, ply })
                .map_err(bad_opening)?;
            position.play_unchecked(legal);
            moves.push(legal);
        }
        Ok((
            Start {
                fen,
                chess960: opening.chess960,
            },
            moves,
        ))
    }
}

impl<'a> Question<'a> {
    /// A plain request for a move.
    pub fn new(
        moves: &'a [shakmaty::Move],
        position: &'a Chess,
        go: Go,
        stop: &'a AtomicBool,
    ) -> Question<'a> {
        let multipv = None;
        let only = &[];
        let allowed = None;
        Question {
            moves,
            position,
            go,
            multipv,
            only,
            allowed,
            whole_lines: false,
            is_strict: false,
            stop,
        }
    }

    fn admits(&self, candidate: Move) -> bool {
        self.only.is_empty() || self.only.iter().any(|&only| Move::from(only) == candidate)
    }

    /// The legal beginning of a line in UCI notation, as far as it is wanted.
    fn legal_line<'t>(&self, line: impl Iterator<Item = &'t str>) -> Vec<Move> {
        let mut position = self.position.clone();
        let play = |text| {
            let legal = legal_move(text, &position)?;
            if self.whole_lines {
                position.play_unchecked(legal);
            }
            Some(Move::from(legal))
        };
        line.take(if self.whole_lines {
            TaskResult::MAX_LINE
        } else {
            1
        })
        .map_while(play)
        .collect()
    }
}

impl Go {
    /// The `go` for a single search, with no clock to manage.
    pub fn once(limit: Limit) -> Go {
        match limit {
            Limit::Nodes(nodes) => Go::Nodes(nodes.max(1)),
            Limit::Depth(depth) => Go::Depth(depth.max(1)),
            Limit::Movetime(millis) => Go::Movetime(Duration::from_millis(millis.max(1).into())),
            Limit::Clock(_) => Go::once(limit.for_one_move()),
        }
    }

    pub fn is_timed(self) -> bool {
        matches!(self, Go::Movetime(_) | Go::Clock { .. })
    }
}

impl Failure {
    fn stopped() -> Failure {
        Failure::TaskFailure(stopped())
    }
}

/// Outside a game there is nothing to lose: a fault means that the engine is broken.
impl From<Failure> for TaskFailure {
    fn from(failure: Failure) -> TaskFailure {
        match failure {
            Failure::TaskFailure(failure) => failure,
            Failure::Fault { transcript, .. } => {
                let lines: Vec<_> = transcript.lines().rev().take(12).collect();
                let short = |line: &str| line[..line.floor_char_boundary(300)].to_owned();
                let cause = lines
                    .first()
                    .map_or("", |line| line.trim_start_matches("# "));
                let context = lines.iter().skip(1).rev().map(|line| short(line));
                broken(
                    [short(cause)]
                        .into_iter()
                        .chain(context)
                        .collect::<Vec<_>>()
                        .join("\n"),
                )
            }
        }
    }
}

pub(crate) fn bad_opening(error: RuleError) -> TaskFailure {
    declined(format!("the job's opening is unplayable: {error}"))
}

fn legal_move(text: &str, position: &Chess) -> Option<shakmaty::Move> {
    UciMove::from_ascii(text.as_bytes())
        .ok()?
        .to_move(position)
        .ok()
}

fn value_of<'a>(options: &'a [Setting], name: &str) -> Option<&'a str> {
    options
        .iter()
        .find(|option| option.name.eq_ignore_ascii_case(name))
        .map(|option| option.value.as_str())
}

fn names_a_file(option: &str) -> TaskFailure {
    declined(format!(
        "option {option} could name a file, which only the author's own worker allows"
    ))
}
