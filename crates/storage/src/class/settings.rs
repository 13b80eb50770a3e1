//! A storage class's fields.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    json::{from_api, to_api},
    manage::ObjectSettings,
    values::{MountOption, Provisioner, TopologyTerm},
};
use slipway_module::{fields, fields::same_members};

use super::{Class, DEFAULT_ANNOTATION, DEFAULT_ANNOTATIONS, is_default};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ClassSettings {
    /// The driver that provisions the volumes, or `kubernetes.io/no-provisioner` for manually
    /// created volumes. Required to create the class.
    pub(crate) provisioner: Option<Provisioner>,
    /// Settings for the provisioner. They replace all existing parameters, so an omitted key is
    /// removed. Numbers and booleans are converted to the strings that drivers expect, such as
    /// `true`.
    pub(crate) parameters: Option<BTreeMap<String, String>>,
    /// What happens to a new volume when its claim is deleted. A new class gets `Delete` if this is
    /// omitted.
    pub(crate) reclaim_policy: Option<ClassReclaimPolicy>,
    /// Whether a claim gets its volume immediately, or when a pod that uses it is scheduled. A new
    /// class gets `Immediate` if this is omitted.
    pub(crate) volume_binding_mode: Option<BindingMode>,
    /// Whether claims of this class can be expanded.
    pub(crate) allow_volume_expansion: Option<bool>,
    /// The `mount` options for new volumes.
    pub(crate) mount_options: Option<Vec<MountOption>>,
    /// The topologies in which volumes may be provisioned. At least one of the terms must match.
    pub(crate) allowed_topologies: Option<BTreeSet<TopologyTerm>>,
    /// Whether this is the cluster's default class. `true` also removes the default status from
    /// every other class.
    pub(crate) default: Option<bool>,
}

fields!(ClassSettings {
    provisioner: Immutable,
    parameters: Immutable,
    reclaim_policy: Immutable,
    volume_binding_mode: Immutable,
    allow_volume_expansion: InPlace,
    mount_options: InPlace by same_members,
    allowed_topologies: InPlace,
    default: InPlace,
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum ClassReclaimPolicy {
    #[default]
    Delete,
    Retain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum BindingMode {
    #[default]
    Immediate,
    WaitForFirstConsumer,
}

impl ObjectSettings for ClassSettings {
    type Object = Class;

    const RESERVED_ANNOTATIONS: &'static [&'static str] = DEFAULT_ANNOTATIONS;

    fn of(class: &Class) -> Self {
        Self {
            provisioner: from_api(Some(&class.provisioner)),
            parameters: Some(class.parameters.clone().unwrap_or_default()),
            reclaim_policy: Some(from_api(class.reclaim_policy.as_ref()).unwrap_or_default()),
            volume_binding_mode: Some(
                from_api(class.volume_binding_mode.as_ref()).unwrap_or_default(),
            ),
            allow_volume_expansion: Some(class.allow_volume_expansion.unwrap_or_default()),
            mount_options: Some(from_api(class.mount_options.as_ref()).unwrap_or_default()),
            allowed_topologies: Some(
                from_api(class.allowed_topologies.as_ref()).unwrap_or_default(),
            ),
            default: Some(is_default(class)),
        }
    }

    fn manifest(&self) -> Value {
        json!({
            // Write "false" instead of removing the annotation: some operators make a class the
            // default if the annotation is missing.
            "metadata": {"annotations": {DEFAULT_ANNOTATION: self.default.map(|is| is.to_string())}},
            "provisioner": self.provisioner,
            "parameters": self.parameters,
            "reclaimPolicy": self.reclaim_policy,
            "volumeBindingMode": self.volume_binding_mode,
            "allowVolumeExpansion": self.allow_volume_expansion,
            "mountOptions": self.mount_options,
            "allowedTopologies": to_api(&self.allowed_topologies),
        })
    }
}
