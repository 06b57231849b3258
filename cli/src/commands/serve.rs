use std::{
    io::{self, IsTerminal},
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use evobook_book_store::Store;
use evobook_coordinator::{Config, HostName, Origin, Proxy, Tls, services::check_webhook};
use evobook_proto::{MAX_OFFERS, can_be_a_source, source_is_allowed};
use evobook_worker::Worker;
use serde_json::json;

use super::work::OfferFlags;
use crate::{
    campaign::{all_cores, own_worker, stop_worker},
    client::{Access, DataFolder, Host, STORE_PATIENCE, WayIn},
    exit::Exit,
    flags,
    global::Global,
    interrupts::Interrupts,
    limited_file, output,
};

#[derive(Args)]
pub struct Serve {
    /// The address to listen on; port 0 takes a free one
    #[arg(long, env = "EVOBOOK_LISTEN", default_value = "127.0.0.1:7070", value_name = "ADDR", value_parser = address)]
    listen: SocketAddr,
    /// Also play campaigns on this many of the machine's cores, as a trusted worker; 0 uses none at all
    /// [default: up to 4, only for audits, preflights, reviews and positions that people ask about]
    #[arg(long, value_name = "N", value_parser = flags::cores())]
    cores: Option<u32>,
    /// Give any worker that asks an untrusted token of its own
    #[arg(long)]
    open_registration: bool,
    /// Let any reader ask for a position to be searched, 10 times an hour
    #[arg(long)]
    allow_requests: bool,
    /// The certificate chain for TLS, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve the public without TLS, as behind a proxy that has it
    #[arg(long)]
    allow_plaintext: bool,
    /// Answer browsers under this name, as behind a proxy, and under no other but localhost
    #[arg(long, value_name = "NAME")]
    host: Vec<HostName>,
    /// Take readers' addresses from the X-Forwarded-For of this proxy or network, as from loopback
    #[arg(long, value_name = "ADDR")]
    proxy: Vec<Proxy>,
    /// Let this site's pages read the explorer API of a coordinator on loopback
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<Origin>,
    /// Ask for a token to read, too
    #[arg(long)]
    private: bool,
    /// Let campaigns call webhooks whose address begins like this
    #[arg(long, value_name = "PREFIX")]
    allow_webhook: Vec<String>,
    /// POST here on every submission, approval, end, changed verdict and quarantine
    #[arg(
        long,
        env = "EVOBOOK_WEBHOOK",
        hide_env_values = true,
        value_name = "URL"
    )]
    webhook: Option<String>,
    /// The form of the log on stderr; EVOBOOK_LOG sets its level
    #[arg(long, default_value = "text", value_name = "FORMAT")]
    log_format: LogFormat,
    #[command(flatten)]
    offers: OfferFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    pub fn logs_json(&self) -> bool {
        self.log_format == LogFormat::Json
    }

    pub async fn run(self, global: &Global) -> Result<Exit> {
        if let Some(url) = &self.webhook {
            check_webhook(url).map_err(anyhow::Error::msg)?;
        }
        let tls = match self.tls_cert.as_ref().zip(self.tls_key.as_ref()) {
            Some((certificate, key)) => Some(Tls {
                certificate: limited_file::read_small(certificate)?,
                key: limited_file::read_small(key)?,
            }),
            None => None,
        };
        let folder = DataFolder::new(global)?;
        let _claim = folder.claim_for_serving()?.with_context(|| {
            let at = folder
                .running_coordinator()
                .map(|address| format!(", at {}", address.pages));
            format!(
                "`evobook serve` already runs on {}{}",
                folder.path().display(),
                at.unwrap_or_default()
            )
        })?;
        let store = wait_for_store(&folder).await?;
        folder.set_private(self.private)?;
        let mut interrupts = Interrupts::listen()?;
        let mut config = Config::new(store, self.listen, evobook_engine::IDENTITY.into());
        config.is_resident = true;
        config.tls = tls;
        config.allow_plaintext = self.allow_plaintext;
        config.hosts = self.host;
        config.proxies = self.proxy;
        config.origins = self.allow_origin;
        config.open_registration = self.open_registration;
        config.allow_requests = self.allow_requests;
        config.private = self.private;
        config.webhook_prefixes = self.allow_webhook;
        config.webhook = self.webhook;
        config.source_prefixes.clone_from(&self.offers.allow_source);
        config.find_commit = crate::campaign::find_commit;
        config.find_lag = evobook_worker::lag_at;
        let host = Host::start(&folder, config).await?;
        let access = Access::local(host.address());
        let config = self.offers.applied_to(match self.cores {
            Some(cores) => own_worker(&folder, &access, cores),
            None => cores_on_call(&folder, &access),
        });
        let mut worker = (config.cores > 0)
            .then(|| Worker::start(config.clone()))
            .transpose()?;
        let url = &host.address().pages;
        let greeting = format!("Serving {} at {url}", folder.store_name());
        output::print(&if global.json {
            json!({ "url": url, "data": folder.path() }).to_string()
        } else {
            greeting
        })?;
        // A log has other readers than the folder's owner.
        if !global.json && io::stdout().is_terminal() {
            offer_login(&host).await?;
        }

        let failure = tokio::select! {
            failure = host.failed() => Some(failure),
            Err(failure) = follow_sources(&host, config, &mut worker) => Some(failure),
            _ = interrupts.next() => None,
        };
        interrupts.end_process_at_next();
        if let Some(worker) = &worker {
            stop_worker(worker).await;
        }
        host.stop().await;
        failure.map_or(Ok(Exit::Done), Err)
    }
}

