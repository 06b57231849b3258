use std::{
    path::{self, Path},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use evobook_engine::Syzygy;
use evobook_game::{
    Outcome,
    job::{TaskFailure, cpu},
};
use evobook_proto::{Abilities, v1};
use shakmaty::{Chess, Position};
use shakmaty_syzygy::{Tablebase, Wdl};

use crate::{
    Config, WorkerError,
    blobs::Blobs,
    error::{declined, unreadable},
    git::Builds,
    machine,
    process::Log,
    programs::Programs,
};

/// What all the cores of a worker share.
pub(crate) struct Host {
    pub config: Config,
    pub abilities: Abilities,
    pub blobs: Blobs,
    pub builds: Builds,
    pub programs: Programs,
    pub uci_log: Option<Log>,
    tablebase: Tablebase<Chess>,
    search_nanos: AtomicU64,
}

impl Host {
    pub fn new(config: Config) -> Result<Host, WorkerError> {
        if config.cores == 0 {
            return Err(WorkerError::Settings(
                "a worker needs at least one core".to_owned(),
            ));
        }
        machine::raise_file_limit();
        let absolute = |path: &Path| path::absolute(path).map_err(|error| unreadable(path, error));
        let programs = Programs::new(&config.programs_by_id, &config.programs)?;
        let syzygy = Syzygy::open(&config.syzygy)
            .map_err(|cause| WorkerError::Settings(format!("no Syzygy tables: {cause}")))?;
        for warning in syzygy.warnings().iter() {
            tracing::warn!("{warning}");
        }
        let tablebase_men = syzygy.complete_men();
        let tablebase = syzygy.tables;
        let abilities = Abilities {
            name: config.name.clone(),
            cores: config.cores,
            builtin: evobook_engine::IDENTITY.to_owned(),
            programs: programs.offers(),
            sources: config.allowed_sources.clone(),
            tablebase_men,
            cpu_features: Vec::from_iter(cpu::features_here().into_iter().map(String::from)),
            cpu: machine::processor_name(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            is_on_call: config.is_on_call,
        };
        let abilities = Abilities::try_from(v1::Abilities::from(abilities))
            .map_err(|error| WorkerError::Settings(error.to_string()))?;
        let cache = absolute(&config.cache_dir)?;
        let blobs = Blobs::new(cache.join("blobs"));
        let builds = Builds::new(cache.join("builds"));
        let uci_log = config.uci_log.as_deref().map(Log::open).transpose()?;
        Ok(Host {
            config,
            abilities,
            blobs,
            builds,
            programs,
            uci_log,
            tablebase,
            search_nanos: AtomicU64::new(0),
        })
    }

    /// The result of a position whose fifty-move count is zero.
    pub fn tablebase_outcome(&self, position: &Chess) -> Result<Outcome, TaskFailure> {
        let failed = |error| declined(format!("this worker's Syzygy tables fail: {error}"));
        Ok(
            match self
                .tablebase
                .probe_wdl_after_zeroing(position)
                .map_err(failed)?
            {
                Wdl::Win => Outcome::won_by(position.turn()),
                Wdl::Loss => Outcome::won_by(!position.turn()),
                Wdl::CursedWin | Wdl::Draw | Wdl::BlessedLoss => Outcome::Draw,
            },
        )
    }

    pub fn add_search_time(&self, time: Duration) {
        self.search_nanos.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub fn search_time(&self) -> Duration {
        Duration::from_nanos(self.search_nanos.load(Relaxed))
    }
}
