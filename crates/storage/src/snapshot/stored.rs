//! A snapshot and its content, as stored in the cluster.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Kind, Object, ObjectMeta},
    typed_view,
    values::Size,
};

use crate::snapshot_class::{API_VERSION, DeletionPolicy};

#[derive(Debug, Deserialize)]
pub(crate) struct Snapshot {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Spec,
    /// Missing until the controller has seen the snapshot.
    pub(super) status: Option<Status>,
}

typed_view!(Snapshot:
    Kind::namespaced(API_VERSION, "VolumeSnapshot", "volumesnapshots").called("snapshot")
);

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    source: Source,
    volume_snapshot_class_name: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    persistent_volume_claim_name: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    ready_to_use: Option<bool>,
    bound_volume_snapshot_content_name: Option<String>,
    creation_time: Option<String>,
    restore_size: Option<Quantity>,
    error: Option<StatusError>,
    volume_group_snapshot_name: Option<String>,
}

#[derive(Debug, Deserialize)]
struct StatusError {
    message: Option<String>,
}

impl Snapshot {
    /// `None` for a snapshot that was imported from existing content.
    pub(crate) fn claim(&self) -> Option<Key> {
        Some(Key { name: self.spec.source.persistent_volume_claim_name.clone()?, ..self.key() })
    }

    pub(crate) fn class_name(&self) -> Option<&str> {
        self.spec.volume_snapshot_class_name.as_deref()
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.ready_to_use == Some(true))
    }

    /// The controller creates the content once it has accepted the claim and the class.
    pub(super) fn content(&self) -> Option<Key> {
        self.status.as_ref()?.bound_volume_snapshot_content_name.as_deref().map(Key::global)
    }

    /// The moment whose data the snapshot holds.
    pub(super) fn creation_time(&self) -> Option<&str> {
        self.status.as_ref()?.creation_time.as_deref()
    }

    pub(super) fn restore_size(&self) -> Option<Size> {
        Size::stored(self.status.as_ref()?.restore_size.as_ref()?)
    }

    /// The latest error without its full stop, for use inside a sentence.
    pub(super) fn error(&self) -> Option<&str> {
        Some(self.status.as_ref()?.error.as_ref()?.message.as_deref()?.trim().trim_end_matches('.'))
    }

    pub(super) fn group(&self) -> Option<&str> {
        self.status.as_ref()?.volume_group_snapshot_name.as_deref()
    }
}

/// The cluster-wide object that stands for a snapshot's data, as a volume does for a claim's.
#[derive(Debug, Deserialize)]
pub(super) struct Content {
    metadata: ObjectMeta,
    pub(super) spec: ContentSpec,
}

typed_view!(Content:
    Kind::cluster_wide(API_VERSION, "VolumeSnapshotContent", "volumesnapshotcontents")
        .called("VolumeSnapshotContent")
);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ContentSpec {
    pub(super) deletion_policy: DeletionPolicy,
}
