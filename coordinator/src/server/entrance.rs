//! Which requests a port lets in, and whom it takes them to come from.
//!
//! Any page in a browser can send requests to the browser's own machine. It can even read the answers,
//! if its site points its own name at that machine (DNS rebinding). So a coordinator that is not meant
//! for the public answers only under its own names, and refuses what other sites' pages ask.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, HeaderValue, Method, Version, header, request::Parts, uri::Authority};
use evobook_api::ApiError;

use crate::settings::{Config, HostName, OpenTo, Origin, Proxy};

/// A request with one of these has come through a proxy.
const PROXY_HEADERS: [&str; 6] = [
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
    "forwarded",
    "via",
];

#[derive(Default)]
pub(super) struct Entrance {
    /// Whether the entrance is public under every name, since the operator has opened it and named none.
    is_open: bool,
    /// A browser checks the certificate, so no other site's name leads here.
    has_tls: bool,
    /// A proxy that adds no header may stand on this machine.
    expects_proxy: bool,
    hosts: Vec<HostName>,
    origins: Vec<Origin>,
    proxies: Vec<Proxy>,
}

impl Entrance {
    /// The entrance of the address that the operator has chosen.
    pub fn of(config: &Config) -> Entrance {
        let is_reachable = config.allow_plaintext || !config.listen.ip().is_loopback();
        Entrance {
            is_open: is_reachable && config.hosts.is_empty(),
            has_tls: config.tls.is_some(),
            expects_proxy: config.allow_plaintext
                || !config.hosts.is_empty()
                || !config.proxies.is_empty(),
            hosts: config.hosts.clone(),
            origins: config.origins.clone(),
            proxies: config.proxies.clone(),
        }
    }

    /// Whether many visitors may be behind a connection from this address.
    pub fn may_be_proxy(&self, address: IpAddr) -> bool {
        address.to_canonical().is_loopback() || self.is_named_proxy(address)
    }

    /// No browser speaks gRPC by itself, so the name that a real client uses is its own business.
    pub fn admit_call(&self, request: &Parts) -> Result<(), ApiError> {
        // A page's POST always has an `Origin`.
        let is_from_a_page =
            request.version != Version::HTTP_2 || request.headers.contains_key(header::ORIGIN);
        if is_from_a_page && !self.is_open {
            return Err(ApiError::Forbidden(
                "gRPC is for programs that speak HTTP/2, and not for a browser's pages".into(),
            ));
        }
        Ok(())
    }

    /// Gives the other sites whose pages may read the explorer API's answer.
    pub fn admit_page(&self, request: &Parts) -> Result<Option<OpenTo>, ApiError> {
        let host = host_of(request)?;
        let name = host.as_ref().map(Authority::host);
        let is_public_name = name.is_some_and(|name| {
            !is_loopback_name(name) && self.hosts.iter().any(|host| host.is(name))
        });
        if self.is_open || is_public_name {
            return Ok(Some(OpenTo(HeaderValue::from_static("*"))));
        }
        if let Some(name) = name
            && !self.has_tls
            && !is_loopback_name(name)
            && address_in(name).is_none()
        {
            return Err(ApiError::Forbidden(format!(
                "this coordinator does not answer to the name {name}: use localhost, or \
                 start `evobook serve` with --host and the name that your proxy has"
            )));
        }
        if let Some(origin) = request.headers.get(header::ORIGIN)
            && self.origins.iter().any(|allowed| allowed.is(origin))
        {
            return Ok(Some(OpenTo(origin.clone())));
        }
        if is_read_by_another_site(request, host.as_ref()) {
            return Err(ApiError::Forbidden(
                "this coordinator serves no other site's page: if that site is yours, start \
                 `evobook serve` with --allow-origin and its address"
                    .into(),
            ));
        }
        Ok(None)
    }

    /// The visitor's address. Each proxy appends to `X-Forwarded-For` the address that it heard
    /// from, and whatever stands before that may be the visitor's own invention.
    pub fn visitor_address(&self, connection: IpAddr, headers: &HeaderMap) -> IpAddr {
        let mut address = connection;
        if !self.may_be_proxy(connection) {
            return address;
        }
        let lines = headers.get_all("x-forwarded-for").iter();
        let entries = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
        for entry in entries.rev() {
            let Some(named) = str::from_utf8(entry).ok().and_then(address_in) else {
                break;
            };
            address = named;
            if !self.is_named_proxy(address) {
                break;
            }
        }
        address
    }

