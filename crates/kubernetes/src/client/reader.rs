//! Reads, remembered for the length of a run.
//!
//! A module observes by plain reads. The reader keeps each answer, folds the run's own writes into
//! it, and during a wait watches whatever the latest observation read. So observing again costs no
//! request, and no module handles a watch.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    convert::identity,
    future::poll_fn,
    rc::Rc,
    task::Poll,
    time::Duration,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;
use slipway_module::Failure;
use tokio::{runtime::Runtime, time::timeout};

use super::{
    CONCURRENCY, discovery,
    error::{Error, IfPermitted},
    feed::{Feed, News},
    object::{Key, Kind, Object, Objects},
    query::{Filter, Query},
    transport::Transport,
};

/// Up to this many objects of a namespace are read one by one, however many others it holds.
const MOST_GETS: usize = 8;
/// Past this many requests, and so watches, one for the whole cluster is tried instead.
const MOST_QUERIES: usize = 32;
/// Roughly what planning costs per object. Gathering changes for that long keeps a wait on
/// thousands of claims from planning them all again at every event.
const GATHERING_PER_OBJECT: Duration = Duration::from_micros(20);

enum Read {
    Objects(Query),
    /// One of the server's descriptions of itself, by its path.
    Document(String),
}

impl Read {
    fn identity(&self) -> (Option<TypeId>, Filter) {
        match self {
            Self::Objects(query) => (Some(query.kind.id), query.filter.clone()),
            Self::Document(path) => {
                (None, Filter { name: Some(path.clone()), ..Filter::default() })
            }
        }
    }
}

type Made = Result<(), Error>;

pub(crate) struct Reader {
    feeds: RefCell<HashMap<(TypeId, Filter), Feed>>,
    documents: RefCell<HashMap<String, Rc<Value>>>,
    /// While reads are rehearsed, those that need a request.
    rehearsal: RefCell<Option<Vec<Read>>>,
    news: Rc<News>,
    /// A read failed, or the clock was read. No watch reports on either, so a wait must observe again.
    owes_a_read: Cell<bool>,
    namespace: String,
    pub(super) transport: Rc<Transport>,
    pub(super) runtime: Runtime,
}

impl Reader {
    pub(super) fn new(runtime: Runtime, transport: Transport, namespace: String) -> Self {
        Self {
            feeds: RefCell::default(),
            documents: RefCell::default(),
            rehearsal: RefCell::default(),
            news: Rc::default(),
            owes_a_read: Cell::default(),
            namespace,
            transport: Rc::new(transport),
            runtime,
        }
    }

    /// The namespace of the kubeconfig's context.
    pub(crate) fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Makes the reads of `observe` side by side. It is first rehearsed, with nothing found where a
    /// request is needed, so it should make no read merely because another found nothing.
    pub(crate) fn together<T>(
        &self,
        observe: impl Fn() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.rehearsal.borrow().is_some() {
            return observe();
        }
        self.rehearsal.replace(Some(Vec::new()));
        let rehearsed = observe();
        let reads = self.rehearsal.take().unwrap_or_default();
        if reads.is_empty() {
            return rehearsed;
        }
        // Only `observe` knows which of them it can do without.
        self.make_all(reads, IfPermitted::if_permitted)?;
        observe()
    }

    /// The time, for a verdict that depends on it. A wait then observes again even if no object changes.
    pub(crate) fn now(&self) -> Timestamp {
        self.owes_a_read.set(true);
        Timestamp::now()
    }

    pub(super) fn document(&self, path: &str) -> Result<Rc<Value>, Error> {
        if !self.documents.borrow().contains_key(path) {
            self.make_all(vec![Read::Document(path.to_owned())], identity)?;
        }
        Ok(self.documents.borrow().get(path).cloned().unwrap_or_default())
    }

    pub(crate) fn list<K: Object>(&self, filter: Filter) -> Result<Objects<K>, Error> {
        Ok(typed(self.answer(Kind::of::<K>(), &[filter])?))
    }

    /// Everything in these namespaces that `fields` selects, and perhaps more.
    pub(crate) fn list_in<K: Object>(
        &self,
        namespaces: &BTreeSet<String>,
        fields: Option<&'static str>,
    ) -> Result<Objects<K>, Error> {
        let everywhere = Filter { fields, ..Filter::default() };
        let each = |name: &String| Filter { namespace: Some(name.clone()), ..everywhere.clone() };
        let filters: Vec<Filter> = namespaces.iter().map(each).collect();
        Ok(typed(self.answer_thriftily(Kind::of::<K>(), &filters, everywhere)?))
    }

    /// Those of the objects that exist, and perhaps others.
    pub(crate) fn get_all<'a, K: Object>(
        &self,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Result<Objects<K>, Error> {
        let kind = Kind::of::<K>();
        let filters = self.filters_for(kind, keys.into_iter().collect());
        Ok(typed(self.answer_thriftily(kind, &filters, Filter::default())?))
    }

