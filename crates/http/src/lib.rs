//! Code shared by the Kubernetes client and the REST client: TLS trust, proxy selection, error
//! classification, and retries.

mod error;
mod policy;
pub mod proxy;
pub mod retry;
mod tls;
mod url;
mod verifier;

pub use error::{Cause, Error, Rejection};
pub use policy::{Renewal, Repetition};
pub use tls::{Pem, Tls, crypto};
pub use url::host_of;

pub const USER_AGENT: &str = concat!("slipway/", env!("CARGO_PKG_VERSION"));
