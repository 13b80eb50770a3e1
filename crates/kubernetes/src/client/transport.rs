//! Sends one request with its timeout and retries, and reports the warnings in its reply.

use std::{cell::RefCell, rc::Rc, time::Duration};

use http::{HeaderValue, Response, header};
use slipway_broker::Digest;
use slipway_http::{Cause, Error, Rejection, Renewal, Repetition, retry};
use slipway_module::{Failure, clock, warn};
use tokio::time::timeout;

use super::{
    connect::{Body, Config, HttpClient},
    error,
    throttle::Throttle,
};

/// Longer than the 30 s that the server allows an admission webhook.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(40);
const MAX_REPLY_BYTES: usize = 256 << 20;

/// A request as kube's builders return it.
pub(super) type Request = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

pub(super) fn built(request: http::request::Builder, body: Vec<u8>) -> Request {
    request.body(body).map_err(kube::core::request::Error::BuildRequest)
}

/// A request with this extension expects plain text instead of JSON.
#[derive(Clone)]
pub(super) struct PlainText;

/// An extension that lets a request other than a read go through the broker. Without it, the task
/// makes its own connection.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relayable {
    DryRun,
    /// The caller handles [`Cause::BrokerLost`] by observing again, which shows whether the write
    /// took effect.
    Observable,
}

pub(super) fn relayable(request: Request, how: Option<Relayable>) -> Request {
    let mut request = request?;
    how.and_then(|how| request.extensions_mut().insert(how));
    Ok(request)
}

pub(super) struct Transport {
    config: Config,
    client: RefCell<Rc<HttpClient>>,
    renewal: Renewal,
    /// The address, for messages.
    server: String,
    throttle: Throttle,
}

impl Transport {
    pub(super) fn new(config: Config) -> Result<Self, Failure> {
        let server = config.server.authority().map(ToString::to_string).unwrap_or_default();
        let client = HttpClient::new(&config, None)
            .map_err(|why| Failure::new(format!("Cannot connect to {server}: {why}.")))?;
        Ok(Self {
            config,
            renewal: Renewal::new(client.reuses_credentials()),
            client: Rc::new(client).into(),
            server,
            throttle: Throttle::new(),
        })
    }

    /// Names the server as this identity reaches it.
    pub(super) fn key(&self) -> Digest {
        self.client.borrow().key()
    }

    /// Returns the reply's body. Writes are retried too: each is a create by name or carries a
    /// precondition, so none can take effect twice.
    pub(super) async fn send(&self, action: &str, request: Request) -> Result<Vec<u8>, Error> {
        // A warning on a read concerns Slipway's choice of API, which the user cannot act on.
        let is_write = request.as_ref().is_ok_and(|it| !it.method().is_safe());
        let reply = self.send_for_reply(action, request, Repetition::Harmless).await?;
        for warning in warnings_in(&reply).filter(|_| is_write) {
            warn(format!("The API server warns: {warning}"));
        }
        Ok(reply.into_body())
    }

    pub(super) async fn send_for_reply(
        &self,
        action: &str,
        request: Request,
        repetition: Repetition,
    ) -> Result<Response<Vec<u8>>, Error> {
        let request = request.map_err(|error| Error::invalid(action, error))?;
        retry::on_tokio(action, repetition, async || self.attempt(&request, REQUEST_TIMEOUT).await)
            .await
    }

    /// Reads without retries, for information that is not worth waiting for.
    pub(super) async fn send_once(
        &self,
        action: &str,
        request: Request,
        limit: Duration,
    ) -> Result<Vec<u8>, Error> {
        let request = request.map_err(|error| Error::invalid(action, error))?;
        let reply = self.attempt(&request, limit).await.map(Response::into_body);
        reply.map_err(|cause| Error { action: action.to_owned(), cause, in_doubt: false })
    }

