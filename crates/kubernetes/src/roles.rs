//! The roles whose variables are the options of the module of the same name.

use slipway_module::Role;

use crate::{
    client::Cluster,
    modules::{nfs_provisioner::NfsProvisioner, static_volumes::StaticVolumes},
};

pub const NFS_PROVISIONER_ROLE: Role = Role::new::<NfsProvisioner, Cluster>("nfs_provisioner");
pub const STATIC_VOLUMES_ROLE: Role = Role::new::<StaticVolumes, Cluster>("static_volumes");
