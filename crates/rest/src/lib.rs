//! Blocking HTTP for the clouds' JSON APIs.
//!
//! A [`Client`] sends one request with its time-out and retries. A [`Service`] adds a base address
//! and a token, which no reply can send elsewhere.

mod client;
mod error;
mod holds;
mod lenient;
mod pace;
mod proxy;
mod request;
mod service;
#[cfg(test)]
mod tests;
mod tls;

pub use client::Client;
pub use error::Error;
pub use holds::Holds;
pub use http::{Method, StatusCode};
pub use lenient::Lenient;
pub use pace::Pace;
pub use request::{Reply, Request, escaped};
pub use service::{Credentials, Service};
