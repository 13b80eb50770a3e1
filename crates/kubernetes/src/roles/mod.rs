//! Each role's variables, from which its `argument_specs.yml` and defaults are generated.

mod static_volumes;

use slipway_module::Role;

use crate::{client::Cluster, modules::nfs_provisioner::NfsProvisioner};

pub const NFS_PROVISIONER_ROLE: Role = Role::new::<NfsProvisioner, Cluster>("nfs_provisioner");
pub const STATIC_VOLUMES: Role =
    Role::new::<static_volumes::StaticVolumes, Cluster>("static_volumes");
