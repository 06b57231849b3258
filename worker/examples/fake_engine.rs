//! A UCI engine for the worker's tests. It plays the first legal move, and misbehaves as told:
//!
//!     fake_engine BEHAVIOUR COMMAND FOLDER
//!
//! `BEHAVIOUR` happens on each line that starts with `COMMAND`. Its input is logged in `FOLDER/log`
//! and its process ids in `FOLDER/pids`. `fake_engine drive PROGRAM FOLDER` is the other end: a
//! process that plays a clocked game with `PROGRAM`, for a test to kill, suspend or starve. The program
//! `builtin` is the built-in engine, with the largest hash table that a worker allows.

use std::{
    env,
    error::Error,
    fs::OpenOptions,
    io::{self, Write},
    path::Path,
    process::{self, Command},
    thread,
    time::{Duration, Instant},
};

use evobook_game::{
    Adjudication, Limit, Opening,
    job::{Engine, EngineId, Game, Side, Task},
};
use evobook_worker::{Config, Invocation, Program, Standalone, program_id};
use shakmaty::{CastlingMode, Chess, Position, uci::UciMove};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const DECLARATION: &str = "id name Fake 1
option name Hash type spin default 64 min 1 max 128
option name Threads type spin default 4 min 1 max 8
option name OwnBook type check default true
option name Move Overhead type spin default 10 min 0 max 100
option name Seed type spin default 0 min 0 max 1000
option name EvalFile type string default <empty>
uciok";

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [behaviour, trigger, folder] = &arguments[..] else {
        return Err("see the top of this file".into());
    };
    let folder = Path::new(folder);
    if behaviour == "drive" {
        return drive(Path::new(trigger), folder);
    }
    append(&folder.join("pids"), &process::id().to_string())?;
    println!("Fake 1, with a banner");
    let mut position = Chess::default();
    for line in io::stdin().lines() {
        let line = line?;
        append(&folder.join("log"), &line)?;
        let behaviour = if line.starts_with(trigger) {
            behaviour.as_str()
        } else {
            ""
        };
        misbehave(behaviour, folder)?;
        match line.split(' ').next() {
            Some("uci") if behaviour == "chess960" => {
                println!("option name UCI_Chess960 type check default false\n{DECLARATION}")
            }
            Some("uci") => println!("{DECLARATION}"),
            Some("isready") => println!("readyok"),
            Some("position") => position = read_position(&line)?,
            Some("go") => answer(&line, &position, behaviour),
            _ => {}
        }
    }
    // Neither `quit` nor the end of its input ends it.
    idle()
}

fn misbehave(behaviour: &str, folder: &Path) -> Outcome {
    let leave_child = || -> Outcome {
        let child = Command::new("sleep").arg("120").spawn()?;
        append(&folder.join("pids"), &child.id().to_string())
    };
    // In a session of its own, and with no parent that leads back here.
    let leave_daemon = || -> Outcome {
        let script = "sleep 120 <&- >&- 2>&- & echo $!";
        let pid = Command::new("setsid")
            .args(["sh", "-c", script])
            .output()?
            .stdout;
        append(&folder.join("pids"), String::from_utf8(pid)?.trim())
    };
    match behaviour {
        "exit" => process::exit(3),
        "silent" => idle(),
        "spin" => repeat(|| Ok(()))?,
        "child" => leave_child()?,
        "child-exit" => leave_child().map(|()| process::exit(0))?,
        "child-silent" => leave_child().map(|()| idle())?,
        "daemon" => leave_daemon()?,
        "daemon-exit" => leave_daemon().map(|()| process::exit(0))?,
        "daemon-silent" => leave_daemon().map(|()| idle())?,
        #[cfg(unix)]
        "close" => {
            use std::os::unix::process::CommandExt;
            return Err(Command::new("sh")
                .args(["-c", "exec sleep 120 >&- 2>&-"])
                .exec()
                .into());
        }
        "deaf" => {
            let options =
                (0..2_000).map(|index| format!("option name Knob{index} type string default 0\n"));
            println!("{}uciok", options.collect::<String>());
            idle()
        }
        "flood" => repeat(|| io::stdout().write_all("info depth 1\n".repeat(100).as_bytes()))?,
        "flood-errors" => {
            repeat(|| io::stderr().write_all("bestmove a2a3\n".repeat(100).as_bytes()))?
        }
        "endless-line" => repeat(|| io::stdout().write_all(&[b'x'; 4_096]))?,
        "noisy" => {
            io::stderr().write_all(&b"bestmove a1a1\n".repeat(6_000))?;
            io::stdout().write_all(
                &[&[0xff; 70_000][..], b"\ninfo string \xc3\x28\x1b[2J\r\n\n"].concat(),
            )?;
        }
        #[cfg(unix)]
        "suspend-worker" => {
            use rustix::process::{Signal, getppid, kill_process};
            let worker = getppid().ok_or("no parent")?;
            kill_process(worker, Signal::STOP)?;
            thread::sleep(Duration::from_secs(2));
            kill_process(worker, Signal::CONT)?;
        }
        "gated" => {
            while folder.exists() && !folder.join("gate").exists() {
                thread::sleep(Duration::from_millis(10));
            }
        }
        "late" => thread::sleep(Duration::from_secs(100)),
        "slow" => thread::sleep(Duration::from_millis(400)),
        _ => {}
    }
    Ok(())
}