    /// Whether a program or a browser on this machine asks for itself.
    pub fn is_local(&self, connection: IpAddr, request: &Parts) -> bool {
        let is_forwarded = PROXY_HEADERS
            .iter()
            .any(|&name| request.headers.contains_key(name));
        let names_this_machine = match host_of(request) {
            Ok(Some(host)) => is_loopback_name(host.host()),
            Ok(None) => true,
            Err(_) => false,
        };
        connection.to_canonical().is_loopback()
            && names_this_machine
            && !is_forwarded
            && !self.expects_proxy
    }

    fn is_named_proxy(&self, address: IpAddr) -> bool {
        self.proxies.iter().any(|proxy| proxy.has(address))
    }
}

/// HTTP/1.0 needs none, but every browser sends one.
fn host_of(request: &Parts) -> Result<Option<Authority>, ApiError> {
    if let Some(authority) = request.uri.authority() {
        return Ok(Some(authority.clone()));
    }
    let Some(host) = request.headers.get(header::HOST) else {
        return Ok(None);
    };
    match Authority::try_from(host.as_bytes()) {
        Ok(authority) => Ok(Some(authority)),
        Err(_) => Err(ApiError::invalid("the header Host holds no host's name")),
    }
}

/// All of `.localhost` is reserved for loopback, so no site can have a name in it.
fn is_loopback_name(name: &str) -> bool {
    if let Some(address) = address_in(name) {
        return address.is_loopback();
    }
    let last_label = name.trim_end_matches('.').rsplit('.').next();
    last_label.is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
}

/// An IP address, with or without brackets and a port.
fn address_in(text: &str) -> Option<IpAddr> {
    let text = text.trim();
    let address = match text.parse::<SocketAddr>() {
        Ok(socket) => socket.ip(),
        Err(_) => text.trim_matches(['[', ']']).parse().ok()?,
    };
    Some(address.to_canonical())
}

/// A link that leads here is no read: it shows our own page, and tells its site nothing. Forms are
/// judged by the pages' gate, on every coordinator.
fn is_read_by_another_site(request: &Parts, host: Option<&Authority>) -> bool {
    if !request.method.is_safe() {
        return false;
    }
    let text = |name: &str| request.headers.get(name)?.to_str().ok();
    if let Some(site) = text("sec-fetch-site") {
        let is_link = request.method == Method::GET && text("sec-fetch-dest") == Some("document");
        return site != "same-origin" && site != "none" && !is_link;
    }
    let Some(origin) = text("origin") else {
        return false;
    };
    match (origin.split_once("://"), host) {
        (Some((_, site)), Some(host)) => host != site,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_proxy_is_believed_and_only_for_what_it_appended() {
        let entrance = Entrance {
            proxies: vec!["10.0.0.0/8".parse().unwrap()],
            ..Entrance::default()
        };
        for (connection, lines, expected) in [
            ("192.0.2.1", &["192.0.2.9"][..], "192.0.2.1"),
            ("127.0.0.1", &["192.0.2.9, 192.0.2.2"], "192.0.2.2"),
            ("127.0.0.1", &["192.0.2.9", "192.0.2.2:80"], "192.0.2.2"),
            ("127.0.0.1", &["192.0.2.9, 127.0.0.1"], "127.0.0.1"),
            ("127.0.0.1", &["192.0.2.9, unknown"], "127.0.0.1"),
            ("::1", &["[2001:db8::1]:80"], "2001:db8::1"),
            ("10.0.0.1", &["192.0.2.9,192.0.2.2,10.0.0.2"], "192.0.2.2"),
            ("::ffff:10.0.0.1", &["192.0.2.2"], "192.0.2.2"),
            ("10.0.0.1", &[], "10.0.0.1"),
        ] {
            let mut headers = HeaderMap::new();
            for line in lines {
                headers.append("x-forwarded-for", HeaderValue::from_static(line));
            }
            let found = entrance.visitor_address(connection.parse().unwrap(), &headers);
            assert_eq!(found.to_string(), expected, "{connection} {lines:?}");
        }
    }
}
