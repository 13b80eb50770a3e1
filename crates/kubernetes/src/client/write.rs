//! The writes that every Kubernetes module's steps are made of.
//!
//! They are creates and merge patches, not server-side applies. An apply must repeat every field
//! that it ever set or lose it, and must be forced over another manager's fields. A patch carries
//! only what changes, on condition that the object is still the one that was planned for.

use std::cell::Cell;

use futures_util::{StreamExt, future, stream};
use http::StatusCode;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use slipway_module::{Action, Failure, Outcome};

use super::{
    CONCURRENCY, Cluster, FIELD_MANAGER,
    error::Error,
    object::{Decoded, Key, Kind, Object},
    transport::Transport,
};

#[derive(Clone, Debug)]
pub(crate) struct Write {
    kind: Kind,
    pub(crate) key: Key,
    pub(crate) operation: Operation,
}

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Create(Value),
    Patch(Value),
    Delete(Preconditions),
    /// Proves the new object valid, deletes, creates, and puts the old one back if that fails.
    Replace(Preconditions, Replacement),
}

#[derive(Clone, Debug)]
pub(crate) struct Replacement {
    pub(crate) old: Value,
    pub(crate) new: Value,
    /// Other people's labels and annotations, by map and key. Creating the object makes them ours,
    /// and a later task would remove them.
    pub(crate) carried_over: Vec<(&'static str, String)>,
}

impl Write {
    pub(crate) fn create<K: Object>(key: &Key, manifest: Value) -> Self {
        let operation = Operation::Create(identified::<K>(key, manifest));
        Self { kind: Kind::of::<K>(), key: key.clone(), operation }
    }

    pub(crate) fn patch<K: Object>(object: &K, mut patch: Value) -> Self {
        patch["metadata"]["resourceVersion"] = object.metadata().resource_version.clone().into();
        Self { kind: Kind::of::<K>(), key: object.key(), operation: Operation::Patch(patch) }
    }

    pub(crate) fn delete<K: Object>(object: &K) -> Self {
        let operation = Operation::Delete(preconditions(object));
        Self { kind: Kind::of::<K>(), key: object.key(), operation }
    }

    pub(crate) fn replace<K: Object>(object: &K, replacement: Replacement) -> Self {
        let operation = Operation::Replace(preconditions(object), replacement);
        Self { kind: Kind::of::<K>(), key: object.key(), operation }
    }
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
type Written = Result<Option<Decoded>, Outcome>;

impl Action<Cluster> for Write {
    fn apply(batch: &[Self], cluster: &mut Cluster) -> Vec<Outcome> {
        let reader = &mut cluster.reader;
        let failed = Cell::new(false);
        let writes = stream::iter(batch)
            .take_while(|_| future::ready(!failed.get()))
            .map(|write| async {
                let written = Sender { write, transport: &reader.transport }.send().await;
                if matches!(written, Err(Outcome::Failed(_) | Outcome::FailedPartway(_))) {
                    failed.set(true);
                }
                written
            })
            .buffered(CONCURRENCY);
        let results: Vec<Written> = reader.runtime.block_on(writes.collect());

        let outcomes = batch.iter().zip(results).map(|(write, written)| match written {
            Ok(now) => {
                let version = now.as_ref().and_then(|now| now.version.as_deref());
                reader.record(write.kind, &write.key, now.as_ref().map(|now| &now.object), version);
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

struct Sender<'a> {
    write: &'a Write,
    transport: &'a Transport,
}

impl Sender<'_> {
    async fn send(&self) -> Written {
        match &self.write.operation {
            Operation::Create(manifest) => {
                self.decoded(&self.create(manifest, false).await.map_err(outcome_of_create)?)
            }
            Operation::Patch(patch) => self.decoded(&self.patch(patch).await.map_err(outcome)?),
            Operation::Delete(preconditions) => {
                let reply = self.delete(preconditions).await.map_err(outcome)?;
                // The reply is a status, or the object: gone, unless a finalizer holds it.
                Ok((self.write.kind.decode)(&reply).ok().filter(|left| left.has_finalizers))
            }
            Operation::Replace(preconditions, replacement) => {
                self.replace(preconditions, replacement).await
            }
        }
    }

    async fn replace(&self, preconditions: &Preconditions, replacement: &Replacement) -> Written {
        let Replacement { old, new, carried_over } = replacement;
        // The server finds the name taken only after validation and admission have passed.
        if let Err(error) = self.create(new, true).await
            && !error.is(StatusCode::CONFLICT)
        {
            return Err(Outcome::Failed(Failure::new(format!(
                "{error} The old one is untouched."
            ))));
        }
        match self.delete(preconditions).await.map_err(outcome) {
            Ok(_) | Err(Outcome::Applied) => {}
            Err(other) => return Err(other),
        }
        let error = match self.recreate(new, carried_over).await {
            Ok(reply) => return self.decoded(&reply),
            Err(error) if error.is(StatusCode::CONFLICT) => return Err(Outcome::Applied),
            Err(error) => error,
        };
        let aftermath = match self.recreate(old, carried_over).await {
            Ok(_) => "The old one was put back.".to_owned(),
            Err(error) => format!(
                "The old one could not be put back, so run again. {error} It was: {}",
                slipway_module::text::value(old),
            ),
        };
        Err(Outcome::FailedPartway(Failure::new(format!("{error} {aftermath}"))))
    }

    async fn recreate(
        &self,
        manifest: &Value,
        disowned: &[(&str, String)],
    ) -> Result<Vec<u8>, Error> {
        let reply = self.create(manifest, false).await?;
        if disowned.is_empty() {
            return Ok(reply);
        }
        let created: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let mut managers = created["metadata"]["managedFields"].clone();
        for (map, key) in disowned {
            let owned = managers.pointer_mut(&format!("/0/fieldsV1/f:metadata/f:{map}"));
            owned
                .and_then(Value::as_object_mut)
                .map(|owned| owned.shift_remove(&format!("f:{key}")));
        }
        // The object is as wanted whether or not this succeeds.
        Ok(self.patch(&json!({"metadata": {"managedFields": managers}})).await.unwrap_or(reply))
    }

    async fn create(&self, manifest: &Value, dry_run: bool) -> Result<Vec<u8>, Error> {
        let params = PostParams { dry_run, field_manager: Some(FIELD_MANAGER.to_owned()) };
        let request = self.requests().create(&params, manifest.to_string().into_bytes());
        self.transport.send(&self.action("create"), request).await
    }

    async fn patch(&self, patch: &Value) -> Result<Vec<u8>, Error> {
        let params =
            PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        let request = self.requests().patch(&self.write.key.name, &params, &Patch::Merge(patch));
        self.transport.send(&self.action("change"), request).await
    }

    async fn delete(&self, preconditions: &Preconditions) -> Result<Vec<u8>, Error> {
        let params = DeleteParams::background().preconditions(preconditions.clone());
        let request = self.requests().delete(&self.write.key.name, &params);
        self.transport.send(&self.action("delete"), request).await
    }

    /// The write succeeded even if its reply cannot be read.
    fn decoded(&self, reply: &[u8]) -> Written {
        (self.write.kind.decode)(reply).map(Some).map_err(|_| Outcome::Applied)
    }

    fn requests(&self) -> kube::core::Request {
        self.write.kind.requests(self.write.key.namespace.as_deref())
    }

    fn action(&self, verb: &str) -> String {
        format!("{verb} {} {}", self.write.kind.noun, self.write.key)
    }
}

fn outcome(error: Error) -> Outcome {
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
