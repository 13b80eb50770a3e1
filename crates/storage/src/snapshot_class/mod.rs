//! VolumeSnapshotClasses.

mod plan;
mod settings;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Kind, Object, ObjectMeta, Objects},
    manage::Metadata,
    typed_view,
};
use slipway_module::State;

use self::settings::Parameters;

pub(crate) use self::{
    plan::plan,
    settings::{DeletionPolicy, SnapshotClassSettings},
};

pub(crate) const API_VERSION: &str = "snapshot.storage.k8s.io/v1";
/// The snapshot kinds are custom resources, which a cluster may lack.
pub(crate) const NOT_INSTALLED: &str = "the cluster does not serve snapshot.storage.k8s.io/v1. \
    Install the CRDs and the controller of kubernetes-csi/external-snapshotter, or your platform's \
    add-on for them. To back up a claim without snapshots, use pvc_copy";
const DEFAULT_ANNOTATION: &str = "snapshot.storage.kubernetes.io/is-default-class";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SnapshotClass {
    metadata: ObjectMeta,
    pub(crate) driver: String,
    deletion_policy: DeletionPolicy,
    parameters: Parameters,
}

typed_view!(SnapshotClass:
    Kind::cluster_wide(API_VERSION, "VolumeSnapshotClass", "volumesnapshotclasses")
        .called("snapshot class")
);

impl SnapshotClass {
    pub(crate) fn is_default(&self) -> bool {
        self.annotation(DEFAULT_ANNOTATION) == Some("true")
    }
}

/// The task's options for one class.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct SnapshotClassOptions {
    /// Whether the class should exist. Deleting it does not delete its snapshots. Those that are
    /// not ready yet cannot become ready without it.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: SnapshotClassSettings,
    #[serde(flatten)]
    metadata: Metadata,
}

pub(crate) fn of_driver<'a>(
    classes: &'a Objects<SnapshotClass>,
    driver: &'a str,
) -> impl Iterator<Item = &'a SnapshotClass> {
    classes.iter().filter(move |class| class.driver == driver)
}

/// The controller uses a default only if the driver has exactly one.
pub(crate) fn defaults_of<'a>(
    classes: &'a Objects<SnapshotClass>,
    driver: &'a str,
) -> Vec<&'a SnapshotClass> {
    of_driver(classes, driver).filter(|class| class.is_default()).collect()
}
