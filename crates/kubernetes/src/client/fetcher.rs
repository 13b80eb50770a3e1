//! Fills the cache: by reads that are made side by side, and during a wait by watches.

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
    CONCURRENCY, IfPermitted, cache::Cache, discovery, feed::News, query::Query,
    transport::Transport,
};

/// Roughly what planning costs per object. Gathering changes for that long keeps a wait on
/// thousands of claims from planning them all again at every event.
const GATHERING_PER_OBJECT: Duration = Duration::from_micros(20);

enum Read {
    Objects(Query),
    /// One of the server's descriptions of itself, by its path.
    Document(String),
}

type Fetched = Result<(), Error>;

pub(super) struct Fetcher {
    pub(super) cache: Cache,
    /// During the first pass of `together`, the reads that need a request.
    collected: RefCell<Option<Vec<Read>>>,
    news: Rc<News>,
    /// A read failed, or the time was read. No watch reports on either, so a wait must observe again.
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
            news: Rc::default(),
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
        self.collected.replace(Some(Vec::new()));
        let first_pass = observe();
        let reads = self.collected.take().unwrap_or_default();
        if reads.is_empty() {
            return first_pass;
        }
        // Only `observe` knows which forbidden reads it can do without.
        self.fetch_all(reads, IfPermitted::if_permitted)?;
        observe()
    }

    pub(super) fn document(&self, path: &str) -> Result<&'static Value, Error> {
        if self.cache.document(path).is_none() {
            self.fetch_all(vec![Read::Document(path.to_owned())], identity)?;
        }
        Ok(self.cache.document(path).unwrap_or(&Value::Null))
    }

    pub(super) fn objects(&self, queries: &[Query]) -> Result<Vec<Rc<dyn Any>>, Error> {
        let uncached = queries.iter().filter(|query| !self.cache.holds(query));
        self.fetch_all(uncached.cloned().map(Read::Objects).collect(), identity)?;
        Ok(queries.iter().flat_map(|query| self.cache.objects(query)).collect())
    }

    fn fetch_all(&self, reads: Vec<Read>, tolerate: fn(Fetched) -> Fetched) -> Fetched {
        if let Some(collected) = &mut *self.collected.borrow_mut() {
            collected.extend(reads);
            return Ok(());
        }
        let (mut queries, mut paths) = (HashSet::new(), HashSet::new());
        let distinct = reads.into_iter().filter(|read| match read {
            Read::Objects(query) => queries.insert(query.id()),
            Read::Document(path) => paths.insert(path.clone()),
        });
        // In order, so that the same fault always gets the same message.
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
            Read::Document(path) => {
                let document = discovery::fetch(&path, &self.transport).await?;
                self.cache.insert_document(path, document);
            }
        }
        Ok(())
    }

    fn follow_watches(&self, limit: Duration, is_enough: impl Fn() -> bool) {
        let following = poll_fn(|cx| {
            self.cache.poll_watches(cx, &self.transport, &self.news);
            if is_enough() { Poll::Ready(()) } else { Poll::Pending }
        });
        let limit = clock::in_real_time(limit);
        let _elapsed = self.runtime.block_on(async { timeout(limit, following).await });
    }
}

impl Watch for Fetcher {
    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        self.cache.drop_unused();
        self.follow_watches(limit, || self.news.changed.get());
        if self.news.changed.get() {
            let count = self.cache.object_count().try_into().unwrap_or(u32::MAX);
            self.follow_watches(GATHERING_PER_OBJECT.saturating_mul(count).min(limit), || false);
        }
        if self.news.changed.take() | self.must_observe_again.take() {
            self.cache.mark_all_unused();
            return Ok(true);
        }
        // Every error counts as transient here: a server that is starting up even answers 403.
        self.news
            .outage
            .take()
            .map_or(Ok(false), |error| Err(Failure::transient(error.to_string())))
    }
}
