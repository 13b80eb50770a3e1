//! Whether a Deployment has rolled out, and if not, why.

use std::{collections::BTreeSet, time::Duration};

use k8s_openapi::api::core::v1::Pod;
use slipway_kubernetes::{
    client::{IfPermitted, Object, Objects, Reader},
    manage::{Events, Slot},
};
use slipway_module::{Failure, Verdict, text};

use super::{
    names::{COMPONENT, Component, Names},
    pod_problem::{self, Advice},
};

/// Long enough for a new service account or role binding to reach the API server's admission
/// plugins.
const REJECTION_GRACE: Duration = Duration::from_secs(5);

/// The `Available` condition is not enough: right after an update, it still describes the old pod.
pub(super) fn is_finished(deployment: &Slot) -> bool {
    let wanted = deployment.field("/spec/replicas");
    let counts = ["/status/replicas", "/status/updatedReplicas", "/status/availableReplicas"];
    is_observed(deployment) && counts.iter().all(|count| deployment.field(count) == wanted)
}

fn is_observed(deployment: &Slot) -> bool {
    let generation = deployment.stored.as_ref().and_then(|stored| stored.metadata.generation);
    generation.is_some() && deployment.field("/status/observedGeneration").as_i64() >= generation
}

/// Why the controller cannot create a pod.
pub(super) fn rejection(deployment: &Slot) -> Option<&str> {
    let conditions = deployment.field("/status/conditions").as_array()?;
    let failure =
        conditions.iter().find(|c| c["type"] == "ReplicaFailure" && c["status"] == "True");
    failure?["message"].as_str()
}

/// A provisioner's pods. They are unknown if they were not needed, or if the account may not list
/// them.
#[derive(Default)]
pub(super) struct Pods {
    pods: Objects<Pod>,
    events: Events,
}

impl Pods {
    pub(super) fn read(reader: &Reader, names: &Names) -> Result<Self, Failure> {
        let pods: Objects<Pod> = reader.list(names.in_namespace()).if_permitted()?;
        let namespaces: BTreeSet<_> = pods.iter().filter_map(|pod| pod.key().namespace).collect();
        let events = reader.list_in(&namespaces, Some("involvedObject.kind=Pod")).if_permitted()?;
        Ok(Self { pods, events: Events::new(&events) })
    }

    /// Skips finished pods: an evicted pod's object remains after its controller has replaced it.
    fn of(&self, component: Component) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(move |pod| {
            let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
            pod.label(COMPONENT) == Some(component.label())
                && !matches!(phase, Some("Failed" | "Succeeded"))
        })
    }

    /// A pod is deleted only after its node has unmounted its volumes.
    pub(super) fn gone(&self, component: Component) -> impl Iterator<Item = Verdict> {
        self.of(component)
            .map(|pod| Verdict::Pending(format!("The {} has not stopped yet.", pod.subject())))
    }

    pub(super) fn assess(
        &self,
        deployment: &Slot,
        component: Component,
        advice: &Advice,
    ) -> Verdict {
        let subject = deployment.subject();
        let unfinished = |why: &str| format!("The {subject} has not rolled out: {why}.");
        if is_finished(deployment) {
            return Verdict::Done;
        }
        if !is_observed(deployment) {
            return Verdict::Pending(unfinished("the controller has not processed it yet"));
        }
        if let Some(cause) = rejection(deployment) {
            let why = unfinished(&format!(
                "its pod was rejected: {cause}. {}",
                advice.on_rejection(cause, &deployment.key)
            ));
            return Verdict::Failed { why, grace: REJECTION_GRACE };
        }
        // With the Recreate strategy, all pods are old ones until `updatedReplicas` is set.
        if deployment.field("/status/updatedReplicas").is_null() {
            let old: Vec<&str> = self.of(component).map(Object::name).collect();
            return Verdict::Pending(unfinished(&match old.as_slice() {
                [] => "it has no pod yet".to_owned(),
                old => format!("it is waiting for its old {} to stop", text::named("pod", old)),
            }));
        }
        let current = self.of(component).filter(|pod| !pod.is_terminating());
        let problems = current.filter_map(|pod| pod_problem::of(pod, &self.events, advice));
        // Report the problem with the shortest grace period.
        match problems.min_by_key(|problem| problem.grace.unwrap_or(Duration::MAX)) {
            Some(pod_problem::Problem { what, grace: Some(grace) }) => {
                Verdict::Failed { why: unfinished(&what), grace }
            }
            Some(problem) => Verdict::Pending(unfinished(&problem.what)),
            None => Verdict::Pending(unfinished("its pods are starting")),
        }
    }
}
