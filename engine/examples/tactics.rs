//! Counts the positions of an EPD suite in which the engine finds a `bm` move in a given time.
//!
//! `cargo run --release -p evobook-engine --example tactics -- FILE MILLISECONDS`

mod support;

use std::process::ExitCode;
use std::time::Duration;

use evobook_engine::{Engine, Limits};

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let (Some(file), Some(Ok(milliseconds))) = (args.next(), args.next().map(|word| word.parse()))
    else {
        eprintln!("usage: tactics FILE MILLISECONDS");
        return ExitCode::from(2);
    };
    let mut limits = Limits::default();
    limits.movetime = Some(Duration::from_millis(milliseconds));
    let text = support::read(file.as_ref());
    let mut engine = Engine::new();
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let missed = lines
        .iter()
        .filter(|line| !support::solves(&mut engine, line, &limits));
    let missed = missed.inspect(|line| println!("missed: {line}")).count();
    println!("solved {} of {}", lines.len() - missed, lines.len());
    ExitCode::SUCCESS
}
