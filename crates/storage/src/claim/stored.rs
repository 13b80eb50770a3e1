//! Accessors for the fields of a stored claim.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimCondition},
    apimachinery::pkg::api::resource::Quantity,
};
use slipway_kubernetes::{
    client::{Key, Object},
    manage,
    values::Size,
};

use crate::volume::LEGACY_CLASS_ANNOTATION;

pub(crate) type Claim = PersistentVolumeClaim;

/// The annotation that names the volume which the claim had before its latest migration, restore
/// or recovery. It is stored in users' clusters: never change it.
pub(crate) const FORMER_VOLUME: &str = "slipway.infra/former-volume";

pub(super) fn phase(claim: &Claim) -> &str {
    claim.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or("Pending")
}

pub(crate) fn is_bound(claim: &Claim) -> bool {
    phase(claim) == "Bound"
}

/// Whether the claim has a volume, and is not being deleted.
pub(crate) fn is_usable(claim: &Claim) -> bool {
    is_bound(claim) && !claim.is_terminating()
}

/// Whether the claim is safe to recreate: this collection created it, and it has never been bound,
/// so it has no data.
pub(super) fn is_disposable(claim: &Claim) -> bool {
    phase(claim) == "Pending"
        && claim.annotation("pv.kubernetes.io/bind-completed").is_none()
        // Access modes are immutable, so their field manager is the one that created the claim.
        && manage::owns(&claim.metadata, &["spec", "accessModes"])
}

fn storage(amounts: Option<&BTreeMap<String, Quantity>>) -> Option<Size> {
    Size::stored(amounts?.get("storage")?)
}

pub(super) fn request(claim: &Claim) -> Option<Size> {
    storage(claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref())
}

pub(crate) fn capacity(claim: &Claim) -> Option<Size> {
    storage(claim.status.as_ref()?.capacity.as_ref())
}

/// The size that the resizer has accepted, which may come from an earlier request.
pub(super) fn allocation(claim: &Claim) -> Option<Size> {
    storage(claim.status.as_ref()?.allocated_resources.as_ref())
}

/// The stage of the resize to the [`allocation`], such as `NodeResizePending`.
pub(super) fn resize_status(claim: &Claim) -> Option<&str> {
    claim.status.as_ref()?.allocated_resource_statuses.as_ref()?.get("storage").map(String::as_str)
}

pub(super) fn condition<'a>(
    claim: &'a Claim,
    kind: &str,
) -> Option<&'a PersistentVolumeClaimCondition> {
    let conditions = claim.status.as_ref()?.conditions.as_ref()?;
    conditions.iter().find(|condition| condition.type_ == kind && condition.status == "True")
}

pub(crate) fn volume_key(claim: &Claim) -> Option<Key> {
    claim.spec.as_ref()?.volume_name.as_deref().filter(|name| !name.is_empty()).map(Key::global)
}

/// `None` until a default class is assigned; `""` for no class.
pub(crate) fn class_name(claim: &Claim) -> Option<&str> {
    let legacy = claim.annotation(LEGACY_CLASS_ANNOTATION);
    legacy.or(claim.spec.as_ref()?.storage_class_name.as_deref())
}

/// The claim's provisioner, from its annotations. This works without permission to read classes.
pub(crate) fn provisioner(claim: &Claim) -> Option<&str> {
    let beta = claim.annotation("volume.beta.kubernetes.io/storage-provisioner");
    claim.annotation("volume.kubernetes.io/storage-provisioner").or(beta)
}
