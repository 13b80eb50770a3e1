//! A snapshot class's fields.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{json::from_api, manage::ObjectSettings, values::Provisioner};
use slipway_module::fields;

use super::{DEFAULT_ANNOTATION, SnapshotClass};

pub(super) type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SnapshotClassSettings {
    /// The CSI driver that takes the snapshots, which is the driver of their volumes. Required to
    /// create the class, and cannot be changed.
    pub(super) driver: Option<Provisioner>,
    /// What happens to the data of a new snapshot when that snapshot is deleted. Existing snapshots
    /// keep their policy. A new class gets `Delete` if this is omitted.
    pub(super) deletion_policy: Option<DeletionPolicy>,
    /// Settings for the driver. They replace all existing parameters, so an omitted key is removed.
    /// Numbers and booleans are converted to the strings that drivers expect, such as `true`.
    pub(super) parameters: Option<Parameters>,
    /// Whether this is the default class of its driver. `true` also removes the default status from
    /// that driver's other classes.
    pub(super) default: Option<bool>,
}

fields!(SnapshotClassSettings {
    // The server allows a change, but no driver would then look after the existing snapshots.
    driver: Immutable,
    deletion_policy: InPlace,
    parameters: InPlace,
    default: InPlace,
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum DeletionPolicy {
    #[default]
    Delete,
    Retain,
}

impl ObjectSettings for SnapshotClassSettings {
    type Object = SnapshotClass;

    const RESERVED_ANNOTATIONS: &'static [&'static str] = &[DEFAULT_ANNOTATION];

    fn of(class: &SnapshotClass) -> Self {
        Self {
            driver: from_api(Some(&class.driver)),
            deletion_policy: Some(class.deletion_policy),
            parameters: Some(class.parameters.clone()),
            default: Some(class.is_default()),
        }
    }

    fn manifest(&self) -> Value {
        json!({
            "metadata": {"annotations": {DEFAULT_ANNOTATION: self.default.map(|is| is.to_string())}},
            "driver": self.driver,
            "deletionPolicy": self.deletion_policy,
            "parameters": self.parameters,
        })
    }
}
