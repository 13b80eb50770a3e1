use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::core::DynamicObject;
use serde::Serialize;
use serde_json::Value;

use super::{Kind, Object};

/// An object of any kind, as JSON. Unlike a typed struct, it keeps fields that newer servers add.
#[derive(Debug, Serialize)]
pub struct Dynamic {
    #[serde(skip)]
    kind: Kind,
    pub metadata: ObjectMeta,
    /// Every top-level field except `apiVersion`, `kind` and `metadata`.
    #[serde(flatten)]
    pub body: Value,
}

impl Object for Dynamic {
    fn decode(kind: Kind, json: &[u8]) -> serde_json::Result<Self> {
        let DynamicObject { metadata, data, .. } = serde_json::from_slice(json)?;
        Ok(Self { kind, metadata, body: data })
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
