//! An administrator's key and certificate.

use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use x509_parser::{parse_x509_certificate, time::ASN1Time};

/// A certificate is renewed in the last tenth of its lifetime, but no earlier than this before it
/// expires.
const MAX_RENEWAL_SECONDS: i64 = 30 * 24 * 60 * 60;

/// A private key and its signing request. The key stays on this machine: Magnum sees only the
/// request.
pub(crate) struct Identity {
    pub(crate) key: String,
    pub(crate) signing_request: String,
}

impl Identity {
    pub(crate) fn generate() -> Result<Self, rcgen::Error> {
        let key = KeyPair::generate()?;
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, "admin");
        params.distinguished_name.push(DnType::OrganizationName, "system:masters");
        Ok(Self {
            signing_request: params.serialize_request(&key)?.pem()?,
            key: key.serialize_pem(),
        })
    }
}

/// Both arguments are in PEM.
pub(crate) fn is_issued_by(certificate: &[u8], authority: &str) -> bool {
    let verify = || {
        let own = CertificateDer::from_pem_slice(certificate).ok()?;
        let issuer = CertificateDer::from_pem_slice(authority.as_bytes()).ok()?;
        let (_, issuer) = parse_x509_certificate(&issuer).ok()?;
        parse_x509_certificate(&own).ok()?.1.verify_signature(Some(issuer.public_key())).ok()
    };
    verify().is_some()
}

/// All three arguments are in PEM. The error is a phrase that describes the credentials in a diff.
pub(crate) fn check(certificate: &[u8], key: &[u8], authority: &str) -> Result<(), &'static str> {
    const UNREADABLE: &str = "missing or unreadable";
    let own = CertificateDer::from_pem_slice(certificate).map_err(|_| UNREADABLE)?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| UNREADABLE)?;
    let (_, parsed) = parse_x509_certificate(&own).map_err(|_| UNREADABLE)?;

    if !is_issued_by(certificate, authority) {
        return Err("not signed for this cluster");
    }
    CertifiedKey::from_der(vec![own.clone()], key, &slipway_cloud::crypto())
        .map_err(|_| "with the wrong key")?;
    let validity = parsed.validity();
    let life = validity.not_after.timestamp() - validity.not_before.timestamp();
    let left = validity.not_after.timestamp() - ASN1Time::now().timestamp();
    if left > MAX_RENEWAL_SECONDS.min(life / 10) { Ok(()) } else { Err("expired, or nearly") }
}
