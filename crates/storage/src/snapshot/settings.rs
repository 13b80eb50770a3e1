//! A snapshot's fields.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use slipway_kubernetes::{json::from_api, manage::ObjectSettings, values::Name};
use slipway_module::fields;

use super::Snapshot;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(super) struct SnapshotSettings {
    /// The claim to take the snapshot of, in the snapshot's namespace. It must be bound to a CSI
    /// volume. Required to create the snapshot, and cannot be changed.
    pub(super) claim: Option<Name>,
    /// The snapshot class, whose driver must be that of the claim's volume. Defaults to that
    /// driver's default class. It can be changed only until the controller has accepted one.
    pub(super) snapshot_class: Option<Name>,
}

fields!(SnapshotSettings { claim: Immutable, snapshot_class: InPlace });

impl ObjectSettings for SnapshotSettings {
    type Object = Snapshot;

    fn of(snapshot: &Snapshot) -> Self {
        Self {
            claim: from_api(snapshot.claim().map(|claim| claim.name).as_ref()),
            snapshot_class: from_api(snapshot.class_name().as_ref()),
        }
    }

    fn manifest(&self) -> Value {
        json!({"spec": {
            "source": {"persistentVolumeClaimName": self.claim},
            "volumeSnapshotClassName": self.snapshot_class,
        }})
    }
}
