//! A read of some objects of one kind, and the requests that answer it.

use std::{any::Any, collections::BTreeMap, rc::Rc};

use http::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::core::params::{ListParams, WatchParams};
use serde::Deserialize;
use serde_json::value::RawValue;
use slipway_http::Error;

use super::{
    Key, Kind,
    object_type::{Decoded, ObjectType, ObjectTypeId},
    transport::{Request, Transport, built},
};

const PAGE_SIZE: u32 = 500;

/// Selects objects of a kind. The default selects all of them, in every namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub fields: Option<String>,
    pub labels: Option<String>,
}

impl Filter {
    pub(super) fn only(key: &Key) -> Self {
        Self { name: Some(key.name.clone()), ..Self::namespace_of(key) }
    }

    pub(super) fn namespace_of(key: &Key) -> Self {
        Self { namespace: key.namespace.clone(), ..Self::default() }
    }

    pub(super) fn has_selector(&self) -> bool {
        self.fields.is_some() || self.labels.is_some()
    }

    /// Whether the key matches the namespace and name. Selectors are ignored.
    pub(super) fn covers(&self, key: &Key) -> bool {
        (self.namespace.is_none() || self.namespace == key.namespace)
            && self.name.as_ref().is_none_or(|name| *name == key.name)
    }

    fn field_selector(&self) -> Option<String> {
        let name = self.name.iter().map(|name| field_equals("metadata.name", name));
        let terms: Vec<String> = name.chain(self.fields.clone()).collect();
        (!terms.is_empty()).then(|| terms.join(","))
    }
}

/// One term of a field selector.
pub fn field_equals(field: &str, value: &str) -> String {
    format!("{field}={}", value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\="))
}

#[derive(Default)]
pub(super) struct Snapshot {
    pub(super) objects: BTreeMap<Key, Rc<dyn Any>>,
    /// The resourceVersion that a watch can start from, if it is known.
    pub(super) version: Option<String>,
}

#[derive(Clone)]
pub(super) struct Query {
    pub(super) object_type: ObjectType,
    pub(super) filter: Filter,
}

pub(super) type QueryId = (ObjectTypeId, Filter);

impl Query {
    pub(super) fn id(&self) -> QueryId {
        (self.object_type.id(), self.filter.clone())
    }

    /// Uses the cheapest request: a GET if the query names one object, and otherwise a list.
    pub(super) async fn fetch(&self, transport: &Transport) -> Result<Snapshot, Error> {
        let is_one = !self.filter.has_selector()
            && self.filter.namespace.is_some() == self.object_type.kind.is_namespaced;
        let Some(name) = self.filter.name.as_ref().filter(|_| is_one) else {
            return self.list(transport).await;
        };
        let key = Key { namespace: self.filter.namespace.clone(), name: name.clone() };
        let request = http::Request::get(self.object_type.kind.path(&key));
        match transport.send(&self.action(), built(request, Vec::new())).await {
            Ok(body) => {
                let Decoded { key, object, version, .. } = self.decode(&body)?;
                Ok(Snapshot { objects: BTreeMap::from([(key, object)]), version })
            }
            Err(error) if error.is(StatusCode::NOT_FOUND) => Ok(Snapshot::default()),
            Err(error) => Err(error),
        }
    }

    /// Unlike a GET, a list always returns a resourceVersion that is recent enough to watch from.
    pub(super) async fn list(&self, transport: &Transport) -> Result<Snapshot, Error> {
        let mut objects = BTreeMap::new();
        let version = self.each(transport, |it| drop(objects.insert(it.key, it.object))).await?;
        Ok(Snapshot { objects, version })
    }

    /// Passes on each item of every page, and returns the list's resourceVersion.
    pub(super) async fn each(
        &self,
        transport: &Transport,
        mut take: impl FnMut(Decoded),
    ) -> Result<Option<String>, Error> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: ListMeta,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }

        let mut params = ListParams::default().limit(PAGE_SIZE);
        params.field_selector = self.filter.field_selector();
        params.label_selector.clone_from(&self.filter.labels);
        loop {
            let body = transport.send(&self.action(), self.requests().list(&params)).await?;
            let page: Page<'_> = serde_json::from_slice(&body).map_err(|_| self.garbled())?;
            for item in page.items.into_iter().flatten() {
                take(self.decode(item.get().as_bytes())?);
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(page.metadata.resource_version);
            }
        }
    }

    pub(super) fn watch_request(&self, version: &str, seconds: u32) -> Request {
        let mut params = WatchParams::default().timeout(seconds).disable_bookmarks();
        params.field_selector = self.filter.field_selector();
        params.label_selector.clone_from(&self.filter.labels);
        self.requests().watch(&params, version)
    }

    fn decode(&self, json: &[u8]) -> Result<Decoded, Error> {
        self.object_type.decode(json).map_err(|_| self.garbled())
    }

    fn garbled(&self) -> Error {
        Error::garbled(&self.action())
    }

    fn requests(&self) -> kube::core::Request {
        self.object_type.kind.requests(self.filter.namespace.as_deref())
    }

    fn action(&self) -> String {
        let Kind { noun, plural, .. } = self.object_type.kind;
        match (&self.filter.namespace, &self.filter.name) {
            (Some(namespace), Some(name)) => format!("read {noun} {namespace}/{name}"),
            (None, Some(name)) => format!("read {noun} {name}"),
            (Some(namespace), None) => format!("list {plural} in namespace {namespace}"),
            (None, None) => format!("list {plural}"),
        }
    }
}
