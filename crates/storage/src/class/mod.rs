//! StorageClasses.

mod guards;
mod layout;
mod plan;
mod replacement;
mod settings;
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
};

pub(crate) type Class = StorageClass;

const DEFAULT_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";
const LEGACY_DEFAULT_ANNOTATION: &str = "storageclass.beta.kubernetes.io/is-default-class";
const DEFAULT_ANNOTATIONS: &[&str] = &[DEFAULT_ANNOTATION, LEGACY_DEFAULT_ANNOTATION];

/// What a task asks of one class.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct ClassOptions {
    /// Whether the class should exist. Deleting it leaves its volumes and claims as they are, but
    /// they can no longer grow. A class of the NFS provisioner is not deleted while volumes need it.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: ClassSettings,
    /// Permit deleting the class and creating it again, which is the only way to change
    /// `provisioner`, `parameters`, `reclaim_policy` or `volume_binding_mode`.
    ///
    /// The new class is proven valid first, and the old one is put back if creating it fails.
    /// The next run finishes a replacement that was interrupted. Existing volumes are not changed.
    #[serde(default)]
    pub(crate) replace: bool,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
}

/// Says that a class does not exist, and which do.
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

/// The class that the server gives a new claim that names none: the newest default.
pub(crate) fn assigned(classes: &Objects<Class>) -> Option<ClassName> {
    let defaults = classes.iter().filter(|class| is_default(class));
    let newest =
        defaults.max_by_key(|class| (&class.metadata.creation_timestamp, Reverse(class.name())));
    newest?.name().to_owned().try_into().ok()
}

/// `None` for a class that only groups volumes made by hand.
pub(crate) fn provisioner(class: &Class) -> Option<&str> {
    Some(class.provisioner.as_str()).filter(|name| *name != "kubernetes.io/no-provisioner")
}

pub(crate) fn waits_for_pod(class: &Class) -> bool {
    class.volume_binding_mode.as_deref() == Some("WaitForFirstConsumer")
}

/// A CSI driver's name has no slash, and Kubernetes' own provisioners have been moved to CSI.
pub(crate) fn may_be_csi(provisioner: &str) -> bool {
    !provisioner.contains('/') || provisioner.starts_with("kubernetes.io/")
}
