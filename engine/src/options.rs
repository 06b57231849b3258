//! The engine's options: their names, ranges and values.

use std::fs::File;
use std::io::{BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use evobook_game::packing::unpacked;
use evobook_game::polyglot::{self, Book};

use crate::eval::network::Network;
use crate::search::{PARAMS, Params, TranspositionTable};
use crate::strength::{MAX_ELO, MIN_ELO};
use crate::tablebase::Tablebase;

/// Why an option was not set. The option keeps its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// No option has this name.
    #[error("the engine has no option {0:?}; it has {names}", names = OPTIONS.map(|option| option.0).join(", "))]
    Unknown(String),
    /// The option cannot take this value.
    #[error("option {name} cannot be {value:?}: {reason}")]
    Invalid {
        /// The option's name.
        name: &'static str,
        /// The value that was refused.
        value: String,
        /// What is wrong with it.
        reason: String,
    },
}

impl OptionError {
    /// Whether the value is a good one, for which this machine has too little memory.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, OptionError::Invalid { reason, .. } if reason == NO_MEMORY)
    }
}

const NO_MEMORY: &str = "the system will not grant that many megabytes";

#[derive(Default)]
pub struct Options {
    pub hash_megabytes: usize,
    pub threads: usize,
    pub multipv: usize,
    pub move_overhead: Duration,
    pub chess960: bool,
    pub show_wdl: bool,
    pub limit_strength: bool,
    pub elo: u32,
    pub seed: u64,
    pub own_book: bool,
    pub book: Book,
    pub use_network: bool,
    /// A network to use in place of the embedded one.
    pub network: Option<Arc<Network>>,
    pub tablebase: Tablebase,
    pub perft_megabytes: usize,
    pub params: Params,
}

/// What the engine must do after an option is set.
pub enum Effect {
    None,
    Forget,
    NewEvaluation,
}

enum Kind {
    Spin {
        default: u32,
        min: u32,
        max: u32,
        set: fn(&mut Options, u32),
    },
    Check(fn(&mut Options, bool)),
    Seed,
    UseNetwork,
    /// An option whose value is a path. An empty path stands for none.
    Path(fn(&mut Options, &str) -> Result<Effect, String>),
    ClearHash,
}

const HASH: &str = "Hash";
const OPTIONS: [(&str, Kind); 17] = [
    (
        HASH,
        Kind::Spin {
            default: 16,
            min: 1,
            max: 1 << 17,
            set: |all, n| all.hash_megabytes = n as usize,
        },
    ),
    ("Clear Hash", Kind::ClearHash),
    (
        "Threads",
        Kind::Spin {
            default: 1,
            min: 1,
            max: 256,
            set: |all, n| all.threads = n as usize,
        },
    ),
    (
        "MultiPV",
        Kind::Spin {
            default: 1,
            min: 1,
            max: 500,
            set: |all, n| all.multipv = n as usize,
        },
    ),
    (
        "Move Overhead",
        Kind::Spin {
            default: 10,
            min: 0,
            max: 10_000,
            set: |all, n| all.move_overhead = Duration::from_millis(n.into()),
        },
    ),
    // Declared so that a GUI offers pondering; `go ponder` needs no preparation.
    ("Ponder", Kind::Check(|_, _| {})),
    ("UCI_Chess960", Kind::Check(|all, on| all.chess960 = on)),
    ("UCI_ShowWDL", Kind::Check(|all, on| all.show_wdl = on)),
    (
        "UCI_LimitStrength",
        Kind::Check(|all, on| all.limit_strength = on),
    ),
    (
        "UCI_Elo",
        Kind::Spin {
            default: 1_500,
            min: MIN_ELO,
            max: MAX_ELO,
            set: |all, n| all.elo = n,
        },
    ),
    ("OwnBook", Kind::Check(|all, on| all.own_book = on)),
    ("BookFile", Kind::Path(read_book)),
    ("UseNetwork", Kind::UseNetwork),
    ("EvalFile", Kind::Path(read_network)),
    ("SyzygyPath", Kind::Path(open_tablebase)),
    ("Seed", Kind::Seed),
    (
        "Perft Hash",
        Kind::Spin {
            default: 0,
            min: 0,
            max: 4096,
            set: |all, n| all.perft_megabytes = n as usize,
        },
    ),
];

impl Options {
    pub fn new() -> Options {
        let mut options = Options {
            use_network: true,
            ..Options::default()
        };
        for (_, kind) in OPTIONS {
            if let Kind::Spin { default, set, .. } = kind {
                set(&mut options, default);
            }
        }
        options
    }

