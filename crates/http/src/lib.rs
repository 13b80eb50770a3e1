//! Code shared by the Kubernetes client, the REST client and the broker: TLS trust, proxy
//! selection, connections, error classification, and retries.

mod connection;
mod error;
mod policy;
mod pool;
pub mod proxy;
pub mod retry;
mod route;
mod send_error;
mod tls;
mod url;
mod verifier;

pub use connection::Body;
pub use error::{Cause, Error, Rejection};
pub use policy::{Renewal, Repetition};
pub use pool::Pool;
pub use route::Route;
pub use send_error::SendError;
pub use tls::{LoadedTls, Pem, Tls, crypto};
pub use url::host_of;

pub const USER_AGENT: &str = concat!("slipway/", env!("CARGO_PKG_VERSION"));
