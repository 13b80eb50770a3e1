//! The writes that every Kubernetes module's steps are made of.
//!
//! They are creates and merge patches, not server-side applies. An apply must repeat every field
//! that it ever set, or the field is removed, and it must be forced to override another manager. A
//! patch carries only what changes, and succeeds only if the object is unchanged since planning.

use kube::core::params::Preconditions;
use serde_json::Value;

use super::{
    Key, Kind, Object, Replacement,
    admission::{Comparisons, Mutation},
    object_type::ObjectType,
};

#[derive(Clone, Debug)]
pub struct Write {
    pub(super) object_type: ObjectType,
    pub key: Key,
    pub operation: Operation,
    pub(super) comparisons: Comparisons,
    pub(super) dry_run: Option<Box<(Key, Value)>>,
    /// The deletion of a workflow's lock, which is sent after this write.
    pub release: Option<Box<Self>>,
    pub(super) clears_cache: bool,
}

#[derive(Clone, Debug)]
pub enum Operation {
    /// The manifest as JSON text, a tenth the size of a parsed `Value`. A plan may hold thousands.
    Create(String),
    Patch(Value),
    /// A patch of a CertificateSigningRequest's `approval` subresource.
    Approve(Value),
    Delete(Preconditions),
    /// Deletes the object, and keeps the objects that it owns.
    Orphan(Preconditions),
    /// Deletes the object, and then continues like `Recreate`.
    Replace(Preconditions, Box<Replacement>),
    /// Creates the new object, or restores the old one if the new one is rejected. If the object
    /// already exists, it is kept.
    Recreate(Box<Replacement>),
}

impl Write {
    fn new<K: Object>(kind: Kind, key: Key, operation: Operation) -> Self {
        let (object_type, comparisons) = (ObjectType::new::<K>(kind), Comparisons::default());
        Self {
            object_type,
            key,
            operation,
            comparisons,
            dry_run: None,
            release: None,
            clears_cache: false,
        }
    }

    fn on<K: Object>(object: &K, operation: Operation) -> Self {
        Self::new::<K>(object.kind(), object.key(), operation)
    }

    pub fn create<K: Object>(kind: Kind, key: &Key, mut manifest: Value) -> Self {
        manifest["apiVersion"] = kind.api_version.into();
        manifest["kind"] = kind.name.into();
        manifest["metadata"]["name"] = key.name.as_str().into();
        if let Some(namespace) = &key.namespace {
            manifest["metadata"]["namespace"] = namespace.as_str().into();
        }
        Self::new::<K>(kind, key.clone(), Operation::Create(manifest.to_string()))
    }

    pub fn patch<K: Object>(object: &K, patch: Value) -> Self {
        Self::on(object, Operation::Patch(conditional(object, patch)))
    }

    pub fn approve<K: Object>(object: &K, patch: Value) -> Self {
        Self::on(object, Operation::Approve(conditional(object, patch)))
    }

    pub fn delete<K: Object>(object: &K) -> Self {
        Self::on(object, Operation::Delete(preconditions(object)))
    }

    pub fn orphan<K: Object>(object: &K) -> Self {
        Self::on(object, Operation::Orphan(preconditions(object)))
    }

    pub fn replace<K: Object>(object: &K, replacement: Replacement) -> Self {
        Self::on(object, Operation::Replace(preconditions(object), replacement.into()))
    }

    pub fn recreate<K: Object>(kind: Kind, key: &Key, replacement: Replacement) -> Self {
        Self::new::<K>(kind, key.clone(), Operation::Recreate(replacement.into()))
    }

    /// Sends this write only after a dry run has shown that the replacement for `key` is valid.
    pub fn if_valid(self, key: &Key, replacement: &Replacement) -> Self {
        Self { dry_run: Some(Box::new((key.clone(), replacement.new.clone()))), ..self }
    }

    /// Deletes the lock after the write, even if the write failed. A replacement that
    /// stops partway keeps the lock.
    pub fn then_release(self, lock: &impl Object) -> Self {
        Self { release: Some(Box::new(Self::delete(lock))), ..self }.then_read_afresh()
    }

    /// Makes the next observation read every object from the server.
    pub fn then_read_afresh(self) -> Self {
        Self { clears_cache: true, ..self }
    }

    /// After the write, `compare` finds what admission changed, and that is recorded on the object.
    pub fn accept<K: Object>(&mut self, compare: impl Fn(&K) -> Vec<Mutation> + 'static) {
        self.comparisons.add(compare);
    }
}

fn conditional<K: Object>(object: &K, mut patch: Value) -> Value {
    patch["metadata"]["resourceVersion"] = object.metadata().resource_version.clone().into();
    patch
}

fn preconditions<K: Object>(object: &K) -> Preconditions {
    let metadata = object.metadata();
    Preconditions { uid: metadata.uid.clone(), resource_version: metadata.resource_version.clone() }
}
