//! A volume's fields.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::Key,
    json::{from_api, to_api},
    manage::ObjectSettings,
    values::{
        AbsolutePath, AccessMode, AccessModes, ClassName, MountOption, Name, NamespaceName,
        NodeAffinity, Size, VolumeMode, check_access_modes,
    },
};
use slipway_module::{
    fields,
    fields::{Settings, same_members},
    merge,
    schema::rules,
};

use super::{
    Volume,
    source::{Csi, FibreChannel, HostPath, Iscsi, Local, Nfs, SecretReference, is_same},
};

const SOURCES: &[&str] = &["nfs", "csi", "local", "host_path", "iscsi", "fc"];

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(transform = rules::at_most_one_of(SOURCES))]
pub(crate) struct VolumeSettings {
    /// The capacity to declare, such as `100Gi`. Required to create the volume. Changing it does
    /// not resize the underlying storage.
    pub(crate) size: Option<Size>,
    /// How the volume can be mounted. A new volume gets `ReadWriteOnce` if this is omitted.
    #[schemars(length(min = 1))]
    pub(crate) access_modes: Option<AccessModes>,
    /// The class that a claim must request to bind to this volume. The StorageClass object does not
    /// have to exist. An empty string means no class, which is the default for a new volume.
    #[schemars(extend("x-aliases" = ["storage_class_name"]))]
    pub(crate) storage_class: Option<ClassName>,
    /// What happens to the data when the claim is deleted. A new volume gets `Retain` if this is
    /// omitted. `Retain` is applied before any other change, even with `state: absent` and even if
    /// the rest of the task is refused.
    pub(crate) reclaim_policy: Option<ReclaimPolicy>,
    /// Options for `mount`, such as `nfsvers=4.1`.
    pub(crate) mount_options: Option<Vec<MountOption>>,
    /// Whether the volume is a file system or a raw device. A new volume gets `Filesystem` if this
    /// is omitted.
    pub(crate) volume_mode: Option<VolumeMode>,
    /// The nodes that can reach the volume. Required for a `local` volume.
    pub(crate) node_affinity: Option<NodeAffinity>,
    /// The claim to reserve the volume for. Without this, any claim in any namespace can bind to
    /// it.
    pub(crate) claim: Option<ClaimReference>,
    /// An NFS export.
    nfs: Option<Box<Nfs>>,
    /// Storage that a CSI driver mounts.
    csi: Option<Box<Csi>>,
    /// A disk or directory on one node.
    local: Option<Box<Local>>,
    /// A directory on whichever node runs the pod.
    host_path: Option<Box<HostPath>>,
    /// An iSCSI LUN.
    iscsi: Option<Box<Iscsi>>,
    /// A Fibre Channel LUN.
    fc: Option<Box<FibreChannel>>,
}

