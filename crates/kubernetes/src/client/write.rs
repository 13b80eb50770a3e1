//! The writes that every Kubernetes module's steps are made of.
//!
//! They are creates and merge patches, not server-side applies. An apply must repeat every field
//! that it ever set or lose it, and must be forced over another manager's fields. A patch carries
//! only what changes, on condition that the object is still the one that was planned for.

use std::{cell::Cell, collections::BTreeMap, fmt::Display};

use futures_util::{StreamExt, future, stream};
use http::StatusCode;
use kube::core::params::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::Value;
use slipway_module::{Action, Outcome};

use super::{
    CONCURRENCY, Cluster, FIELD_MANAGER,
    admission::{Comparisons, Mutation},
    error::Error,
    object::{Decoded, Key, Kind, Object},
    replace::Replacement,
    transport::Transport,
};

#[derive(Clone, Debug)]
pub(crate) struct Write {
    kind: Kind,
    pub(crate) key: Key,
    pub(crate) operation: Operation,
    comparisons: Comparisons,
}

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    /// As JSON text, a tenth the size of its tree. A plan may hold thousands.
    Create(String),
    Patch(Value),
    /// A patch of a certificate request's `approval`.
    Approve(Value),
    Delete(Preconditions),
    /// Proves the new object valid, deletes, creates, and puts the old one back if that fails.
    Replace(Preconditions, Box<Replacement>),
    /// Finishes the replacement in the backup that has this uid.
    Resume(Option<String>, Box<Replacement>),
}

impl Write {
    fn new<K: Object>(key: Key, operation: Operation) -> Self {
        Self { kind: Kind::of::<K>(), key, operation, comparisons: Comparisons::default() }
    }

    pub(crate) fn create<K: Object>(key: &Key, manifest: Value) -> Self {
        Self::new::<K>(key.clone(), Operation::Create(identified::<K>(key, manifest).to_string()))
    }

    pub(crate) fn patch<K: Object>(object: &K, patch: Value) -> Self {
        Self::new::<K>(object.key(), Operation::Patch(conditional(object, patch)))
    }

    pub(crate) fn approve<K: Object>(object: &K, patch: Value) -> Self {
        Self::new::<K>(object.key(), Operation::Approve(conditional(object, patch)))
    }

    pub(crate) fn delete<K: Object>(object: &K) -> Self {
        Self::new::<K>(object.key(), Operation::Delete(preconditions(object)))
    }

    pub(crate) fn replace<K: Object>(object: &K, replacement: Replacement) -> Self {
        Self::new::<K>(object.key(), Operation::Replace(preconditions(object), replacement.into()))
    }

    pub(crate) fn resume<K: Object>(key: &Key, backup: &K, replacement: Replacement) -> Self {
        let operation = Operation::Resume(backup.metadata().uid.clone(), replacement.into());
        Self::new::<K>(key.clone(), operation)
    }

    /// After the write, `compare` finds what admission changed, which is then recorded on the object.
    pub(crate) fn accept<K: Object>(&mut self, compare: impl Fn(&K) -> Vec<Mutation> + 'static) {
        self.comparisons.add(compare);
    }
}

fn conditional<K: Object>(object: &K, mut patch: Value) -> Value {
    patch["metadata"]["resourceVersion"] = object.metadata().resource_version.clone().into();
    patch
}

fn identified<K: Object>(key: &Key, mut manifest: Value) -> Value {
    manifest["apiVersion"] = K::API_VERSION.into();
    manifest["kind"] = K::KIND.into();
    manifest["metadata"]["name"] = key.name.as_str().into();
    if let Some(namespace) = &key.namespace {
        manifest["metadata"]["namespace"] = namespace.as_str().into();
    }
    manifest
}

fn preconditions<K: Object>(object: &K) -> Preconditions {
    let metadata = object.metadata();
    Preconditions { uid: metadata.uid.clone(), resource_version: metadata.resource_version.clone() }
}

/// A write's end: the object as it now is (`None` if gone), or an outcome that leaves it unknown.
pub(super) type Written = Result<Option<Decoded>, Outcome>;