    async fn attempt(
        &self,
        request: &http::Request<Vec<u8>>,
        limit: Duration,
    ) -> Result<Response<Vec<u8>>, Cause> {
        let once = async || {
            let (head, body) = self.open(request).await?.into_parts();
            Ok(Response::from_parts(head, self.read(body).await?))
        };
        let is_write = request.extensions().get() == Some(&Relayable::Observable);
        let whole = async {
            loop {
                match once().await {
                    Err(Cause::BrokerLost) if is_write => {
                        retry::let_arrive().await;
                        return Err(Cause::BrokerLost);
                    }
                    // The next request goes without the broker.
                    Err(Cause::BrokerLost) => {}
                    reply => return reply,
                }
            }
        };
        // Reads are not throttled: a watch's re-read is not polled between waits, so
        // it would hold on to its slot.
        let is_read = request.method().is_safe();
        let whole = async { if is_read { whole.await } else { self.throttle.admit(whole).await } };
        timeout(clock::in_real_time(limit), whole).await.unwrap_or_else(|_| {
            let why = format!("{} s passed", limit.as_secs());
            Err(Cause::Interrupted { server: self.server.clone(), why })
        })
    }

    /// Makes one attempt, and returns a successful reply without reading its body.
    pub(super) async fn open(
        &self,
        request: &http::Request<Vec<u8>>,
    ) -> Result<Response<Body>, Cause> {
        let client = self.client.borrow().clone();
        let mut response = self.exchange(&client, request).await?;
        if self.renewal.is_due_after(response.status()) {
            response = self.exchange(&*self.renewed(&client)?, request).await?;
        }

        // A login page has status 200, and must not be mistaken for a successful write.
        let media_type = response.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
        let is_expected = match request.extensions().get::<PlainText>() {
            // An empty log has no type.
            Some(_) => media_type.is_none_or(|it| it.starts_with(b"text/plain")),
            None => media_type.is_some_and(|it| it.starts_with(b"application/json")),
        };
        if response.status().is_success() && is_expected {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let body = self.read(body).await?;
        let rejection = Rejection::new(self.server.clone(), head.status, &head.headers, &body);
        Err(error::explained(rejection, head.status))
    }

    async fn exchange(
        &self,
        client: &HttpClient,
        request: &http::Request<Vec<u8>>,
    ) -> Result<Response<Body>, Cause> {
        let may_use_broker =
            request.method().is_safe() || request.extensions().get::<Relayable>().is_some();
        let response = client.send(request.clone(), may_use_broker).await;
        let response = response.map_err(|error| error.at(&self.server))?;
        tracing::debug!("{} {}: {}", request.method(), request.uri(), response.status());
        Ok(response)
    }

    /// Runs the credential plugin or reads the files again, unless another request just did so.
    fn renewed(&self, stale: &Rc<HttpClient>) -> Result<Rc<HttpClient>, Cause> {
        let mut client = self.client.borrow_mut();
        if Rc::ptr_eq(&client, stale) {
            *client = Rc::new(HttpClient::new(&self.config, Some(stale)).map_err(Cause::Invalid)?);
        }
        Ok(client.clone())
    }

    async fn read(&self, mut body: Body) -> Result<Vec<u8>, Cause> {
        let mut whole = Vec::new();
        while let Some(chunk) = body.chunk().await.map_err(|error| error.at(&self.server))? {
            if whole.len() + chunk.len() > MAX_REPLY_BYTES {
                let why = format!("it is over {} MiB", MAX_REPLY_BYTES >> 20);
                return Err(Cause::Interrupted { server: self.server.clone(), why });
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole)
    }
}

/// Each header is `299 - "text"`, quoted much as JSON is.
pub(super) fn warnings_in<B>(reply: &Response<B>) -> impl Iterator<Item = String> {
    let headers = reply.headers().get_all(header::WARNING).iter();
    headers.filter_map(|it| serde_json::from_slice(it.as_bytes().strip_prefix(b"299 - ")?).ok())
}
