//! Sends writes concurrently, and updates the cache from their replies.

use std::{fmt::Display, slice};

use http::StatusCode;
use kube::core::params::{DeleteParams, GetParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::Value;
use slipway_http::{Cause, Error};
use slipway_module::{Action, Failure};

use super::{
    Cluster, FIELD_MANAGER, Key, Operation, Receipt, Write,
    batch::until_failure,
    object_type::{Decoded, ObjectType},
    transport::{Relayable, Request, Transport, relayable},
};

pub(super) type Outcome = slipway_module::Outcome<Receipt>;

/// The result of a write: the stored object (`None` if it was deleted), or an outcome that leaves
/// the object's state unknown.
pub(super) type Written = Result<Option<Decoded>, Outcome>;

/// The reason why a write that takes several requests stopped partway.
pub(super) struct Unfinished(pub(super) String);

impl Action<Cluster> for Write {
    fn apply(&self, cluster: &mut Cluster) -> Outcome {
        Self::apply_all(slice::from_ref(self), cluster).remove(0)
    }

    fn apply_all(batch: &[Self], cluster: &mut Cluster) -> Vec<Outcome> {
        let fetcher = &mut cluster.reader.fetcher;
        let transport = &fetcher.transport;
        let send = async |write: &Self| {
            let relayable = is_one_request(write).then_some(Relayable::Observable);
            let sender =
                Sender { object_type: write.object_type, key: &write.key, transport, relayable };
            sender.send(write).await
        };
        let has_failed = |written: &Written| written.as_ref().is_err_and(Outcome::is_failure);
        let results = fetcher.runtime.block_on(until_failure(batch, send, has_failed));

        let outcomes = batch.iter().zip(results).map(|(write, written)| {
            match &written {
                Ok(now) if !write.clears_cache => {
                    fetcher.cache.record(write.object_type, &write.key, now.as_ref());
                }
                // After a write that failed or lost a race, the cache may be stale.
                _ => fetcher.cache.clear_objects(),
            }
            written.err().unwrap_or(Outcome::Applied)
        });
        outcomes.collect()
    }
}

pub(super) struct Sender<'a> {
    pub(super) object_type: ObjectType,
    pub(super) key: &'a Key,
    transport: &'a Transport,
    relayable: Option<Relayable>,
}

