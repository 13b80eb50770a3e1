//! Whether an object of any kind is usable, and if not, why.
//!
//! One rule covers most kinds: the controller has seen the latest generation, and the object's
//! conditions say that it is ready. Workloads, which report counts instead, have their own rules.

mod advice;
mod conditions;
mod job;
pub mod pod_problem;
mod pods;
mod rollout;
mod workload;

use k8s_openapi::jiff::SignedDuration;
use slipway_module::{Failure, Verdict};

pub use self::{
    advice::{Advice, MountAdvice, REJECTION_GRACE, with_retry_command},
    conditions::Condition,
    pods::{Pods, selector_of},
    rollout::Rollout,
};
use crate::{
    client::{Document, Key, Object, Reader},
    manage::still_terminating,
};

/// Each diagnosis keeps a few watches open, so only this many unready workloads get one at a time.
const MAX_DIAGNOSED: usize = 8;
/// How long a controller gets to write a new object's first status. Some kinds never get one.
const FIRST_STATUS: SignedDuration = SignedDuration::from_secs(5);

/// The rule for claims, which needs the storage crate's knowledge of volumes and classes.
pub trait ClaimReadiness {
    /// Returns a verdict for each key.
    fn assess(reader: &Reader, keys: &[Key]) -> Result<Vec<Verdict>, Failure>;
}

pub type AssessClaims = fn(&Reader, &[Key]) -> Result<Vec<Verdict>, Failure>;

/// Returns a verdict for each object.
pub fn assess(
    reader: &Reader,
    objects: &[&Document],
    assess_claims: AssessClaims,
) -> Result<Vec<Verdict>, Failure> {
    let is_claim = |object: &Document| object.kind().id() == ("", "PersistentVolumeClaim");
    let claims: Vec<Key> = objects.iter().filter(|it| is_claim(it)).map(|it| it.key()).collect();
    let mut of_claims = assess_claims(reader, &claims)?.into_iter();
    let mut unready = 0;
    let verdicts = objects.iter().map(|object| {
        if is_claim(object) {
            return Ok(of_claims.next().unwrap_or(Verdict::Done));
        }
        let verdict = assess_one(reader, object, unready < MAX_DIAGNOSED)?;
        unready +=
            usize::from(!verdict.is_done() && matches!(object.kind().group(), "apps" | "batch"));
        Ok(verdict)
    });
    verdicts.collect()
}

fn assess_one(reader: &Reader, object: &Document, diagnoses: bool) -> Result<Verdict, Failure> {
    // A Job with a time to live is deleted right after its end, which is still its outcome.
    let has_ended = object.kind().id() == ("batch", "Job")
        && ["Complete", "Failed"].iter().any(|it| Condition::if_true(object.json(), it).is_some());
    if object.is_terminating() && !has_ended {
        return Ok(terminating(object));
    }
    let details = diagnoses.then_some(reader);
    match object.kind().id() {
        ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet")
        | ("", "ReplicationController") => workload::assess(details, object),
        ("batch", "Job") => job::assess(details, object),
        ("", "Pod") => job::assess_pod(reader, object),
        _ if awaits_first_status(reader, object) => Ok(Verdict::Pending(format!(
            "The {} is new, and its controller has not reported on it yet.",
            object.subject(),
        ))),
        _ => Ok(conditions::assess(object)),
    }
}

/// A namespace says in its conditions what is left in it.
fn terminating(object: &Document) -> Verdict {
    let remarks = ["ContentRemaining", "FinalizersRemaining", "DeletionDiscoveryFailure"]
        .iter()
        .filter_map(|kind| Condition::if_true(object.json(), &format!("Namespace{kind}")))
        .map(|condition| format!("{}.", condition.message()));
    Verdict::Pending(
        [still_terminating(object)].into_iter().chain(remarks).collect::<Vec<_>>().join(" "),
    )
}

fn awaits_first_status(reader: &Reader, object: &Document) -> bool {
    let kind = object.kind();
    // Every built-in kind with a status is stored with at least an empty one.
    let lacks_status = kind.has_status && object.json()["status"].is_null();
    let created = object.metadata().creation_timestamp.as_ref().filter(|_| lacks_status);
    created.is_some_and(|created| reader.now().duration_since(created.0).abs() < FIRST_STATUS)
}
