//! Fits the engine's evaluation to scored games. `games` turns them into positions with targets, `weights`
//! fits the hand-written table, and `network` trains the network that corrects it. `moves` trains the move
//! network. All three descend by `adam`, and the networks' positions wait on disk as `records`. `wdl` fits the
//! chances that go with a score.
//!
//! It is a library only for `evobook train`: any release may change it.

#![doc(hidden)]

mod adam;
mod games;
mod moves;
mod network;
mod records;
mod simd;
mod wdl;
mod weights;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use evobook_game::spare_copy;
pub use games::Targets;
use indicatif::{ProgressBar, ProgressStyle};
pub use network::{Descent, Event, Positions, Trained, first_network, read_network, width};

/// Fits the evaluation of Evobook's engine to games from `evobook selfplay`
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Fit the hand-written weights, and write them into the engine's source
    #[command(
        after_help = "Example:\n  evobook-trainer weights games.pgn.zst --table engine/src/eval/weights.rs"
    )]
    Weights(weights::Command),
    /// Train a network for the engine's EvalFile option; the same command resumes after a stop
    #[command(after_help = "Example:\n  evobook-trainer network games.pgn.zst --out mine.nnue")]
    Network(network::command::Command),
    /// Train the move network, and write it into the engine's source
    #[command(after_help = "Example:\n  evobook-trainer moves games.pgn.zst")]
    Moves(moves::Command),
    /// Fit the chances that UCI_ShowWDL reports, and print them for engine/src/wdl.rs
    #[command(after_help = "Example:\n  evobook-trainer wdl games.pgn.zst")]
    Wdl(wdl::Command),
}

/// The program `evobook-trainer`.
pub fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Weights(command) => command.run(),
        Command::Network(command) => command.run(),
        Command::Moves(command) => command.run(),
        Command::Wdl(command) => command.run(),
    };
    done.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn progress_bar(length: u64, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    ProgressBar::new(length)
        .with_message(message)
        .with_style(style.expect("the template is valid"))
}

/// Keeps a copy of the file that a run is about to replace, if there is one.
fn keep_earlier(path: &Path) -> Result<()> {
    if path.is_file() {
        let name = path.display();
        let spare =
            spare_copy::keep(path).with_context(|| format!("cannot keep the earlier {name}"))?;
        eprintln!("Kept the earlier {name} as {}", spare.display());
    }
    Ok(())
}

/// A stop leaves the old file or the new one, never a part.
fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let partial = path.with_added_extension("partial");
        let mut file = std::fs::File::create(&partial)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        std::fs::rename(partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
