//! Two ways to hold an object other than in its full typed form.

use std::marker::PhantomData;

use k8s_openapi::{Metadata, Resource, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An object of kind `K`, as JSON. For the kinds that are only held against a manifest, whose
/// typed form would drop the fields of newer servers.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Raw<K> {
    pub(crate) metadata: ObjectMeta,
    #[serde(flatten)]
    pub(crate) body: Value,
    #[serde(skip)]
    kind: PhantomData<K>,
}

/// An object of kind `K`, with only the fields that are used. For the kinds that are listed by the
/// thousand, whose typed form takes several kilobytes even when it is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    default,
    bound(deserialize = "Spec: Deserialize<'de> + Default, Status: Deserialize<'de> + Default")
)]
pub(crate) struct Partial<K, Spec, Status> {
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: Spec,
    pub(crate) status: Status,
    #[serde(skip)]
    kind: PhantomData<K>,
}

impl<K, Spec: Default, Status: Default> Default for Partial<K, Spec, Status> {
    fn default() -> Self {
        let (metadata, spec, status, kind) = Default::default();
        Self { metadata, spec, status, kind }
    }
}

macro_rules! same_resource_as_k {
    ($($form:ident<K $(, $part:ident)*>),+) => {$(
        impl<K: Resource $(, $part)*> Resource for $form<K $(, $part)*> {
            const API_VERSION: &'static str = K::API_VERSION;
            const GROUP: &'static str = K::GROUP;
            const KIND: &'static str = K::KIND;
            const VERSION: &'static str = K::VERSION;
            const URL_PATH_SEGMENT: &'static str = K::URL_PATH_SEGMENT;
            type Scope = K::Scope;
        }

        impl<K: Resource $(, $part)*> Metadata for $form<K $(, $part)*> {
            type Ty = ObjectMeta;

            fn metadata(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn metadata_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    )+};
}

same_resource_as_k!(Raw<K>, Partial<K, Spec, Status>);