    /// The `option` lines of the answer to `uci`; with `tuning`, the search's constants too.
    pub fn declarations(tuning: bool) -> Vec<String> {
        let spin = |default: i64, min: i64, max: i64| {
            format!("spin default {default} min {min} max {max}")
        };
        let ordinary = OPTIONS.map(|(name, kind)| match kind {
            Kind::Spin {
                default, min, max, ..
            } => (name, spin(default.into(), min.into(), max.into())),
            Kind::Check(_) => (name, "check default false".to_owned()),
            // Many GUIs keep a spin in 32 bits.
            Kind::Seed => (name, spin(0, 0, i32::MAX.into())),
            Kind::UseNetwork => (name, "check default true".to_owned()),
            Kind::Path(_) => (name, "string default <empty>".to_owned()),
            Kind::ClearHash => (name, "button".to_owned()),
        });
        let constants = PARAMS.iter().filter(|_| tuning);
        let constants = constants.map(|param| {
            (
                param.name,
                spin(param.default.into(), param.min.into(), param.max.into()),
            )
        });
        ordinary
            .into_iter()
            .chain(constants)
            .map(|(name, kind)| format!("option name {name} type {kind}"))
            .collect()
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<Effect, OptionError> {
        let wanted = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let value = value.trim();
        let invalid = |name, reason| OptionError::Invalid {
            name,
            value: value.chars().take(300).collect(),
            reason,
        };
        if let Some(param) = PARAMS
            .iter()
            .find(|param| param.name.eq_ignore_ascii_case(&wanted))
        {
            let number = number(value, param.min, param.max)
                .map_err(|reason| invalid(param.name, reason))?;
            *(param.field)(&mut self.params) = number;
            return Ok(Effect::None);
        }
        let option = OPTIONS
            .into_iter()
            .find(|option| option.0.eq_ignore_ascii_case(&wanted));
        let (name, kind) =
            option.ok_or_else(|| OptionError::Unknown(wanted.chars().take(60).collect()))?;
        self.apply(name, kind, value)
            .map_err(|reason| invalid(name, reason))
    }

    fn apply(&mut self, name: &str, kind: Kind, value: &str) -> Result<Effect, String> {
        match kind {
            Kind::Spin { min, max, set, .. } => {
                let number = number(value, min, max)?;
                if name == HASH && !TranspositionTable::fits(number as usize) {
                    return Err(NO_MEMORY.to_owned());
                }
                set(self, number);
            }
            Kind::Check(set) => set(self, switch(value)?),
            Kind::UseNetwork => {
                self.use_network = switch(value)?;
                return Ok(Effect::NewEvaluation);
            }
            Kind::Seed => self.seed = number(value, 0, u64::MAX)?,
            Kind::Path(set) => {
                // A path copied from a file manager often comes in quotes.
                let path = value
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'))
                    .unwrap_or(value);
                return set(self, if path == "<empty>" { "" } else { path });
            }
            Kind::ClearHash => return Ok(Effect::Forget),
        }
        Ok(Effect::None)
    }
}

fn number<T: std::str::FromStr + PartialOrd + std::fmt::Display>(
    value: &str,
    min: T,
    max: T,
) -> Result<T, String> {
    let number = value
        .parse()
        .ok()
        .filter(|number| min <= *number && *number <= max);
    number.ok_or_else(|| format!("it takes a whole number from {min} to {max}"))
}

fn switch(value: &str) -> Result<bool, String> {
    value
        .to_ascii_lowercase()
        .parse()
        .map_err(|_| "it takes true or false".to_owned())
}

fn read_book(options: &mut Options, path: &str) -> Result<Effect, String> {
    let file = open(path)?
        .map(|file| unpacked(path, file))
        .transpose()
        .map_err(|error| error.to_string())?;
    let entries = file
        .into_iter()
        .flat_map(|file| polyglot::entries(BufReader::new(file)));
    options.book = entries
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())?;
    Ok(Effect::None)
}

fn read_network(options: &mut Options, path: &str) -> Result<Effect, String> {
    let read = |file: File| {
        let mut bytes = Vec::new();
        file.take(Network::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| error.to_string())?;
        Network::from_bytes(&bytes).map(Arc::new)
    };
    options.network = open(path)?.map(read).transpose()?;
    Ok(Effect::NewEvaluation)
}

fn open_tablebase(options: &mut Options, folders: &str) -> Result<Effect, String> {
    options.tablebase = Tablebase::open(folders)?;
    Ok(Effect::Forget)
}

fn open(path: &str) -> Result<Option<File>, String> {
    if path.is_empty() {
        return Ok(None);
    }
    // A pipe or a device might never end.
    if !std::fs::metadata(path)
        .map_err(|error| error.to_string())?
        .is_file()
    {
        return Err("it is not a file".to_owned());
    }
    File::open(path)
        .map(Some)
        .map_err(|error| error.to_string())
}
