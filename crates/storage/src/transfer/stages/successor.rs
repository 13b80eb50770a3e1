//! An object that is deleted and created again, and what it keeps of its predecessor.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Kind, Object, Write},
    json::without_nulls,
};
use slipway_module::{Change, Step, View};

use super::{Progress, patch, write};
use crate::{claim::Claim, transfer::marks::RECREATED};

/// By these labels, Argo CD and Flux find the objects to prune.
const TRACKING_LABELS: [&str; 4] = [
    "app.kubernetes.io/instance",
    "argocd.argoproj.io/",
    "kustomize.toolkit.fluxcd.io/",
    "helm.toolkit.fluxcd.io/",
];

/// The labels of a claim that are safe on one with another name.
pub(in crate::transfer) fn inherited_labels(claim: &Claim) -> BTreeMap<String, String> {
    let mut labels = claim.metadata.labels.clone().unwrap_or_default();
    let is_tracking = |key: &str| TRACKING_LABELS.iter().any(|prefix| key.starts_with(prefix));
    labels.retain(|key, _| !is_tracking(key) && !key.starts_with("slipway.infra/"));
    labels
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Successor {
    pub(super) manifest: Value,
    /// The predecessor's `managedFields`, or null if there is none.
    managers: Value,
}

impl Successor {
    pub(super) fn new(manifest: Value) -> Self {
        Self { manifest, managers: Value::Null }
    }

    /// It has the predecessor's spec and metadata.
    pub(super) fn of(predecessor: &Value) -> Self {
        let metadata = &predecessor["metadata"];
        let kept =
            ["labels", "annotations", "ownerReferences"].map(|it| (it, metadata[it].clone()));
        let managers = metadata["managedFields"].as_array().into_iter().flatten();
        Self {
            manifest: json!({"metadata": Value::from_iter(kept), "spec": predecessor["spec"]}),
            managers: managers.filter(|it| it["subresource"] != "status").cloned().collect(),
        }
    }

    pub(super) fn create<K: Object, T>(&self, kind: Kind, key: &Key) -> Progress<T> {
        let mut manifest = self.manifest.clone();
        if self.managers.as_array().is_some_and(|all| !all.is_empty()) {
            manifest["metadata"]["annotations"][RECREATED] = "true".into();
        }
        let creation = Write::create::<K>(kind, key, without_nulls(manifest));
        write(Step::new(Change::creation(kind.subject(key), View::new()), creation))
    }

    /// Creating the object made Slipway the manager of every field. That would make a later
    /// server-side apply conflict, and a later task remove other people's labels.
    pub(super) fn restore_managers(&self, created: &impl Object) -> Progress {
        if created.annotation(RECREATED).is_none() {
            return Ok(());
        }
        let metadata = json!({"managedFields": self.managers, "annotations": {RECREATED: null}});
        patch(created, "managedFields", json!({"metadata": metadata}))
    }
}
