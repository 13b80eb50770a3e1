//! Fills the cache with concurrent reads and, during a wait, with watches.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::HashSet,
    convert::identity,
    future::poll_fn,
    rc::Rc,
    task::Poll,
    time::Duration,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use slipway_http::Error;
use slipway_module::{Failure, Watch, clock};
use tokio::{runtime::Runtime, time::timeout};

use super::{
    CONCURRENCY, IfPermitted, cache::Cache, cache_entry::WatchStatus, discovery, prefetch::Guesses,
    query::Query, transport::Transport,
};

/// Roughly the time that planning takes per object. Batching changes for that long keeps a wait on
/// thousands of claims from replanning them all at every event.
const BATCHING_PER_OBJECT: Duration = Duration::from_micros(20);

pub(super) enum Read {
    Objects(Query),
    /// Objects that may not be needed, so an error is left for the real read to find.
    Guess(Query),
    /// A discovery document, by its path.
    Document(String),
}

type Fetched = Result<(), Error>;

pub(super) struct Fetcher {
    pub(super) cache: Cache,
    /// During the first pass of `together`, the reads that need a request.
    collected: RefCell<Option<Vec<Read>>>,
    pub(super) guesses: Guesses,
    watch_status: Rc<WatchStatus>,
    /// Set when a read failed or the current time was used. No watch event follows from either, so
    /// a wait must observe again.
    pub(super) must_observe_again: Cell<bool>,
    pub(super) transport: Rc<Transport>,
    pub(super) runtime: Runtime,
}

impl Fetcher {
    pub(super) fn new(transport: Transport) -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            cache: Cache::default(),
            collected: RefCell::default(),
            guesses: Guesses::default(),
            watch_status: Rc::default(),
            must_observe_again: Cell::default(),
            transport: Rc::new(transport),
            runtime: runtime
                .map_err(|it| Failure::new(format!("Cannot set up networking: {it}.")))?,
        })
    }

    pub(super) fn together<T>(
        &self,
        observe: impl Fn() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.collected.borrow().is_some() {
            return observe();
        }
        let (first_pass, reads) = self.collect(&observe);
        if reads.is_empty() {
            return first_pass;
        }
        // Ignore 403s here: only `observe` knows which reads are optional.
        self.fetch_all(reads, IfPermitted::if_permitted)?;
        observe()
    }

    /// Returns the reads that need a request, and makes none of them.
    pub(super) fn collect<T>(&self, observe: impl FnOnce() -> T) -> (T, Vec<Read>) {
        self.collected.replace(Some(Vec::new()));
        (observe(), self.collected.take().unwrap_or_default())
    }

    pub(super) fn document(&self, path: &str) -> Result<&'static Value, Error> {
        if self.cache.document(path).is_none() {
            self.fetch_all(vec![Read::Document(path.to_owned())], identity)?;
        }
        let known = self.cache.document(path).or_else(|| self.guesses.of(path, &self.transport));
        Ok(known.unwrap_or(&Value::Null))
    }

    pub(super) fn objects(&self, queries: &[Query]) -> Result<Vec<Rc<dyn Any>>, Error> {
        let uncached = queries.iter().filter(|query| !self.cache.holds(query));
        self.fetch_all(uncached.cloned().map(Read::Objects).collect(), identity)?;
        Ok(queries.iter().flat_map(|query| self.cache.objects(query)).collect())
    }

    pub(super) fn fetch_all(&self, reads: Vec<Read>, tolerate: fn(Fetched) -> Fetched) -> Fetched {
        if let Some(collected) = &mut *self.collected.borrow_mut() {
            collected.extend(reads);
            return Ok(());
        }
        let (mut queries, mut paths) = (HashSet::new(), HashSet::new());
        let distinct = reads.into_iter().filter(|read| match read {
            Read::Objects(query) | Read::Guess(query) => queries.insert(query.id()),
            Read::Document(path) => paths.insert(path.clone()),
        });
        // Results stay in order, so that the same problem always gives the same message.
        let fetched = stream::iter(distinct).map(|read| self.fetch(read)).buffered(CONCURRENCY);
        self.runtime.block_on(fetched.map(tolerate).try_collect()).inspect_err(|error: &Error| {
            self.must_observe_again.set(self.must_observe_again.get() || error.is_transient());
        })
    }

    async fn fetch(&self, read: Read) -> Fetched {
        match read {
            Read::Objects(query) => {
                let snapshot = query.fetch(&self.transport).await?;
                self.cache.insert(query, snapshot);
            }
            Read::Guess(query) => {
                if let Ok(snapshot) = query.fetch(&self.transport).await {
                    self.cache.insert(query, snapshot);
                }
            }
            Read::Document(path) => {
                let document = discovery::fetch(&path, &self.transport).await?;
                self.guesses.correct(&path, &document, &self.transport);
                self.cache.insert_document(path, document);
            }
        }
        Ok(())
    }

    fn run_watches(&self, limit: Duration, is_enough: impl Fn() -> bool) {
        let watching = poll_fn(|cx| {
            self.cache.poll_watches(cx, &self.transport, &self.watch_status);
            if is_enough() { Poll::Ready(()) } else { Poll::Pending }
        });
        let limit = clock::in_real_time(limit);
        let _elapsed = self.runtime.block_on(async { timeout(limit, watching).await });
    }
}

impl Watch for Fetcher {
    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        self.cache.drop_unused();
        self.run_watches(limit, || self.watch_status.changed.get());
        if self.watch_status.changed.get() {
            let count = self.cache.object_count().try_into().unwrap_or(u32::MAX);
            self.run_watches(BATCHING_PER_OBJECT.saturating_mul(count).min(limit), || false);
        }
        if self.watch_status.changed.take() | self.must_observe_again.take() {
            self.cache.mark_all_unused();
            return Ok(true);
        }
        // Every error counts as transient here: a server that is starting up even answers 403.
        self.watch_status
            .outage
            .take()
            .map_or(Ok(false), |error| Err(Failure::transient(error.to_string())))
    }
}
