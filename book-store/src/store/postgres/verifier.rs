//! Which servers to trust. PostgreSQL's manual makes certificates that libpq accepts and the web's rules do not:
//! a self-signed one that is marked as an authority, or one of version 1, each with its host only as the common name.

use std::{net::IpAddr, sync::Arc};

use rustls::{
    CertificateError, DigitallySignedStruct, Error, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key},
    pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime},
};
use x509_cert::{
    Certificate, TbsCertificate, Version,
    der::{Decode, Encode, oid::db::rfc4519::COMMON_NAME},
    ext::pkix::{BasicConstraints, NameConstraints, SubjectAltName, name::GeneralName},
};

#[derive(Debug)]
pub(super) struct Verifier {
    /// What the server's certificate is checked against.
    /// Without that the connection is encrypted, but to whoever answers.
    pub trust: Option<Trust>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
pub(super) struct Trust {
    pub web: Arc<WebPkiServerVerifier>,
    /// The user's own root certificates. `None` stands for the system's, to which the web's rules apply in full.
    pub own_roots: Option<Vec<CertificateDer<'static>>>,
    /// Whether there are lists of revoked certificates. Only `web` knows them.
    pub has_revocations: bool,
    pub checks_name: bool,
}

impl Verifier {
    /// Whether the root has signed this certificate. A certificate of version 1 has no extensions, so that is enough.
    fn is_signed_by(&self, shown: &Certificate, root: &CertificateDer, now: UnixTime) -> bool {
        let (Ok(root), Ok(signed)) = (parse(root), shown.tbs_certificate.to_der()) else {
            return false;
        };
        let root = root.tbs_certificate;
        let is_authority = root.version == Version::V1
            || matches!(root.get::<BasicConstraints>(), Ok(Some((_, basic))) if basic.ca);
        shown.tbs_certificate.version == Version::V1
            && shown.tbs_certificate.issuer == root.subject
            && is_authority
            && matches!(root.get::<NameConstraints>(), Ok(None))
            && check_dates(&root, now).is_ok()
            && has_signed(
                &root,
                self.algorithms.all,
                &signed,
                shown.signature.raw_bytes(),
            )
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else {
            return Ok(ServerCertVerified::assertion());
        };
        let by_the_web = trust
            .web
            .verify_server_cert(shown, intermediates, host, ocsp, now);
        let Some(roots) = &trust.own_roots else {
            return by_the_web;
        };
        let certificate = parse(shown)?;
        let is_trusted = |root: &CertificateDer| {
            root.as_ref() == shown.as_ref() || self.is_signed_by(&certificate, root, now)
        };
        match by_the_web {
            // The name is the last thing that it checks.
            Ok(_)
            | Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => {}
            Err(_) if !trust.has_revocations && roots.iter().any(is_trusted) => {
                check_dates(&certificate.tbs_certificate, now)?
            }
            Err(error) => return Err(error),
        }
        let host = host.to_str();
        if trust.checks_name && !is_named(&certificate.tbs_certificate, &host)? {
            let complaint = format!("the certificate is not valid for name {host:?}");
            return Err(Error::General(complaint));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let signer = parse(shown)?.tbs_certificate;
        for (scheme, algorithms) in self.algorithms.mapping {
            if *scheme == signature.scheme
                && has_signed(&signer, algorithms, message, signature.signature())
            {
                return Ok(HandshakeSignatureValid::assertion());
            }
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(shown)?.tbs_certificate.subject_public_key_info;
        let key = key.to_der().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(certificate: &CertificateDer) -> Result<Certificate, CertificateError> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)
}

fn has_signed(
    signer: &TbsCertificate,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = signer
        .subject_public_key_info
        .subject_public_key
        .raw_bytes();
    algorithms
        .iter()
        .any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

fn check_dates(fields: &TbsCertificate, now: UnixTime) -> Result<(), CertificateError> {
    if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet);
    }
    if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired);
    }
    Ok(())
}

/// The common name counts only where there is no alternative name of the host's kind.
fn is_named(fields: &TbsCertificate, host: &str) -> Result<bool, CertificateError> {
    let address = match host.parse() {
        Ok(IpAddr::V4(address)) => Some(address.octets().to_vec()),
        Ok(IpAddr::V6(address)) => Some(address.octets().to_vec()),
        Err(_) => None,
    };
    let alternatives = fields.get::<SubjectAltName>();
    let alternatives = alternatives.map_err(|_| CertificateError::BadEncoding)?;
    let mut has_its_kind = false;
    for name in alternatives.into_iter().flat_map(|(_, names)| names.0) {
        match name {
            GeneralName::DnsName(name) if matches(name.as_bytes(), host) => return Ok(true),
            GeneralName::IpAddress(name) if Some(name.as_bytes()) == address.as_deref() => {
                return Ok(true);
            }
            GeneralName::DnsName(_) => has_its_kind |= address.is_none(),
            GeneralName::IpAddress(_) => has_its_kind |= address.is_some(),
            _ => {}
        }
    }
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let common_name = attributes.find(|attribute| attribute.oid == COMMON_NAME);
    Ok(!has_its_kind && common_name.is_some_and(|name| matches(name.value.value(), host)))
}

/// A leading `*` stands for one label.
fn matches(name: &[u8], host: &str) -> bool {
    match (name.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => domain.eq_ignore_ascii_case(rest.as_bytes()),
        _ => name.eq_ignore_ascii_case(host.as_bytes()),
    }
}
