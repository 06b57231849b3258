//! What a coordinator is started with, and what every layer knows of a request's sender.

use std::{
    net::{IpAddr, SocketAddr},
    str::FromStr,
    sync::Arc,
};

use axum::http::{HeaderValue, Uri, uri::Authority};
use evobook_book_store::Store;
use evobook_game::job::Commit;
use ipnet::IpNet;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_util::sync::CancellationToken;

#[non_exhaustive]
#[derive(Clone)]
pub struct Config {
    pub store: Arc<dyn Store>,
    pub listen: SocketAddr,
    /// The identity of the engine that `builtin` means.
    pub builtin: String,
    pub tls: Option<Tls>,
    /// Allows listening beyond loopback without TLS, and says that a proxy may stand in front.
    pub allow_plaintext: bool,
    /// The names under which it is public. If any is given, it answers to no other.
    pub hosts: Vec<HostName>,
    /// The sites whose pages may read the explorer API, though the coordinator is not public.
    pub origins: Vec<Origin>,
    /// The proxies on other machines, whose word on a visitor's address is taken.
    pub proxies: Vec<Proxy>,
    /// Whether the coordinator is there to stay, and not just for one command. Such a one outlasts a full disk.
    pub is_resident: bool,
    pub open_registration: bool,
    /// Whether any reader may ask for a position to be searched.
    pub allow_requests: bool,
    /// Whether reading needs a token.
    pub private: bool,
    /// The addresses under which an author's webhook may lie.
    pub webhook_prefixes: Vec<String>,
    /// Is told what happens in the whole cluster.
    pub webhook: Option<String>,
    /// The addresses under which an author's repository may be asked for its branches. They are among the cluster's sources.
    pub source_prefixes: Vec<String>,
    pub find_commit: FindCommit,
    pub find_lag: FindLag,
}

/// Takes a repository's URL and a branch. It blocks.
pub type FindCommit = fn(&str, &str) -> Result<Commit, String>;

/// Takes a repository's URL, a branch's commit and its base's, and counts the commits that the branch lacks. It blocks.
pub type FindLag = fn(&str, &str, &str) -> Option<u64>;

/// A certificate and its key, both in PEM.
#[derive(Clone)]
pub struct Tls {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

/// A host's name, without a port.
#[derive(Clone, Debug)]
pub struct HostName(String);

/// A site, as a browser writes it in the header `Origin`.
#[derive(Clone, Debug)]
pub struct Origin(String);

/// An address, or a network of them.
#[derive(Clone, Copy, Debug)]
pub struct Proxy(IpNet);

/// The sender of one request.
#[derive(Clone, Debug)]
pub struct Peer {
    /// Behind a proxy, it is the address that the proxy has heard from.
    pub address: IpAddr,
    /// Whether the sender is on the coordinator's machine, and asks for nobody else.
    pub is_local: bool,
    /// Cancelled once nobody waits for the answer any more.
    pub left: CancellationToken,
}

/// The other sites whose pages may read an answer, as `Access-Control-Allow-Origin` names them.
#[derive(Clone)]
pub struct OpenTo(pub HeaderValue);

impl Config {
    pub fn new(store: Arc<dyn Store>, listen: SocketAddr, builtin: String) -> Config {
        let webhook_prefixes = Vec::new();
        Config {
            store,
            listen,
            builtin,
            tls: None,
            allow_plaintext: false,
            hosts: Vec::new(),
            origins: Vec::new(),
            proxies: Vec::new(),
            is_resident: false,
            open_registration: false,
            allow_requests: false,
            private: false,
            webhook_prefixes,
            webhook: None,
            source_prefixes: Vec::new(),
            find_commit: |_, _| Err("this coordinator runs no git".into()),
            find_lag: |_, _, _| None,
        }
    }
}

impl HostName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.0.eq_ignore_ascii_case(name.trim_end_matches('.'))
    }
}

impl FromStr for HostName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<HostName, Self::Err> {
        match text.parse::<Authority>() {
            Ok(authority) if authority.host() == text && !text.contains(['*', ',']) => {
                Ok(HostName(text.trim_end_matches('.').to_owned()))
            }
            _ => Err("write one name without a scheme or a port, as chess.example.org"),
        }
    }
}

impl Origin {
    pub(crate) fn is(&self, origin: &HeaderValue) -> bool {
        self.0.as_bytes().eq_ignore_ascii_case(origin.as_bytes())
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Origin, Self::Err> {
        let advice =
            "write one site without a path, as https://example.org or http://localhost:8080";
        let uri: Uri = text.parse().map_err(|_| advice)?;
        let (Some(scheme), Some(host), "/") = (uri.scheme_str(), uri.host(), uri.path()) else {
            return Err(advice);
        };
        if host.contains(['*', ',']) {
            return Err(advice);
        }
        // A browser leaves out the usual port.
        Ok(Origin(match (scheme, uri.port_u16()) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        }))
    }
}

impl Proxy {
    pub(crate) fn has(&self, address: IpAddr) -> bool {
        self.0.contains(&address.to_canonical())
    }
}

impl FromStr for Proxy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Proxy, Self::Err> {
        if let Ok(address) = text.parse::<IpAddr>() {
            return Ok(Proxy(address.into()));
        }
        match text.parse() {
            Ok(network) => Ok(Proxy(network)),
            Err(_) => Err("write an IP address or a network, as 10.0.0.5 or 10.0.0.0/8"),
        }
    }
}

#[allow(
    deprecated,
    reason = "the other provider, aws-lc, needs more than a C compiler to build everywhere"
)]
pub fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(tokio_rustls::rustls::crypto::ring::default_provider())
}
