//! What the Kubernetes client and the REST client share: whom to trust, and when to use a proxy.

pub mod proxy;
mod tls;
mod verifier;

pub use tls::{Pem, Tls, crypto};

/// The host of a URL, without the brackets of an IPv6 address.
pub fn host_of(url: &http::Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}
