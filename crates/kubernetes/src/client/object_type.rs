//! An object's kind and Rust type as one value. Requests and the cache need nothing else about it.

use std::{
    any::{Any, TypeId},
    rc::Rc,
};

use serde_json::Value;

use super::{FIELD_MANAGER, Key, Kind, Object};

#[derive(Clone, Copy, Debug)]
pub(super) struct ObjectType {
    pub(super) kind: Kind,
    view: TypeId,
    decode: fn(Kind, &[u8]) -> serde_json::Result<Decoded>,
    pub(super) is_terminating: fn(&dyn Any) -> bool,
}

/// Kinds in different API groups may share a plural, and one kind may be decoded into two types.
pub(super) type ObjectTypeId = (&'static str, &'static str, TypeId);

pub(super) struct Decoded {
    pub(super) key: Key,
    pub(super) version: Option<String>,
    /// Whether it stays for a while when it is deleted.
    pub(super) lingers: bool,
    pub(super) object: Rc<dyn Any>,
}

impl ObjectType {
    pub(super) fn new<K: Object>(kind: Kind) -> Self {
        Self {
            kind,
            view: TypeId::of::<K>(),
            decode: decode::<K>,
            is_terminating: |object| object.downcast_ref().is_some_and(K::is_terminating),
        }
    }

    pub(super) fn id(&self) -> ObjectTypeId {
        (self.kind.api_version, self.kind.plural, self.view)
    }

    pub(super) fn decode(&self, json: &[u8]) -> serde_json::Result<Decoded> {
        (self.decode)(self.kind, json)
    }
}

fn decode<K: Object>(kind: Kind, json: &[u8]) -> serde_json::Result<Decoded> {
    let mut object = K::decode(kind, json)?;
    let metadata = object.metadata_mut();
    // Other managers' entries are most of an object's size, and nothing here reads them.
    if let Some(entries) = &mut metadata.managed_fields {
        entries.retain(|entry| entry.manager.as_deref() == Some(FIELD_MANAGER));
        entries.shrink_to_fit();
        for fields in entries.iter_mut().filter_map(|entry| entry.fields_v1.as_mut()) {
            fields.0 = fields_of_interest(&fields.0);
        }
    }
    metadata.labels.take_if(|_| !K::KEEPS_LABELS);
    metadata.annotations.take_if(|_| !K::KEEPS_ANNOTATIONS);
    Ok(Decoded {
        version: metadata.resource_version.clone(),
        lingers: metadata.finalizers.as_ref().is_some_and(|all| !all.is_empty())
            || metadata.deletion_grace_period_seconds > Some(0),
        key: object.key(),
        object: Rc::new(object),
    })
}

/// Keeps only the parts of our `managedFields` entry that are ever looked up.
fn fields_of_interest(owned: &Value) -> Value {
    const KEPT: [[&str; 2]; 4] = [
        ["f:metadata", "f:labels"],
        ["f:metadata", "f:annotations"],
        ["f:spec", "f:resources"],
        ["f:spec", "f:accessModes"],
    ];
    let mut kept = Value::Object(<_>::default());
    for [part, field] in KEPT {
        if let Some(fields) = owned[part].get(field) {
            kept[part][field] = fields.clone();
        }
    }
    kept
}
