//! Groups of flags that several commands take.

mod conditions;
mod consent;
mod filter;
mod limit;
mod sprt;
mod test;
mod training_data;

use std::path::PathBuf;

use clap::Args;
pub use conditions::ConditionFlags;
pub use consent::Consent;
use evobook_api::DEFAULT_BOOK;
use evobook_campaigns::engine_text::EngineText;
pub use filter::FilterFlags;
pub use limit::{LimitFlags, parse_later_limit};
pub use sprt::{SprtFlags, bounds};
pub use test::TestFlags;
pub use training_data::DataFlags;

/// For a campaign of games between named engines.
#[derive(Args)]
pub struct GameFlags {
    /// Take the flags that are not typed from this preset of evobook.toml
    #[arg(long, value_name = "NAME", help_heading = None::<&str>)]
    pub preset: Option<String>,
    #[command(flatten)]
    each: EachFlag,
    #[command(flatten)]
    pub limit: LimitFlags,
    #[command(flatten)]
    pub conditions: ConditionFlags,
    #[command(flatten)]
    pub campaign: CampaignFlags,
}

impl GameFlags {
    pub fn each(&self) -> EngineText {
        self.each.merged()
    }
}

#[derive(Args)]
pub struct EachFlag {
    /// Settings for every engine that has none of its own, as hash=16,threads=2
    #[arg(long, value_name = "SETTINGS", value_parser = EngineText::settings, help_heading = None::<&str>)]
    each: Vec<EngineText>,
}

impl EachFlag {
    pub fn merged(&self) -> EngineText {
        merged(&self.each)
    }
}

#[derive(Args)]
pub struct BookFlag {
    /// The book's name
    #[arg(long, default_value = DEFAULT_BOOK, value_name = "NAME")]
    pub book: String,
}

#[derive(Args)]
pub struct Weights {
    #[command(flatten)]
    pub book: BookFlag,
    /// How evenly the weights are spread, from 0 (always the best move) to 1 [default: the book's own]
    #[arg(long, value_name = "X")]
    pub variety: Option<f64>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Campaign")]
pub struct CampaignFlags {
    #[command(flatten)]
    pub follow: FollowFlags,
    /// Print the campaign's id and return; needs a running coordinator
    #[arg(long, conflicts_with_all = ["pgn", "cores"])]
    pub detach: bool,
    /// A title for lists and pages
    #[arg(long)]
    pub name: Option<String>,
    /// Any text to keep with it
    #[arg(long, value_name = "TEXT")]
    pub notes: Option<String>,
    /// Fixes the random choices [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Workers serve the highest priority first [default: 0]
    #[arg(long, allow_negative_numbers = true, value_name = "N")]
    pub priority: Option<i32>,
    /// Its share of the workers among campaigns of equal priority [default: 100]
    #[arg(long, value_name = "N")]
    pub share: Option<u32>,
    /// POST the result here at the end; the operator must allow the address
    #[arg(long, value_name = "URL")]
    pub webhook: Option<String>,
    /// Give work that cannot be audited to every contributor. Those whom the operator invited play tests on a clock without it
    #[arg(long)]
    pub allow_untrusted: bool,
    /// Write this command to a file for `evobook run`, and do not start it
    #[arg(long, value_name = "FILE.toml")]
    pub save: Option<PathBuf>,
}

#[derive(Args, Clone, Default)]
pub struct FollowFlags {
    /// Cores to lend [default: all if this command starts the coordinator or names a program's path, else 0]
    #[arg(long, value_name = "N", value_parser = cores())]
    pub cores: Option<u32>,
    /// Save the games; a name that ends in .zst is compressed
    #[arg(long, value_name = "FILE")]
    pub pgn: Option<PathBuf>,
    /// Build and run git sources even where they cannot be confined
    #[arg(long)]
    pub allow_unconfined: bool,
    /// Keep each lent core, with its engines, to one processor
    #[arg(long)]
    pub affinity: bool,
    /// Append every line to and from the programs on the lent cores to this file
    #[arg(long, value_name = "FILE")]
    pub uci_log: Option<PathBuf>,
}

/// Merges the settings into one. Where two set the same thing, the later decides.
fn merged(settings: &[EngineText]) -> EngineText {
    settings
        .iter()
        .fold(EngineText::default(), |earlier, later| {
            later.clone().or(&earlier)
        })
}

pub fn cores() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(..=i64::from(evobook_proto::MAX_CORES))
}

pub fn with_engine_help(example: &str) -> String {
    format!(
        "An ENGINE is builtin, a program's path, a name that workers offer, git:URL@REF, or beside an evobook.toml a branch, with settings after \
         commas: name=, nodes=, depth=, movetime=, tc=, threads=, hash=, book=, bench=, option.NAME=VALUE, \
         file.NAME=PATH, opener=ENGINE, opener-moves=, args=, dir=, timemargin=, restart=.\n\nExample:\n  {example}"
    )
}

pub fn parse_seconds(text: &str) -> Result<u64, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .or_else(|| Some(humantime::parse_duration(text).ok()?.as_secs()));
    seconds.ok_or("write a time such as 90s, 10m, 1h30m or 30d")
}

/// What is wrong with words that came from a file, without the advice on how to type them.
pub fn in_brief(error: &clap::Error) -> String {
    error
        .to_string()
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_owned()
}
