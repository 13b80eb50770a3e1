//! Blocking HTTP for the clouds' JSON APIs.
//!
//! A [`Client`] sends one request with its time-out and retries. A [`Service`] adds a base address
//! and a token, which no reply can redirect elsewhere.

mod client;
mod proxy;
mod request;
mod service;
#[cfg(test)]
mod tests;
mod tls;

pub use self::{
    client::Client,
    request::{Reply, Request, escaped},
    service::{Credentials, Service},
};
