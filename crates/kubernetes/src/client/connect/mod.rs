//! Builds an HTTP client from the connection options, the way kubectl would.
//!
//! kube's own client differs from kubectl on many real kubeconfigs, runs a credential plugin more
//! than once and without a time-out, and stalls each connection for 40 ms. Only its request
//! builders are used.

mod config;
mod credentials;
mod kubeconfig;
mod options;
mod plugin;
mod route;

use http::{HeaderMap, HeaderValue, Request, Response, header};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper_util::{client::legacy, rt::TokioExecutor};
use slipway_http::{Tls, USER_AGENT};
use tower::BoxError;

pub(super) use self::config::Config;
pub use self::options::Connection;
use self::{credentials::Credentials, route::Route};

/// A connection pool for the server, with the credentials as they were when it was created.
pub(super) struct HttpClient {
    pool: legacy::Client<Route, Full<Bytes>>,
    /// The server's URL, including any path prefix that the API is served under.
    base: String,
    headers: HeaderMap,
}

impl HttpClient {
    pub(super) fn new(config: &Config) -> Result<Self, String> {
        let Credentials { mut headers, certificate, key } = Credentials::of(config)?;
        headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        let skips_verification = config.cluster.insecure_skip_tls_verify == Some(true);
        let tls = Tls {
            skips_verification,
            authorities: config.cluster.authorities()?,
            certificate,
            key,
        };
        if headers.contains_key(header::AUTHORIZATION) || tls.certificate.is_some() {
            tls.warn_if_unverified(&config.server);
        }
        Ok(Self {
            pool: legacy::Builder::new(TokioExecutor::new()).build(route::to(config, &tls)?),
            base: config.server.to_string().trim_end_matches('/').to_owned(),
            headers,
        })
    }

    pub(super) async fn send(
        &self,
        mut request: Request<Vec<u8>>,
    ) -> Result<Response<Incoming>, BoxError> {
        *request.uri_mut() = format!("{}{}", self.base, request.uri()).parse()?;
        request.headers_mut().extend(self.headers.clone());
        Ok(self.pool.request(request.map(Full::from)).await?)
    }
}
