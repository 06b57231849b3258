//! Carrying out UCI commands.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::command::{Command, Go, parse_position};
use super::say;
use crate::cpu::{Path, dispatch};
use crate::eval;
use crate::options::Options;
use crate::perft::Perft;
use crate::search::Progress;
use crate::wdl::WinModel;
use crate::{Engine, IDENTITY, Position, Score, SearchResult};

/// How the reading thread steers one command.
pub struct Control {
    search: bool,
    infinite: bool,
    pondering: AtomicBool,
    stop: AtomicBool,
    finished: AtomicBool,
    lock: Mutex<()>,
    changed: Condvar,
}

impl Control {
    pub fn new(command: &Command) -> Control {
        let go = if let Command::Go(go) = command {
            Some(go)
        } else {
            None
        };
        Control {
            search: go.is_some(),
            infinite: go.is_some_and(|go| go.infinite),
            pondering: go.is_some_and(|go| go.ponder).into(),
            stop: false.into(),
            finished: false.into(),
            lock: Mutex::new(()),
            changed: Condvar::new(),
        }
    }

    pub fn is_search(&self) -> bool {
        self.search
    }

    pub fn is_finished(&self) -> bool {
        self.finished.load(SeqCst)
    }

    pub fn stop(&self) {
        self.signal(&self.stop, true);
    }

    pub fn stop_if_open_ended(&self) {
        if self.is_open_ended() {
            self.stop();
        }
    }

    pub fn ponder_hit(&self) {
        self.signal(&self.pondering, false);
    }

    fn is_open_ended(&self) -> bool {
        self.infinite || self.pondering.load(SeqCst)
    }

    fn signal(&self, flag: &AtomicBool, value: bool) {
        let _held = self.lock.lock();
        flag.store(value, SeqCst);
        self.changed.notify_all();
    }

    /// The protocol forbids `bestmove` during `go infinite` and `go ponder`, even with nothing left to search.
    fn wait_for_release(&self) {
        self.changed.wait_while(&mut self.lock.lock(), |()| {
            self.is_open_ended() && !self.stop.load(SeqCst)
        });
    }
}

pub struct Session {
    engine: Engine,
    /// The position to search.
    /// It is `None` after a bad `position`, so that the one before it is not searched by mistake.
    position: Option<Position>,
}

impl Session {
    pub fn new() -> Session {
        Session {
            engine: Engine::new(),
            position: Some(Position::start()),
        }
    }

    pub fn execute(&mut self, command: Command, control: &Control) {
        match command {
            Command::Uci => introduce(),
            Command::IsReady => {
                self.engine.prepare();
                say("readyok");
            }
            Command::NewGame => self.engine.new_game(),
            Command::SetOption { name, value } => {
                self.engine
                    .set_option(&name, &value)
                    .unwrap_or_else(complain);
                self.engine
                    .options
                    .tablebase
                    .left_out
                    .drain(..)
                    .for_each(inform);
            }
            Command::Position(text) => {
                let parsed = parse_position(&text, self.engine.options.chess960)
                    .map_err(complain)
                    .ok();
                parsed
                    .iter()
                    .filter_map(|(_, warning)| *warning)
                    .for_each(inform);
                self.position = parsed.map(|(position, _)| position);
            }
            Command::Go(go) => self.go(&go, control),
            Command::Perft(depth) => self.perft(depth, &control.stop),
            Command::Bench => bench(),
            Command::Complain(text) => complain(text),
            Command::Stop | Command::PonderHit | Command::Quit => {}
        }
        control.finished.store(true, SeqCst);
    }

    fn go(&mut self, go: &Go, control: &Control) {
        go.complaints.iter().for_each(complain);
        let result = self.search(go, control);
        control.wait_for_release();
        control.finished.store(true, SeqCst);
        match result
            .as_ref()
            .and_then(|result| result.lines.first())
            .map_or(&[][..], |line| &line.moves)
        {
            [] => say("bestmove 0000"),
            [best] => say(format_args!("bestmove {best}")),
            [best, reply, ..] => say(format_args!("bestmove {best} ponder {reply}")),
        }
    }

