use std::{collections::BTreeSet, rc::Rc};

use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::OwnerReference};
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Kind, Object, ObjectMeta},
    typed_view,
};
use slipway_module::text;

use super::PodSpec;

/// A Pod with only the fields that are used. A cluster can have thousands of pods, and the full
/// type is large.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct PodView {
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: PodSpec,
    pub(crate) status: PodStatus,
}

typed_view!(PodView: Kind::of::<Pod>().called("pod"), KEEPS_ANNOTATIONS = false);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct PodStatus {
    phase: String,
    conditions: Vec<Condition>,
    #[serde(rename = "podIP")]
    pub(crate) address: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
    message: Option<String>,
}

impl PodView {
    /// The pod's claims, including those that Kubernetes creates for its ephemeral volumes.
    pub(crate) fn claims(&self) -> BTreeSet<Key> {
        let ephemeral = self.spec.volumes.iter().filter(|volume| volume.ephemeral.is_some());
        let ephemeral = ephemeral.map(|volume| format!("{}-{}", self.name(), volume.name));
        let names = self.spec.claim_names().into_iter().map(str::to_owned).chain(ephemeral);
        names.map(|name| Key { namespace: self.metadata.namespace.clone(), name }).collect()
    }

    pub(crate) fn has_finished(&self) -> bool {
        matches!(&*self.status.phase, "Succeeded" | "Failed")
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(|it| it.r#type == "Ready" && it.status == "True")
    }

    /// Only a scheduled pod blocks the deletion of a claim.
    pub(crate) fn is_scheduled(&self) -> bool {
        self.spec.node_name.is_some()
    }

    pub(crate) fn why_unschedulable(&self) -> Option<&str> {
        let scheduled = self.status.conditions.iter().find(|it| it.r#type == "PodScheduled");
        scheduled?.message.as_deref()
    }

    pub(crate) fn controller(&self) -> Option<&OwnerReference> {
        let mut owners = self.metadata.owner_references.iter().flatten();
        owners.find(|owner| owner.controller == Some(true))
    }
}

/// `pod a`, or `pods a and b`.
pub(crate) fn pod_names<'a>(pods: impl IntoIterator<Item = &'a Rc<PodView>>) -> String {
    text::named("pod", pods.into_iter().map(|pod| pod.name()))
}
