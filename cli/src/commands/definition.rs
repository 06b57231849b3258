//! The commands, as they are typed.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    admin, book, campaigns, doctor, engines, files, init, kinds, prune, saved, serve, stats, uci,
    work, workers,
};
use crate::{global::Global, project::with_preset};

/// Learns chess opening books and tests engines, on one machine or thousands.
#[derive(Parser)]
#[command(name = "evobook", max_term_width = 110)]
#[command(
    after_help = "Examples:\n  evobook evolve\n  evobook book query 1.e4 c5\n  \
    evobook test ./dev ./base --tc 10+0.1\n\n\
    Exit status: 0 done or passed, 1 a test failed or `check` or `doctor` found a fault, 2 any error, 3 a test ended undecided."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    #[command(flatten)]
    Start(kinds::Start),
    /// Query, import, review, export and prove books
    #[command(subcommand, after_help = "Example:\n  evobook book query 1.e4 c5")]
    Book(book::Book),
    /// Start a campaign from a file that --save wrote
    #[command(after_help = "Example:\n  evobook run regression.toml --detach")]
    Run(saved::Run),
    /// List, follow, pause and stop campaigns
    #[command(subcommand, after_help = "Example:\n  evobook campaign wait 3")]
    Campaign(campaigns::Campaign),
    /// Write an evobook.toml for the engine whose repository you are in, or check it
    #[command(
        after_help = "Examples:\n  evobook init\n  evobook init OpenBench/Engines/Weiss.json"
    )]
    Init(init::Init),
    /// Show engines, and the Elo of their commits
    #[command(subcommand, after_help = "Example:\n  evobook engine show")]
    Engine(engines::Engine),
    /// Upload networks and opening sets once, under a name
    #[command(
        subcommand,
        after_help = "Example:\n  evobook file upload nets/v7.nnue"
    )]
    File(files::Files),
    /// Find what would hurt an engine in testing, and say how to fix it
    #[command(
        after_help = "Examples:\n  evobook doctor ./engine\n  evobook doctor my-speedup --same-as main\n  \
        evobook doctor --replay 1204-1"
    )]
    Doctor(doctor::Doctor),
    /// Work out Elo and LLR from five pair counts
    #[command(after_help = "Example:\n  evobook stats 120 2400 5100 2600 140 --sprt=0,5")]
    Stats(stats::Stats),
    /// Run a coordinator: gRPC, HTTP and pages on one port
    #[command(after_help = "Examples:\n  evobook serve --cores 4\n  \
        evobook serve --listen 0.0.0.0:7070 --tls-cert cert.pem --tls-key key.pem --open-registration")]
    Serve(serve::Serve),
    /// Contribute this machine's CPU to a coordinator
    #[command(
        after_help = "Examples:\n  evobook work https://chess.example.org:7070 --token TOKEN\n  evobook work"
    )]
    Work(work::Work),
    /// List the machines that are online, or change what this one may build
    #[command(subcommand, after_help = "Example:\n  evobook worker list")]
    Worker(workers::Worker),
    /// Create, list and revoke credentials
    #[command(
        subcommand,
        after_help = "Example:\n  evobook token create ann --role author"
    )]
    Token(admin::Token),
    /// Print a link that logs your browser in, so that it shows your private books
    #[command(after_help = "Example:\n  evobook login")]
    Login,
    /// Show credit, and set whose results count
    #[command(subcommand, after_help = "Example:\n  evobook contributor exclude ann")]
    Contributor(admin::Contributor),
    /// Verify books and campaigns against the ledger
    #[command(after_help = "Example:\n  evobook check")]
    Check {
        /// First make them anew from the ledger
        #[arg(long)]
        repair: bool,
    },
    /// Drop old games to give their room back; books, totals and verdicts stay
    #[command(after_help = "Example:\n  evobook prune --older-than 30d")]
    Prune(prune::Prune),
    /// Save everything to one file, even while games are played
    #[command(after_help = "Example:\n  evobook backup monday.evobook")]
    Backup { file: PathBuf },
    /// Load a backup into an empty data folder
    #[command(after_help = "Example:\n  evobook restore monday.evobook --data new-folder")]
    Restore(admin::Restore),
    /// Be a UCI engine, for a chess GUI or a bot: the built-in one, or a live book in front of any
    #[command(after_help = "Examples:\n  evobook uci\n  \
        evobook uci --book main --engine stockfish --learn --games game_records --player my-bot")]
    Uci(uci::Uci),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  evobook completions bash > ~/.local/share/bash-completion/completions/evobook"
    )]
    Completions { shell: clap_complete::Shell },
}

pub fn definition() -> clap::Command {
    Cli::command().version(format!(
        "{} (engine {})",
        env!("CARGO_PKG_VERSION"),
        evobook_engine::IDENTITY
    ))
}

/// What was typed; nothing when it was only to be saved.
pub fn parse() -> Result<Option<Cli>> {
    let root = definition();
    let words = with_preset(&root, join_then(env::args_os()))?;
    let matches = root.clone().get_matches_from(words);
    let cli = Cli::from_arg_matches(&matches)?;
    Ok((!saved::save_if_asked(&root, &matches)?).then_some(cli))
}

/// Makes one value of `--then --tc 60+0.6`, which would otherwise read as a second first limit.
fn join_then(typed: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for word in typed {
        match &mut joined[..] {
            [.., then, kind]
                if then == "--then"
                    && matches!(
                        kind.to_str(),
                        Some("--nodes" | "--depth" | "--movetime" | "--tc")
                    ) =>
            {
                kind.push("=");
                kind.push(word);
            }
            _ => joined.push(word),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        fn visit(command: &clap::Command) {
            let help = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            let examples: Vec<_> = help
                .lines()
                .filter(|line| line.starts_with("  evobook"))
                .collect();
            assert!(
                !examples.is_empty(),
                "{} has no example",
                command.get_name()
            );
            for example in examples {
                let parts = example.split(" > ").next().unwrap().split('"').enumerate();
                let words = parts.flat_map(|(index, part)| match index % 2 {
                    0 => part.split_whitespace().collect(),
                    _ => vec![part],
                });
                definition()
                    .try_get_matches_from(words)
                    .unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            command.get_subcommands().for_each(visit);
        }
        definition().debug_assert();
        visit(&definition());
    }
}
