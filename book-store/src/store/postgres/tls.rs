//! libpq's settings for TLS.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, RootCertStore, SupportedProtocolVersion,
    client::WebPkiServerVerifier,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
    version::{TLS12, TLS13},
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    settings::{Settings, bad, unreadable},
    verifier::{Trust, Verifier},
};
use crate::StoreError;

const MODES: [&str; 6] = [
    "disable",
    "allow",
    "prefer",
    "require",
    "verify-ca",
    "verify-full",
];
const VERSIONS: [&str; 4] = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];

pub(super) struct Tls {
    pub first: SslMode,
    /// Tried if the server refuses the first way.
    pub second: Option<SslMode>,
    pub connector: MakeRustlsConnect,
}

impl Tls {
    /// A Unix socket has no TLS, so no file is read unless some host `is_on_a_network`.
    pub fn of(settings: &Settings, is_on_a_network: bool) -> Result<Tls, StoreError> {
        let trusts_system = settings.get("sslrootcert") == Some("system");
        let usual = if trusts_system {
            "verify-full"
        } else {
            "prefer"
        };
        let mode = settings.choice("sslmode", &MODES)?.unwrap_or(usual);
        let (first, second) = match mode {
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            _ => (SslMode::Require, None),
        };
        if first != SslMode::Require {
            if trusts_system {
                return Err(bad("sslrootcert=system needs sslmode=verify-full"));
            }
            if settings.get("sslnegotiation") == Some("direct") {
                return Err(bad(
                    "sslnegotiation=direct needs sslmode=require or stricter",
                ));
            }
        }
        let is_used = is_on_a_network && mode != "disable";
        let verifier = Verifier {
            trust: if is_used {
                trust(settings, mode)?
            } else {
                None
            },
            algorithms: provider().signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&versions(settings)?)
            .map_err(|_| bad("the limits on the TLS version leave neither TLSv1.2 nor TLSv1.3"))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let sends_certificate =
            settings.choice("sslcertmode", &["allow", "disable"])? != Some("disable");
        let mut config = match settings.file("sslcert", "postgresql.crt") {
            Some(certificate) if is_used && sends_certificate => {
                let own = own_certificate(settings, &certificate)?;
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own)))
            }
            _ => builder.with_no_client_auth(),
        };
        config.enable_sni = settings.get("sslsni") != Some("0");
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Tls {
            first,
            second,
            connector: MakeRustlsConnect::new(config),
        })
    }
}

/// What the server's certificate is checked against, or `None` where any certificate will do.
fn trust(settings: &Settings, mode: &str) -> Result<Option<Trust>, StoreError> {
    let own_roots = match settings.file("sslrootcert", "root.crt") {
        Some(path) if path == Path::new("system") => None,
        Some(path) => Some(read_all::<CertificateDer>("sslrootcert", &path)?),
        // libpq would refuse. The system's roots are as safe, with the host's name always checked.
        None if mode.starts_with("verify") => None,
        None => return Ok(None),
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &own_roots {
        Some(own) => own.clone(),
        None => rustls_native_certs::load_native_certs().certs,
    });
    settings.refuse(
        "sslcrldir",
        "put the lists in one file, and name it as sslcrl",
    )?;
    let revoked = match settings.file("sslcrl", "root.crl") {
        Some(path) => read_all::<CertificateRevocationListDer>("sslcrl", &path)?,
        None => Vec::new(),
    };
    let has_revocations = !revoked.is_empty();
    let web = WebPkiServerVerifier::builder_with_provider(roots.into(), provider())
        .with_crls(revoked)
        .enforce_revocation_expiration()
        .build()
        .map_err(|error| {
            bad(&format!(
                "cannot verify servers by sslrootcert and sslcrl: {error}"
            ))
        })?;
    Ok(Some(Trust {
        web,
        own_roots,
        has_revocations,
        checks_name: mode == "verify-full",
    }))
}

fn own_certificate(settings: &Settings, certificate: &Path) -> Result<CertifiedKey, StoreError> {
    let chain = read_all("sslcert", certificate)?;
    let path: PathBuf = settings
        .file("sslkey", "postgresql.key")
        .ok_or_else(|| unreadable("sslcert", certificate, "name its key as sslkey"))?;
    #[cfg(unix)]
    if let Ok(found) = path.metadata() {
        use std::os::unix::fs::MetadataExt;
        // Root may lend a key to a group, as a container's secrets do.
        let forbidden = if found.uid() == 0 { 0o037 } else { 0o077 };
        if found.mode() & forbidden != 0 {
            let cause = "others can read it, so run `chmod 600` on it";
            return Err(unreadable("sslkey", &path, cause));
        }
    }
    let key = PrivateKeyDer::from_pem_file(&path).map_err(|error| {
        unreadable(
            "sslkey",
            &path,
            format!("{error}; it must be PEM, and not encrypted"),
        )
    })?;
    let key = provider().key_provider.load_private_key(key);
    let key = key.map_err(|error| unreadable("sslkey", &path, error))?;
    Ok(CertifiedKey::new(chain, key))
}

fn versions(settings: &Settings) -> Result<Vec<&'static SupportedProtocolVersion>, StoreError> {
    // The names sort as the versions do.
    let least = settings.choice("ssl_min_protocol_version", &VERSIONS)?;
    let most = settings.choice("ssl_max_protocol_version", &VERSIONS)?;
    let allowed = least.unwrap_or("TLSv1.2")..=most.unwrap_or("TLSv1.3");
    let mut versions = Vec::new();
    for (name, version) in [("TLSv1.3", &TLS13), ("TLSv1.2", &TLS12)] {
        if allowed.contains(&name) {
            versions.push(version);
        }
    }
    Ok(versions)
}

/// libpq passes over a file that is named and missing, and then checks less than it was asked to.
fn read_all<T: PemObject>(keyword: &str, path: &Path) -> Result<Vec<T>, StoreError> {
    let items: Vec<T> = T::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable(keyword, path, error))?;
    if items.is_empty() {
        return Err(unreadable(keyword, path, "it holds no PEM of that kind"));
    }
    Ok(items)
}

#[allow(
    deprecated,
    reason = "the other provider, aws-lc, needs more than a C compiler to build everywhere"
)]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