    fn filters_for(&self, kind: Kind, keys: BTreeSet<&Key>) -> Vec<Filter> {
        let mut by_namespace = BTreeMap::<_, Vec<&Key>>::new();
        for key in keys {
            by_namespace.entry(&key.namespace).or_default().push(key);
        }
        let filters = by_namespace.into_values().flat_map(|keys| {
            let whole = Filter::beside(keys[0]);
            if keys.len() > MOST_GETS || self.holds(kind, &whole) {
                vec![whole]
            } else {
                keys.into_iter().map(Filter::only).collect()
            }
        });
        filters.collect()
    }

    fn holds(&self, kind: Kind, filter: &Filter) -> bool {
        self.feeds.borrow().contains_key(&(kind.id, filter.clone()))
    }

    fn answer_thriftily(
        &self,
        kind: Kind,
        filters: &[Filter],
        everywhere: Filter,
    ) -> Result<Vec<Rc<dyn Any>>, Error> {
        let unanswered = filters.iter().filter(|filter| !self.holds(kind, filter)).count();
        if unanswered > MOST_QUERIES || unanswered > 0 && self.holds(kind, &everywhere) {
            match self.answer(kind, &[everywhere]) {
                Err(error) if error.is(StatusCode::FORBIDDEN) => {}
                answer => return answer,
            }
        }
        self.answer(kind, filters)
    }

    fn answer(&self, kind: Kind, filters: &[Filter]) -> Result<Vec<Rc<dyn Any>>, Error> {
        let unanswered = filters.iter().filter(|filter| !self.holds(kind, filter));
        let reads = unanswered.map(|filter| Read::Objects(Query { kind, filter: filter.clone() }));
        self.make_all(reads.collect(), identity)?;

        let mut feeds = self.feeds.borrow_mut();
        let mut objects = Vec::new();
        for filter in filters {
            if let Some(feed) = feeds.get_mut(&(kind.id, filter.clone())) {
                feed.in_use = true;
                objects.extend(feed.snapshot().objects.values().cloned());
            }
        }
        Ok(objects)
    }

    fn make_all(&self, reads: Vec<Read>, excuse: fn(Made) -> Made) -> Made {
        if let Some(noted) = &mut *self.rehearsal.borrow_mut() {
            noted.extend(reads);
            return Ok(());
        }
        let mut seen = HashSet::new();
        let distinct = reads.into_iter().filter(|read| seen.insert(read.identity()));
        // In order, so that the same fault always gets the same message.
        let made = stream::iter(distinct).map(|read| self.make(read)).buffered(CONCURRENCY);
        self.runtime.block_on(made.map(excuse).try_collect()).inspect_err(|error: &Error| {
            self.owes_a_read.set(self.owes_a_read.get() || error.cause.is_transient());
        })
    }

    async fn make(&self, read: Read) -> Made {
        match read {
            Read::Objects(query) => {
                let snapshot = query.fetch(&self.transport).await?;
                let place = (query.kind.id, query.filter.clone());
                self.feeds.borrow_mut().insert(place, Feed::new(query, snapshot));
            }
            Read::Document(path) => {
                let document = discovery::fetch(&path, &self.transport).await?;
                self.documents.borrow_mut().insert(path, document.into());
            }
        }
        Ok(())
    }

    /// Folds in our own write: the object as it now is, or `None` if it is gone.
    pub(super) fn record(
        &mut self,
        kind: Kind,
        key: &Key,
        object: Option<&Rc<dyn Any>>,
        version: Option<&str>,
    ) {
        self.feeds.get_mut().retain(|(id, filter), feed| {
            feed.in_use = false;
            if *id != kind.id || !filter.spans(key) {
                return true;
            }
            feed.record(key, object.cloned(), version);
            // Only the server knows whether a selector now matches.
            !filter.has_selector()
        });
    }

    pub(super) fn forget(&mut self) {
        self.feeds.get_mut().clear();
    }

    pub(super) fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        self.feeds.get_mut().retain(|_, feed| feed.in_use);
        self.follow_feeds(limit, || self.news.changed.get());
        if self.news.changed.get() {
            let held: usize =
                self.feeds.get_mut().values().map(|f| f.snapshot().objects.len()).sum();
            let gathering =
                GATHERING_PER_OBJECT.saturating_mul(held.try_into().unwrap_or(u32::MAX));
            self.follow_feeds(gathering.min(limit), || false);
        }
        if self.news.changed.take() | self.owes_a_read.take() {
            self.feeds.get_mut().values_mut().for_each(|feed| feed.in_use = false);
            return Ok(true);
        }
        // Any error counts as passing here: a server that is starting up even answers 403.
        self.news
            .outage
            .take()
            .map_or(Ok(false), |error| Err(Failure::transient(error.to_string())))
    }

    fn follow_feeds(&self, limit: Duration, enough: impl Fn() -> bool) {
        let following = poll_fn(|cx| {
            for feed in self.feeds.borrow_mut().values_mut() {
                feed.poll(cx, &self.transport, &self.news);
            }
            if enough() { Poll::Ready(()) } else { Poll::Pending }
        });
        let _elapsed = self.runtime.block_on(async { timeout(limit, following).await });
    }
}

fn typed<K: Object>(objects: Vec<Rc<dyn Any>>) -> Objects<K> {
    objects.into_iter().filter_map(|object| object.downcast().ok()).collect()
}
