//! Roles that wrap the module of the same name, and take its options as variables.

use slipway_kubernetes::client::Cluster;
use slipway_module::Role;

use crate::modules::{nfs_provisioner::NfsProvisioner, static_volumes::StaticVolumes};

pub const ROLES: &[Role] = &[
    Role::new::<NfsProvisioner, Cluster>("nfs_provisioner"),
    Role::new::<StaticVolumes, Cluster>("static_volumes"),
];
