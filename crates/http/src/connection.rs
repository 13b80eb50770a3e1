//! One connection, over HTTP/2 or HTTP/1.1, and the requests that are in flight on it.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    io,
    pin::Pin,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use futures_util::future::Either;
use http::{HeaderValue, Request, Response, header, uri::Authority};
use http_body_util::{BodyExt, Full};
use hyper::{
    body::{Bytes, Incoming},
    client::conn::{http1, http2},
};
use hyper_util::{
    client::legacy::connect::Connection as _,
    rt::{TokioExecutor, TokioTimer},
};

use crate::{
    SendError,
    route::{KEEP_ALIVE, Stream},
    send_error::causes,
};

const STREAM_WINDOW: u32 = 4 << 20;
/// More than the windows of the API server's 100 streams, so a slow reader holds up no other.
const CONNECTION_WINDOW: u32 = 1 << 30;

/// How many streams the server allows on one connection, as far as that is known.
pub(crate) type StreamLimit = Arc<AtomicUsize>;

pub(crate) struct Connection {
    sender: RefCell<Sender>,
    capacity: StreamLimit,
    has_answered: Cell<bool>,
    is_retired: Cell<bool>,
}

enum Sender {
    Http1(http1::SendRequest<Full<Bytes>>),
    Http2(http2::SendRequest<Full<Bytes>>),
}

pub(crate) struct Unanswered {
    pub(crate) error: hyper::Error,
    /// If this is false, the server has certainly not acted on the request.
    pub(crate) may_have_applied: bool,
}

/// A reply's body. Its request counts against the connection's capacity until this is dropped.
pub struct Body {
    incoming: Incoming,
    _connection: Rc<Connection>,
}

impl Connection {
    pub(crate) async fn start(stream: Stream, limit: StreamLimit) -> Result<Self, hyper::Error> {
        let (sender, capacity) = if stream.connected().is_negotiated_h2() {
            (start_http2(stream, limit.clone()).await?, limit)
        } else {
            let (sender, driver) = http1::handshake(stream).await?;
            tokio::spawn(driver);
            (Sender::Http1(sender), Arc::new(1.into()))
        };
        let (has_answered, is_retired) = Default::default();
        Ok(Self { sender: sender.into(), capacity, has_answered, is_retired })
    }

    pub(crate) fn is_http2(&self) -> bool {
        matches!(*self.sender.borrow(), Sender::Http2(_))
    }

    pub(crate) fn has_answered(&self) -> bool {
        self.has_answered.get()
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.is_retired.get()
    }

    /// The pool holds one reference, and each request in flight holds another.
    pub(crate) fn in_flight(self: &Rc<Self>) -> usize {
        Rc::strong_count(self) - 1
    }

    /// A request over the limit would queue behind watches, which can last a minute.
    pub(crate) fn has_room(self: &Rc<Self>) -> bool {
        self.in_flight() < self.capacity.load(Relaxed).max(1)
    }

    pub(crate) async fn send(
        self: &Rc<Self>,
        request: Request<Bytes>,
    ) -> Result<Response<Body>, Unanswered> {
        let reply = self.exchange(request.map(Full::new)).await.inspect_err(|unanswered| {
            // The reset of one stream leaves the connection usable.
            let is_reset = unanswered.of_http2().is_some_and(h2::Error::is_reset);
            self.is_retired.set(self.is_retired() || !is_reset);
        })?;
        self.has_answered.set(true);
        Ok(reply.map(|incoming| Body { incoming, _connection: self.clone() }))
    }

