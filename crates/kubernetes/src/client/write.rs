//! The writes that every Kubernetes module's steps are made of.
//!
//! They are creates and merge patches, not server-side applies. An apply must repeat every field
//! that it ever set or lose it, and must be forced over another manager's fields. A patch carries
//! only what changes, on condition that the object is still the one that was planned for.

use kube::core::params::Preconditions;
use serde_json::Value;

use super::{
    Key, Kind, Object, Replacement,
    admission::{Comparisons, Mutation},
    form::Form,
};

#[derive(Clone, Debug)]
pub struct Write {
    pub(super) form: Form,
    pub key: Key,
    pub operation: Operation,
    pub(super) comparisons: Comparisons,
    pub(super) dry_run: Option<Box<(Key, Value)>>,
    /// The deletion of a workflow's lock.
    pub release: Option<Box<Self>>,
}

#[derive(Clone, Debug)]
pub enum Operation {
    /// As JSON text, a tenth the size of its tree. A plan may hold thousands.
    Create(String),
    Patch(Value),
    /// A patch of a certificate request's `approval`.
    Approve(Value),
    Delete(Preconditions),
    /// Deletes the object, and then does as `Recreate`.
    Replace(Preconditions, Box<Replacement>),
    /// Creates the new object, or puts the old one back if that is refused. One that exists stays.
    Recreate(Box<Replacement>),
}

impl Write {
    fn new<K: Object>(kind: Kind, key: Key, operation: Operation) -> Self {
        let (form, comparisons) = (Form::new::<K>(kind), Comparisons::default());
        Self { form, key, operation, comparisons, dry_run: None, release: None }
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

    pub fn replace<K: Object>(object: &K, replacement: Replacement) -> Self {
        Self::on(object, Operation::Replace(preconditions(object), replacement.into()))
    }

    pub fn recreate<K: Object>(kind: Kind, key: &Key, replacement: Replacement) -> Self {
        Self::new::<K>(kind, key.clone(), Operation::Recreate(replacement.into()))
    }

    /// Is sent only once a dry run has shown that the replacement for this object is valid.
    pub fn if_valid(self, key: &Key, replacement: &Replacement) -> Self {
        Self { dry_run: Some(Box::new((key.clone(), replacement.new.clone()))), ..self }
    }

    /// Deletes the lock afterwards, whether the write succeeded or not, unless it is left unfinished.
    pub fn then_release(self, lock: &impl Object) -> Self {
        Self { release: Some(Box::new(Self::delete(lock))), ..self }
    }

    /// After the write, `compare` finds what admission changed, which is then recorded on the object.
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
