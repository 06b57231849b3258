mod proxy;

use std::{error::Error, iter, time::Duration};

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

/// The port of an address that names neither a port nor a scheme.
pub const DEFAULT_PORT: u16 = 7070;

/// What every generated client is made from. It is cheap to clone.
pub type Connection = InterceptedService<Channel, Bearer>;

/// Adds a token to each call. It has no `Debug`, so that the token reaches no log.
#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    #[error("bad address {0:?}: write HOST:PORT, http://HOST:PORT or https://HOST:PORT")]
    Address(String),
    #[error("an address takes no user name or password: give the token on its own")]
    Credentials,
    #[error("the token holds characters that no token has: copy it again")]
    Token,
    #[error("the CA file holds no certificate in PEM form")]
    NoCertificate,
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    #[error("https_proxy must be an http:// proxy: change it, or name the coordinator in no_proxy")]
    Proxy,
}

/// A connection that is made at its first call, and made again whenever it breaks. A peer that
/// falls silent fails the calls under way within 15 seconds; a call has no deadline beyond that.
///
/// `ca` is a PEM certificate to trust besides the system's. Call this inside a tokio runtime.
pub fn connect(
    url: &str,
    token: Option<&str>,
    ca: Option<&[u8]>,
) -> Result<Connection, ConnectError> {
    let normal = normalize_url(url)?;
    let mut endpoint = Endpoint::from_shared(normal)
        .map_err(|_| ConnectError::Address(url.to_owned()))?
        .connect_timeout(Duration::from_secs(5))
        .tcp_nodelay(true)
        .http2_adaptive_window(true)
        .http2_keep_alive_interval(Duration::from_secs(5))
        .keep_alive_timeout(Duration::from_secs(10));
    if endpoint.uri().scheme_str() == Some("https") {
        endpoint = with_tls(endpoint, ca)?;
    }
    Ok(InterceptedService::new(
        proxy::channel(&endpoint)?,
        Bearer(token.map(header).transpose()?),
    ))
}

/// An address as people type it, as `SCHEME://HOST[:PORT]`.
pub fn normalize_url(typed: &str) -> Result<String, ConnectError> {
    if typed.contains('@') {
        return Err(ConnectError::Credentials);
    }
    let bad = || ConnectError::Address(typed.to_owned());
    let text = typed.trim().trim_end_matches('/').to_ascii_lowercase();
    let has_scheme = text.contains("://");
    let uri: Uri = if has_scheme {
        text
    } else {
        format!("http://{text}")
    }
    .parse()
    .map_err(|_| bad())?;
    let (Some(scheme @ ("http" | "https")), Some(authority), "/") =
        (uri.scheme_str(), uri.authority(), uri.path())
    else {
        return Err(bad());
    };
    let has_port = authority.as_str() != authority.host();
    if authority.host().is_empty()
        || has_port && authority.port().is_none()
        || uri.query().is_some()
    {
        return Err(bad());
    }
    let port = if has_port || has_scheme {
        String::new()
    } else {
        format!(":{DEFAULT_PORT}")
    };
    Ok(format!("{scheme}://{authority}{port}"))
}

/// A failed call in words: the peer's own, or the root cause when it was never reached.
pub fn describe(status: &Status) -> String {
    let text = status
        .source()
        .map_or_else(|| status.message().to_owned(), root_cause);
    if text.is_empty() {
        status.code().to_string()
    } else if text == "invalid peer certificate: UnknownIssuer" {
        "its certificate is from no issuer that this machine knows: get it from the operator, and add --ca FILE"
            .to_owned()
    } else {
        crate::printable(&text, crate::MAX_REASON_BYTES)
    }
}

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request
                .metadata_mut()
                .insert("authorization", header.clone());
        }
        Ok(request)
    }
}

fn header(token: &str) -> Result<AsciiMetadataValue, ConnectError> {
    let token = token.trim();
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(ConnectError::Token);
    }
    let mut header: AsciiMetadataValue = format!("Bearer {token}")
        .parse()
        .map_err(|_| ConnectError::Token)?;
    header.set_sensitive(true);
    Ok(header)
}

fn with_tls(endpoint: Endpoint, ca: Option<&[u8]>) -> Result<Endpoint, ConnectError> {
    let host = endpoint
        .uri()
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']']);
    let mut tls = ClientTlsConfig::new()
        .domain_name(host)
        .timeout(Duration::from_secs(10));
    if let Some(pem) = ca {
        if !String::from_utf8_lossy(pem).contains("-----BEGIN CERTIFICATE-----") {
            return Err(ConnectError::NoCertificate);
        }
        tls = tls.ca_certificate(Certificate::from_pem(pem));
    }
    let configured = match endpoint.clone().tls_config(tls.clone().with_native_roots()) {
        // A small container has no certificates of its own.
        Err(_) if ca.is_some() => endpoint.tls_config(tls),
        configured => configured,
    };
    configured.map_err(|error| ConnectError::Tls(root_cause(&error)))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_read_as_people_type_them() {
        for (typed, normal) in [
            ("localhost:7071", "http://localhost:7071"),
            (" Books.test ", "http://books.test:7070"),
            ("HTTPS://books.test/", "https://books.test"),
            ("[::1]", "http://[::1]:7070"),
            ("http://[::1]:9", "http://[::1]:9"),
        ] {
            assert_eq!(normalize_url(typed).as_deref(), Ok(normal));
        }
        for bad in [
            "",
            ":7070",
            "ftp://host",
            "host:port",
            "host:99999",
            "host/campaigns",
            "two words",
        ] {
            assert_eq!(
                normalize_url(bad),
                Err(ConnectError::Address(bad.to_owned()))
            );
        }
        assert_eq!(
            normalize_url("https://ann:secret@host"),
            Err(ConnectError::Credentials)
        );
    }
}