impl Action<Cluster> for Write {
    fn apply(batch: &[Self], cluster: &mut Cluster) -> Vec<Outcome> {
        let reader = &mut cluster.reader;
        let (transport, failed) = (&reader.transport, &Cell::new(false));
        let writes = stream::iter(batch.iter().enumerate())
            .take_while(|_| future::ready(!failed.get()))
            .map(|(place, write)| async move {
                let sender = Sender { kind: write.kind, key: &write.key, transport };
                let written = match sender.send(&write.operation).await {
                    Ok(Some(stored)) => sender.record_mutations(&write.comparisons, stored).await,
                    other => other,
                };
                if matches!(written, Err(Outcome::Failed(_) | Outcome::FailedPartway(_))) {
                    failed.set(true);
                }
                (place, written)
            })
            // One that waits to be retried does not hold up those behind it.
            .buffer_unordered(CONCURRENCY);
        let results: BTreeMap<usize, Written> = reader.runtime.block_on(writes.collect());

        let outcomes =
            batch.iter().zip(results.into_values()).map(|(write, written)| match written {
                Ok(now) => {
                    let version = now.as_ref().and_then(|now| now.version.as_deref());
                    reader.record(
                        write.kind,
                        &write.key,
                        now.as_ref().map(|now| &now.object),
                        version,
                    );
                    // A replacement has changed its backup too.
                    if matches!(write.operation, Operation::Replace(..) | Operation::Resume(..)) {
                        reader.forget();
                    }
                    Outcome::Applied
                }
                Err(outcome) => {
                    // After a lost race, nothing read so far can be trusted.
                    reader.forget();
                    outcome
                }
            });
        outcomes.collect()
    }
}

pub(super) struct Sender<'a> {
    pub(super) kind: Kind,
    pub(super) key: &'a Key,
    pub(super) transport: &'a Transport,
}

impl Sender<'_> {
    async fn send(&self, operation: &Operation) -> Written {
        match operation {
            Operation::Create(manifest) => self
                .decoded(&self.create(manifest, false).await.map_err(outcome_of_create)?)
                .map(Some),
            Operation::Patch(patch) => {
                self.decoded(&self.patch(patch).await.map_err(outcome)?).map(Some)
            }
            Operation::Approve(patch) => {
                let request = self.requests().patch_subresource(
                    "approval",
                    &self.key.name,
                    &patch_params(),
                    &Patch::Merge(patch),
                );
                let reply = self.transport.send(&self.action("approve"), request).await;
                self.decoded(&reply.map_err(outcome)?).map(Some)
            }
            Operation::Delete(preconditions) => {
                let reply = self.delete(preconditions).await.map_err(outcome)?;
                // The reply is a status, or the object: gone, unless a finalizer holds it.
                Ok((self.kind.decode)(&reply).ok().filter(|left| left.has_finalizers))
            }
            Operation::Replace(preconditions, replacement) => {
                self.replace(preconditions, replacement).await
            }
            Operation::Resume(uid, replacement) => self.resume(uid.as_deref(), replacement).await,
        }
    }

    pub(super) async fn create(
        &self,
        manifest: impl Display,
        dry_run: bool,
    ) -> Result<Vec<u8>, Error> {
        let params = PostParams { dry_run, field_manager: Some(FIELD_MANAGER.to_owned()) };
        let request = self.requests().create(&params, manifest.to_string().into_bytes());
        self.transport.send(&self.action("create"), request).await
    }

    pub(super) async fn patch(&self, patch: &Value) -> Result<Vec<u8>, Error> {
        let request = self.requests().patch(&self.key.name, &patch_params(), &Patch::Merge(patch));
        self.transport.send(&self.action("change"), request).await
    }

    pub(super) async fn delete(&self, preconditions: &Preconditions) -> Result<Vec<u8>, Error> {
        let params = DeleteParams::background().preconditions(preconditions.clone());
        let request = self.requests().delete(&self.key.name, &params);
        self.transport.send(&self.action("delete"), request).await
    }

    /// The write succeeded even if its reply cannot be read.
    pub(super) fn decoded(&self, reply: &[u8]) -> Result<Decoded, Outcome> {
        (self.kind.decode)(reply).map_err(|_| Outcome::Applied)
    }

    pub(super) fn requests(&self) -> kube::core::Request {
        self.kind.requests(self.key.namespace.as_deref())
    }

    pub(super) fn action(&self, verb: &str) -> String {
        format!("{verb} {} {}", self.kind.noun, self.key)
    }
}

fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() }
}

pub(super) fn outcome(error: Error) -> Outcome {
    let overtaken = error.is(StatusCode::CONFLICT) || error.is(StatusCode::NOT_FOUND);
    match (overtaken, error.in_doubt) {
        // What overtook this attempt is most likely the earlier one, whose reply was lost.
        (true, true) => Outcome::Applied,
        (true, false) => Outcome::Raced,
        (false, true) => Outcome::FailedPartway(error.into()),
        (false, false) => Outcome::Failed(error.into()),
    }
}

/// For a create, "not found" is about the namespace, and no race.
fn outcome_of_create(error: Error) -> Outcome {
    if error.is(StatusCode::NOT_FOUND) { Outcome::Failed(error.into()) } else { outcome(error) }
}
