//! The address by which people reach a coordinator. It goes into their links and into the line that a volunteer pastes.
//!
//! The address that it listens on often will not do: nobody can connect to 0.0.0.0, and a certificate holds for a name.

use std::net::SocketAddr;

use evobook_coordinator::Config;
use rustls_pki_types::{CertificateDer, pem::PemObject};
use webpki::EndEntityCert;

/// What the settings say of the address, before the port is known.
pub struct PublicUrl {
    name: Option<String>,
    has_tls: bool,
    is_behind_a_proxy: bool,
}

impl PublicUrl {
    pub fn of(config: &Config) -> PublicUrl {
        let tls = config.tls.as_ref();
        let certified = tls.and_then(|tls| certified_name(&tls.certificate));
        let given = config.hosts.first().map(|host| host.as_str().to_owned());
        let has_a_proxy = config.listen.ip().is_loopback() || !config.proxies.is_empty();
        PublicUrl {
            is_behind_a_proxy: tls.is_none() && given.is_some() && has_a_proxy,
            name: certified.or(given),
            has_tls: tls.is_some(),
        }
    }

    pub fn on(self, listening: SocketAddr) -> String {
        let scheme = if self.has_tls { "https" } else { "http" };
        let is_everywhere = listening.ip().is_unspecified();
        let machine = || sysinfo::System::host_name().ok().filter(|_| is_everywhere);
        match self.name.or_else(machine) {
            Some(name) if self.is_behind_a_proxy => format!("https://{name}"),
            Some(name) => format!("{scheme}://{name}:{}", listening.port()),
            None => format!("{scheme}://{listening}"),
        }
    }
}

fn certified_name(chain: &[u8]) -> Option<String> {
    let first = CertificateDer::from_pem_slice(chain).ok()?;
    let certificate = EndEntityCert::try_from(&first).ok()?;
    let mut names = certificate.valid_dns_names();
    names.find(|name| !name.starts_with('*')).map(str::to_owned)
}