fn answer(go: &str, position: &Chess, behaviour: &str) {
    let first = position
        .legal_moves()
        .first()
        .map(|first| first.to_uci(CastlingMode::Standard).to_string());
    let best = match behaviour {
        "illegal" => "a1a8",
        "null" => "0000",
        "none" => "(none)",
        "empty" => "",
        _ => first.as_deref().unwrap_or("a1a1"),
    };
    let nodes = go.strip_prefix("go nodes ").unwrap_or("100");
    match behaviour {
        "terse" => {}
        "shallow" => println!("info depth 1 nodes 5 score cp 7 pv {best}"),
        "unbounded" => println!("info depth 30 nodes 90000000 score cp 7 pv {best}"),
        "moody" => {
            let mood = std::time::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .subsec_micros()
                % 30_000;
            println!("info depth 1 nodes {nodes} score cp {mood} pv {best}");
        }
        _ => println!("info depth 1 nodes {nodes} score cp 7 pv {best} {best}"),
    }
    println!("bestmove {best}");
    if behaviour == "twice" {
        thread::sleep(Duration::from_millis(20));
        println!("bestmove {best}");
    } else if behaviour == "exit-after" {
        process::exit(0);
    }
}

fn read_position(line: &str) -> Outcome<Chess> {
    let (start, moves) = line.split_once(" moves ").unwrap_or((line, ""));
    let fen = start.strip_prefix("position fen ").map(str::to_owned);
    let mut position = Opening {
        fen,
        chess960: true,
        ..Opening::default()
    }
    .root()?;
    for text in moves.split_whitespace() {
        position.play_unchecked(text.parse::<UciMove>()?.to_move(&position)?);
    }
    Ok(position)
}

fn drive(program: &Path, folder: &Path) -> Outcome {
    let mut config = Config::new(folder);
    let engine = if program == "builtin" {
        let options = vec![("Hash".to_owned(), config.max_hash_mib.to_string())];
        Engine {
            options,
            ..Engine::new(EngineId::Builtin(evobook_engine::IDENTITY.to_owned()))
        }
    } else {
        let id = program_id(program)?;
        let program = Program {
            invocation: Invocation::plain(program.to_owned()),
            inputs: None,
        };
        config.programs_by_id.push((id, program));
        Engine::new(EngineId::Program(id))
    };
    let side = Side {
        name: String::new(),
        engine,
        limit: Limit::Movetime(60_000),
        book: None,
        opener: None,
    };
    let game = Game {
        seed: 0,
        opening: Opening::default(),
        white: side.clone(),
        black: side,
        white_is_subject: true,
        vary: false,
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
        adjudication: Adjudication {
            max_plies: Some(4),
            ..Adjudication::default()
        },
    };
    Standalone::new(Config {
        scale_clocks: false,
        ..config
    })?
    .run(&Task::Games(vec![game]))?;
    Ok(())
}

fn append(path: &Path, line: &str) -> Outcome {
    Ok(OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?
        .write_all(format!("{line}\n").as_bytes())?)
}

/// For two minutes, so that even a failed test leaves nothing for long.
fn repeat(mut step: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(120) {
        step()?;
    }
    Ok(())
}

fn idle() -> ! {
    thread::sleep(Duration::from_secs(120));
    process::exit(0)
}
