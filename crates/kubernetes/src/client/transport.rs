//! One request: its time-out, its retries, and the warnings in its reply.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    error::Error as StdError,
    io,
    rc::Rc,
    time::Duration,
};

use backon::{ExponentialBuilder, Retryable};
use http::{HeaderValue, Response, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use kube::core::Status;
use slipway_module::{Failure, text};
use tokio::time::{Instant, timeout};

use super::{
    connect::{Config, Link},
    error::{Cause, Error},
    throttle::Throttle,
};

/// Above the 30 s that the server allows an admission webhook.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(40);
/// No retry starts later than this after the first attempt.
const RETRY_WINDOW: Duration = Duration::from_secs(30);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(50);
const MOST_RETRIES: usize = 5;
const LARGEST_REPLY: usize = 256 << 20;

/// A request as kube's builders return it.
pub(super) type Request = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

pub(super) struct Transport {
    config: Config,
    link: RefCell<Rc<Link>>,
    /// Whether the server has ever accepted the credentials, so that a 401 means they have expired.
    has_worked: Cell<bool>,
    /// The address, for messages.
    server: String,
    throttle: Throttle,
    warnings: RefCell<BTreeSet<String>>,
}

impl Transport {
    pub(super) fn new(config: Config) -> Result<Self, Failure> {
        let server = config.server.authority().map(ToString::to_string).unwrap_or_default();
        let link = Link::new(&config)
            .map_err(|why| Failure::new(format!("Cannot connect to {server}: {why}.")))?;
        Ok(Self {
            config,
            link: Rc::new(link).into(),
            has_worked: Cell::default(),
            server,
            throttle: Throttle::new(),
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
            let whole = async { self.read(self.open(&request).await?.into_body()).await };
            // Not reads: a watch's is left unpolled between waits, and would keep its slot.
            let is_read = request.method().is_safe();
            let whole =
                async { if is_read { whole.await } else { self.throttle.admit(whole).await } };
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
                // Added, so that requests that were refused together do not come back together.
                delay.map(|delay| delay + asked).filter(|delay| *delay < left)
            })
            .await
            .map_err(|cause| Error { action: action.to_owned(), cause, in_doubt: in_doubt.get() })
    }

    /// One attempt, as far as the head of a successful reply.
    pub(super) async fn open(
        &self,
        request: &http::Request<Vec<u8>>,
    ) -> Result<Response<Incoming>, Cause> {
        let link = self.link.borrow().clone();
        let mut response = self.exchange(&link, request).await?;
        if response.status() == StatusCode::UNAUTHORIZED && self.has_worked.get() {
            response = self.exchange(&*self.renewed(&link)?, request).await?;
        }
        let code = response.status();
        self.has_worked.set(self.has_worked.get() || code != StatusCode::UNAUTHORIZED);

        // A read's warning is about our choice of API, which the user cannot act on.
        if !request.method().is_safe() {
            let warnings = response.headers().get_all(header::WARNING).iter();
            self.warnings.borrow_mut().extend(warnings.filter_map(warning_text));
        }
        // A sign-in page comes with 200, and must not pass for a write that was carried out.
        let kind = response.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
        if code.is_success() && kind.is_some_and(|kind| kind.starts_with(b"application/json")) {
            return Ok(response);
        }
        let retry_after = response
            .headers()
            .get(header::RETRY_AFTER)
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok().map(Duration::from_secs));
        let body = self.read(response.into_body()).await?;
        let mut status = serde_json::from_slice::<Status>(&body).ok().filter(Status::is_failure);
        if let Some(status) = &mut status {
            status.message = text::one_line(&status.message);
        }
        Err(Cause::Rejected { code, status: status.map(Box::new), retry_after })
    }

    async fn exchange(
        &self,
        link: &Link,
        request: &http::Request<Vec<u8>>,
    ) -> Result<Response<Incoming>, Cause> {
        let response = link.send(request.clone()).await.map_err(|error| self.cause_of(&*error))?;
        tracing::debug!("{} {}: {}", request.method(), request.uri(), response.status());
        Ok(response)
    }

    /// Runs the credential plugin or reads the files again, unless another request just has.
    fn renewed(&self, stale: &Rc<Link>) -> Result<Rc<Link>, Cause> {
        let mut link = self.link.borrow_mut();
        if Rc::ptr_eq(&link, stale) {
            *link = Rc::new(Link::new(&self.config).map_err(Cause::Unworkable)?);
        }
        Ok(link.clone())
    }

    async fn read(&self, body: Incoming) -> Result<Vec<u8>, Cause> {
        let whole = Limited::new(body, LARGEST_REPLY).collect().await;
        whole.map(|whole| whole.to_bytes().into()).map_err(|error| self.cause_of(&*error))
    }

    fn cause_of(&self, error: &(dyn StdError + 'static)) -> Cause {
        let (server, why) = (self.server.clone(), text::root_cause(error));
        let connecting = |error: &(dyn StdError + 'static)| {
            error.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect)
        };
        if causes(error).any(<dyn StdError>::is::<rustls::Error>) {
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
