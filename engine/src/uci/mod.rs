//! The Universal Chess Interface, on standard input and output.
//!
//! One thread reads commands and another carries them out in order, so `stop`, `ponderhit` and `isready` are
//! heard during a search, and anything else waits for its turn.

mod command;
mod session;

use std::io::{BufRead, Read, Write};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use command::Command;
use session::{Control, Session};

/// For `fuzz/`: reads a line without carrying it out.
#[doc(hidden)]
pub fn fuzz(line: &str) {
    if let Some(Command::Position(text)) = Command::parse(line) {
        let _ = [false, true].map(|chess960| command::parse_position(&text, chess960));
    }
}

/// The longest line of input, in bytes. The longest possible game takes a tenth of this.
const MAX_LINE: u64 = 1 << 20;

const USAGE: &str = "\
Evobook's chess engine.

Usage: evobook-engine            Speak UCI on standard input and output
       evobook-engine bench      Print the bench count and the speed
       evobook-engine --version  Print the engine's identity

Environment: EVOBOOK_SIMD=scalar|popcnt|avx2  Use this code path, not the fastest
             EVOBOOK_TUNING=1                 List the search's constants among the options";

/// Runs the engine program. `args` are the words after the program's name: none, to speak UCI, or `bench`.
pub fn run(args: impl IntoIterator<Item = impl AsRef<str>>) -> ExitCode {
    let args: Vec<String> = args
        .into_iter()
        .map(|word| word.as_ref().to_owned())
        .collect();
    match args.join(" ").as_str() {
        "" | "uci" => converse(std::io::stdin().lock()),
        "bench" => session::bench(),
        "-V" | "--version" => say(crate::IDENTITY),
        "-h" | "--help" => say(USAGE),
        other => {
            eprintln!("error: unknown arguments {other:?}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn converse(mut input: impl BufRead) {
    let (queue, commands) = mpsc::channel::<(Command, Arc<Control>)>();
    let executor = std::thread::spawn(move || {
        let mut session = Session::new();
        for (command, control) in commands {
            session.execute(command, &control);
        }
    });
    // The searches and perft counts that are running or waiting.
    let mut unfinished: Vec<Arc<Control>> = Vec::new();
    while let Some(command) = read_command(&mut input) {
        unfinished.retain(|control| !control.is_finished());
        let mut searches = unfinished.iter().filter(|control| control.is_search());
        match command {
            Command::Quit => {
                // A count is left to finish, so that a script may end with `go perft` and `quit`.
                for search in searches {
                    search.stop();
                }
                break;
            }
            Command::Stop => unfinished.drain(..).for_each(|control| control.stop()),
            Command::PonderHit => searches.for_each(|search| search.ponder_hit()),
            Command::IsReady if searches.next().is_some() => say("readyok"),
            command => {
                let control = Arc::new(Control::new(&command));
                if let Command::Go(_) | Command::Perft(_) = command {
                    for earlier in unfinished.iter() {
                        earlier.stop_if_open_ended();
                    }
                    unfinished.push(control.clone());
                }
                if queue.send((command, control)).is_err() {
                    break;
                }
            }
        }
    }
    for control in unfinished.iter() {
        control.stop_if_open_ended();
    }
    drop(queue);
    if let Err(panic) = executor.join() {
        std::panic::resume_unwind(panic);
    }
}

/// Reads the next command, or gives `None` at the end of the input.
fn read_command(input: &mut impl BufRead) -> Option<Command> {
    loop {
        let mut line = Vec::new();
        let length = input
            .take(MAX_LINE)
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|&length| length > 0)?;
        if length as u64 == MAX_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
            return Some(Command::Complain(format!(
                "ignored a line of more than {MAX_LINE} bytes"
            )));
        }
        if let Some(command) = Command::parse(&String::from_utf8_lossy(&line)) {
            return Some(command);
        }
    }
}

/// A GUI that has closed our output will close our input too, so a failed write needs no answer.
fn say(text: impl std::fmt::Display) {
    drop(std::io::stdout().write_all(format!("{text}\n").as_bytes()));
}
