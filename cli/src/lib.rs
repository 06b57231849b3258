//! The `evobook` command: flags, progress and tables. Results are decided by the other crates.
//!
//! - [`commands`]: one module for each command, from the [`flags`] that several share and the [`global`] ones.
//! - [`client`]: the way to a coordinator, be it remote, running on the data folder, or our own.
//! - [`campaign`]: starting a campaign, lending it cores and following it.
//! - [`sources`]: games from files, folders and sites. [`bot`]: a UCI engine that plays from a book.
//! - [`project`]: an engine's repository, and its `evobook.toml`.
//! - [`report`] and [`output`]: what is shown, and how.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod bot;
mod campaign;
mod client;
mod commands;
mod exit;
mod flags;
#[doc(hidden)]
pub mod fuzz;
mod global;
mod interrupts;
mod limited_file;
mod output;
mod project;
mod report;
mod session_priority;
mod sources;

use std::process::ExitCode;

use anyhow::Result;
use exit::Exit;

pub fn main() -> ExitCode {
    let exit = run().unwrap_or_else(|error| {
        if error.is::<client::StdoutClosed>() {
            return Exit::Done;
        }
        output::error(format!("{error:#}"));
        Exit::Error
    });
    ExitCode::from(exit as u8)
}

fn run() -> Result<Exit> {
    let Some(cli) = commands::parse()? else {
        return Ok(Exit::Done);
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(commands::run(cli));
    runtime.shutdown_background();
    exit
}
