//! Reads what is needed to explain the rollout of any workload.

use k8s_openapi::api::{apps::v1::ReplicaSet, core::v1::Pod};
use slipway_module::{Failure, Verdict};

use super::{
    Pods, Rollout,
    advice::AnyWorkload,
    pods::{last_rejection, selected_by},
};
use crate::client::{Document, IfPermitted, Kind, Object, Objects, Reader};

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
    let mut rejection = rollout.rejection().map(str::to_owned);
    if let Some(reader) = reader.filter(|_| !rollout.is_finished()) {
        pods = Pods::read(reader, selected_by(workload))?;
        revision = current_revision(reader, workload)?;
        let counts = rollout.counts();
        let reports_in_events = matches!(workload.kind().name, "DaemonSet" | "StatefulSet");
        if reports_in_events && counts.existing < counts.wanted {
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

/// The label that marks the pods of the latest template, and its value if that is known. `None` for
/// a kind that has no revisions.
fn current_revision(
    reader: &Reader,
    workload: &Document,
) -> Result<Option<(&'static str, Option<String>)>, Failure> {
    let labelled = |label, value: Option<&str>| Some((label, value.map(str::to_owned)));
    Ok(match workload.kind().name {
        "StatefulSet" => labelled(
            "controller-revision-hash",
            workload.json()["status"]["updateRevision"].as_str(),
        ),
        "DaemonSet" => labelled(
            "pod-template-generation",
            workload.annotation("deprecated.daemonset.template.generation"),
        ),
        "Deployment" => {
            let sets: Objects<Document> =
                reader.list_of(Kind::of::<ReplicaSet>(), selected_by(workload)).if_permitted()?;
            let current =
                sets.iter().find(|it| it.annotation(REVISION) == workload.annotation(REVISION));
            labelled(TEMPLATE_HASH, current.and_then(|it| it.label(TEMPLATE_HASH)))
        }
        _ => None,
    })
}
