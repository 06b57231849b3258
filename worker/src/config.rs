use std::{num::NonZero, path::PathBuf, thread, time::Duration};

use evobook_game::Hash;

use crate::Program;

/// What a worker's owner decides. It has no `Debug`, so that the token reaches no log.
#[derive(Clone)]
pub struct Config {
    /// Coordinators of one cluster, tried in turn.
    pub urls: Vec<String>,
    pub token: Option<String>,
    /// A PEM certificate to trust besides the system's.
    pub ca: Option<Vec<u8>>,
    pub name: String,
    /// The number of cores to use, which is also the most threads that one engine may have.
    pub cores: u32,
    /// UCI programs on offer, by name.
    pub programs: Vec<(String, PathBuf)>,
    /// UCI programs that play under this id and no other, since it is the one that a campaign gave them.
    pub programs_by_id: Vec<(Hash, Program)>,
    /// Prefixes of the git URLs that may be built.
    pub allowed_sources: Vec<String>,
    /// The folder for fetched files and built engines. Several workers may share it.
    pub cache_dir: PathBuf,
    pub syzygy: Option<PathBuf>,
    pub low_priority: bool,
    /// See [`Abilities::is_on_call`](evobook_proto::Abilities::is_on_call).
    pub is_on_call: bool,
    /// Whether each core keeps to one processor, together with its engines of one thread.
    pub affinity: bool,
    /// Every line to and from a UCI program is appended to this file.
    pub uci_log: Option<PathBuf>,
    /// Runs code from git sources even where it cannot be confined.
    pub allow_unconfined: bool,
    /// The jobs' author owns this worker: options may name files, and the two ceilings below are off.
    pub authors_own: bool,
    pub max_hash_mib: u64,
    /// The longest job to accept, by a rough estimate.
    pub max_job_length: Duration,
    /// Stretches the clocks of games on a slow machine, and shrinks them on a fast one.
    pub scale_clocks: bool,
    /// How long an engine may take to answer `uci`.
    pub start_patience: Duration,
    /// How long it may take to answer `isready`, which is when it loads its network and tables.
    pub ready_patience: Duration,
    /// How long it may take to move, beyond what its limit explains.
    pub patience: Duration,
}

impl Config {
    /// A volunteer's defaults: all cores but one, at low priority, and the built-in engine alone.
    pub fn new(cache_dir: impl Into<PathBuf>) -> Config {
        let cores = thread::available_parallelism().map_or(1, NonZero::get) as u32;
        Config {
            urls: Vec::new(),
            token: None,
            ca: None,
            name: "worker".to_owned(),
            cores: (cores - 1).clamp(1, evobook_proto::MAX_CORES),
            programs: Vec::new(),
            programs_by_id: Vec::new(),
            allowed_sources: Vec::new(),
            cache_dir: cache_dir.into(),
            syzygy: None,
            low_priority: true,
            is_on_call: false,
            affinity: false,
            uci_log: None,
            allow_unconfined: false,
            authors_own: false,
            max_hash_mib: 1_024,
            max_job_length: Duration::from_secs(4 * 3_600),
            scale_clocks: true,
            start_patience: Duration::from_secs(60),
            ready_patience: Duration::from_secs(120),
            patience: Duration::from_secs(20),
        }
    }
}
