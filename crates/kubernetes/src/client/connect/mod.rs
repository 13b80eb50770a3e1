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
mod plugin_files;

use std::env;

use http::{HeaderMap, HeaderValue, Request, Response, header};
use hyper::body::Bytes;
use slipway_broker::{Digest, Link, Obtained, RelayedBody};
use slipway_http::{Pool, Route, SendError, Tls, USER_AGENT};

pub(super) use self::config::Config;
pub use self::options::Connection;
use self::{credentials::Credentials, plugin::Issued};

/// The connections to the server, with the credentials as they were when it was created.
pub(super) struct HttpClient {
    link: Link,
    own_pool: Pool,
    /// The server's URL, including any path prefix that the API is served under.
    base: String,
    headers: HeaderMap,
    issued: Option<Obtained<Issued>>,
}

pub(super) enum Body {
    Direct(slipway_http::Body),
    Relayed(RelayedBody),
}

impl HttpClient {
    /// `refused` is the client whose credentials the server no longer accepts.
    pub(super) fn new(config: &Config, refused: Option<&Self>) -> Result<Self, String> {
        let trust = Tls {
            skips_verification: config.cluster.insecure_skip_tls_verify == Some(true),
            authorities: config.cluster.authorities()?,
            ..Tls::default()
        };
        let tls = trust.load()?;
        let settings =
            Digest::of(&(config, &tls, config.user.exec.as_ref().map(|_| plugin::context())));
        let refused = refused.and_then(|it| it.issued.as_ref()).map(|it| &it.value);
        let Credentials { mut headers, certificate, key, issued } =
            Credentials::of(config, settings, refused)?;
        if headers.contains_key(header::AUTHORIZATION) || certificate.is_some() {
            trust.warn_if_unverified(&config.server);
        }
        let identity = Digest::of(&(settings, Vec::from_iter(&headers)));
        headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));

        let base = config.server.to_string().trim_end_matches('/').to_owned();
        let route = Route {
            server: base.clone(),
            server_name: config.cluster.tls_server_name.get().map(str::to_owned),
            proxy: config.proxy.as_ref().map(ToString::to_string),
            tls: tls.with_identity(certificate.as_ref(), key.as_ref())?,
            // kubectl reads the same variable.
            offers_http2: env::var_os("DISABLE_HTTP2").is_none_or(|it| it.is_empty()),
        };
        let own_pool = Pool::new(&route)?;
        Ok(Self { link: Link::new(route, identity), own_pool, base, headers, issued })
    }

    /// Names the server as this identity reaches it.
    pub(super) fn key(&self) -> Digest {
        self.link.key()
    }

    pub(super) fn reuses_credentials(&self) -> bool {
        self.issued.as_ref().is_some_and(|it| it.is_reused)
    }

    pub(super) async fn send(
        &self,
        request: Request<Vec<u8>>,
        may_use_broker: bool,
    ) -> Result<Response<Body>, SendError> {
        let mut request = request.map(Bytes::from);
        let url = format!("{}{}", self.base, request.uri()).parse::<http::Uri>();
        *request.uri_mut() = url.map_err(|error| SendError::Invalid(error.to_string()))?;
        request.headers_mut().extend(self.headers.clone());
        if may_use_broker && let Some(reply) = self.link.send(&request).await {
            return Ok(reply?.map(Body::Relayed));
        }
        Ok(Box::pin(self.own_pool.send(&request)).await?.map(Body::Direct))
    }
}

impl Body {
    /// Returns `None` at the end.
    pub(super) async fn chunk(&mut self) -> Result<Option<Bytes>, SendError> {
        match self {
            Self::Direct(body) => body.chunk().await,
            Self::Relayed(body) => body.chunk().await,
        }
    }
}
