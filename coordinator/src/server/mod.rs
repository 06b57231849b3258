//! A running coordinator: its configuration, its sockets and its end.

mod entrance;
mod failover;
mod listener;

use std::net::{Ipv4Addr, SocketAddr};

use entrance::Entrance;
use evobook_book_store::StoreError;
use failover::Failover;
pub use failover::HttpRoutes;
use listener::Port;
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::watch,
    task::JoinHandle,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::settings::Config;

/// The backlog of connections is long enough for a whole fleet to reconnect at once.
const BACKLOG: u32 = 8_192;
const MAX_CONNECTIONS: u64 = 60_000;

pub struct Coordinator {
    failover: JoinHandle<()>,
    failure: watch::Receiver<Option<StoreError>>,
    admin_secret: String,
    address: std::net::SocketAddr,
    url: String,
    local_url: String,
    listening: DropGuard,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "{0} is beyond loopback, where tokens would travel in the clear: give --tls-cert and --tls-key, or --allow-plaintext"
    )]
    Plaintext(SocketAddr),
    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(SocketAddr, std::io::Error),
    #[error("cannot use TLS: {0}")]
    Tls(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Coordinator {
    pub async fn start(config: Config, http: HttpRoutes) -> Result<Coordinator, StartError> {
        let tls = config.tls.as_ref().map(listener::acceptor).transpose()?;
        let is_loopback = config.listen.ip().is_loopback();
        if tls.is_none() && !is_loopback && !config.allow_plaintext {
            return Err(StartError::Plaintext(config.listen));
        }
        let connections = most_connections();
        let entrance = Entrance::of(&config);
        let (public, address) = bind(config.listen)?;
        let local = (tls.is_some() || !is_loopback)
            .then(|| bind((Ipv4Addr::LOCALHOST, 0).into()))
            .transpose()?;
        let url = format!(
            "{}://{address}",
            if tls.is_some() { "https" } else { "http" }
        );
        let local_url = local
            .as_ref()
            .map_or(url.clone(), |(_, address)| format!("http://{address}"));

        let failover = Failover::start(config, http).await?;
        let routers = failover.routers.subscribe();
        let failure = failover.failure.subscribe();
        let admin_secret = failover.admin_secret.clone();
        let stop = CancellationToken::new();
        if let Some((local, _)) = local {
            let port = Port {
                listener: local,
                tls: None,
                entrance: Entrance::default(),
                connections,
            };
            tokio::spawn(listener::accept(port, routers.clone(), stop.clone()));
        }
        let port = Port {
            listener: public,
            tls,
            entrance,
            connections,
        };
        tokio::spawn(listener::accept(port, routers, stop.clone()));
        let failover = tokio::spawn(failover.run(stop.clone()));
        Ok(Coordinator {
            failover,
            failure,
            admin_secret,
            address,
            url,
            local_url,
            listening: stop.drop_guard(),
        })
    }

    pub fn address(&self) -> std::net::SocketAddr {
        self.address
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Plain HTTP on loopback, for commands on the same machine.
    pub fn local_url(&self) -> &str {
        &self.local_url
    }

    /// The token of the trusted admin `local`. It is new for each run, and never stored here.
    pub fn admin_secret(&self) -> &str {
        &self.admin_secret
    }

    /// Waits until the coordinator can acknowledge nothing more, as on a full disk. One that loses a
    /// shared store stands by instead.
    pub async fn failed(&self) -> StoreError {
        let failure = self
            .failure
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|found| found.clone());
        failure.unwrap_or_else(|| StoreError::Io("the coordinator stopped unexpectedly".into()))
    }

    /// Writes a last checkpoint, so that the next start has nothing to replay.
    pub async fn stop(self) {
        drop(self.listening);
        // A panic has been printed, and `failed` has reported it.
        self.failover.await.ok();
    }
}

/// Each connection is an open file, so the system may allow fewer.
fn most_connections() -> usize {
    match rlimit::increase_nofile_limit(2 * MAX_CONNECTIONS) {
        Ok(files) => files.min(MAX_CONNECTIONS) as usize,
        Err(error) => {
            tracing::warn!("cannot raise the limit on open files: {error}");
            MAX_CONNECTIONS as usize
        }
    }
}

fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), StartError> {
    let bound = || {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        // On Windows this option would let another program take the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        listener.local_addr().map(|address| (listener, address))
    };
    bound().map_err(|error| StartError::Listen(address, error))
}
