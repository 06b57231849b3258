use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow};
use backon::{ExponentialBuilder, Retryable};
use clap::Args;
use evobook_campaigns::numbers::{count, counted};
use evobook_worker::{Config, State, Status, Worker, WorkerError};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    client::{Access, DataFolder},
    exit::Exit,
    flags,
    global::Global,
    interrupts::{Interrupt, Interrupts},
    output::{self, Progress},
};

const MEMORY: &str = "work.json";

#[derive(Args)]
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
    #[command(flatten)]
    offers: OfferFlags,
}

#[derive(Args)]
#[command(next_help_heading = "What may run on these cores")]
pub struct OfferFlags {
    /// Offer a UCI program under this name
    #[arg(long, value_name = "NAME=PATH", value_parser = offer)]
    engine: Vec<(String, PathBuf)>,
    /// Build and run engines from git URLs that begin like this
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

/// A token is only ever sent to an address that it was given for.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    last: Vec<String>,
    logins: BTreeMap<String, Login>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Login {
    token: String,
    ca: Option<String>,
}

impl Work {
    pub async fn run(self, global: &Global) -> Result<Exit> {
        let folder = DataFolder::new(global)?;
        let name = self.name.clone().unwrap_or_else(|| "volunteer".into());
        let access = self.access(global, &folder, &name).await?;
        let usual = Config::new(folder.path().join("cache"));
        let mut interrupts = Interrupts::listen()?;
        let cores = self.cores.unwrap_or(usual.cores);
        let worker = Worker::start(self.offers.applied_to(Config {
            urls: access.urls.clone(),
            token: access.token.clone(),
            ca: access.ca.clone(),
            name,
            cores,
            low_priority: !self.normal_priority,
            ..usual
        }))?;
        output::note(format!(
            "Working for {} on {}. Ctrl-C stops.",
            access.urls.join(", "),
            counted(cores.into(), "core")
        ));

        let mut progress = Progress::start();
        let (mut is_remembered, mut is_finishing, mut told) = (false, false, String::new());
        loop {
            tokio::select! {
                ended = worker.wait() => break ended?,
                interrupt = interrupts.next() => {
                    if interrupt == Interrupt::CtrlC && !std::mem::replace(&mut is_finishing, true) {
                        output::note("Finishing the current games; Ctrl-C again hands them back.");
                        worker.finish();
                    } else {
                        worker.abort();
                    }
                }
                () = tokio::time::sleep(Duration::from_millis(200)) => {}
            }
            let status = worker.status();
            if !is_remembered && !status.contributor.is_empty() {
                remember(&folder, &access)?;
                is_remembered = true;
            }
            if !status.idle_reason.is_empty() && status.idle_reason != told {
                told.clone_from(&status.idle_reason);
                output::note(format!("No work: {told}"));
            }
            progress.set(None, &status_line(&status));
        }
        drop(progress);
        let Status { contributor, games, jobs, contributed_games, .. } = worker.status();
        let result = json!({ "contributor": contributor, "games": games, "jobs": jobs, "contributed_games": contributed_games });
        let thanks =
            format!("Thank you: {} this time, {} in all.", counted(games, "game"), count(contributed_games));
        output::show(global.json, &result, |_| thanks)?;
        Ok(Exit::Done)
    }

    async fn access(&self, global: &Global, folder: &DataFolder, name: &str) -> Result<Access> {
        let memory: Memory = folder.recall(MEMORY).unwrap_or_default();
        let urls = [self.urls.join(","), global.server.clone().unwrap_or_default(), memory.last.join(",")];
        let urls = urls.iter().find(|urls| !urls.is_empty());
        let mut access =
            Access::remote(urls.context("name the coordinator: evobook work URL --token TOKEN")?, global)?;
        if let Some(login) = access.urls.iter().find_map(|url| memory.logins.get(url)).cloned() {
            access.token.get_or_insert(login.token);
            access.ca = access.ca.or(login.ca.map(String::into_bytes));
        }
        if access.token.is_none() {
            access.token = Some(register(&access, name).await?);
            remember(folder, &access)?;
        }
        Ok(access)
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

/// Waits for a coordinator that is away, as a worker with a token does.
async fn register(access: &Access, name: &str) -> Result<String> {
    let mut urls = access.urls.iter().cycle();
    let attempt =
        || evobook_worker::register(urls.next().map_or("", String::as_str), name, access.ca.as_deref());
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_max_delay(Duration::from_secs(10))
        .without_max_times();
    let mut has_told = false;
    let registered = attempt
        .retry(pauses)
        .when(|error| matches!(error, WorkerError::Unreachable { .. }))
        .notify(|error, _| {
            if !std::mem::replace(&mut has_told, true) {
                output::note(format!("Trying again: {error}"));
            }
        });
    let registration = registered.await.map_err(|error| match error {
        WorkerError::Refused { .. } => {
            anyhow!("{error}\nAsk its operator for a token, and give it with --token.")
        }
        _ => error.into(),
    })?;
    output::note(format!("Registered as {}.", registration.contributor));
    Ok(registration.token)
}

fn remember(folder: &DataFolder, access: &Access) -> Result<()> {
    let mut memory: Memory = folder.recall(MEMORY).unwrap_or_default();
    let ca = access.ca.as_deref().map(|pem| String::from_utf8_lossy(pem).into_owned());
    let login = Login { token: access.token.clone().unwrap_or_default(), ca };
    memory.logins.extend(access.urls.iter().map(|url| (url.clone(), login.clone())));
    memory.last.clone_from(&access.urls);
    folder.remember(MEMORY, &memory)
}

fn status_line(status: &Status) -> String {
    let doing = match status.state {
        State::Connecting => return "Connecting".into(),
        State::Working => format!("{} of {} busy", status.busy_cores, counted(status.cores.into(), "core")),
        State::Idle => "waiting for work".into(),
        State::Finishing | State::Stopped => "finishing".into(),
    };
    let Status { contributor, games, contributed_games, .. } = status;
    format!(
        "{contributor} · {} this time · {} in all · {doing}",
        counted(*games, "game"),
        count(*contributed_games)
    )
}

fn offer(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    let (name, path) = parts.ok_or("write NAME=PATH, as stockfish=/usr/games/stockfish")?;
    Ok((name.to_owned(), crate::output::files::expand_home(path)))
}
