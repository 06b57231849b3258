//! The way to a coordinator: a remote one, the one running on the data folder, or one of our own.

mod calls;
mod campaigns;
mod changes;
mod download;
mod folder;
mod host;
mod login_link;
mod migrate;
pub mod openings;
mod privacy;
mod public_url;
mod receipts;
mod upload;

use std::{
    fs::File,
    net::Ipv4Addr,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
pub use calls::{Caller, Unreachable};
pub use download::StdoutClosed;
use evobook_coordinator::Config;
use evobook_proto::normalize_url;
pub use folder::{Address, DataFolder};
pub use host::Host;
pub use login_link::WayIn;

use crate::{global::Global, limited_file, output};

/// How long another process may hold the store without answering, as while it recovers from a crash.
pub const STORE_PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    folder: DataFolder,
    place: Place,
    access: Access,
    control: calls::Control,
    /// See [`Client::hold_coordinator`].
    hold: Option<File>,
}

/// What a client or a worker needs to reach a coordinator.
#[derive(Clone, PartialEq, Eq)]
pub struct Access {
    /// The first is the one in use.
    pub urls: Vec<String>,
    pub token: Option<String>,
    pub ca: Option<Vec<u8>>,
}

enum Place {
    Remote,
    Attached(Address),
    Hosted(Box<Host>),
}

impl Client {
    /// Does `work` with the coordinator that the flags name, and then ends it if it was ours.
    pub async fn with<T>(
        global: &Global,
        work: impl AsyncFnOnce(&mut Client) -> Result<T>,
    ) -> Result<T> {
        let folder = DataFolder::new(global)?;
        let (place, access) = match global.server.as_deref().filter(|urls| !urls.is_empty()) {
            Some(urls) => (
                Place::Remote,
                Access::remote(urls, global)?.or_as_owner(&folder),
            ),
            None => find_or_host(&folder).await?,
        };
        let mut client = Client {
            control: calls::control(&access)?,
            folder,
            place,
            access,
            hold: None,
        };
        let result = work(&mut client).await;
        client.stop_hosting().await;
        result
    }

    pub fn folder(&self) -> &DataFolder {
        &self.folder
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.place, Place::Remote)
    }

    pub fn is_hosted(&self) -> bool {
        matches!(self.place, Place::Hosted(_))
    }

    /// Whether the coordinator is there to stay, and not just for the length of some command.
    pub fn is_resident(&self) -> bool {
        self.is_remote() || !self.is_hosted() && self.folder.is_served()
    }

    pub fn page(&self, path: &str) -> String {
        let root = match &self.place {
            Place::Remote => &self.access.urls[0],
            Place::Attached(address) => &address.public,
            Place::Hosted(host) => &host.address().public,
        };
        format!("{}/{path}", root.trim_end_matches('/'))
    }

    /// Waits, and fails if our own coordinator does. Gives the folder up to a `serve` that wants it.
    pub async fn idle(&mut self, time: Duration) -> Result<()> {
        let Place::Hosted(host) = &self.place else {
            tokio::time::sleep(time).await;
            return Ok(());
        };
        if let Ok(failure) = tokio::time::timeout(time, host.failed()).await {
            return Err(failure);
        }
        if self.folder.is_store_wanted() {
            self.stop_hosting().await;
            self.reconnect().await?;
            output::note(format!(
                "`evobook serve` has taken over, at {}",
                self.page("")
            ));
        }
        Ok(())
    }

    async fn stop_hosting(&mut self) {
        let Place::Hosted(host) = &self.place else {
            return;
        };
        let attached = Place::Attached(host.address().clone());
        let _alone = if host.is_announced() {
            self.await_other_commands().await
        } else {
            None
        };
        if let Place::Hosted(host) = std::mem::replace(&mut self.place, attached) {
            host.stop().await;
        }
    }

    /// Turns to the next address, or to whoever has the folder now, which may be this process.
    async fn reconnect(&mut self) -> Result<()> {
        self.release_coordinator();
        match self.place {
            Place::Remote => self.access.urls.rotate_left(1),
            Place::Attached(_) => (self.place, self.access) = find_or_host(&self.folder).await?,
            Place::Hosted(_) => {}
        }
        self.control = calls::control(&self.access)?;
        Ok(())
    }
}

impl Access {
    pub fn remote(urls: &str, global: &Global) -> Result<Access> {
        Ok(Access {
            urls: urls
                .split(',')
                .map(normalize_url)
                .collect::<Result<_, _>>()?,
            token: global.token.clone().filter(|token| !token.is_empty()),
            ca: global
                .ca
                .as_deref()
                .map(limited_file::read_small)
                .transpose()?,
        })
    }

    /// The pages suggest commands with `--server`. The folder's owner needs no token for its own coordinator.
    fn or_as_owner(self, folder: &DataFolder) -> Access {
        let is_named = |own: &Address| {
            self.token.is_none()
                && self.urls.iter().all(|url| {
                    url.replace("://localhost:", "://127.0.0.1:") == own.pages.trim_end_matches('/')
                })
        };
        folder
            .running_coordinator()
            .filter(is_named)
            .map_or(self, |own| Access::local(&own))
    }

    pub fn local(address: &Address) -> Access {
        Access {
            urls: vec![address.url.clone()],
            token: Some(address.secret.clone()),
            ca: None,
        }
    }
}

async fn find_or_host(folder: &DataFolder) -> Result<(Place, Access)> {
    let began = Instant::now();
    let mut has_told = false;
    loop {
        // Without --store, a command means whichever store is served from the folder.
        if let Some(address) = folder.running_coordinator()
            && (folder.database().is_none() || folder.database() == address.database)
        {
            return Ok((Place::Attached(address.clone()), Access::local(&address)));
        }
        if !folder.is_store_wanted()
            && let Some(store) = folder.open_store()?
        {
            let mut config = Config::new(
                store,
                (Ipv4Addr::LOCALHOST, 0).into(),
                evobook_engine::IDENTITY.into(),
            );
            config.private = folder.is_private();
            let host = match folder.database() {
                Some(_) => Host::unannounced(folder, config).await,
                None => Host::start(folder, config).await,
            };
            let host = host.context("cannot start a coordinator")?;
            let access = Access::local(host.address());
            return Ok((Place::Hosted(Box::new(host)), access));
        }
        if began.elapsed() > STORE_PATIENCE {
            bail!(
                "another evobook holds {} and does not answer",
                folder.path().display()
            );
        }
        if began.elapsed() > Duration::from_secs(3) && !std::mem::replace(&mut has_told, true) {
            output::note(format!(
                "Waiting for the other evobook that holds {}",
                folder.path().display()
            ));
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