fields!(VolumeSettings {
    size: InPlace,
    access_modes: InPlace,
    storage_class: InPlace,
    reclaim_policy: InPlace,
    mount_options: InPlace by same_members,
    volume_mode: Immutable,
    node_affinity: SetOnce,
    claim: InPlace,
    nfs: Immutable by is_same,
    csi: Immutable by is_same,
    local: Immutable by is_same,
    host_path: Immutable by is_same,
    iscsi: Immutable by is_same,
    fc: Immutable by is_same,
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum ReclaimPolicy {
    Retain,
    Delete,
    Recycle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ClaimReference {
    /// The claim's namespace. Defaults to the namespace of the kubeconfig's context.
    namespace: Option<NamespaceName>,
    /// The claim's name.
    name: Name,
}

impl ClaimReference {
    pub(crate) fn new(namespace: NamespaceName, name: Name) -> Self {
        Self { namespace: Some(namespace), name }
    }

    pub(super) fn key(&self) -> Key {
        Key { namespace: self.namespace.as_deref().map(str::to_owned), name: self.name.to_string() }
    }

    pub(super) fn default_to(&mut self, namespace: &str) {
        self.namespace = self.namespace.take().or_else(|| namespace.to_owned().try_into().ok());
    }
}

impl VolumeSettings {
    /// An NFS export that is reserved for one claim, and is retained when that claim is deleted.
    pub(crate) fn export(server: &str, path: &AbsolutePath, claim: &Key) -> Self {
        Self {
            nfs: Some(
                Nfs { server: server.to_owned(), path: path.clone(), read_only: None }.into(),
            ),
            claim: from_api(Some(&json!({"namespace": claim.namespace, "name": claim.name}))),
            reclaim_policy: Some(ReclaimPolicy::Retain),
            ..Self::default()
        }
    }

    pub(super) fn for_creation(mut self) -> Self {
        self.access_modes.get_or_insert_with(|| [AccessMode::ReadWriteOnce].into());
        self
    }

    /// These settings with the API server's defaults filled in.
    pub(super) fn with_server_defaults(&self) -> Self {
        Self::of(&Volume::default()).updated(self)
    }

    pub(crate) fn erases_data(&self) -> bool {
        matches!(self.reclaim_policy, Some(ReclaimPolicy::Delete | ReclaimPolicy::Recycle))
    }

    /// The CSI driver and the volume handle.
    pub(super) fn handle(&self) -> Option<(&str, &str)> {
        self.csi.as_ref().map(|csi| (&*csi.driver, &*csi.volume_handle))
    }

    /// Identifies the underlying storage, to detect two volumes that share it. Only NFS, host path
    /// and CSI sources have a location.
    pub(crate) fn location(&self) -> Option<String> {
        let nfs = self
            .nfs
            .as_ref()
            .map(|nfs| format!("nfs {}:{}", nfs.server.trim().to_lowercase(), nfs.path.tidied()));
        let host = self.host_path.as_ref().map(|host| format!("host path {}", host.path.tidied()));
        nfs.or(host).or(self.handle().map(|(driver, handle)| format!("{driver} volume {handle}")))
    }

    /// Removes and returns the expand secret if the volume has none yet. It is the only part of a
    /// source that the server allows adding to an existing volume.
    pub(super) fn take_added_expand_secret(&mut self, volume: &Volume) -> Option<SecretReference> {
        let lacks_one = volume.spec.csi.as_ref()?.controller_expand_secret_ref.is_none();
        self.csi.as_mut()?.controller_expand_secret_ref.take_if(|_| lacks_one)
    }

    /// Repeats the server's validation that applies to both new and existing volumes.
    pub(super) fn check_values(&self) -> Result<(), &'static str> {
        check_access_modes(self.access_modes.as_ref())?;
        self.node_affinity.as_ref().map_or(Ok(()), NodeAffinity::check)?;
        self.iscsi.as_deref().map_or(Ok(()), Iscsi::check)
    }

    /// Repeats the server's validation of a new volume, so that check mode fails too.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        self.check_values()?;
        let view = self.view();
        if self.size.is_none() {
            Err("it does not exist yet, so give its size")
        } else if !SOURCES.iter().any(|source| view.contains_key(*source)) {
            Err("give its source: nfs, csi, local, host_path, iscsi or fc")
        } else if self.local.is_some() && self.node_affinity.is_none() {
            Err("a local volume needs node_affinity, to say which node it is on")
        } else {
            Ok(())
        }
    }
}

/// Converts a stored source, and fills in the fields that the server omits when they are false or
/// empty.
fn source<A: Serialize, T: DeserializeOwned>(stored: Option<&A>) -> Option<T> {
    let stored = json!(stored?);
    let mut source = json!({
        "readOnly": false,
        "chapAuthDiscovery": false,
        "chapAuthSession": false,
        "portals": [],
        "volumeAttributes": {},
    });
    merge(&mut source, stored);
    from_api(Some(&source))
}

impl ObjectSettings for VolumeSettings {
    type Object = Volume;

    fn of(volume: &Volume) -> Self {
        let spec = &volume.spec;
        Self {
            size: volume.size().cloned(),
            access_modes: Some(spec.access_modes.clone()),
            storage_class: volume.class_name().to_owned().try_into().ok(),
            reclaim_policy: Some(volume.reclaim_policy()),
            mount_options: Some(from_api(Some(&spec.mount_options)).unwrap_or_default()),
            volume_mode: Some(spec.volume_mode),
            node_affinity: from_api(spec.node_affinity.as_ref()),
            claim: from_api(spec.claim_ref.as_ref()),
            nfs: source(spec.nfs.as_ref()),
            csi: source(spec.csi.as_ref()),
            local: source(spec.local.as_ref()),
            host_path: source(spec.host_path.as_ref()),
            iscsi: source(spec.iscsi.as_ref()),
            fc: source(spec.fc.as_ref()),
        }
    }

    fn manifest(&self) -> Value {
        json!({"spec": {
            "capacity": {"storage": self.size},
            "accessModes": self.access_modes,
            "storageClassName": self.storage_class,
            "persistentVolumeReclaimPolicy": self.reclaim_policy,
            "mountOptions": self.mount_options,
            "volumeMode": self.volume_mode,
            "nodeAffinity": to_api(&self.node_affinity),
            "claimRef": self.claim,
            "nfs": to_api(&self.nfs),
            "csi": to_api(&self.csi),
            "local": to_api(&self.local),
            "hostPath": to_api(&self.host_path),
            "iscsi": to_api(&self.iscsi),
            "fc": to_api(&self.fc),
        }})
    }
}
