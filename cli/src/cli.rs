//! The commands and the flags that they all share.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    campaign::file,
    commands::{admin, analyse, book, campaigns, engine_tests, evolve, serve, stats, work},
};

/// Learns chess opening books and tests engines, on one machine or thousands.
#[derive(Parser)]
#[command(name = "evobook", max_term_width = 110)]
#[command(after_help = "Examples:\n  evobook evolve\n  evobook book query 1.e4 c5\n  \
    evobook test ./dev ./base --tc 10+0.1\n\n\
    Exit status: 0 done or passed, 1 a test failed or `check` found damage, 2 any error, 3 a test ended undecided.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Everywhere", next_display_order = 900)]
pub struct Global {
    /// The data folder [default: your platform's per-user one]
    #[arg(long, global = true, env = "EVOBOOK_DATA", hide_env_values = true, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Keep the data in PostgreSQL, not in the data folder: postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, global = true, env = "EVOBOOK_STORE", hide_env_values = true, value_name = "URL")]
    pub store: Option<String>,
    /// Act on a remote coordinator; several addresses are separated by commas
    #[arg(long, global = true, env = "EVOBOOK_SERVER", hide_env_values = true, value_name = "URL")]
    pub server: Option<String>,
    /// The credential for it
    #[arg(long, global = true, env = "EVOBOOK_TOKEN", hide_env_values = true, value_name = "T")]
    pub token: Option<String>,
    /// A PEM certificate to trust for it, besides the system's
    #[arg(long, global = true, env = "EVOBOOK_CA", hide_env_values = true, value_name = "FILE")]
    pub ca: Option<PathBuf>,
    /// Print one JSON document; progress and logs go to stderr
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    /// Learn an opening book by playing games
    #[command(after_help = "Examples:\n  evobook evolve\n  \
        evobook evolve --time 10m --book sicilian --from \"1.e4 c5\" --against ./stockfish")]
    Evolve(evolve::Evolve),
    /// Query, import, export and prove books
    #[command(subcommand, after_help = "Example:\n  evobook book query 1.e4 c5")]
    Book(book::Book),
    /// Search a position, or every position of an EPD suite
    #[command(after_help = "Examples:\n  evobook analyse wac.epd --movetime 1000\n  \
        evobook analyse \"8/8/8/4k3/8/8/4P3/4K3 w - -\" --depth 20 --multipv 3")]
    Analyse(analyse::Analyse),
    /// Play a match, a round robin or a gauntlet
    #[command(after_help = with_engine_help("evobook match builtin ./stockfish,nodes=500 --nodes 5000 --games 200"))]
    Match(engine_tests::Match),
    /// Decide by SPRT whether one engine is stronger than another
    #[command(after_help = with_engine_help("evobook test git:.@my-branch git:.@main --tc 10+0.1 --then 60+0.6"))]
    Test(engine_tests::Test),
    /// Tune an engine's UCI options by SPSA
    #[command(after_help = with_engine_help("evobook tune ./engine params.txt --tc 5+0.05 --games 20000"))]
    Tune(engine_tests::Tune),
    /// Play training games, and save them with their scores
    #[command(after_help = with_engine_help("evobook selfplay --nodes 5000 --games 100k --out games.pgn.zst"))]
    Selfplay(engine_tests::Selfplay),
    /// Start a campaign from a file that --save wrote
    #[command(after_help = "Example:\n  evobook run regression.toml --detach")]
    Run(file::Run),
    /// List, follow, pause and stop campaigns
    #[command(subcommand, after_help = "Example:\n  evobook campaign wait 3")]
    Campaign(campaigns::Campaign),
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
    /// Create, list and revoke credentials
    #[command(subcommand, after_help = "Example:\n  evobook token create ann --role author")]
    Token(admin::Token),
    /// Show credit, and set whose results count
    #[command(subcommand, after_help = "Example:\n  evobook contributor exclude ann")]
    Contributor(admin::Contributor),
    /// Verify books and campaigns against the ledger
    #[command(after_help = "Example:\n  evobook check")]
    Check,
    /// Save everything to one file, even while games are played
    #[command(after_help = "Example:\n  evobook backup monday.evobook")]
    Backup { file: PathBuf },
    /// Load a backup into an empty data folder
    #[command(after_help = "Example:\n  evobook restore monday.evobook --data new-folder")]
    Restore(admin::Restore),
    /// Be the built-in engine, for a chess GUI
    #[command(after_help = "Example:\n  evobook uci")]
    Uci,
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  evobook completions bash > ~/.local/share/bash-completion/completions/evobook"
    )]
    Completions { shell: clap_complete::Shell },
}

pub fn definition() -> clap::Command {
    Cli::command().version(format!("{} (engine {})", env!("CARGO_PKG_VERSION"), evobook_engine::IDENTITY))
}

/// What was typed; nothing when it was only to be saved.
pub fn parse() -> Result<Option<Cli>> {
    let matches = definition().get_matches_from(join_then(env::args_os()));
    let cli = Cli::from_arg_matches(&matches)?;
    Ok((!file::save_if_asked(&matches)?).then_some(cli))
}

/// Makes one value of `--then --tc 60+0.6`, which would otherwise read as a second first limit.
fn join_then(typed: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for word in typed {
        match &mut joined[..] {
            [.., then, kind]
                if then == "--then"
                    && matches!(kind.to_str(), Some("--nodes" | "--depth" | "--movetime" | "--tc")) =>
            {
                kind.push("=");
                kind.push(word);
            }
            _ => joined.push(word),
        }
    }
    joined
}

fn with_engine_help(example: &str) -> String {
    format!(
        "An ENGINE is builtin, a program's path, a name that workers offer, or git:URL@REF, with settings after \
         commas: name=, nodes=, depth=, movetime=, tc=, threads=, hash=, book=, bench=, option.NAME=VALUE, \
         file.NAME=PATH, opener=ENGINE, opener-moves=.\n\nExample:\n  {example}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        fn visit(command: &clap::Command) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  evobook")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                let parts = example.split(" > ").next().unwrap().split('"').enumerate();
                let words = parts.flat_map(|(index, part)| match index % 2 {
                    0 => part.split_whitespace().collect(),
                    _ => vec![part],
                });
                definition().try_get_matches_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            command.get_subcommands().for_each(visit);
        }
        definition().debug_assert();
        visit(&definition());
    }
}
