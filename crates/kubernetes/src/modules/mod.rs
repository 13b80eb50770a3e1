//! Each module's options and results. Their doc comments are the modules' documentation.

pub(crate) mod nfs_provisioner;
mod openshift_nodes;
mod openshift_version;
mod persistent_volume;
mod pvc;
mod pvc_info;
pub(crate) mod static_volumes;
mod storage_class;

use slipway_module::Program;

pub const NFS_PROVISIONER: Program = Program::resource::<nfs_provisioner::NfsProvisioner>();
pub const OPENSHIFT_NODES: Program = Program::resource::<openshift_nodes::OpenShiftNodes>();
pub const OPENSHIFT_VERSION: Program = Program::resource::<openshift_version::OpenShiftVersion>();
pub const PERSISTENT_VOLUME: Program = Program::resource::<persistent_volume::PersistentVolume>();
pub const PVC: Program = Program::resource::<pvc::Pvc>();
pub const PVC_INFO: Program = Program::query::<pvc_info::PvcInfo>();
pub const STATIC_VOLUMES: Program = Program::resource::<static_volumes::StaticVolumes>();
pub const STORAGE_CLASS: Program = Program::resource::<storage_class::StorageClass>();
