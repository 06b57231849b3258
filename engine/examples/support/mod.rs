//! What the example programs and the tests share: driving a program over pipes, and reading test suites.

// Each user needs only a part.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use evobook_engine::{Engine, Limits, Position};
use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::{CastlingMode, Chess};

/// A child process that talks in lines. It is killed when dropped.
pub struct Program {
    child: Child,
    lines: Receiver<String>,
    /// Every line read so far.
    pub heard: Vec<String>,
    /// How long an expected line may take before the program counts as hung.
    pub patience: Duration,
}

impl Program {
    pub fn start(command: &mut Command) -> Program {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Program {
            child,
            lines,
            heard: Vec::new(),
            patience: Duration::from_secs(120),
        }
    }

    /// This same executable, which must begin its `main` with [`act_as_engine`].
    pub fn own_engine() -> Command {
        let mut command = Command::new(std::env::current_exe().expect("a program can find itself"));
        command.arg("uci");
        command
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        let input = self.child.stdin.as_mut().expect("the input is open");
        input
            .write_all(&[line.as_ref(), b"\n"].concat())
            .expect("the program is running");
    }

    /// The next line that starts with one of `prefixes`, if it comes in time.
    pub fn hear_within(&mut self, prefixes: &[&str], time: Duration) -> Option<String> {
        let deadline = Instant::now() + time;
        loop {
            let line = self
                .lines
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .ok()?;
            self.heard.push(line.clone());
            if prefixes.iter().any(|prefix| line.starts_with(prefix)) {
                return Some(line);
            }
        }
    }

    /// What follows `prefix` in the next line that starts with it.
    pub fn hear(&mut self, prefix: &str) -> String {
        let line = self.hear_within(&[prefix], self.patience);
        let line =
            line.unwrap_or_else(|| panic!("no {prefix:?} came after {:?}", self.heard.last()));
        line[prefix.len()..].trim().to_owned()
    }

    pub fn perft(&mut self, fen: &str, depth: u32) -> u64 {
        self.send(format!("position fen {fen}\ngo perft {depth}"));
        self.hear("Nodes searched:").parse().expect("a count")
    }

    /// Closes the input, reads the rest of the output, and says whether the program succeeded.
    pub fn finish(&mut self) -> bool {
        drop(self.child.stdin.take());
        self.hear_within(&[], self.patience);
        assert_eq!(
            self.lines.try_recv(),
            Err(mpsc::TryRecvError::Disconnected),
            "the program did not end"
        );
        self.child.wait().expect("it is our child").success()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

pub fn act_as_engine() {
    if std::env::args().nth(1).is_some_and(|word| word == "uci") {
        evobook_engine::uci::run(["uci"]);
        std::process::exit(0);
    }
}

pub fn read(file: &Path) -> String {
    std::fs::read_to_string(file)
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", file.display()))
}

pub fn chess(fen: &str) -> Chess {
    fen.parse::<Fen>()
        .expect("a FEN")
        .into_position(CastlingMode::Standard)
        .expect("a legal position")
}

#[derive(Debug, Default)]
pub struct PerftTally {
    pub right: usize,
    pub wrong: usize,
    pub over_budget: usize,
    /// Positions that the engine calls impossible.
    pub refused: usize,
}

/// Checks each count up to `budget` in lines like `FEN ;D1 20 ;D2 400`, and prints those that are wrong.
pub fn check_perft(engine: &mut Program, file: &Path, budget: u64) -> PerftTally {
    engine.send("setoption name UCI_Chess960 value true");
    let mut tally = PerftTally::default();
    for line in read(file).lines().filter(|line| !line.trim().is_empty()) {
        let (fen, counts) = line.split_once(';').expect("a FEN and counts");
        if let Err(error) = Position::from_fen(fen) {
            println!("refused: {error}");
            tally.refused += 1;
            continue;
        }
        for field in counts.split(';') {
            let (depth, count) = field
                .trim()
                .trim_start_matches('D')
                .split_once(' ')
                .expect("a depth and a count");
            let depth = depth.parse().expect("a depth");
            let count = count.parse::<u64>().expect("a count");
            if count > budget {
                tally.over_budget += 1;
            } else if engine.perft(fen, depth) == count {
                tally.right += 1;
            } else {
                println!("wrong at depth {depth}: {fen}");
                tally.wrong += 1;
            }
        }
    }
    tally
}

/// Whether a fresh search chooses one of the `bm` moves of an EPD line.
pub fn solves(engine: &mut Engine, line: &str, limits: &Limits) -> bool {
    let fen = &line
        .split_whitespace()
        .take(4)
        .collect::<Vec<_>>()
        .join(" ");
    let (_, operations) = line.split_once(" bm ").expect("a bm operation");
    engine.new_game();
    let result = engine.search(
        &Position::from_fen(fen).expect("a FEN"),
        limits,
        &AtomicBool::new(false),
    );
    operations
        .split(';')
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .any(|san| {
            let answer = san
                .parse::<SanPlus>()
                .expect("SAN")
                .san
                .to_move(&chess(fen))
                .expect("a legal answer");
            answer.to_uci(CastlingMode::Standard).to_string() == result.lines[0].moves[0]
        })
}
