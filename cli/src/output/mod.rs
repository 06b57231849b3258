//! Everything that reaches the terminal or a file. Results go to stdout, all else to stderr.

pub mod earlier_file;
pub mod files;
mod progress;
mod table;

use std::{
    env,
    fmt::Display,
    io::{self, IsTerminal, Write},
};

use anyhow::Result;
use console::style;
pub use progress::Progress;
use serde::Serialize;
pub use table::{Cell, Table};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Prints a result, as JSON or in words.
pub fn show<T: Serialize>(
    json: bool,
    value: &T,
    in_words: impl FnOnce(&T) -> String,
) -> Result<()> {
    print(&if json {
        serde_json::to_string_pretty(value)?
    } else {
        in_words(value)
    })
}

/// A reader that has left is no error, so that the exit status still tells the result.
pub fn print(text: &str) -> Result<()> {
    match progress::suspend(|| writeln!(io::stdout(), "{}", text.trim_end())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn note(text: impl Display) {
    to_stderr("", text);
}

pub fn warn(text: impl Display) {
    to_stderr(style("warning: ").for_stderr().yellow().bold(), text);
}

pub fn error(text: impl Display) {
    to_stderr(style("error: ").for_stderr().red().bold(), text);
}

/// Text from users or engines, on one line and unable to steer a terminal.
pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
        .replace(char::is_control, "?")
}

/// Text from users or engines, with its line breaks but unable to steer a terminal.
pub fn lines(text: &str) -> String {
    evobook_proto::printable(text, usize::MAX)
}

/// Sends the libraries' logs to stderr, from `level` up unless `EVOBOOK_LOG` names another.
pub fn start_logging(level: Level, json: bool) {
    let level = env::var("EVOBOOK_LOG")
        .ok()
        .and_then(|name| name.parse().ok())
        .unwrap_or(level);
    let filter = Targets::new()
        .with_target("evobook", level)
        .with_default(Level::ERROR);
    let layer = fmt::layer().with_writer(|| LogWriter).with_target(false);
    let layer = if json {
        layer.json().boxed()
    } else {
        layer.with_ansi(io::stderr().is_terminal()).boxed()
    };
    tracing_subscriber::registry()
        .with(layer)
        .with(filter)
        .init();
}

fn to_stderr(label: impl Display, text: impl Display) {
    let line = format!("{label}{}\n", lines(&text.to_string()));
    let _ = LogWriter.write_all(line.as_bytes());
}

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::suspend(|| io::stderr().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
