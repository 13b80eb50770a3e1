//! A volume as stored in the cluster.

use k8s_openapi::{
    api::core::v1::{
        CSIPersistentVolumeSource, FCVolumeSource, HostPathVolumeSource,
        ISCSIPersistentVolumeSource, LocalVolumeSource, NFSVolumeSource, PersistentVolume,
        VolumeNodeAffinity,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use serde::{Deserialize, Deserializer, Serialize};
use slipway_kubernetes::{
    client::{Key, Kind, Object, ObjectMeta},
    typed_view,
    values::{AccessModes, Size, VolumeMode},
};

use super::ReclaimPolicy;

/// On old claims and volumes, this names the class and overrides the field.
pub(crate) const LEGACY_CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

/// On a claim's former volume, this names the volume that replaced it. It is stored in users'
/// clusters: never change it.
pub(crate) const REPLACED_BY: &str = "slipway.infra/replaced-by";

/// A PersistentVolume with only the fields that are used. A cluster can have thousands of volumes,
/// and the full type is large.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Volume {
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: Spec,
    pub(crate) status: Status,
}

typed_view!(Volume: Kind::of::<PersistentVolume>().called("volume"));

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spec {
    capacity: Capacity,
    pub(crate) access_modes: AccessModes,
    storage_class_name: String,
    persistent_volume_reclaim_policy: Option<ReclaimPolicy>,
    pub(super) mount_options: Vec<String>,
    pub(crate) volume_mode: VolumeMode,
    pub(crate) volume_attributes_class_name: String,
    pub(super) node_affinity: Option<VolumeNodeAffinity>,
    pub(super) claim_ref: Option<ClaimRef>,
    pub(crate) nfs: Option<Box<NFSVolumeSource>>,
    pub(crate) csi: Option<Box<CSIPersistentVolumeSource>>,
    pub(super) local: Option<Box<LocalVolumeSource>>,
    pub(super) host_path: Option<Box<HostPathVolumeSource>>,
    pub(super) iscsi: Option<Box<ISCSIPersistentVolumeSource>>,
    pub(super) fc: Option<Box<FCVolumeSource>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Capacity {
    #[serde(deserialize_with = "stored_size")]
    storage: Option<Size>,
}

fn stored_size<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Size>, D::Error> {
    Quantity::deserialize(field).map(|quantity| Size::stored(&quantity))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ClaimRef {
    namespace: Option<String>,
    name: String,
    uid: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    phase: Option<String>,
}

/// Which claim a volume belongs to. This is based on `claimRef`, because the phase lags behind it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ownership {
    Free,
    Reserved(Key),
    Bound(Key),
    /// The claim was deleted, and the data is still there.
    Released(Key),
}

impl Volume {
    pub(crate) fn phase(&self) -> &str {
        self.status.phase.as_deref().unwrap_or("Pending")
    }

    pub(crate) fn size(&self) -> Option<&Size> {
        self.spec.capacity.storage.as_ref()
    }

    /// Empty for no class.
    pub(crate) fn class_name(&self) -> &str {
        self.annotation(LEGACY_CLASS_ANNOTATION).unwrap_or(&self.spec.storage_class_name)
    }

    pub(crate) fn provisioner(&self) -> Option<&str> {
        self.annotation("pv.kubernetes.io/provisioned-by")
    }

    pub(crate) fn reclaim_policy(&self) -> ReclaimPolicy {
        self.spec.persistent_volume_reclaim_policy.unwrap_or(ReclaimPolicy::Retain)
    }

    /// Whether the data is erased when the claim is deleted.
    pub(crate) fn erases_data(&self) -> bool {
        self.reclaim_policy() != ReclaimPolicy::Retain
    }

    pub(crate) fn with_policy(&self, policy: ReclaimPolicy) -> Self {
        let mut changed = self.clone();
        changed.spec.persistent_volume_reclaim_policy = Some(policy);
        changed
    }

    /// The claim that the volume is reserved for, is bound to, or was last bound to.
    pub(crate) fn claim(&self) -> Option<Key> {
        let ClaimRef { namespace, name, .. } = self.spec.claim_ref.as_ref()?;
        Some(Key { namespace: namespace.clone(), name: name.clone() })
    }

    /// The claim's UID, which distinguishes it from an earlier or later claim of the same name.
    pub(crate) fn claim_uid(&self) -> Option<&str> {
        Some(self.spec.claim_ref.as_ref()?.uid.as_str()).filter(|uid| !uid.is_empty())
    }

    pub(crate) fn is_free(&self) -> bool {
        self.spec.claim_ref.is_none() && !self.is_terminating()
    }

    pub(crate) fn ownership(&self) -> Ownership {
        match (self.claim(), self.claim_uid(), self.phase()) {
            (None, ..) => Ownership::Free,
            (Some(claim), None, _) => Ownership::Reserved(claim),
            (Some(claim), _, "Released" | "Failed") => Ownership::Released(claim),
            (Some(claim), ..) => Ownership::Bound(claim),
        }
    }

    /// The fields of the source that can contain a server's address.
    pub(crate) fn source_settings(&self) -> impl Iterator<Item = &str> {
        let of_csi = self.spec.csi.iter().flat_map(|csi| {
            csi.volume_attributes.iter().flat_map(|all| all.values()).chain([&csi.volume_handle])
        });
        self.spec.nfs.iter().map(|nfs| &nfs.server).chain(of_csi).map(String::as_str)
    }

    /// The kind of source, if Kubernetes cannot expand that kind to `size`. A local volume can be
    /// expanded by the kubelet once its capacity has been raised.
    pub(crate) fn non_expandable_source(&self, size: &Size) -> Option<&'static str> {
        let Spec { nfs, host_path, iscsi, fc, local, .. } = &self.spec;
        let sources = [
            ("nfs", nfs.is_some()),
            ("host_path", host_path.is_some()),
            ("iscsi", iscsi.is_some()),
            ("fc", fc.is_some()),
            ("local", local.is_some() && self.size() < Some(size)),
        ];
        sources.into_iter().find_map(|(kind, is_it)| is_it.then_some(kind))
    }
}
