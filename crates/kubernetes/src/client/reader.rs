//! The reads available to a module's `observe`. Each is served with as few requests as possible.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use slipway_http::Error;
use slipway_module::{Failure, Ledger};

use super::{
    Filter, Key, Kind, Object, Objects, Receipt, Typed, fetcher::Fetcher, object_type::ObjectType,
    query::Query,
};

/// Up to this many objects in a namespace are read with one GET each, instead of with a list.
const MAX_GETS: usize = 8;
/// Above this many requests (each of which needs a watch), one cluster-wide list is tried instead.
const MAX_QUERIES: usize = 32;

pub struct Reader {
    pub(super) fetcher: Fetcher,
    namespace: String,
    ledger: Ledger<Receipt>,
}

impl Reader {
    pub(super) fn new(fetcher: Fetcher, namespace: String, ledger: Ledger<Receipt>) -> Self {
        Self { fetcher, namespace, ledger }
    }

    /// The namespace of the kubeconfig's context.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Runs the reads in `observe` concurrently. A first pass only collects them, and
    /// every uncached read returns nothing. So `observe` should not make a read just
    /// because another found nothing.
    pub fn together<T>(&self, observe: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
        self.fetcher.together(observe)
    }

    /// Makes a wait observe again even if no object changes.
    pub fn keep_observing(&self) {
        self.fetcher.must_observe_again.set(true);
    }

    /// The current time, for a verdict that depends on it.
    pub fn now(&self) -> Timestamp {
        self.keep_observing();
        Timestamp::now()
    }

    /// Empties the cache, including discovery. A wait then observes again without any event.
    pub fn forget(&self) {
        self.fetcher.cache.clear();
        self.keep_observing();
    }

    /// The submissions that this run has sent, oldest first.
    pub fn receipts(&self) -> Vec<Rc<Receipt>> {
        self.ledger.receipts()
    }

    pub fn list<K: Typed>(&self, filter: Filter) -> Result<Objects<K>, Error> {
        self.list_of(K::KIND, filter)
    }

    pub fn list_in<K: Typed>(
        &self,
        namespaces: &BTreeSet<String>,
        fields: Option<&'static str>,
    ) -> Result<Objects<K>, Error> {
        self.list_of_in(K::KIND, namespaces, fields)
    }

    pub fn get_all<'a, K: Typed>(
        &self,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Result<Objects<K>, Error> {
        self.get_all_of(K::KIND, keys)
    }

    pub fn list_of<K: Object>(&self, kind: Kind, filter: Filter) -> Result<Objects<K>, Error> {
        self.objects(&[Query { object_type: ObjectType::new::<K>(kind), filter }])
    }

    /// Unlike `list_of`, this keeps objects that share a name, as OpenShift's PackageManifests can.
    /// It is not cached, so a wait does not watch it.
    pub fn list_once<K: Object>(&self, kind: Kind, filter: Filter) -> Result<Vec<Rc<K>>, Error> {
        let query = Query { object_type: ObjectType::new::<K>(kind), filter };
        let mut objects = Vec::new();
        let listing =
            query.each(&self.fetcher.transport, |it| objects.extend(it.object.downcast()));
        self.fetcher.runtime.block_on(listing)?;
        Ok(objects)
    }

    /// Returns everything in these namespaces that `fields` selects, and possibly more.
    pub fn list_of_in<K: Object>(
        &self,
        kind: Kind,
        namespaces: &BTreeSet<String>,
        fields: Option<&'static str>,
    ) -> Result<Objects<K>, Error> {
        let query = |namespace| Query {
            object_type: ObjectType::new::<K>(kind),
            filter: Filter { namespace, fields: fields.map(str::to_owned), ..Filter::default() },
        };
        let each: Vec<Query> = namespaces.iter().cloned().map(Some).map(query).collect();
        self.read_narrow_or_wide(&each, query(None))
    }

    /// Returns the named objects that exist, and possibly others.
    pub fn get_all_of<'a, K: Object>(
        &self,
        kind: Kind,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Result<Objects<K>, Error> {
        let object_type = ObjectType::new::<K>(kind);
        let each = self.queries_for(object_type, keys.into_iter().collect());
        self.read_narrow_or_wide(&each, Query { object_type, filter: Filter::default() })
    }

    fn queries_for(&self, object_type: ObjectType, keys: BTreeSet<&Key>) -> Vec<Query> {
        let mut by_namespace = BTreeMap::<_, Vec<&Key>>::new();
        for key in keys {
            by_namespace.entry(&key.namespace).or_default().push(key);
        }
        let queries = by_namespace.into_values().flat_map(|keys| {
            let whole_namespace = Query { object_type, filter: Filter::namespace_of(keys[0]) };
            if keys.len() > MAX_GETS || self.fetcher.cache.holds(&whole_namespace) {
                vec![whole_namespace]
            } else {
                keys.into_iter()
                    .map(|key| Query { object_type, filter: Filter::only(key) })
                    .collect()
            }
        });
        queries.collect()
    }

    /// Uses the cluster-wide query if that saves requests, unless the account is forbidden to.
    fn read_narrow_or_wide<K: Object>(
        &self,
        narrow: &[Query],
        wide: Query,
    ) -> Result<Objects<K>, Error> {
        let cache = &self.fetcher.cache;
        let uncached = narrow.iter().filter(|query| !cache.holds(query)).count();
        if uncached > MAX_QUERIES || uncached > 0 && cache.holds(&wide) {
            match self.objects(&[wide]) {
                Err(error) if error.is(StatusCode::FORBIDDEN) => {}
                answer => return answer,
            }
        }
        self.objects(narrow)
    }

    fn objects<K: Object>(&self, queries: &[Query]) -> Result<Objects<K>, Error> {
        let objects = self.fetcher.objects(queries)?.into_iter();
        Ok(objects.filter_map(|object| object.downcast().ok()).collect())
    }
}