/// The settings of the cores on call. Without those cores no game on a clock would be replayed, and a player's review
/// would wait for a volunteer. They leave a core to the coordinator, and yield to it.
fn cores_on_call(folder: &DataFolder, access: &Access) -> evobook_worker::Config {
    const MAX_CORES: u32 = 4;
    let cores = (all_cores() - 1).clamp(1, MAX_CORES);
    evobook_worker::Config {
        is_on_call: true,
        low_priority: true,
        ..own_worker(folder, access, cores)
    }
}

/// The coordinator's own cores judge the volunteers' games, so they must build the team's engine too. To publish it
/// as an admin is the operator's consent to that.
async fn follow_sources(
    host: &Host,
    mut config: evobook_worker::Config,
    worker: &mut Option<Worker>,
) -> Result<()> {
    let Some(worker) = worker else {
        return Ok(());
    };
    let typed = config.allowed_sources.clone();
    loop {
        // The host is asked again soon, so a database that is away does no harm.
        if let Ok(mut published) = host.admins_sources().await {
            published.retain(|url| can_be_a_source(url) && !source_is_allowed(&typed, url));
            let mut sources = [typed.clone(), published].concat();
            sources.truncate(MAX_OFFERS);
            if sources != config.allowed_sources {
                config.allowed_sources = sources;
                stop_worker(worker).await;
                *worker = Worker::start(config.clone())?;
            }
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// The coordinator goes on serving without a link, as when its database is away.
async fn offer_login(host: &Host) -> Result<()> {
    match WayIn::to_own(host.address()).await {
        Ok(way_in) => output::print(&format!(
            "To see your private books and change them, open\n{}\n{}",
            way_in.url,
            way_in.terms()
        )),
        Err(error) => {
            output::warn(format!("there is no login link: {error:#}"));
            Ok(())
        }
    }
}

/// A command that hosts a coordinator of its own gives the store up when it sees our claim.
async fn wait_for_store(folder: &DataFolder) -> Result<Arc<dyn Store>> {
    let began = Instant::now();
    loop {
        if let Some(store) = folder.open_store()? {
            return Ok(store);
        }
        ensure!(
            began.elapsed() < STORE_PATIENCE,
            "another evobook is still busy with {}",
            folder.path().display()
        );
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = match text.parse() {
        Ok(port) => ("127.0.0.1", port).to_socket_addrs(),
        Err(_) => text.to_socket_addrs(),
    };
    let first = found
        .ok()
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    first.ok_or("write HOST:PORT, as 127.0.0.1:7070, or 0.0.0.0:7070 for every network")
}
