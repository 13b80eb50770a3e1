//! Which of a node's pods a drain evicts, leaves, or refuses to touch.

use std::{collections::BTreeMap, rc::Rc};

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Document, Object},
    json::items,
};
use slipway_module::text;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "they are the options of kubernetes.core")]
pub(crate) struct DrainOptions {
    /// How long each pod gets to stop, in seconds. If it is 0 or omitted, the pod's own period applies.
    pub(crate) terminate_grace_period: Option<u32>,
    /// Also evict pods that have no owner, and that nothing will start again.
    force: bool,
    /// Leave the pods of DaemonSets on the node, instead of refusing to drain it.
    ignore_daemonsets: bool,
    /// Also evict pods that have an `emptyDir` volume, whose data is then erased.
    delete_emptydir_data: bool,
    /// Delete the pods instead of evicting them, which ignores their disruption budgets.
    pub(crate) disable_eviction: bool,
    /// How long to wait for the pods to be gone, in seconds. 0 means no limit.
    ///
    /// If it is omitted, the task ends once every eviction is accepted, and waits for a disruption
    /// budget for at most 120 seconds.
    pub(crate) wait_timeout: Option<u32>,
    /// Accepted, and has no effect: a wait watches for changes instead of polling.
    wait_sleep: u32,
}

impl Default for DrainOptions {
    fn default() -> Self {
        Self {
            terminate_grace_period: None,
            force: false,
            ignore_daemonsets: false,
            delete_emptydir_data: false,
            disable_eviction: false,
            wait_timeout: None,
            wait_sleep: 5,
        }
    }
}

/// What makes a pod special in a drain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    Mirror,
    DaemonSet,
    NoOwner,
    EmptyDir,
}

#[derive(Default)]
pub(crate) struct Triage {
    pub(crate) leaving: Vec<Rc<Document>>,
    pub(crate) refusals: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl DrainOptions {
    pub(crate) fn triage<'a>(
        &self,
        node: &str,
        pods: impl Iterator<Item = &'a Rc<Document>>,
    ) -> Triage {
        let (mut triage, mut by_concern) = (Triage::default(), BTreeMap::<_, Vec<_>>::new());
        for pod in pods {
            let concerns = concerns(pod);
            for concern in &concerns {
                by_concern.entry(*concern).or_default().push(pod.key());
            }
            if !matches!(concerns.first(), Some(Concern::Mirror | Concern::DaemonSet)) {
                triage.leaving.push(pod.clone());
            }
        }
        for (concern, keys) in by_concern {
            let pods = text::named("pod", keys);
            let (fact, option, is_set) = match concern {
                Concern::Mirror => {
                    (format!("leaves the static {pods}, which only the kubelet can stop"), "", true)
                }
                Concern::DaemonSet => (
                    format!("leaves the DaemonSet {pods} running"),
                    "ignore_daemonsets",
                    self.ignore_daemonsets,
                ),
                Concern::NoOwner => (
                    format!("deletes {pods}, which no controller will start again"),
                    "force",
                    self.force,
                ),
                Concern::EmptyDir => (
                    format!("erases the emptyDir data of {pods}"),
                    "delete_emptydir_data",
                    self.delete_emptydir_data,
                ),
            };
            if is_set {
                triage.warnings.push(format!("Draining node {node} {fact}."));
            } else {
                triage.refusals.push(format!(
                    "Cannot drain node {node}: that {fact}. To accept this, set {option} in delete_options."
                ));
            }
        }
        triage
    }
}

fn concerns(pod: &Document) -> Vec<Concern> {
    let (json, owners) =
        (pod.json(), pod.metadata().owner_references.as_deref().unwrap_or_default());
    let has_finished = matches!(json["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    if pod.annotation("kubernetes.io/config.mirror").is_some() {
        vec![Concern::Mirror]
    } else if has_finished || pod.is_terminating() {
        Vec::new()
    } else if owners.iter().any(|owner| owner.kind == "DaemonSet") {
        vec![Concern::DaemonSet]
    } else {
        let has_data =
            items(&json["spec"]["volumes"]).iter().any(|it| it.get("emptyDir").is_some());
        let each =
            [owners.is_empty().then_some(Concern::NoOwner), has_data.then_some(Concern::EmptyDir)];
        each.into_iter().flatten().collect()
    }
}
