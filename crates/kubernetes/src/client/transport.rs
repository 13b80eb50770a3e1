//! One request: its time-out, its retries, and the warnings in its reply.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    error::Error as StdError,
    io,
    time::Duration,
};

use backon::{ExponentialBuilder, Retryable};
use http::{HeaderValue, Response, header};
use kube::{Client, Config, client::Body, core::Status};
use slipway_module::{Failure, text};
use tokio::time::{Instant, timeout};

use super::{
    connector,
    error::{Cause, Error},
};

const USER_AGENT: &str = concat!("slipway/", env!("CARGO_PKG_VERSION"));
/// Above the 30 s that the server allows an admission webhook.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(40);
/// No retry starts later than this after the first attempt.
const RETRY_WINDOW: Duration = Duration::from_secs(30);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(50);
const MOST_RETRIES: usize = 5;

/// A request as kube's builders return it.
pub(super) type Request = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

pub(super) struct Transport {
    client: Client,
    /// The address without any user name or password, for messages.
    server: String,
    warnings: RefCell<BTreeSet<String>>,
}

impl Transport {
    pub(super) fn new(config: &Config, no_proxy: Option<&str>) -> Result<Self, Failure> {
        let authority = config.cluster_url.authority().map_or("", http::uri::Authority::as_str);
        Ok(Self {
            client: connector::client(config, no_proxy)?,
            server: authority.rsplit('@').next().unwrap_or_default().to_owned(),
            warnings: RefCell::default(),
        })
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        self.warnings.borrow().iter().cloned().collect()
    }

    /// Returns the reply's body. Writes are retried too: each is a create by name or carries a
    /// precondition, so none can take effect twice.
    pub(super) async fn send(&self, action: &str, request: Request) -> Result<Vec<u8>, Error> {
        let request = request.map_err(|error| Error::unworkable(action.to_owned(), error))?;
        let in_doubt = Cell::new(false);
        let attempt = || async {
            let whole = async { self.read(self.open(request.clone()).await?.into_body()).await };
            let reply = timeout(REQUEST_TIMEOUT, whole).await.unwrap_or_else(|_| {
                let why = format!("{} s passed", REQUEST_TIMEOUT.as_secs());
                Err(Cause::Interrupted { server: self.server.clone(), why })
            });
            reply.inspect_err(|cause| in_doubt.set(in_doubt.get() || cause.leaves_doubt()))
        };
        let window_end = Instant::now() + RETRY_WINDOW;
        let delays = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY_DELAY)
            .with_max_times(MOST_RETRIES)
            .with_jitter();
        attempt
            .retry(delays)
            .when(Cause::is_transient)
            .adjust(|cause, delay| {
                let asked = match cause {
                    Cause::Rejected { retry_after, .. } => retry_after.unwrap_or_default(),
                    _ => Duration::ZERO,
                };
                let left = window_end.saturating_duration_since(Instant::now());
                delay.map(|delay| delay.max(asked)).filter(|delay| *delay < left)
            })
            .await
            .map_err(|cause| Error { action: action.to_owned(), cause, in_doubt: in_doubt.get() })
    }

    /// One attempt, as far as the head of a successful reply.
    pub(super) async fn open(
        &self,
        mut request: http::Request<Vec<u8>>,
    ) -> Result<Response<Body>, Cause> {
        request.headers_mut().insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let sent = self.client.send(request.map(Body::from)).await;
        let response = sent.map_err(|error| self.cause_of(&error))?;
        let code = response.status();
        tracing::debug!("{method} {uri}: {code}");

        // A read's warning is about our choice of API, which the user cannot act on.
        if !method.is_safe() {
            let warnings = response.headers().get_all(header::WARNING).iter();
            self.warnings.borrow_mut().extend(warnings.filter_map(warning_text));
        }
        if code.is_success() {
            return Ok(response);
        }
        let retry_after = response
            .headers()
            .get(header::RETRY_AFTER)
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok().map(Duration::from_secs));
        let body = self.read(response.into_body()).await?;
        let status = serde_json::from_slice::<Status>(&body).ok().filter(Status::is_failure);
        Err(Cause::Rejected { code, status: status.map(Box::new), retry_after })
    }

    async fn read(&self, body: Body) -> Result<Vec<u8>, Cause> {
        body.collect_bytes().await.map(Vec::from).map_err(|error| self.cause_of(&error))
    }

    fn cause_of(&self, error: &kube::Error) -> Cause {
        let (server, why) = (self.server.clone(), text::root_cause(error));
        let connecting = |error: &(dyn StdError + 'static)| {
            error.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect)
        };
        if matches!(error, kube::Error::Auth(_)) {
            Cause::Unworkable(connector::without_output(error))
        } else if causes(error).any(<dyn StdError>::is::<rustls::Error>) {
            Cause::Untrusted { server, why }
        } else if causes(error).any(connecting) {
            Cause::Unreachable { server, why }
        } else {
            Cause::Interrupted { server, why }
        }
    }
}

/// The chain of an error, with the errors inside `io::Error`s, which `source` steps over.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// The header is `299 - "text"`, quoted much as JSON is.
fn warning_text(header: &HeaderValue) -> Option<String> {
    let text: String = serde_json::from_slice(header.as_bytes().strip_prefix(b"299 - ")?).ok()?;
    Some(format!("The API server warns: {text}"))
}