impl Sender<'_> {
    async fn send(&self, write: &Write) -> Written {
        if let Some((key, manifest)) = write.dry_run.as_deref() {
            Sender { key, ..*self }.validate_by_dry_run(manifest).await?;
        }
        let written = match &write.operation {
            Operation::Create(manifest) => {
                Ok(self.stored(self.create(manifest, false).await, outcome_of_create))
            }
            Operation::Patch(patch) => Ok(self.stored(self.patch(patch).await, outcome)),
            Operation::Approve(patch) => Ok(self.stored(self.approve(patch).await, outcome)),
            Operation::Delete(preconditions) => {
                Ok(self.left(self.delete(DeleteParams::background(), preconditions).await))
            }
            Operation::Orphan(preconditions) => {
                Ok(self.left(self.delete(DeleteParams::orphan(), preconditions).await))
            }
            Operation::Replace(old, replacement) => self.replace(old, replacement).await,
            Operation::Recreate(replacement) => self.recreate(replacement).await,
        };
        let written = written.map_err(|Unfinished(why)| {
            let record = write
                .release
                .as_ref()
                .map(|lock| format!(": both versions are kept in {}", lock.key));
            let record = record.unwrap_or_default();
            Outcome::FailedPartway(Failure::new(format!(
                "{why} Run again to finish replacing it{record}."
            )))
        })?;
        if let Some(lock) = &write.release {
            self.release(lock).await?;
        }
        match written? {
            Some(stored) => {
                Sender { relayable: None, ..*self }
                    .record_mutations(&write.comparisons, stored)
                    .await
            }
            None => Ok(None),
        }
    }

    /// It is not an error if the lock is already deleted, or if another run has taken it over.
    async fn release(&self, lock: &Write) -> Result<(), Outcome> {
        let sender = Sender { object_type: lock.object_type, key: &lock.key, ..*self };
        match Box::pin(sender.send(lock)).await {
            Err(Outcome::Failed(failure) | Outcome::FailedPartway(failure)) => {
                Err(Outcome::FailedPartway(failure))
            }
            _ => Ok(()),
        }
    }

    fn stored(&self, reply: Result<Vec<u8>, Error>, outcome: fn(Error) -> Outcome) -> Written {
        self.decoded(&reply.map_err(outcome)?).map(Some)
    }

    /// A deletion's reply is a status or the object.
    fn left(&self, reply: Result<Vec<u8>, Error>) -> Written {
        let reply = reply.map_err(outcome)?;
        Ok(self.object_type.decode(&reply).ok().filter(|left| left.lingers))
    }

    pub(super) async fn create(
        &self,
        manifest: impl Display,
        dry_run: bool,
    ) -> Result<Vec<u8>, Error> {
        let params = PostParams { dry_run, field_manager: Some(FIELD_MANAGER.to_owned()) };
        let request = self.requests().create(&params, manifest.to_string().into_bytes());
        self.write("create", request).await
    }

    pub(super) async fn patch(&self, patch: &Value) -> Result<Vec<u8>, Error> {
        let request = self.requests().patch(&self.key.name, &patch_params(), &Patch::Merge(patch));
        self.write("change", request).await
    }

    pub(super) async fn delete(
        &self,
        params: DeleteParams,
        preconditions: &Preconditions,
    ) -> Result<Vec<u8>, Error> {
        let params = params.preconditions(preconditions.clone());
        let request = self.requests().delete(&self.key.name, &params);
        self.write("delete", request).await
    }

    async fn approve(&self, patch: &Value) -> Result<Vec<u8>, Error> {
        let (name, patch) = (&self.key.name, Patch::Merge(patch));
        let request = self.requests().patch_subresource("approval", name, &patch_params(), &patch);
        self.write("approve", request).await
    }

    async fn write(&self, verb: &str, request: Request) -> Result<Vec<u8>, Error> {
        self.transport.send(&self.action(verb), relayable(request, self.relayable)).await
    }

    pub(super) async fn read(&self) -> Result<Vec<u8>, Error> {
        let request = self.requests().get(&self.key.name, &GetParams::default());
        self.transport.send(&self.action("read"), request).await
    }

    /// The write succeeded even if its reply cannot be read.
    pub(super) fn decoded(&self, reply: &[u8]) -> Result<Decoded, Outcome> {
        self.object_type.decode(reply).map_err(|_| Outcome::Applied)
    }

    fn requests(&self) -> kube::core::Request {
        self.object_type.kind.requests(self.key.namespace.as_deref())
    }

    fn action(&self, verb: &str) -> String {
        format!("{verb} {} {}", self.object_type.kind.noun, self.key)
    }
}

/// The requests of any other write depend on each other's replies.
fn is_one_request(write: &Write) -> bool {
    let is_replacement = matches!(write.operation, Operation::Replace(..) | Operation::Recreate(_));
    !is_replacement && write.dry_run.is_none() && write.release.is_none()
}

fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() }
}

pub(super) fn outcome(error: Error) -> Outcome {
    let lost_race = error.is(StatusCode::CONFLICT) || error.is(StatusCode::NOT_FOUND);
    match (lost_race, error.in_doubt) {
        // The conflict or 404 was most likely caused by our earlier attempt, whose reply was lost.
        (true, true) => Outcome::Applied,
        (true, false) => Outcome::Raced,
        // If it was not applied after all, the next plan has it again.
        _ if matches!(error.cause, Cause::BrokerLost) => Outcome::Applied,
        (false, _) => error.into_outcome(),
    }
}

/// For a create, a 404 means that the namespace is missing. It is not a lost race.
fn outcome_of_create(error: Error) -> Outcome {
    if error.is(StatusCode::NOT_FOUND) { Outcome::Failed(error.into()) } else { outcome(error) }
}
