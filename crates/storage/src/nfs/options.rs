//! The options of `nfs_provisioner`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::Key,
    manage::Metadata,
    values::{Cidr, Image, MountOption, Name, NamespaceName, Provisioner, Resources},
};

use super::workload::Workload;
use crate::class::{BindingMode, ClassReclaimPolicy, OnDelete};

// Each mode ignores the other mode's options, even if their values are invalid. So those options
// are plain strings here, and `Source` validates them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct NfsOptions {
    /// The namespace for the provisioner and the server. It is created if it is missing, and never
    /// deleted.
    #[serde(default = "defaults::namespace")]
    pub(super) namespace: NamespaceName,
    /// The host name or address of an existing NFS server, which the nodes must be able to reach.
    /// If this is empty, a server is deployed in the cluster.
    #[serde(default)]
    pub(super) external_server: String,
    /// The path that `external_server` exports. Required with that option.
    #[serde(default)]
    pub(super) external_path: String,
    /// The storage class of the backing claim, which holds the in-cluster server's data. If this is
    /// omitted, a new claim gets `lvms-vg-data`, a class that exists only where LVMS is installed.
    /// An empty string means no class. Ignored with `external_server`.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) storage_class: Option<String>,
    /// The size of the backing claim. It can grow but not shrink. A new claim gets `50Gi` if this
    /// is omitted. Ignored with `external_server`.
    pub(super) storage_size: Option<String>,
    /// The provisioner's name, which is used in the storage class's `provisioner` field. The
    /// objects are named after it, so it must be unique in the cluster.
    #[serde(default = "defaults::name")]
    pub(super) name: Provisioner,
    /// The name of the ReadWriteMany storage class to create. Defaults to `nfs-client`.
    ///
    /// With `state: absent`, if the provisioner has other classes too, only this class is deleted
    /// and the provisioner is kept. Omit this option to remove the provisioner and all its classes.
    pub(super) storage_class_name: Option<Name>,
    /// The provisioner's image. A new provisioner gets
    /// `registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2` if this is omitted.
    pub(super) image: Option<Image>,
    /// The in-cluster server's image. A new server gets
    /// `registry.k8s.io/e2e-test-images/volume/nfs:1.6.0` if this is omitted. Ignored with
    /// `external_server`.
    pub(super) server_image: Option<String>,
    /// Where the in-cluster server mounts and exports its backing claim. A new server gets
    /// `/exports` if this is omitted. Ignored with `external_server`.
    pub(super) export_path: Option<String>,
    /// The address ranges that may reach the in-cluster server, which gives root access to every
    /// volume. They must contain every node, including future ones. Ignored with `external_server`.
    ///
    /// An empty list, which is the default for a new server, allows nodes and blocks pods. This
    /// option is required if the network plugin cannot distinguish nodes from pods.
    pub(super) allowed_clients: Option<Vec<Cidr>>,

    /// Whether the class is the cluster's default. `true` also removes the default status from
    /// every other class.
    pub(super) default_class: Option<bool>,
    /// What happens to a volume when its claim is deleted. `Delete` deletes the volume and applies
    /// `on_delete` to its directory. `Retain` keeps the volume and its directory. A new class gets
    /// `Delete` if this is omitted.
    pub(super) reclaim_policy: Option<ClassReclaimPolicy>,
    /// What happens to a deleted volume's directory. `archive` adds the prefix `archived-` to its
    /// name. A change applies to existing volumes too. A new class gets `archive` if this is
    /// omitted.
    pub(super) on_delete: Option<OnDelete>,
    /// How to name each volume's directory, such as `${.PVC.namespace}_${.PVC.name}`. An empty
    /// string, which is the default for a new class, gives each directory a unique name.
    ///
    /// The provisioner expands `${.PVC.namespace}`, `${.PVC.name}`, `${.PVC.labels.<key>}` and
    /// `${.PVC.annotations.<key>}`. A pattern that produces nested directories, or the same
    /// directory for several claims, requires `on_delete: retain`, because the provisioner would
    /// otherwise delete the wrong data.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) path_pattern: Option<String>,
    /// Options for `mount`, such as `nfsvers=4.1`. They apply to new volumes and to the
    /// provisioner's own mount of the share.
    pub(super) mount_options: Option<Vec<MountOption>>,
    /// Whether a claim gets its volume immediately, or when a pod that uses it is scheduled. A new
    /// class gets `Immediate` if this is omitted.
    pub(super) volume_binding_mode: Option<BindingMode>,
    /// Allow the module to delete and recreate the class, which is the only way to change
    /// `on_delete`, `path_pattern`, `reclaim_policy` or `volume_binding_mode`.
    #[serde(default)]
    pub(super) replace: bool,

    /// How many provisioner pods to run. With more than one, they elect a leader. A new provisioner
    /// gets one pod if this is omitted.
    #[schemars(range(min = 1))]
    pub(super) replicas: Option<u16>,
    #[serde(flatten)]
    pub(super) pods: Workload,
    /// The requests and limits of the in-cluster server's container.
    pub(super) server_resources: Option<Resources>,
    #[serde(flatten)]
    pub(super) metadata: Metadata,

    /// With `state: absent`, also delete the backing claim, and with it the data of every volume.
    #[serde(default)]
    pub(super) delete_data: bool,
    /// Change the server or path, or remove the provisioner, even if volumes or pods depend on it.
    #[serde(default)]
    pub(super) force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    External,
    InCluster,
}

impl NfsOptions {
    pub(crate) fn class_name(&self) -> Name {
        self.storage_class_name.clone().unwrap_or_else(defaults::storage_class_name)
    }

    pub(super) fn class_key(&self) -> Key {
        Key::global(&self.class_name())
    }

    pub(crate) fn mode(&self) -> Mode {
        if self.external_server.trim().is_empty() { Mode::InCluster } else { Mode::External }
    }
}

/// Except for the names, these defaults apply only when an object is created.
pub(super) mod defaults {
    use slipway_kubernetes::values::{
        AbsolutePath, ClassName, Image, Name, NamespaceName, Provisioner, Size,
    };

    macro_rules! texts {
        ($($option:ident: $kind:ty = $text:literal;)+) => {
            $(pub(crate) fn $option() -> $kind {
                <$kind>::try_from($text.to_owned()).expect("a default is valid")
            })+
        };
    }

    texts! {
        namespace: NamespaceName = "nfs-provisioner";
        storage_class: ClassName = "lvms-vg-data";
        storage_size: Size = "50Gi";
        name: Provisioner = "nfs-client";
        storage_class_name: Name = "nfs-client";
        image: Image = "registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2";
        server_image: Image = "registry.k8s.io/e2e-test-images/volume/nfs:1.6.0";
        export_path: AbsolutePath = "/exports";
    }
}
