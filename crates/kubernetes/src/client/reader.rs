//! The reads that a module observes with, and the choice of the fewest requests for each.

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use slipway_http::Error;
use slipway_module::Failure;

use super::{
    Filter, Key, Kind, Object, Objects, Typed, fetcher::Fetcher, form::Form, query::Query,
};

/// Up to this many objects of a namespace are read one by one, however many others it holds.
const MOST_GETS: usize = 8;
/// Past this many requests, and so watches, one for the whole cluster is tried instead.
const MOST_QUERIES: usize = 32;

pub struct Reader {
    pub(super) fetcher: Fetcher,
    namespace: String,
}

impl Reader {
    pub(super) fn new(fetcher: Fetcher, namespace: String) -> Self {
        Self { fetcher, namespace }
    }

    /// The namespace of the kubeconfig's context.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Makes the reads of `observe` side by side. A first pass only collects them, and finds nothing
    /// where a request is needed. So `observe` should make no read merely because another found nothing.
    pub fn together<T>(&self, observe: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
        self.fetcher.together(observe)
    }

    /// The time, for a verdict that depends on it. A wait then observes again even if no object changes.
    pub fn now(&self) -> Timestamp {
        self.fetcher.must_observe_again.set(true);
        Timestamp::now()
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
        self.objects(&[Query { form: Form::new::<K>(kind), filter }])
    }

    /// Everything in these namespaces that `fields` selects, and perhaps more.
    pub fn list_of_in<K: Object>(
        &self,
        kind: Kind,
        namespaces: &BTreeSet<String>,
        fields: Option<&'static str>,
    ) -> Result<Objects<K>, Error> {
        let query = |namespace| Query {
            form: Form::new::<K>(kind),
            filter: Filter { namespace, fields, ..Filter::default() },
        };
        let each: Vec<Query> = namespaces.iter().cloned().map(Some).map(query).collect();
        self.narrowly_or_widely(&each, query(None))
    }

    /// Those of the objects that exist, and perhaps others.
    pub fn get_all_of<'a, K: Object>(
        &self,
        kind: Kind,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Result<Objects<K>, Error> {
        let form = Form::new::<K>(kind);
        let each = self.queries_for(form, keys.into_iter().collect());
        self.narrowly_or_widely(&each, Query { form, filter: Filter::default() })
    }

    fn queries_for(&self, form: Form, keys: BTreeSet<&Key>) -> Vec<Query> {
        let mut by_namespace = BTreeMap::<_, Vec<&Key>>::new();
        for key in keys {
            by_namespace.entry(&key.namespace).or_default().push(key);
        }
        let queries = by_namespace.into_values().flat_map(|keys| {
            let whole_namespace = Query { form, filter: Filter::beside(keys[0]) };
            if keys.len() > MOST_GETS || self.fetcher.cache.holds(&whole_namespace) {
                vec![whole_namespace]
            } else {
                keys.into_iter().map(|key| Query { form, filter: Filter::only(key) }).collect()
            }
        });
        queries.collect()
    }

    /// Uses the one wide query where that saves requests, unless the account may not make it.
    fn narrowly_or_widely<K: Object>(
        &self,
        narrow: &[Query],
        wide: Query,
    ) -> Result<Objects<K>, Error> {
        let cache = &self.fetcher.cache;
        let uncached = narrow.iter().filter(|query| !cache.holds(query)).count();
        if uncached > MOST_QUERIES || uncached > 0 && cache.holds(&wide) {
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
