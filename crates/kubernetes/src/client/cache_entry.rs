//! The cached result of one query. A watch keeps it up to date for as long as it is polled.

use std::{
    any::Any,
    cell::{Cell, Ref, RefCell},
    rc::Rc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::LocalBoxFuture};
use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use slipway_http::Error;
use slipway_module::clock;
use tokio::time::timeout;

use super::{
    Key,
    object_type::{Decoded, ObjectType},
    query::{Query, Snapshot},
    transport::Transport,
};

/// A watch is restarted this often, which also ends one whose connection died silently.
const WATCH_SECONDS: u32 = 60;
/// The minimum time between re-reads, which is also the poll interval if watching is forbidden.
const REREAD_INTERVAL: Duration = Duration::from_secs(1);

/// How the watches report a change or an outage to the code that polls them.
#[derive(Default)]
pub(super) struct WatchStatus {
    pub(super) changed: Cell<bool>,
    pub(super) outage: Cell<Option<Error>>,
}

pub(super) struct CacheEntry {
    query: Query,
    snapshot: Rc<RefCell<Snapshot>>,
    watcher: Option<LocalBoxFuture<'static, Instant>>,
    /// A watcher that has ended is not restarted before this time.
    next_reread: Instant,
    /// Whether the latest observation read this entry. Unused entries are not watched.
    pub(super) in_use: bool,
}

impl CacheEntry {
    pub(super) fn new(query: Query, snapshot: Snapshot) -> Self {
        let snapshot = Rc::new(RefCell::new(snapshot));
        Self { query, snapshot, watcher: None, next_reread: clock::now(), in_use: true }
    }

    pub(super) fn snapshot(&self) -> Ref<'_, Snapshot> {
        self.snapshot.borrow()
    }

    /// Stores the result of this run's own write, so that it does not have to be read back.
    pub(super) fn record(&mut self, key: &Key, object: Option<Rc<dyn Any>>, version: Option<&str>) {
        // A running watch lags behind this write, and would restore the older object.
        self.watcher = None;
        let mut snapshot = self.snapshot.borrow_mut();
        // A list cannot be watched from one object's version: earlier changes to
        // others would be lost.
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
        watch_status: &Rc<WatchStatus>,
    ) {
        if !self.may_change() || clock::now() < self.next_reread {
            return;
        }
        let watcher = self.watcher.get_or_insert_with(|| {
            let watcher = Watcher {
                query: self.query.clone(),
                snapshot: self.snapshot.clone(),
                transport: transport.clone(),
                watch_status: watch_status.clone(),
            };
            watcher.run().boxed_local()
        });
        if let Poll::Ready(next_reread) = watcher.poll_unpin(cx) {
            (self.watcher, self.next_reread) = (None, next_reread);
        }
    }

    fn may_change(&self) -> bool {
        let ObjectType { kind, is_terminating, .. } = self.query.object_type;
        !kind.is_inert
            || self.snapshot().objects.values().any(|object| is_terminating(object.as_ref()))
    }
}

struct Watcher {
    query: Query,
    snapshot: Rc<RefCell<Snapshot>>,
    transport: Rc<Transport>,
    watch_status: Rc<WatchStatus>,
}

impl Watcher {
    /// Reads again whenever the watch ends, whether it was dropped, expired or forbidden. If it is
    /// too soon to read again, returns the time of the next read.
    async fn run(self) -> Instant {
        let mut next_reread = clock::now();
        loop {
            let version = self.snapshot.borrow_mut().version.take();
            if let Some(version) = version {
                let limit = Duration::from_secs(WATCH_SECONDS.into()) + REREAD_INTERVAL;
                let _ended = timeout(limit, self.watch(&version)).await;
                tracing::debug!("the watch on {} ended", self.query.object_type.kind.plural);
            }
            if clock::now() < next_reread {
                return next_reread;
            }
            next_reread = clock::now() + REREAD_INTERVAL;
            match self.reread().await {
                Ok(snapshot) => {
                    self.snapshot.replace(snapshot);
                    self.watch_status.changed.set(true);
                }
                Err(error) => self.watch_status.outage.set(Some(error)),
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

    /// Returns on an error, at the end of the stream, or on any event that is not an object change.
    async fn watch(&self, version: &str) -> Option<()> {
        let request = self.query.watch_request(version, WATCH_SECONDS).ok()?;
        let mut body = self.transport.open(&request).await.ok()?.into_body();
        let mut unread = Vec::new();
        loop {
            unread.extend(body.chunk().await.ok()??);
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
        tracing::trace!("{}: {}", self.query.object_type.kind.plural, event.r#type);
        let Decoded { key, object, .. } =
            self.query.object_type.decode(event.object.get().as_bytes()).ok()?;
        let objects = &mut self.snapshot.borrow_mut().objects;
        match event.r#type {
            "ADDED" | "MODIFIED" => objects.insert(key, object),
            "DELETED" => objects.remove(&key),
            _ => return None,
        };
        self.watch_status.changed.set(true);
        Some(())
    }
}
