//! `work`: lends cores to a coordinator, for as long as the machine's owner can spare them.

mod login;
mod manners;
mod service;

use std::{
    collections::HashSet,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::Args;
use evobook_api::command_line;
use evobook_campaigns::numbers::{count, counted};
use evobook_worker::{Activity, Config, Status, Worker};
pub use login::change_sources;
use manners::{Manners, Watch};
use serde::{Deserialize, Serialize};
use serde_json::json;
use service::Service;

use crate::{
    client::{Access, DataFolder},
    exit::Exit,
    flags,
    global::Global,
    interrupts::{Interrupt, Interrupts},
    output::{self, Progress},
    session_priority::SessionPriority,
};

const TICK: Duration = Duration::from_millis(200);
const BETWEEN_CHORES: Duration = Duration::from_secs(1);

/// A service keeps these as JSON, so a new field needs a default.
#[derive(Args, Clone, Serialize, Deserialize)]
pub struct Work {
    /// The coordinator, or several of one cluster [default: as last time]
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// Cores to use [default: all but one]
    #[arg(long, env = "EVOBOOK_CORES", value_name = "N", value_parser = flags::cores().range(1..))]
    cores: Option<u32>,
    /// This worker's name; where registration is open, also the name that you are credited under
    #[arg(long)]
    name: Option<String>,
    /// Do not let other programs go first
    #[arg(long)]
    normal_priority: bool,
    /// Work like this from now on, in the background, whenever you are logged in
    #[arg(long)]
    #[serde(skip)]
    install_service: bool,
    /// Undo --install-service
    #[arg(long, conflicts_with = "install_service")]
    #[serde(skip)]
    remove_service: bool,
    #[arg(long, hide = true)]
    #[serde(skip)]
    as_service: bool,
    #[command(flatten)]
    manners: Manners,
    #[command(flatten)]
    offers: OfferFlags,
}

#[derive(Args, Clone, Serialize, Deserialize)]
#[command(next_help_heading = "What may run on these cores")]
pub struct OfferFlags {
    /// Offer a UCI program under this name
    #[arg(long, value_name = "NAME=PATH", value_parser = offer)]
    engine: Vec<(String, PathBuf)>,
    /// Build and run engines from git URLs that begin like this, and from forks that their team approves
    #[arg(long, value_name = "PREFIX")]
    pub allow_source: Vec<String>,
    /// Do so even where they cannot be confined
    #[arg(long)]
    allow_unconfined: bool,
    /// A folder of Syzygy tables, for games that they adjudicate
    #[arg(long, value_name = "DIR")]
    syzygy: Option<PathBuf>,
    /// Decline engines that ask for a larger hash table [default: 1024]
    #[arg(long, value_name = "MIB")]
    max_hash: Option<u64>,
    /// Keep each core, with its engines, to one processor
    #[arg(long)]
    affinity: bool,
    /// Append every line to and from the programs to this file
    #[arg(long, value_name = "FILE")]
    uci_log: Option<PathBuf>,
}

/// One command's work. A pause ends its worker, which frees the engines' memory too.
struct Shift {
    folder: DataFolder,
    access: Access,
    config: Config,
    interrupts: Interrupts,
    /// The totals of the workers that have ended.
    done: Status,
    is_remembered: bool,
    is_leaving: bool,
    /// The cluster's sources that the owner has been asked to allow.
    told_sources: HashSet<String>,
    /// The words that aim a command at this worker's data folder, unless that is the usual one.
    data_flag: Vec<String>,
}

impl Work {
    pub async fn run(mut self, global: &Global) -> Result<Exit> {
        let folder = DataFolder::new(global)?;
        if self.remove_service {
            return service::remove(&folder, global.json);
        }
        let service = self
            .as_service
            .then(|| Service::enter(&folder))
            .transpose()?;
        if let Some(service) = &service {
            self = service.work.clone();
        }
        let name = self.name.clone().unwrap_or_else(|| "volunteer".into());
        let access = login::access(&self.urls, global, &folder, &name).await?;
        let usual = Config::new(folder.path().join("cache"));
        let mut config = self.offers.applied_to(Config {
            urls: access.urls.clone(),
            token: access.token.clone(),
            ca: access.ca.clone(),
            name,
            cores: self.cores.unwrap_or(usual.cores),
            low_priority: !self.normal_priority,
            ..usual
        });
        if let Some(remembered) = login::remembered_sources(&folder, &access.urls) {
            // A service's flags are those of its installation, and must not undo a later `worker forbid`.
            let typed = if service.is_some() {
                &[]
            } else {
                &config.allowed_sources[..]
            };
            config.allowed_sources = login::with_sources(remembered, typed);
        }
        let mut data_flag = Vec::new();
        if global.data.is_some() {
            data_flag = vec!["--data".to_owned(), folder.path().display().to_string()];
        }
        let interrupts = Interrupts::listen()?;
        let done = Status::default();
        let mut shift = Shift {
            folder,
            access,
            config,
            interrupts,
            done,
            is_remembered: false,
            is_leaving: false,
            told_sources: HashSet::new(),
            data_flag,
        };
        if self.install_service {
            // A service that is refused would fail out of sight.
            shift.work(|status| !status.contributor.is_empty()).await?;
            anyhow::ensure!(!shift.is_leaving, "no service was installed");
            return service::install(
                Work {
                    urls: shift.access.urls,
                    ..self
                },
                &shift.folder,
                global.json,
            );
        }
        let urls = shift.access.urls.join(", ");
        let cores = counted(shift.config.cores.into(), "core");
        output::note(format!("Working for {urls} on {cores}. Ctrl-C stops."));
        shift.tell_sources();
        let mut watch = Watch::new(self.manners)?;
        let mut told = None;
        let is_dismissed = || service.as_ref().is_some_and(Service::is_replaced);
        while !shift.is_leaving && !is_dismissed() {
            let reason = watch.reason_to_pause().map(str::to_owned);
            if reason != told {
                output::note(reason.as_ref().map_or("Working again.".into(), |reason| {
                    format!("Paused: {reason}.")
                }));
                told = reason;
            }
            match told {
                Some(_) => {
                    shift.is_leaving = tokio::time::timeout(TICK, shift.interrupts.next())
                        .await
                        .is_ok()
                }
                None => {
                    shift
                        .work(|_| watch.reason_to_pause().is_some() || is_dismissed())
                        .await?
                }
            }
        }
        let Status {
            contributor,
            games,
            jobs,
            contributed_games,
            ..
        } = shift.done;
        let result = json!({ "contributor": contributor, "games": games, "jobs": jobs, "contributed_games": contributed_games });
        let thanks = format!(
            "Thank you: {} this time, {} in all.",
            counted(games, "game"),
            count(contributed_games)
        );
        output::show(global.json, &result, |_| thanks)?;
        Ok(Exit::Done)
    }
}

impl Shift {
    async fn work(&mut self, mut should_stop: impl FnMut(&Status) -> bool) -> Result<()> {
        self.take_changed_sources();
        let worker = Worker::start(self.config.clone())?;
        let mut priority = SessionPriority::default();
        let mut next_chores = Instant::now();
        let mut progress = Progress::start();
        let mut told = String::new();
        loop {
            tokio::select! {
                ended = worker.wait() => break ended?,
                interrupt = self.interrupts.next() => {
                    if !std::mem::replace(&mut self.is_leaving, true) && interrupt == Interrupt::CtrlC {
                        output::note("Finishing the current games; Ctrl-C again hands them back.");
                        worker.finish();
                    } else {
                        worker.abort();
                    }
                }
                () = tokio::time::sleep(TICK) => {}
            }
            let status = self.with_earlier(worker.status());
            if !self.is_remembered && !status.contributor.is_empty() {
                login::remember(&self.folder, &self.access)?;
                login::remember_sources(
                    &self.folder,
                    &self.access.urls,
                    &self.config.allowed_sources,
                )?;
                self.is_remembered = true;
            }
            if Instant::now() >= next_chores {
                next_chores = Instant::now() + BETWEEN_CHORES;
                if self.config.low_priority {
                    priority.keep_low();
                }
                // The next worker starts at once, and has them.
                if self.take_changed_sources() {
                    worker.abort();
                }
            }
            self.ask_to_allow(&status.other_sources);
            if !status.idle_reason.is_empty() && status.idle_reason != told {
                told.clone_from(&status.idle_reason);
                output::note(format!("No work: {told}"));
            }
            if status.state != Activity::Finishing && should_stop(&status) {
                worker.abort();
            }
            progress.set(None, &status_line(&status));
        }
        self.done = self.with_earlier(worker.status());
        Ok(())
    }

    /// Whether `worker allow` or `worker forbid` has been run meanwhile.
    fn take_changed_sources(&mut self) -> bool {
        let remembered = login::remembered_sources(&self.folder, &self.access.urls);
        match remembered {
            Some(sources) if self.is_remembered && sources != self.config.allowed_sources => {
                self.config.allowed_sources = sources;
                self.tell_sources();
                true
            }
            _ => false,
        }
    }

    fn tell_sources(&self) {
        let sources = &self.config.allowed_sources;
        if !sources.is_empty() {
            output::note(format!("It builds engines from {}.", sources.join(", ")));
        }
    }

    fn ask_to_allow(&mut self, sources: &[String]) {
        for source in sources {
            if self.told_sources.insert(source.clone()) {
                let mut words = vec!["evobook", "worker", "allow", source];
                words.extend(self.data_flag.iter().map(String::as_str));
                output::note(output::one_line(&format!(
                    "The cluster also tests engines from {source}. To build and run them, with no restart: {}",
                    command_line(&words)
                )));
            }
        }
    }

    fn with_earlier(&self, mut status: Status) -> Status {
        if status.contributor.is_empty() {
            status.contributor = self.done.contributor.clone();
            status.contributed_games = self.done.contributed_games;
        }
        Status {
            games: status.games + self.done.games,
            jobs: status.jobs + self.done.jobs,
            ..status
        }
    }
}

impl OfferFlags {
    pub fn applied_to(&self, config: Config) -> Config {
        Config {
            programs: self.engine.clone(),
            allowed_sources: self.allow_source.clone(),
            allow_unconfined: self.allow_unconfined,
            syzygy: self.syzygy.clone(),
            affinity: self.affinity,
            uci_log: self.uci_log.clone(),
            max_hash_mib: self.max_hash.unwrap_or(config.max_hash_mib),
            ..config
        }
    }
}

fn status_line(status: &Status) -> String {
    let doing = match status.state {
        Activity::Connecting => return "Connecting".into(),
        Activity::Working => format!(
            "{} of {} busy",
            status.busy_cores,
            counted(status.cores.into(), "core")
        ),
        Activity::Idle => "waiting for work".into(),
        Activity::Finishing | Activity::Stopped => "finishing".into(),
    };
    let Status {
        contributor,
        games,
        contributed_games,
        ..
    } = status;
    format!(
        "{contributor} · {} this time · {} in all · {doing}",
        counted(*games, "game"),
        count(*contributed_games)
    )
}

fn offer(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text
        .split_once('=')
        .filter(|(name, path)| !name.is_empty() && !path.is_empty());
    let (name, path) = parts.ok_or("write NAME=PATH, as stockfish=/usr/games/stockfish")?;
    Ok((name.to_owned(), crate::output::files::expand_home(path)))
}
