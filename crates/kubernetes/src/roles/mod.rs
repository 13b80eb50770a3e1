//! Each role's variables, from which its `argument_specs.yml` and defaults are generated.

mod static_volumes;

use slipway_module::Role;

use crate::client::Cluster;

pub const STATIC_VOLUMES: Role =
    Role::new::<static_volumes::StaticVolumes, Cluster>("static_volumes");
