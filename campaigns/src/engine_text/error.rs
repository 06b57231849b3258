//! What can be wrong with an engine's text, before anything is looked up.

use super::amounts::{CountError, LimitError};

pub(super) const BENCH_NEEDS_GIT: &str =
    "bench= checks a build, so it goes with git:URL@REF or a branch only";

const KEYS: [&str; 15] = [
    "name",
    "nodes",
    "depth",
    "movetime",
    "tc",
    "book",
    "threads",
    "hash",
    "bench",
    "opener",
    "opener-moves",
    "args",
    "dir",
    "timemargin",
    "restart",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineTextError {
    #[error("an engine's text cannot hold a control character")]
    ControlCharacter,
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{0:?} is no setting: write KEY=VALUE, with no comma in the value")]
    NoSetting(String),
    #[error("{setting}: {cause}")]
    Setting {
        setting: String,
        cause: SettingError,
    },
    #[error("{BENCH_NEEDS_GIT}")]
    BenchWithoutCommit,
    #[error("opener-moves= needs opener=ENGINE")]
    MovesWithoutOpener,
    #[error("name= is for one engine alone")]
    SharedName,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    #[error("begin with builtin, a program's path, a name that workers offer, or git:URL@REF")]
    Missing,
    #[error("{0} names no branch, tag or commit: write git:URL@REF")]
    NoReference(String),
    #[error("write a repository as git:{0}@REF")]
    BareUrl(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("{}", advice_on_unknown(.key, .value))]
    Unknown { key: String, value: String },
    #[error("it needs a value")]
    NoValue,
    #[error("it is given twice")]
    Twice,
    #[error("the option {0} is given twice")]
    OptionTwice(String),
    #[error("an engine takes one limit")]
    SecondLimit,
    #[error("a quote is not closed")]
    OpenQuote,
    #[error("give whole milliseconds")]
    NoMilliseconds,
    #[error("give a number of MiB")]
    NoMebibytes,
    #[error("write on or off")]
    NoSwitch,
    #[error(transparent)]
    Count(#[from] CountError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Opener(#[from] SourceError),
}

fn advice_on_unknown(key: &str, value: &str) -> String {
    let (family, option) = key.split_once('.').unwrap_or((key, ""));
    let known: &[&str] = if option.is_empty() {
        &KEYS
    } else {
        &["option", "file"]
    };
    let likeness = |known: &str| strsim::jaro(&family.to_ascii_lowercase(), known);
    let closest = known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match closest.filter(|closest| likeness(closest) > 0.8) {
        Some(closest) => format!(
            "unknown setting; did you mean {closest}{}={value}?",
            &key[family.len()..]
        ),
        None => format!(
            "unknown setting; write a UCI option as option.{key}={value}, or use one of {}",
            KEYS.join(", ")
        ),
    }
}
