//! A UCI program, driven from the calling thread.

mod options;
mod output;
mod setup;
mod stopwatch;

use std::{
    fmt::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use evobook_game::{Ending, Limit, Move, job::TaskFailure};
use shakmaty::CastlingMode;

pub use self::output::exact_score_in;
use self::{
    options::Declared,
    output::{Progress, take_word},
    stopwatch::Stopwatch,
};
use super::{Answer, Failure, Go, Player, Question, Setting, Start, legal_move};
use crate::{
    error::broken,
    process::{Process, TICK, be_patient},
};

pub(super) struct Uci {
    process: Process,
    name: String,
    patience: Duration,
    ready_patience: Duration,
    declared: Vec<Declared>,
    /// The value that each declared option has now.
    values: Vec<Option<String>>,
    /// The job's settings, after our own defaults.
    settings: Vec<Setting>,
    defaults: Vec<Setting>,
    /// A file option that may have been built into the program instead.
    embedded: Option<&'static str>,
    castling: CastlingMode,
    /// The `position` command, as far as the first `written` moves.
    position: String,
    written: usize,
    /// The last answer, which some engines give twice.
    echo: Option<String>,
}

impl Player for Uci {
    fn name(&self) -> &str {
        &self.name
    }

    fn transcript(&self, max_bytes: usize) -> String {
        self.process.transcript(max_bytes)
    }

    fn converse(&mut self, lines: &str, awaited: &str, allowed: Duration) -> Result<(), Failure> {
        self.process.send(lines);
        let mut watch = self.stopwatch(true);
        let stop = AtomicBool::new(false);
        self.until(
            &mut watch,
            allowed,
            (Ending::Hang, awaited),
            &stop,
            |word, _| (word == awaited).then_some(()),
        )
    }

    fn declares(&self, option: &str) -> bool {
        self.declared
            .iter()
            .any(|declared| declared.name.eq_ignore_ascii_case(option))
    }

    fn configure(&mut self, options: &[Setting]) -> Result<(), TaskFailure> {
        self.apply(options)
    }

    fn new_game(
        &mut self,
        start: &Start,
        seed: Option<u64>,
        stop: &AtomicBool,
    ) -> Result<(), Failure> {
        self.prepare_game(start.chess960, seed)
            .map_err(Failure::TaskFailure)?;
        self.process.send("ucinewgame\n");
        self.synchronize(stop)?;
        self.castling = CastlingMode::from_chess960(start.chess960);
        self.position = start
            .fen
            .as_ref()
            .map_or("position startpos".into(), |fen| {
                format!("position fen {fen}")
            });
        self.written = 0;
        self.echo = None;
        Ok(())
    }

    fn think(&mut self, question: &Question) -> Result<Answer, Failure> {
        if self.prepare_search(question.multipv) {
            self.synchronize(question.stop)?;
        }
        while self.process.next_line().is_some() {}
        let command = self.command(question);
        be_patient(!question.go.is_timed());
        let mut watch = self.stopwatch(question.go.is_timed());
        self.process.send(&command);
        let mut progress = Progress::default();
        let mut echo = self.echo.take();
        let mut has_overrun = false;
        let allowed = question
            .allowed
            .unwrap_or_else(|| self.patience.saturating_add(longest_search(question.go)));
        let late = if question.allowed.is_some() {
            Ending::Timeout
        } else {
            Ending::Hang
        };
        let reply = self.until(
            &mut watch,
            allowed,
            (late, "bestmove"),
            question.stop,
            |word, mut rest| {
                match word {
                    "info" => progress.observe(rest),
                    "bestmove" => {
                        let text = take_word(&mut rest);
                        let best = legal_move(text, question.position);
                        let is_echo =
                            best.is_none() && echo.take().is_some_and(|echo| echo == text);
                        return (!is_echo).then(|| (text.to_owned(), best));
                    }
                    _ => {}
                }
                has_overrun = question.is_strict && overruns(question.go, &progress);
                has_overrun.then(Default::default)
            },
        );
        let elapsed = watch.elapsed();
        let (text, best) = reply?;
        if has_overrun {
            let depth = progress.depth;
            let nodes = progress.nodes.unwrap_or(0);
            let name = &self.name;
            let go = command.lines().last().unwrap_or_default();
            let reason =
                format!("{name} ignores \"{go}\": it went on to depth {depth} and {nodes} nodes");
            return Err(Failure::TaskFailure(broken(format!(
                "{reason}. Use another kind of limit"
            ))));
        }
        let Some(best) = best.map(Move::from) else {
            return Err(self.fault(
                Ending::IllegalMove,
                &format!("played an illegal move: {text:.20}"),
            ));
        };
        self.echo = Some(text);
        // Only a late or a long answer makes a stall matter.
        let matters = elapsed > allowed.min(Duration::from_secs(1));
        let stall = if matters {
            watch.stall()
        } else {
            Duration::ZERO
        };
        Ok(Answer {
            nodes: progress.nodes,
            lines: progress.into_lines(best, question),
            elapsed,
            stall,
        })
    }
}

impl Uci {
    fn command(&mut self, question: &Question) -> String {
        for played in &question.moves[self.written..] {
            let lead = if self.written == 0 { " moves " } else { " " };
            self.position.push_str(lead);
            played
                .to_uci(self.castling)
                .append_to_string(&mut self.position);
            self.written += 1;
        }
        // Some engines take a time of 0 for no limit at all.
        let millis = |time: Duration| time.as_millis().max(1);
        let mut command = format!("{}\ngo ", self.position);
        let _ = match question.go {
            Go::Nodes(nodes) => write!(command, "nodes {nodes}"),
            Go::Depth(depth) => write!(command, "depth {depth}"),
            Go::Movetime(time) => write!(command, "movetime {}", millis(time)),
            Go::Clock {
                remaining,
                increment,
                moves_to_go,
            } => write!(
                command,
                "wtime {} btime {} winc {} binc {}{}",
                millis(remaining.white),
                millis(remaining.black),
                increment.white.as_millis(),
                increment.black.as_millis(),
                moves_to_go.map_or(String::new(), |moves| format!(" movestogo {moves}"))
            ),
        };
        for (index, only) in question.only.iter().enumerate() {
            command.push_str(if index == 0 { " searchmoves " } else { " " });
            only.to_uci(self.castling).append_to_string(&mut command);
        }
        command + "\n"
    }

    fn synchronize(&mut self, stop: &AtomicBool) -> Result<(), Failure> {
        self.process.send("isready\n");
        let mut watch = self.stopwatch(false);
        let missing = (Ending::Hang, "readyok");
        self.until(&mut watch, self.ready_patience, missing, stop, |word, _| {
            (word == "readyok").then_some(())
        })
    }

    /// Gives `read` the first word and the rest of each line, until it has found something.
    /// `missing` is the fault when it does not in time, and what was awaited.
    fn until<T>(
        &mut self,
        watch: &mut Stopwatch,
        allowed: Duration,
        missing: (Ending, &str),
        stop: &AtomicBool,
        mut read: impl FnMut(&str, &str) -> Option<T>,
    ) -> Result<T, Failure> {
        let mut is_late = false;
        let mut ending = None;
        loop {
            while let Some(line) = self.process.next_line() {
                let lossy;
                let mut rest = match str::from_utf8(line) {
                    Ok(text) => text,
                    Err(_) => {
                        lossy = String::from_utf8_lossy(line);
                        &lossy
                    }
                };
                if let Some(found) = read(take_word(&mut rest), rest) {
                    return Ok(found);
                }
            }
            if stop.load(Relaxed) {
                return Err(Failure::stopped());
            } else if let Some(ending) = ending {
                return Err(self.fault(
                    Ending::Crash,
                    &format!("ended before its {} ({ending})", missing.1),
                ));
            } else if is_late {
                let seconds = allowed.as_secs_f64();
                return Err(self.fault(
                    missing.0,
                    &format!("sent no {} in {seconds:.3} s", missing.1),
                ));
            }
            // One more look at the pipe follows a missed deadline: the answer may be waiting there.
            is_late = watch.exceeds(allowed);
            let timeout = allowed
                .saturating_sub(watch.elapsed())
                .clamp(TICK / 10, TICK);
            if !watch.waiting(timeout, |timeout| self.process.wait(timeout)) {
                ending = self.process.ending().map_err(Failure::TaskFailure)?;
            }
        }
    }

    fn stopwatch(&self, is_precise: bool) -> Stopwatch {
        let threads =
            super::value_of(&self.settings, "Threads").and_then(|threads| threads.parse().ok());
        Stopwatch::start(self.process.id(), threads.unwrap_or(1).max(1), is_precise)
    }
}

/// Longer than any engine that still searches would take.
fn longest_search(go: Go) -> Duration {
    let limit = match go {
        Go::Nodes(nodes) => Limit::Nodes(nodes),
        Go::Depth(depth) => Limit::Depth(depth),
        Go::Movetime(time) => return time,
        Go::Clock { remaining, .. } => return remaining.white.max(remaining.black),
    };
    Duration::from_millis((100.0 * limit.rough_millis()) as u64)
}

/// Engines that check their limit only between iterations pass it several times over.
fn overruns(go: Go, progress: &Progress) -> bool {
    match go {
        Go::Nodes(nodes) => progress.nodes.is_some_and(|searched| searched / 50 > nodes),
        Go::Depth(depth) => progress.depth > depth + 2,
        Go::Movetime(_) | Go::Clock { .. } => false,
    }
}

pub(crate) fn fuzz(text: &str) {
    let mut progress = Progress::default();
    for line in text.lines() {
        progress.observe(line);
        let _ = options::Declared::parse(line).map(|option| option.check(line));
    }
}