    async fn exchange(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, Unanswered> {
        let ready = poll_fn(|cx| match &mut *self.sender.borrow_mut() {
            Sender::Http1(sender) => sender.poll_ready(cx),
            Sender::Http2(sender) => sender.poll_ready(cx),
        });
        ready.await.map_err(|error| Unanswered { error, may_have_applied: false })?;
        let reply = match &mut *self.sender.borrow_mut() {
            Sender::Http1(sender) => Either::Left(sender.try_send_request(for_http1(request))),
            Sender::Http2(sender) => Either::Right(sender.try_send_request(request)),
        };
        reply.await.map_err(|mut failed| {
            let may_have_applied = failed.take_message().is_none();
            let mut unanswered = Unanswered { error: failed.into_error(), may_have_applied };
            unanswered.may_have_applied &= !unanswered.of_http2().is_some_and(is_unprocessed);
            unanswered
        })
    }
}

impl Unanswered {
    /// Whether the server, or something in front of it, agreed to HTTP/2 but cannot speak it.
    pub(crate) fn rules_out_http2(&self) -> bool {
        self.of_http2().is_some_and(|error| {
            error.is_library() && error.is_go_away()
                || error.reason() == Some(h2::Reason::HTTP_1_1_REQUIRED)
        })
    }

    /// In TLS 1.3, a server refuses a client's certificate only after the handshake. h2 keeps
    /// nothing of that error but its kind.
    pub(crate) fn is_tls_alert(&self) -> bool {
        let mut kinds =
            causes(&self.error).filter_map(|it| Some(it.downcast_ref::<io::Error>()?.kind()));
        kinds.any(|kind| kind == io::ErrorKind::InvalidData)
    }

    fn of_http2(&self) -> Option<&h2::Error> {
        causes(&self.error).find_map(|cause| cause.downcast_ref())
    }
}

impl Body {
    /// Returns `None` at the end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, SendError> {
        let frame = self.incoming.frame().await.transpose();
        let frame = frame.map_err(|error| SendError::after_sending(&error))?;
        Ok(frame.and_then(|frame| frame.into_data().ok()))
    }
}

async fn start_http2(stream: Stream, limit: StreamLimit) -> Result<Sender, hyper::Error> {
    let (sender, mut driver) = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEP_ALIVE)
        .keep_alive_timeout(KEEP_ALIVE)
        .keep_alive_while_idle(true)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .initial_max_send_streams(limit.load(Relaxed))
        .handshake(stream)
        .await?;
    tokio::spawn(poll_fn(move |cx| {
        limit.store(driver.current_max_send_streams(), Relaxed);
        Pin::new(&mut driver).poll(cx)
    }));
    Ok(Sender::Http2(sender))
}

/// The cases of RFC 9113, section 8.7. A GOAWAY fails only the streams that it leaves out.
fn is_unprocessed(error: &h2::Error) -> bool {
    error.is_remote()
        && match error.reason() {
            Some(h2::Reason::NO_ERROR) => error.is_go_away(),
            Some(h2::Reason::REFUSED_STREAM | h2::Reason::HTTP_1_1_REQUIRED) => true,
            _ => false,
        }
}

/// HTTP/1.1 has the host in a header, and only the path in the request line.
fn for_http1<B>(mut request: Request<B>) -> Request<B> {
    let url = std::mem::take(request.uri_mut());
    let usual_port = if url.scheme_str() == Some("https") { ":443" } else { ":80" };
    let authority = url.authority().map_or("", Authority::as_str);
    if let Ok(host) = HeaderValue::from_str(authority.trim_end_matches(usual_port)) {
        request.headers_mut().insert(header::HOST, host);
    }
    if let Some(path) = url.path_and_query() {
        *request.uri_mut() = path.clone().into();
    }
    request
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_header_has_a_port_only_if_it_is_unusual() {
        for (url, host) in [
            ("https://a.test:443/b?c", "a.test"),
            ("http://a.test:80/b?c", "a.test"),
            ("http://a.test:443/b?c", "a.test:443"),
            ("https://[fd00::443]:6443/b?c", "[fd00::443]:6443"),
        ] {
            let request = for_http1(Request::get(url).body(()).unwrap());
            assert_eq!(request.headers()[header::HOST], host);
            assert_eq!(request.uri(), "/b?c");
        }
    }
}
