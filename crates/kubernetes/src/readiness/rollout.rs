//! Whether a controller has rolled out its pods, and if not, why.

use std::time::Duration;

use serde_json::Value;
use slipway_module::{Verdict, text};

use super::{
    Advice, Condition,
    pod_problem::{self, Problem},
};
use crate::{
    client::{Key, Kind, Object, Pod},
    manage::Events,
};

/// A Deployment, StatefulSet, DaemonSet, ReplicaSet or ReplicationController.
pub struct Rollout<'a> {
    pub kind: Kind,
    pub key: Key,
    pub generation: Option<i64>,
    /// Holds the `spec` and the `status`.
    pub body: &'a Value,
}

pub(super) struct Counts {
    pub(super) wanted: i64,
    pub(super) existing: i64,
    ready: i64,
    pub(super) updated: i64,
    /// Fewer than `wanted` if the update strategy leaves some pods alone.
    to_update: i64,
}

impl<'a> Rollout<'a> {
    /// The `Available` condition is not enough: right after an update, it still describes the old
    /// pods.
    pub fn is_finished(&self) -> bool {
        let Counts { wanted, existing, ready, updated, to_update } = self.counts();
        // Such a set is run by hand or by an operator. Vault's pods, for example, become ready only
        // after a later task has unsealed them.
        let is_manual = self.kind.name == "StatefulSet"
            && self.body["spec"]["updateStrategy"]["type"] == "OnDelete";
        let are_ready = ready == wanted || is_manual;
        self.is_observed() && existing == wanted && are_ready && updated >= to_update
    }

    /// Why the controller cannot create a pod, if it reports that in a condition.
    pub fn rejection(&self) -> Option<&'a str> {
        Condition::if_true(self.body, "ReplicaFailure").map(Condition::message)
    }

    /// Only the pods of the current revision can fail the rollout, since an update may be the fix
    /// for the old ones.
    pub fn assess(
        &self,
        rejection: Option<&str>,
        pods: &[&Pod],
        is_current: impl Fn(&Pod) -> bool,
        events: &Events,
        advice: &dyn Advice,
    ) -> Verdict {
        if self.is_finished() {
            return Verdict::Done;
        }
        let problem = if !self.is_observed() {
            Problem::slow("the controller has not processed it yet".to_owned())
        } else if let Some(cause) = rejection {
            Problem::of_rejection(cause, self.kind, &self.key, advice)
        } else {
            let running = || pods.iter().copied().filter(|pod| !pod.is_terminating());
            let has_started = self.counts().updated > 0;
            let current = running().filter(|pod| has_started && is_current(pod));
            // A StatefulSet replaces no pod while an old one is not ready.
            let blocking = running().filter(|_| self.kind.name == "StatefulSet");
            pod_problem::worst(current, events, advice)
                .or_else(|| Some(Problem::slow(pod_problem::worst(blocking, events, advice)?.what)))
                .unwrap_or_else(|| Problem::slow(self.progress(pods)))
        };
        let is_overdue = self.is_observed()
            && Condition::of(self.body, "Progressing")
                .is_some_and(|it| it.reason() == "ProgressDeadlineExceeded");
        let subject = self.kind.subject(&self.key);
        if is_overdue && problem.grace != Some(Duration::ZERO) {
            // The pods may still recover, and Kubernetes keeps trying.
            return problem.verdict(&format!("The {subject} is past its progress deadline"));
        }
        problem.verdict(&format!("The {subject} has not rolled out"))
    }

    fn progress(&self, pods: &[&Pod]) -> String {
        let Counts { wanted, existing, ready, updated, to_update } = self.counts();
        if updated == 0 && to_update > 0 && !pods.is_empty() {
            let old = text::named("pod", pods.iter().map(|pod| pod.name()));
            format!("it is waiting for its old {old} to stop")
        } else if existing == 0 {
            "it has no pod yet".to_owned()
        } else if existing > wanted && updated >= existing {
            format!("it still has {existing} pods, and wants {wanted}")
        } else {
            format!("its pods are starting ({} of {wanted} are ready)", ready.min(wanted))
        }
    }

    fn is_observed(&self) -> bool {
        self.generation.is_some()
            && self.body["status"]["observedGeneration"].as_i64() >= self.generation
    }

    pub(super) fn counts(&self) -> Counts {
        let (spec, status) = (&self.body["spec"], &self.body["status"]);
        let count = |value: &Value| value.as_i64().unwrap_or_default();
        let [existing, ready, updated] = match self.kind.name {
            "DaemonSet" => ["currentNumberScheduled", "numberAvailable", "updatedNumberScheduled"],
            "Deployment" | "StatefulSet" => ["replicas", "availableReplicas", "updatedReplicas"],
            _ => ["replicas", "availableReplicas", "replicas"],
        }
        .map(|name| count(&status[name]));
        let wanted = count(spec.get("replicas").unwrap_or(&status["desiredNumberScheduled"]));
        let strategy = &spec["updateStrategy"];
        let to_update = if strategy["type"] == "OnDelete" || spec["paused"] == true {
            0
        } else {
            wanted - count(&strategy["rollingUpdate"]["partition"])
        };
        Counts { wanted, existing, ready, updated, to_update }
    }
}
