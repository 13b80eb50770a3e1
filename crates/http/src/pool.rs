//! The open connections on one route.
//!
//! hyper's own pool makes a connection for every request that starts before the first handshake has
//! shown HTTP/2, and never makes another when the first is full.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use futures_util::{
    FutureExt,
    future::{LocalBoxFuture, WeakShared},
};
use http::{Request, Response};
use hyper::body::Bytes;
use slipway_module::text;

use crate::{
    Body, Route, SendError,
    connection::{Connection, StreamLimit},
    route::Dialer,
};

/// What the API server allows by default, and the least that RFC 9113 recommends.
const USUAL_STREAM_LIMIT: usize = 100;
/// How often a server may decline a request unread before that counts as a failed attempt.
const MAX_DECLINES: usize = 3;

type Dialing = LocalBoxFuture<'static, Result<(), SendError>>;

pub struct Pool {
    open: Rc<Open>,
    /// The connection that is being made, if it may turn out to have room for many requests.
    dialing: RefCell<Option<WeakShared<Dialing>>>,
}

struct Open {
    dialer: Dialer,
    connections: RefCell<Vec<Rc<Connection>>>,
    may_use_http2: Cell<bool>,
    stream_limit: StreamLimit,
}

impl Pool {
    pub fn new(route: &Route) -> Result<Self, String> {
        let open = Open {
            dialer: Dialer::new(route)?,
            connections: RefCell::default(),
            may_use_http2: route.offers_http2.into(),
            stream_limit: Arc::new(USUAL_STREAM_LIMIT.into()),
        };
        Ok(Self { open: open.into(), dialing: RefCell::default() })
    }

    /// Takes a request with a whole URL. It is sent again only if the server has not acted on it.
    pub async fn send(&self, request: &Request<Bytes>) -> Result<Response<Body>, SendError> {
        let mut declines = 0;
        loop {
            let connection = self.connection().await?;
            let unanswered = match connection.send(request.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(unanswered) => unanswered,
            };
            if !connection.has_answered() && unanswered.is_tls_alert() {
                return Err(SendError::Untrusted(text::root_cause(&unanswered.error)));
            }
            if unanswered.rules_out_http2() {
                self.open.may_use_http2.set(false);
                self.open.connections.borrow_mut().retain(|it| !it.is_http2());
            }
            if unanswered.may_have_applied {
                if connection.is_retired() {
                    // What broke this connection has probably broken the idle ones too.
                    self.open.connections.borrow_mut().retain(|it| it.in_flight() > 0);
                }
                return Err(SendError::after_sending(&unanswered.error));
            }
            // It is normal for a server to close a connection that has been in use for a while.
            declines += usize::from(!(connection.is_retired() && connection.has_answered()));
            if declines == MAX_DECLINES {
                return Err(SendError::before_sending(&unanswered.error));
            }
        }
    }

    async fn connection(&self) -> Result<Rc<Connection>, SendError> {
        loop {
            if let Some(connection) = self.open.with_room() {
                return Ok(connection);
            }
            if !self.open.may_use_http2.get() {
                return Box::pin(self.open.dial()).await;
            }
            self.dial_once().await?;
        }
    }

    /// Any waiter drives the handshake, so it goes on if the one that started it is not polled.
    async fn dial_once(&self) -> Result<(), SendError> {
        let under_way = self.dialing.borrow().as_ref().and_then(WeakShared::upgrade);
        let dialing = under_way.filter(|it| it.peek().is_none()).unwrap_or_else(|| {
            let open = self.open.clone();
            async move { open.dial().await.map(drop) }.boxed_local().shared()
        });
        self.dialing.replace(dialing.downgrade());
        dialing.await
    }
}

impl Open {
    fn with_room(&self) -> Option<Rc<Connection>> {
        let mut connections = self.connections.borrow_mut();
        connections.retain(|it| !it.is_retired());
        connections.iter().find(|it| it.has_room()).cloned()
    }

    async fn dial(&self) -> Result<Rc<Connection>, SendError> {
        let stream = self.dialer.clone().dial(self.may_use_http2.get()).await;
        let stream = stream.map_err(|error| SendError::before_sending(&*error))?;
        let started = Connection::start(stream, self.stream_limit.clone()).await;
        let connection = Rc::new(started.map_err(|error| SendError::before_sending(&error))?);
        self.may_use_http2.set(connection.is_http2());
        self.connections.borrow_mut().push(connection.clone());
        Ok(connection)
    }
}
