//! The answer to one query, kept current by a watch for as long as it is polled.

use std::{
    any::Any,
    cell::{Cell, Ref, RefCell},
    rc::Rc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::LocalBoxFuture};
use http::StatusCode;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use slipway_http::Error;
use slipway_module::clock;
use tokio::time::timeout;

use super::{
    Key,
    form::{Decoded, Form},
    query::{Query, Snapshot},
    transport::Transport,
};

/// A watch is renewed this often, which also ends one whose connection died without a word.
const WATCH_SECONDS: u32 = 60;
/// The least time between two re-reads, and so the pace of an account that may not watch.
const REREAD_GAP: Duration = Duration::from_secs(1);

/// How feeds tell the reader what happened while it polled them.
#[derive(Default)]
pub(super) struct News {
    pub(super) changed: Cell<bool>,
    pub(super) outage: Cell<Option<Error>>,
}

pub(super) struct Feed {
    query: Query,
    snapshot: Rc<RefCell<Snapshot>>,
    follower: Option<LocalBoxFuture<'static, Instant>>,
    /// A follower that has ended is not replaced until then.
    next_reread: Instant,
    /// Whether the latest observation read it. The others are not worth a watch.
    pub(super) in_use: bool,
}

impl Feed {
    pub(super) fn new(query: Query, snapshot: Snapshot) -> Self {
        let snapshot = Rc::new(RefCell::new(snapshot));
        Self { query, snapshot, follower: None, next_reread: clock::now(), in_use: true }
    }

    pub(super) fn snapshot(&self) -> Ref<'_, Snapshot> {
        self.snapshot.borrow()
    }

    /// Takes in the result of our own write, so that it need not be read back.
    pub(super) fn record(&mut self, key: &Key, object: Option<Rc<dyn Any>>, version: Option<&str>) {
        // A running watch is behind this write, and would put the older object back.
        self.follower = None;
        let mut snapshot = self.snapshot.borrow_mut();
        // One object's version says nothing of what happened to the others before it.
        snapshot.version = version.filter(|_| self.query.filter.name.is_some()).map(str::to_owned);
        match object {
            Some(object) => snapshot.objects.insert(key.clone(), object),
            None => snapshot.objects.remove(key),
        };
    }

    pub(super) fn poll(
        &mut self,
        cx: &mut Context<'_>,
        transport: &Rc<Transport>,
        news: &Rc<News>,
    ) {
        if !self.may_bring_news() || clock::now() < self.next_reread {
            return;
        }
        let follower = self.follower.get_or_insert_with(|| {
            let follower = Follower {
                query: self.query.clone(),
                snapshot: self.snapshot.clone(),
                transport: transport.clone(),
                news: news.clone(),
            };
            follower.follow().boxed_local()
        });
        if let Poll::Ready(next_reread) = follower.poll_unpin(cx) {
            (self.follower, self.next_reread) = (None, next_reread);
        }
    }

    fn may_bring_news(&self) -> bool {
        let Form { kind, is_terminating, .. } = self.query.form;
        !kind.is_inert
            || self.snapshot().objects.values().any(|object| is_terminating(object.as_ref()))
    }
}

struct Follower {
    query: Query,
    snapshot: Rc<RefCell<Snapshot>>,
    transport: Rc<Transport>,
    news: Rc<News>,
}

impl Follower {
    /// However a watch ends (dropped, expired, forbidden), the cure is to read afresh. If it is
    /// too soon for that, this returns when it will not be.
    async fn follow(self) -> Instant {
        let mut next_reread = clock::now();
        loop {
            let version = self.snapshot.borrow_mut().version.take();
            if let Some(version) = version {
                let limit = Duration::from_secs(WATCH_SECONDS.into()) + REREAD_GAP;
                let _ended = timeout(limit, self.watch(&version)).await;
                tracing::debug!("the watch on {} ended", self.query.form.kind.plural);
            }
            if clock::now() < next_reread {
                return next_reread;
            }
            next_reread = clock::now() + REREAD_GAP;
            match self.reread().await {
                Ok(snapshot) => {
                    self.snapshot.replace(snapshot);
                    self.news.changed.set(true);
                }
                Err(error) => self.news.outage.set(Some(error)),
            }
        }
    }

    async fn reread(&self) -> Result<Snapshot, Error> {
        match self.query.list(&self.transport).await {
            Err(error) if error.is(StatusCode::FORBIDDEN) && self.query.filter.name.is_some() => {
                self.query.fetch(&self.transport).await
            }
            listed => listed,
        }
    }

    /// Returns at the first thing that is not a change to an object.
    async fn watch(&self, version: &str) -> Option<()> {
        let request = self.query.watch_request(version, WATCH_SECONDS).ok()?;
        let mut body = self.transport.open(&request).await.ok()?.into_body();
        let mut unread = Vec::new();
        loop {
            unread.extend(body.frame().await?.ok()?.into_data().ok()?);
            let whole_lines = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            for line in unread[..whole_lines].split_inclusive(|byte| *byte == b'\n') {
                self.take_event(line)?;
            }
            unread.drain(..whole_lines);
        }
    }

    fn take_event(&self, line: &[u8]) -> Option<()> {
        #[derive(Deserialize)]
        struct Event<'a> {
            r#type: &'a str,
            object: &'a RawValue,
        }

        let event: Event<'_> = serde_json::from_slice(line).ok()?;
        tracing::trace!("{}: {}", self.query.form.kind.plural, event.r#type);
        let Decoded { key, object, .. } =
            self.query.form.decode(event.object.get().as_bytes()).ok()?;
        let objects = &mut self.snapshot.borrow_mut().objects;
        match event.r#type {
            "ADDED" | "MODIFIED" => objects.insert(key, object),
            "DELETED" => objects.remove(&key),
            _ => return None,
        };
        self.news.changed.set(true);
        Some(())
    }
}
