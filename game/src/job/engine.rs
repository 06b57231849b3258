use std::fmt;

use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::Hash;

/// An engine with its settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Engine {
    pub id: EngineId,
    /// UCI options by name.
    pub options: Vec<(String, String)>,
    /// UCI options whose value is a file, such as a network, by the blob to put there.
    pub files: Vec<(String, Hash)>,
    /// How to build the engine, if it is a git source.
    #[serde(default)]
    pub recipe: Recipe,
    /// The milliseconds by which it may pass its time, in place of the usual margins.
    #[serde(default)]
    pub time_margin: Option<u32>,
    /// Whether each game has a new process.
    #[serde(default)]
    pub restarts: bool,
}

/// Exactly which code plays.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EngineId {
    /// The engine inside the worker, by its identity string.
    Builtin(String),
    /// A program that the worker's owner offers, by the hash of its file and of those that it loads.
    Program(Hash),
    /// A commit to build. Without `bench`, the count in the commit's message is the one checked.
    Git {
        url: String,
        commit: String,
        bench: Option<u64>,
    },
}

impl Engine {
    /// The file option that also reaches a build, as `EVALFILE`.
    pub const NETWORK_OPTION: &str = "EvalFile";

    pub fn new(id: EngineId) -> Engine {
        let (options, files) = Default::default();
        Engine {
            id,
            options,
            files,
            recipe: Recipe::default(),
            time_margin: None,
            restarts: false,
        }
    }

    /// The last value given for an option. UCI names ignore case.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options
            .iter()
            .rev()
            .find(|(given, _)| given.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn set_option(&mut self, name: &str, value: String) {
        self.options
            .retain(|(given, _)| !given.eq_ignore_ascii_case(name));
        self.options.push((name.to_owned(), value));
    }

    pub fn set_file(&mut self, name: &str, blob: Hash) {
        self.files
            .retain(|(given, _)| !given.eq_ignore_ascii_case(name));
        self.files.push((name.to_owned(), blob));
    }

    pub fn threads(&self) -> u32 {
        self.option("Threads")
            .and_then(|threads| threads.trim().parse().ok())
            .unwrap_or(1)
            .max(1)
    }
}

impl EngineId {
    pub fn commit(&self) -> Option<&str> {
        if let EngineId::Git { commit, .. } = self {
            Some(commit)
        } else {
            None
        }
    }
}

impl fmt::Display for EngineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EngineId::Builtin(identity) => f.write_str(identity),
            EngineId::Program(hash) => write!(f, "program {}", hash.abbreviated()),
            EngineId::Git { url, commit, .. } => {
                write!(f, "git:{url}@{commit:.12}")
            }
        }
    }
}