    fn search(&mut self, go: &Go, control: &Control) -> Option<SearchResult> {
        let started = Instant::now();
        let position = current(&self.position)?;
        let limits = go.limits(position.board().turn);
        limits
            .searchmoves
            .iter()
            .filter_map(|mv| position.parse_move(mv).err())
            .take(8)
            .for_each(complain);
        let men = self
            .engine
            .options
            .show_wdl
            .then(|| position.board().occupied().count_ones());
        if !go.infinite
            && let Some(result) = self.engine.book_result(position, &limits)
        {
            inform("book move");
            report(
                Progress {
                    result: &result,
                    deepest_ply: 0,
                    table_fullness: 0,
                },
                started,
                men,
            );
            return Some(result);
        }
        let observer = &mut |progress: Progress| report(progress, started, men);
        let result = self.engine.think(
            position,
            &limits,
            started,
            &control.stop,
            &control.pondering,
            Some(observer),
        );
        if result.lines.is_empty() {
            say(if position.board().in_check() {
                "info depth 0 score mate 0"
            } else {
                "info depth 0 score cp 0"
            });
        }
        Some(result)
    }

    fn perft(&self, depth: u32, stop: &AtomicBool) {
        let Some(position) = current(&self.position) else {
            return;
        };
        let options = &self.engine.options;
        let path = self.engine.path;
        let mut perft = Perft::new(options.perft_megabytes, stop);
        let mut total = u64::from(depth == 0);
        for mv in dispatch!(path, cpu => position.board().legal_moves(cpu))
            .into_iter()
            .filter(|_| depth > 0)
        {
            let count =
                dispatch!(path, cpu => perft.count(cpu, &position.board_after(mv), depth - 1));
            if stop.load(SeqCst) {
                return inform("perft stopped");
            }
            say(format_args!("{}: {count}", mv.to_uci(options.chess960)));
            total = total.saturating_add(count);
        }
        say(format_args!("\nNodes searched: {total}"));
    }
}

pub fn bench() {
    say(format_args!("{IDENTITY}, {} path", Path::chosen().name()));
    say(format_args!(
        "{} nodes {} nps",
        crate::bench().nodes,
        crate::bench::sustained_speed()
    ));
}

fn introduce() {
    say(concat!(
        "id name Evobook ",
        env!("CARGO_PKG_VERSION"),
        "\nid author the Evobook project"
    ));
    let tuning =
        std::env::var_os("EVOBOOK_TUNING").is_some_and(|value| !value.is_empty() && value != "0");
    Options::declarations(tuning).iter().for_each(say);
    say("uciok");
}

fn current(position: &Option<Position>) -> Option<&Position> {
    if position.is_none() {
        complain("there is no position, because the last one was refused");
    }
    position.as_ref()
}

/// Prints the `info` lines of a search. Given the number of `men`, it normalises the scores and adds their chances.
fn report(progress: Progress, started: Instant, men: Option<u32>) {
    let Progress {
        result: SearchResult { lines, nodes },
        deepest_ply,
        table_fullness,
    } = progress;
    let elapsed = started.elapsed();
    let time = elapsed.as_millis();
    let nps = u128::from(*nodes) * 1_000_000 / elapsed.as_micros().max(1);
    for (rank, line) in (1..).zip(lines) {
        let score = shown(line.score, men);
        say(format_args!(
            "info depth {} seldepth {deepest_ply} multipv {rank} score {score} nodes {nodes} nps {nps} \
             hashfull {table_fullness} time {time} pv {}",
            line.depth,
            line.moves.join(" ")
        ));
    }
}

fn shown(score: Score, men: Option<u32>) -> String {
    let model = WinModel::FITTED;
    let (text, chances) = match score {
        Score::Mate(moves) => (
            format!("mate {moves}"),
            men.map(|_| {
                if moves > 0 {
                    [1_000, 0, 0]
                } else {
                    [0, 0, 1_000]
                }
            }),
        ),
        Score::Centipawns(value) => {
            // A larger score is a verdict of the tables.
            let scaled = men
                .filter(|_| value.abs() <= eval::LIMIT)
                .map(|men| model.normalised(value, men));
            (
                format!("cp {}", scaled.unwrap_or(value)),
                men.map(|men| model.permille(value, men)),
            )
        }
    };
    match chances {
        Some([win, draw, loss]) => format!("{text} wdl {win} {draw} {loss}"),
        None => text,
    }
}

fn inform(text: impl std::fmt::Display) {
    say(format_args!("info string {text}"));
}

fn complain(text: impl std::fmt::Display) {
    inform(format_args!("error: {text}"));
}
