//! The coordinator, as a process of its own.

use std::{
    io::{BufRead, BufReader},
    net::Ipv4Addr,
    path::Path,
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use evobook_api::Request;
use evobook_book_store::{LockAttempt, PostgresStore, SledStore, Store};
use evobook_coordinator::{Config, Coordinator};
use evobook_proto::v1::{Document, control_client::ControlClient};

/// Dropping it kills the process without warning.
pub struct Process {
    pub url: String,
    secret: String,
    child: Child,
}

/// Ends when its parent closes standard input, however the parent ends.
pub async fn serve(data: &Path, database: Option<&str>) -> Result<()> {
    let store: Arc<dyn Store> = match database.map(PostgresStore::open).transpose()? {
        None => Arc::new(SledStore::open(data)?),
        // The server may not yet have seen the last process go.
        Some(shared) => loop {
            match shared.try_lock()? {
                LockAttempt::Won(lock) => break lock,
                _ => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        },
    };
    let config = Config::new(
        store,
        (Ipv4Addr::LOCALHOST, 0).into(),
        crate::fleet::ENGINE.into(),
    );
    let coordinator = Coordinator::start(config, evobook_web::routes).await?;
    println!("{} {}", coordinator.url(), coordinator.admin_secret());
    tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await?;
    Ok(())
}

/// In milliseconds, by the coordinator's own metric.
pub fn longest_pause(url: &str, length: Duration) -> Result<u64> {
    let began = Instant::now();
    let mut longest = 0;
    while began.elapsed() + Duration::from_secs(4) < length {
        std::thread::sleep(Duration::from_secs(4));
        let text = ureq::get(format!("{url}/metrics"))
            .call()?
            .body_mut()
            .read_to_string()?;
        let line = text
            .lines()
            .find_map(|line| line.strip_prefix("evobook_writer_pause_milliseconds "));
        longest = longest.max(line.context("no such metric")?.parse()?);
    }
    Ok(longest)
}

impl Process {
    /// Returns once it serves.
    pub fn start(data: &Path, database: Option<&str>) -> Result<Process> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child = command
            .arg("--serve")
            .arg("--data")
            .arg(data)
            .args(database.into_iter().flat_map(|url| ["--store", url]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut line = String::new();
        BufReader::new(child.stdout.take().context("no pipe")?).read_line(&mut line)?;
        let (url, secret) = line
            .trim()
            .split_once(' ')
            .context("the coordinator did not start")?;
        Ok(Process {
            url: url.into(),
            secret: secret.into(),
            child,
        })
    }

    pub async fn call<R: Request>(&self, request: R) -> Result<R::Answer> {
        let mut client =
            ControlClient::new(evobook_proto::connect(&self.url, Some(&self.secret), None)?);
        Ok(serde_json::from_str(
            &client
                .call(Document::of(serde_json::to_string(&request.into())?))
                .await?
                .get_ref()
                .json,
        )?)
    }

    /// Known on Linux only, which counts it in hundredths of a second.
    pub fn cpu_seconds(&self) -> Option<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).ok()?;
        let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        user_and_system
            .map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0))
            .sum()
    }

    /// Known on Linux only.
    pub fn peak_rss_mib(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
        Some(kibibytes.trim().parse::<u64>().ok()? / 1_024)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
