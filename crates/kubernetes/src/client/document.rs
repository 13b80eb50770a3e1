use std::cell::OnceCell;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Kind, Object, ObjectMeta};

/// An object exactly as the server returned it, for a result that shows the whole object. Its body
/// is parsed only on demand, because a list may return many objects that nobody asked for.
#[derive(Debug)]
pub struct Document {
    kind: Kind,
    metadata: ObjectMeta,
    text: Box<[u8]>,
    json: OnceCell<Value>,
}

impl Document {
    pub fn json(&self) -> &Value {
        self.json.get_or_init(|| self.to_json())
    }

    /// A copy that the document does not keep.
    pub fn to_json(&self) -> Value {
        let mut object: Map<String, Value> = serde_json::from_slice(&self.text).unwrap_or_default();
        // The items of a list lack these.
        object.entry("apiVersion").or_insert_with(|| self.kind.api_version.into());
        object.entry("kind").or_insert_with(|| self.kind.name.into());
        object.into()
    }

    pub fn version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl Object for Document {
    fn decode(kind: Kind, json: &[u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: ObjectMeta,
        }

        let Head { metadata } = serde_json::from_slice(json)?;
        Ok(Self { kind, metadata, text: json.into(), json: OnceCell::new() })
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
