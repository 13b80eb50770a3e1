//! What a task asks of a provisioner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{layout::OnDelete, workload::Workload};
use crate::{
    class::{BindingMode, ClassReclaimPolicy},
    manage::Metadata,
    values::{Image, MountOption, Name, NamespaceName, Provisioner, Resources},
};

// Each mode ignores the other's options, whatever they hold. So those are plain strings here, and
// `Source` checks them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct NfsOptions {
    /// The namespace for the provisioner and the server. It is created if it is missing, and never
    /// deleted.
    #[serde(default = "defaults::namespace")]
    pub(super) namespace: NamespaceName,
    /// The name or address of an existing NFS server, as the nodes reach it. If this is empty, a
    /// server is deployed in the cluster.
    #[serde(default)]
    pub(super) external_server: String,
    /// The path that `external_server` exports. It is needed with that option.
    #[serde(default)]
    pub(super) external_path: String,
    /// The class of the in-cluster server's backing claim. The default exists only where LVMS is
    /// installed. An empty string means no class. Ignored with `external_server`.
    #[serde(default = "defaults::storage_class")]
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) storage_class: String,
    /// The size of the backing claim. It can grow but not shrink. Ignored with `external_server`.
    #[serde(default = "defaults::storage_size")]
    pub(super) storage_size: String,
    /// The provisioner's name, as the storage class gives it. The objects are named after it, so
    /// each provisioner in a cluster needs its own.
    #[serde(default = "defaults::name")]
    pub(super) name: Provisioner,
    /// The name of the ReadWriteMany storage class to create.
    #[serde(default = "defaults::storage_class_name")]
    pub(crate) storage_class_name: Name,
    /// The provisioner's image.
    #[serde(default = "defaults::image")]
    pub(super) image: Image,
    /// The in-cluster server's image. If the nodes cannot pull or run the default, use its
    /// successor, `registry.k8s.io/e2e-test-images/volume/nfs:1.6.0`. Ignored with
    /// `external_server`.
    #[serde(default = "defaults::server_image")]
    pub(super) server_image: String,
    /// Where the in-cluster server mounts and exports its backing claim. Ignored with
    /// `external_server`.
    #[serde(default = "defaults::export_path")]
    pub(super) export_path: String,

    /// Whether the class is the cluster's default. `true` also takes the mark off every other
    /// class.
    pub(super) default_class: Option<bool>,
    /// What happens to a volume when its claim is deleted: `Delete` applies `on_delete` to its
    /// directory, and `Retain` keeps both. A new class gets `Delete` if this is omitted.
    pub(super) reclaim_policy: Option<ClassReclaimPolicy>,
    /// What happens to a deleted volume's directory. `archive` renames it to start with
    /// `archived-`. A change applies to existing volumes too.
    #[serde(default)]
    pub(super) on_delete: OnDelete,
    /// How to name each volume's directory, such as `${.PVC.namespace}_${.PVC.name}`. An empty
    /// string, as for a new class, gives each a unique name.
    ///
    /// A pattern that can come out empty or nested needs `on_delete: retain`, because the
    /// provisioner would delete the wrong directory.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) path_pattern: Option<String>,
    /// Options for `mount`, such as `nfsvers=4.1`, for new volumes and for the provisioner itself.
    pub(super) mount_options: Option<Vec<MountOption>>,
    /// Whether a claim gets its volume at once, or when a pod is scheduled with it. A new class
    /// gets `Immediate` if this is omitted.
    pub(super) volume_binding_mode: Option<BindingMode>,
    /// Permit deleting the class and creating it again, which is the only way to change
    /// `on_delete`, `path_pattern`, `reclaim_policy` or `volume_binding_mode`.
    #[serde(default)]
    pub(super) replace: bool,

    /// How many provisioner pods to run. More than one elect a leader.
    #[serde(default = "defaults::replicas")]
    #[schemars(range(min = 1))]
    pub(super) replicas: u16,
    #[serde(flatten)]
    pub(super) pods: Workload,
    /// The requests and limits of the in-cluster server's container.
    pub(super) server_resources: Option<Resources>,
    #[serde(flatten)]
    pub(super) metadata: Metadata,

    /// With `state: absent`, also delete the backing claim, and with it the data of every volume.
    #[serde(default)]
    pub(super) delete_data: bool,
    /// Change the server or path, or remove the provisioner, although volumes depend on it.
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
    pub(crate) fn mode(&self) -> Mode {
        if self.external_server.trim().is_empty() { Mode::InCluster } else { Mode::External }
    }
}

mod defaults {
    use super::{Image, Name, NamespaceName, Provisioner};

    macro_rules! texts {
        ($($option:ident: $kind:ty = $text:literal;)+) => {
            $(pub(super) fn $option() -> $kind {
                <$kind>::try_from($text.to_owned()).expect("a default is valid")
            })+
        };
    }

    texts! {
        namespace: NamespaceName = "nfs-provisioner";
        storage_class: String = "lvms-vg-data";
        storage_size: String = "50Gi";
        name: Provisioner = "nfs-client";
        storage_class_name: Name = "nfs-client";
        image: Image = "registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2";
        server_image: String = "registry.k8s.io/volume-nfs:0.8";
        export_path: String = "/exports";
    }

    pub(super) fn replicas() -> u16 {
        1
    }
}
