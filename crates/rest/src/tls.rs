use std::sync::Arc;

use rustls::{
    crypto::CryptoProvider,
    pki_types::{CertificateDer, pem::PemObject},
};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

/// The files are read only if an `https` address is used.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    pub skips_verification: bool,
    /// A PEM file of authorities, in place of the system's.
    pub ca_file: Option<String>,
    pub certificate_file: Option<String>,
    /// If missing, the key is in the certificate's file.
    pub key_file: Option<String>,
}

impl Tls {
    pub(crate) fn config(&self) -> Result<TlsConfig, String> {
        let roots = match &self.ca_file {
            _ if self.skips_verification => Vec::new(),
            Some(path) => certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs.iter().map(owned).collect(),
        };
        let identity = self.certificate_file.as_ref().map(|path| {
            let key = key(self.key_file.as_ref().unwrap_or(path))?;
            Ok::<_, String>(ClientCert::new_with_certs(&certificates(path)?, key))
        });
        Ok(TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(crypto()))
            .disable_verification(self.skips_verification)
            .root_certs(RootCerts::Specific(roots.into()))
            .client_cert(identity.transpose()?)
            .build())
    }
}

/// The one provider that every binary links.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is what kube links")]
pub fn crypto() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn owned(der: &CertificateDer<'_>) -> Certificate<'static> {
    Certificate::from_der(der).to_owned()
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{path} cannot be read: {error}"))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

fn certificates(path: &str) -> Result<Vec<Certificate<'static>>, String> {
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(&read(path)?).flatten().map(|der| owned(&der)).collect();
    if found.is_empty() {
        Err(format!("{path} holds no certificate in PEM form"))
    } else {
        Ok(found)
    }
}

fn key(path: &str) -> Result<PrivateKey<'static>, String> {
    PrivateKey::from_pem(&read(path)?)
        .map_err(|_| format!("{path} holds no unencrypted key in PEM form"))
}
