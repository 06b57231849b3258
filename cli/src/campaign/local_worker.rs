//! This machine's cores, lent to a campaign while a command follows it.

use std::{
    num::NonZero,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use anyhow::Result;
use evobook_campaigns::kinds::{Kind, Plan};
use evobook_game::{
    Hash,
    job::{Engine, EngineId},
};
use evobook_worker::{Activity, Config, Program, Standalone, Worker};

use super::programs::{self, Recalled};
use crate::{
    client::{Access, Client, DataFolder},
    flags::FollowFlags,
    session_priority::SessionPriority,
};

pub struct LocalWorker {
    cores: Option<u32>,
    programs: Vec<(Hash, Program)>,
    engines: Vec<Engine>,
    /// Why one of the engines' programs is no longer among them.
    loss: Option<String>,
    has_told_loss: bool,
    sources: Vec<String>,
    syzygy: Option<PathBuf>,
    flags: FollowFlags,
    /// A training runs for hours, so it yields to the owner's other programs as a volunteer's worker does.
    low_priority: Option<SessionPriority>,
    /// The running worker with the token that it was given, which changes with the coordinator.
    running: Option<(Worker, Access)>,
}

/// The settings of a worker that belongs to the coordinator's own user.
pub fn own_worker(folder: &DataFolder, access: &Access, cores: u32) -> Config {
    Config {
        urls: access.urls.clone(),
        token: access.token.clone(),
        ca: access.ca.clone(),
        name: "local".into(),
        cores,
        low_priority: false,
        ..Config::new(folder.path().join("cache"))
    }
}

/// Hands back the jobs and ends the engines.
pub async fn stop_worker(worker: &Worker) {
    worker.abort();
    // The worker's last report is a courtesy: a lease that is not handed back expires.
    let _ = tokio::time::timeout(Duration::from_secs(3), worker.wait()).await;
}

impl LocalWorker {
    /// Offers only programs and sources that the user has named on this machine.
    pub fn new(
        client: &Client,
        plan: &Plan,
        flags: &FollowFlags,
        names_a_path: bool,
    ) -> LocalWorker {
        let needs = plan.needs();
        let engines = Vec::from_iter(needs.engines().into_iter().map(|(engine, _)| engine));
        let offering = LocalWorker::offering(client.folder(), &engines, flags);
        let needs_us = names_a_path && !offering.programs.is_empty() && !client.is_remote();
        LocalWorker {
            cores: flags.cores.or(needs_us.then(all_cores)),
            syzygy: client
                .folder()
                .syzygy()
                .filter(|tables| tables.is_dir() && needs.tablebase_men() > 0),
            low_priority: matches!(plan, Plan::Train(_)).then(SessionPriority::default),
            ..offering
        }
    }

    /// Runs these engines here and now, outside any campaign.
    pub fn run_alone<T: Send>(
        client: &Client,
        engines: &[&Engine],
        flags: &FollowFlags,
        work: impl FnOnce(&mut Standalone) -> T + Send,
    ) -> Result<T> {
        const STACK_BYTES: usize = 16 << 20;
        const PATIENCE: Duration = Duration::from_secs(10);
        let config = Config {
            authors_own: true,
            allowed_sources: Vec::from_iter(engines.iter().filter_map(|engine| match &engine.id {
                EngineId::Git { url, .. } => Some(url.clone()),
                _ => None,
            })),
            start_patience: PATIENCE,
            ready_patience: PATIENCE,
            patience: PATIENCE / 2,
            ..LocalWorker::offering(client.folder(), engines, flags).config(client, all_cores())
        };
        let runtime = tokio::runtime::Handle::current();
        let run = move || {
            let mut standalone = Standalone::new(config)?;
            let _entered = runtime.enter();
            standalone.fetch_blobs()?;
            Ok(work(&mut standalone))
        };
        thread::scope(|scope| {
            let thread = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, run)?;
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn offering(folder: &DataFolder, engines: &[&Engine], flags: &FollowFlags) -> LocalWorker {
        let mut programs = Vec::<(Hash, Program)>::new();
        let mut sources = Vec::new();
        for engine in engines {
            match &engine.id {
                EngineId::Program(id) if programs.iter().all(|(known, _)| known != id) => {
                    if let Some(invocation) = folder.program(*id) {
                        let inputs = None;
                        programs.push((*id, Program { invocation, inputs }));
                    }
                }
                EngineId::Git { url, .. } if folder.knows_source(url) => sources.push(url.clone()),
                _ => {}
            }
        }
        sources.dedup();
        LocalWorker {
            cores: None,
            programs,
            engines: engines.iter().map(|&engine| engine.clone()).collect(),
            loss: None,
            has_told_loss: false,
            sources,
            syzygy: None,
            flags: flags.clone(),
            low_priority: None,
            running: None,
        }
    }

    fn keep_unchanged_programs(&mut self, folder: &DataFolder) {
        for (id, program) in std::mem::take(&mut self.programs) {
            let engine = self
                .engines
                .iter()
                .find(|it| it.id == EngineId::Program(id));
            let options = engine.map_or(&[][..], |engine| &engine.options);
            let loss = match programs::recall(folder, id, program.invocation, options) {
                Ok(Recalled::Same(program)) => {
                    self.programs.push((id, program));
                    continue;
                }
                Ok(Recalled::Changed(file)) => has_changed(&file),
                Err(error) => format!("{error:#}"),
            };
            self.loss = Some(loss);
        }
    }

    /// Says once why this machine cannot run one of the campaign's programs any more.
    pub fn take_loss(&mut self) -> Option<String> {
        let worker = self.running.as_ref().map(|(worker, _)| worker);
        let changed = worker.and_then(Worker::changed_file);
        let loss = self.loss.clone().or(changed.map(has_changed))?;
        let is_news = !std::mem::replace(&mut self.has_told_loss, true);
        is_news.then_some(loss)
    }

    fn config(&self, client: &Client, cores: u32) -> Config {
        // A coordinator that is there to stay may have other authors, and other machines.
        let is_alone = !client.is_resident();
        Config {
            programs_by_id: self.programs.clone(),
            allowed_sources: self.sources.clone(),
            syzygy: self.syzygy.clone(),
            allow_unconfined: self.flags.allow_unconfined,
            affinity: self.flags.affinity,
            uci_log: self.flags.uci_log.clone(),
            low_priority: self.low_priority.is_some(),
            authors_own: is_alone,
            scale_clocks: !is_alone,
            ..own_worker(client.folder(), client.access(), cores)
        }
    }

    /// The number of cores that the command itself may use.
    pub fn cores(&self) -> u32 {
        self.cores.unwrap_or_else(all_cores)
    }

    pub fn is_lending(&self) -> bool {
        self.running.is_some()
    }

    pub fn offers_programs(&self) -> bool {
        self.is_lending() && !self.programs.is_empty()
    }

    /// Keeps a worker on whichever coordinator the cluster has now.
    pub async fn tend(&mut self, client: &Client) -> Result<()> {
        if client.is_hosted() {
            self.cores.get_or_insert_with(all_cores);
        }
        if let Some(priority) = &mut self.low_priority {
            priority.keep_low();
        }
        if let Some((worker, access)) = &self.running {
            if client.is_remote() || access == client.access() {
                if worker.status().state == Activity::Stopped {
                    worker.wait().await?;
                }
                return Ok(());
            }
            self.running = None;
        }
        let Some(cores @ 1..) = self.cores else {
            return Ok(());
        };
        self.keep_unchanged_programs(client.folder());
        let worker = Worker::start(self.config(client, cores))?;
        self.running = Some((worker, client.access().clone()));
        Ok(())
    }

    pub async fn stop(&mut self) {
        if let Some((worker, _)) = self.running.take() {
            stop_worker(&worker).await;
        }
    }
}

fn has_changed(file: &Path) -> String {
    format!(
        "{} has changed, so the engine is no longer the one that this campaign began with: \
         put the file back, or name the engine in a new command",
        file.display()
    )
}

pub fn all_cores() -> u32 {
    (thread::available_parallelism().map_or(1, NonZero::get) as u32).min(evobook_proto::MAX_CORES)
}
