//! Everything that the collection offers. `make generate` works from these lists.

use slipway_kubernetes as kubernetes;
use slipway_module::{Program, Role};

pub const MODULES: &[Program] = &[
    kubernetes::NFS_PROVISIONER,
    kubernetes::PERSISTENT_VOLUME,
    kubernetes::PVC,
    kubernetes::PVC_INFO,
    kubernetes::STORAGE_CLASS,
];

pub const ROLES: &[Role] = &[kubernetes::NFS_PROVISIONER_ROLE, kubernetes::STATIC_VOLUMES];
