//! What would hurt an engine in testing, found before any game counts.
//!
//! `protocol` and `timing` examine one engine, `sameness` compares searches, and `replay` leads an engine to a
//! recorded fault.

mod protocol;
mod replay;
mod sameness;
mod timing;

use std::sync::atomic::AtomicBool;

use evobook_game::{
    Limit, Opening,
    job::{Engine, TaskFailure},
    notation,
};
use serde::Serialize;
use shakmaty::Chess;

use super::Standalone;
use crate::player::{Answer, Failure, Go, Pool, Question, Seat, Start, bad_opening};

static NEVER: AtomicBool = AtomicBool::new(false);
const MIDDLEGAME: &str = "r2q1rk1/1b1nbpp1/pp1ppn1p/8/2PNP3/1PN1B2P/P2QBPP1/2R2RK1 w - - 2 14";

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    pub fix: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Tests run, but not all kinds, or less well.
    Warning,
    Problem,
}

/// What was seen if all is well, or else what is wrong.
type Finding = Result<String, String>;

struct Patient<'a> {
    pool: &'a mut Pool,
    engine: &'a Engine,
}

impl Standalone {
    /// Runs the checks on an engine, and passes each to `tell` as it ends.
    pub fn examine(&mut self, engine: &Engine, mut tell: impl FnMut(Check)) {
        use Health::{Problem, Warning};
        let mut patient = Patient {
            pool: &mut self.0.pool,
            engine,
        };
        let mut report = |name, finding: Finding, harm, fix| {
            let is_well = finding.is_ok();
            tell(Check::of(name, finding, harm, fix));
            is_well
        };
        let fix = "Answer `uci` with `uciok` and `isready` with `readyok`, and flush stdout after each line.";
        if !report("start", patient.starts(), Problem, fix) {
            return;
        }
        let fix = "Declare the spin options Hash and Threads, even if Threads can only be 1: presets set both.";
        report("options", patient.has_usual_options(), Warning, fix);
        let fix = "Write moves as e1g1 and e7e8q, and apply castling, promotion and en passant in `position`.";
        if !report("moves", patient.knows_the_rules(), Problem, fix) {
            return;
        }
        let fix = "Before `bestmove`, print `info depth D score cp S nodes N`: adjudication and training data need it.";
        report("info", patient.tells_its_score(), Warning, fix);
        let fix = "Check the node count inside the search, and not only between depths. Until then, test by depth or clock.";
        let obeys_nodes = report("nodes", patient.obeys(Limit::Nodes(5_000)), Problem, fix);
        let fix = "End the search once that depth is complete.";
        let obeys_depth = report("depth", patient.obeys(Limit::Depth(4)), Problem, fix);
        let fix = "Look at the clock every thousand nodes or so, and leave some milliseconds for the answer.";
        report(
            "movetime",
            patient.obeys(Limit::Movetime(200)),
            Problem,
            fix,
        );
        let fix = "Never plan to use more than the time left less a reserve, whatever the increment or `movestogo` is.";
        report("clock", patient.keeps_its_clock(), Problem, fix);
        let fix =
            "Read input while searching. Tests do not need this, but GUIs and other runners do.";
        report("stop", patient.stops(), Warning, fix);
        let limits = [
            obeys_nodes.then_some(Limit::Nodes(5_000)),
            obeys_depth.then_some(Limit::Depth(6)),
        ];
        if let Some(limit) = limits
            .into_iter()
            .flatten()
            .next()
            .filter(|_| engine.threads() == 1)
        {
            let fix = "On `ucinewgame`, clear the hash table and every history, and keep clocks and unseeded chance out of \
                       the search. Until then, volunteers' games cannot be audited.";
            report("determinism", patient.repeats_itself(limit), Problem, fix);
        }
    }
}

impl Check {
    fn of(name: &'static str, finding: Finding, harm: Health, fix: &'static str) -> Check {
        match finding {
            Ok(detail) => Check {
                name,
                status: Health::Ok,
                detail,
                fix: None,
            },
            Err(detail) => Check {
                name,
                status: harm,
                detail,
                fix: Some(fix),
            },
        }
    }
}

/// A game on the engine's board.
struct Table {
    seat: Seat,
    moves: Vec<shakmaty::Move>,
    position: Chess,
}

impl Patient<'_> {
    /// A process that has failed is dropped with its table, so each check meets a working one.
    fn sit(&mut self, opening: &Opening, limit: Limit) -> Result<Table, String> {
        let mut sit = || {
            let (start, moves) = Start::of(opening)?;
            let seat = self.pool.take(self.engine, limit, &start, None, &NEVER)?;
            Ok(Table {
                seat,
                moves,
                position: opening.position().map_err(bad_opening)?,
            })
        };
        sit().map_err(|failure: TaskFailure| failure.reason)
    }

    fn search(&mut self, opening: &Opening, limit: Limit) -> Result<Answer, String> {
        let mut table = self.sit(opening, limit)?;
        let answer = table.think(Go::once(limit))?;
        self.pool.give_back(table.seat);
        Ok(answer)
    }
}

impl Table {
    fn think(&mut self, go: Go) -> Result<Answer, String> {
        let plain = Question::new(&self.moves, &self.position, go, &NEVER);
        self.seat
            .player
            .think(&Question {
                whole_lines: true,
                is_strict: true,
                ..plain
            })
            .map_err(in_words)
    }

    fn play(&mut self, played: evobook_game::Move) {
        if let Some(legal) = played.legal_in(&self.position) {
            shakmaty::Position::play_unchecked(&mut self.position, legal);
            self.moves.push(legal);
        }
    }

    fn fen(&self) -> String {
        notation::fen(&self.position)
    }
}

fn from_fen(fen: &str) -> Opening {
    Opening {
        fen: Some(fen.to_owned()),
        ..Opening::default()
    }
}

fn in_words(failure: Failure) -> String {
    TaskFailure::from(failure).reason
}
