//! Reads what is needed to explain the rollout of any workload.

use std::rc::Rc;

use k8s_openapi::api::apps::v1::ReplicaSet;
use slipway_module::{Failure, Verdict};

use super::{
    Condition, Pods, Rollout,
    advice::AnyWorkload,
    pods::{last_rejection, selected_by},
};
use crate::client::{Document, IfPermitted, Kind, Object, Objects, Pod, Reader};

const REVISION: &str = "deployment.kubernetes.io/revision";
const TEMPLATE_HASH: &str = "pod-template-hash";

/// Without a reader, the verdict rests on the workload's own status.
pub(super) fn assess(reader: Option<&Reader>, workload: &Document) -> Result<Verdict, Failure> {
    let rollout = Rollout {
        kind: workload.kind(),
        key: workload.key(),
        generation: workload.metadata().generation,
        body: workload.json(),
    };
    let (mut pods, mut revision) = (Pods::default(), None);
    let counts = rollout.counts();
    // A Deployment also repeats the rejection of an old template, until its new pods are available.
    let is_of_old_template = workload.kind().name == "Deployment" && counts.updated > 0;
    let mut rejection = rollout.rejection().filter(|_| !is_of_old_template).map(str::to_owned);
    if let Some(reader) = reader.filter(|_| !rollout.is_finished()) {
        pods = Pods::read(reader, selected_by(workload))?;
        let replica_set = current_replica_set(reader, workload)?;
        revision = current_revision(workload, replica_set.as_deref());
        let reports_in_events = matches!(workload.kind().name, "DaemonSet" | "StatefulSet");
        if let Some(set) = replica_set {
            rejection =
                Condition::if_true(set.json(), "ReplicaFailure").map(|it| it.message().to_owned());
        } else if reports_in_events && counts.existing < counts.wanted {
            rejection = last_rejection(reader, workload)?;
        }
    }
    let is_current = |pod: &Pod| {
        revision
            .as_ref()
            .is_none_or(|(label, value)| value.is_some() && pod.label(label) == value.as_deref())
    };
    let unfinished: Vec<&Pod> = pods.unfinished().collect();
    Ok(rollout.assess(rejection.as_deref(), &unfinished, is_current, &pods.events, &AnyWorkload))
}

fn current_replica_set(
    reader: &Reader,
    workload: &Document,
) -> Result<Option<Rc<Document>>, Failure> {
    if workload.kind().name != "Deployment" {
        return Ok(None);
    }
    let sets: Objects<Document> =
        reader.list_of(Kind::of::<ReplicaSet>(), selected_by(workload)).if_permitted()?;
    Ok(sets.shared().find(|it| it.annotation(REVISION) == workload.annotation(REVISION)).cloned())
}

/// The label that marks the pods of the latest template, and its value if that is known. `None` for
/// a kind that has no revisions.
fn current_revision(
    workload: &Document,
    replica_set: Option<&Document>,
) -> Option<(&'static str, Option<String>)> {
    let (label, value) = match workload.kind().name {
        "StatefulSet" => {
            ("controller-revision-hash", workload.json()["status"]["updateRevision"].as_str())
        }
        "DaemonSet" => (
            "pod-template-generation",
            workload.annotation("deprecated.daemonset.template.generation"),
        ),
        "Deployment" => (TEMPLATE_HASH, replica_set.and_then(|it| it.label(TEMPLATE_HASH))),
        _ => return None,
    };
    Some((label, value.map(str::to_owned)))
}
