//! StorageClasses.

mod guards;
mod layout;
mod plan;
mod replacement;
mod settings;
mod summary;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use k8s_openapi::api::storage::v1::StorageClass;
use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Object, Objects},
    manage::Metadata,
    values::ClassName,
};
use slipway_module::{State, text};

pub(crate) use self::{
    guards::Guard,
    layout::{Layout, OnDelete},
    plan::plan,
    replacement::backup_key,
    settings::{BindingMode, ClassReclaimPolicy, ClassSettings},
    summary::ClassSummary,
};

pub(crate) type Class = StorageClass;

const DEFAULT_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";
const LEGACY_DEFAULT_ANNOTATION: &str = "storageclass.beta.kubernetes.io/is-default-class";
const DEFAULT_ANNOTATIONS: &[&str] = &[DEFAULT_ANNOTATION, LEGACY_DEFAULT_ANNOTATION];

/// The task's options for one class.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct ClassOptions {
    /// Whether the class should exist. Deleting it does not change its volumes and claims, but they
    /// cannot be expanded without it. A class of the NFS provisioner is not deleted while volumes
    /// depend on it.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: ClassSettings,
    /// Allow the module to delete and recreate the class, which is the only way to change
    /// `provisioner`, `parameters`, `reclaim_policy` or `volume_binding_mode`.
    ///
    /// The new class is validated first, and the old class is restored if creating the new one
    /// fails. If a replacement is interrupted, the next run finishes it. Existing volumes are not
    /// changed.
    #[serde(default)]
    pub(crate) replace: bool,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
}

/// A message that a class does not exist, with a list of the classes that do.
pub(crate) fn missing(name: &str, classes: &Objects<Class>) -> String {
    let existing = match classes.iter().count() {
        0 => "there is none at all".to_owned(),
        1 => format!("there is only {}", text::all_of(classes.iter().map(Object::name))),
        _ => format!("there are {}", text::all_of(classes.iter().map(Object::name))),
    };
    format!("storage class {name} does not exist ({existing})")
}

pub(crate) fn is_default(class: &Class) -> bool {
    DEFAULT_ANNOTATIONS.iter().any(|key| class.annotation(key) == Some("true"))
}

/// The class that the server assigns to a new claim without one: the newest default class.
pub(crate) fn assigned(classes: &Objects<Class>) -> Option<ClassName> {
    let defaults = classes.iter().filter(|class| is_default(class));
    let newest =
        defaults.max_by_key(|class| (&class.metadata.creation_timestamp, Reverse(class.name())));
    newest?.name().to_owned().try_into().ok()
}

/// `None` for a class that only groups manually created volumes.
pub(crate) fn provisioner(class: &Class) -> Option<&str> {
    Some(class.provisioner.as_str()).filter(|name| *name != "kubernetes.io/no-provisioner")
}

pub(crate) fn waits_for_pod(class: &Class) -> bool {
    class.volume_binding_mode.as_deref() == Some("WaitForFirstConsumer")
}

/// A CSI driver's name has no slash. The in-tree `kubernetes.io/` provisioners count too, since
/// they have been migrated to CSI.
pub(crate) fn may_be_csi(provisioner: &str) -> bool {
    !provisioner.contains('/') || provisioner.starts_with("kubernetes.io/")
}
