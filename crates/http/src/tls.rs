//! Builds a client's TLS configuration from PEM certificates and keys.

use std::{borrow::Cow, path::PathBuf, sync::Arc};

use rustls::{
    ClientConfig, InconsistentKeys,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};
use serde::{Deserialize, Serialize};
use slipway_module::{input, text};

use crate::verifier::Verifier;

#[derive(Clone)]
pub enum Pem {
    File(PathBuf),
    Text(String),
}

impl From<&str> for Pem {
    fn from(path_or_contents: &str) -> Self {
        if path_or_contents.contains("-----BEGIN ") {
            Self::Text(path_or_contents.to_owned())
        } else {
            Self::File(path_or_contents.into())
        }
    }
}

#[derive(Clone, Default)]
pub struct Tls {
    pub skips_verification: bool,
    /// Replaces the system's certificate authorities, unless it is blank.
    pub authorities: Option<Pem>,
    pub certificate: Option<Pem>,
    /// If this is `None`, the key is read from the certificate's PEM.
    pub key: Option<Pem>,
}

/// The contents of a [`Tls`], which no longer depend on any file. The default trusts nothing.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub struct LoadedTls {
    skips_verification: bool,
    authorities: Vec<Der>,
    identity: Option<Identity>,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
struct Identity {
    chain: Vec<Der>,
    key: Der,
}

type Der = Vec<u8>;

/// The only crypto provider that the binaries link.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is small and builds anywhere"
)]
pub fn crypto() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Tls {
    /// Call this before sending credentials to the URL.
    pub fn warn_if_unverified(&self, url: &http::Uri) {
        if self.skips_verification && url.scheme_str() == Some("https") {
            slipway_module::warn(format!(
                "The certificate of {} is not verified, so the credentials go to whoever answers \
                 there. Set validate_certs: true, and ca_cert if a private authority signed it. \
                 In AWX, a credential needs both Verify SSL and its certificate authority.",
                crate::host_of(url),
            ));
        }
    }

    /// Reads the files on every call, so that renewed certificates are picked up.
    pub fn load(&self) -> Result<LoadedTls, String> {
        let authorities = if self.skips_verification { Vec::new() } else { self.trusted()? };
        LoadedTls { skips_verification: self.skips_verification, authorities, identity: None }
            .with_identity(self.certificate.as_ref(), self.key.as_ref())
    }

    fn trusted(&self) -> Result<Vec<Der>, String> {
        const WHAT: &str = "certificate authority";
        if let Some(pem) = &self.authorities {
            let text = pem.text(WHAT)?;
            // Older AWX writes an empty file for a credential that has no certificate authority.
            if !text.trim().is_empty() {
                return certificates_in(&text, &pem.name(WHAT));
            }
        }
        Ok(rustls_native_certs::load_native_certs().certs.iter().map(|it| it.to_vec()).collect())
    }
}

impl LoadedTls {
    pub fn with_identity(
        self,
        certificate: Option<&Pem>,
        key: Option<&Pem>,
    ) -> Result<Self, String> {
        let identity = certificate.map(|it| Identity::load(it, key.unwrap_or(it))).transpose()?;
        Ok(Self { identity, ..self })
    }

    pub fn config(&self) -> Result<ClientConfig, String> {
        let crypto = Arc::new(crypto());
        let authorities = (!self.skips_verification).then(|| certificates(&self.authorities));
        let builder = ClientConfig::builder_with_provider(crypto.clone())
            .with_safe_default_protocol_versions()
            .map_err(|error| text::root_cause(&error))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier::new(authorities, &crypto)));
        let Some(identity) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key = identity.certified_key().ok_or("the client key cannot be used")?;
        Ok(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))))
    }
}

impl Identity {
    fn load(certificate: &Pem, key: &Pem) -> Result<Self, String> {
        const WHAT: &str = "client certificate";
        let chain = certificates_in(&certificate.text(WHAT)?, &certificate.name(WHAT))?;
        let name = key.name("client key");
        let der = PrivateKeyDer::from_pem_slice(key.text("client key")?.as_bytes())
            .map_err(|_| format!("{name} holds no unencrypted key in PEM form"))?;
        let identity = Self { chain, key: der.secret_der().to_vec() };
        let certified = identity.certified_key().ok_or_else(|| {
            format!("{name} is not RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519")
        })?;
        match certified.keys_match() {
            Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => {
                Err(format!("{name} does not belong to the client certificate"))
            }
            // Leave other checks of the certificate to the server: rustls cannot parse X.509 v1.
            _ => Ok(identity),
        }
    }

    fn certified_key(&self) -> Option<CertifiedKey> {
        let key = PrivateKeyDer::try_from(self.key.clone()).ok()?;
        let signer = crypto().key_provider.load_private_key(key).ok()?;
        Some(CertifiedKey::new(certificates(&self.chain), signer))
    }
}

fn certificates(all: &[Der]) -> Vec<CertificateDer<'static>> {
    all.iter().cloned().map(CertificateDer::from).collect()
}

impl Pem {
    fn name(&self, what: &str) -> String {
        match self {
            Self::File(path) => format!("the {what} {}", input::quotable(&path.to_string_lossy())),
            Self::Text(_) => format!("the {what}"),
        }
    }

    fn text(&self, what: &str) -> Result<Cow<'_, str>, String> {
        match self {
            Self::File(path) => input::file(path)
                .map(Cow::from)
                .map_err(|error| format!("{} cannot be read: {error}", self.name(what))),
            Self::Text(text) => Ok(text.into()),
        }
    }
}

fn certificates_in(text: &str, name: &str) -> Result<Vec<Der>, String> {
    let found = CertificateDer::pem_slice_iter(text.as_bytes()).flatten();
    let found: Vec<Der> = found.map(|it| it.to_vec()).collect();
    if found.is_empty() {
        return Err(format!("{name} holds no certificate in PEM form"));
    }
    Ok(found)
}
