//! Each module's options and results. Their doc comments are the modules' documentation.

mod magnum_cluster;
mod magnum_cluster_info;
mod magnum_cluster_template;
mod magnum_kubeconfig;
mod magnum_node_group;

use slipway_module::Program;

pub const MAGNUM_CLUSTER: Program = Program::resource::<magnum_cluster::MagnumCluster>();
pub const MAGNUM_CLUSTER_INFO: Program = Program::query::<magnum_cluster_info::MagnumClusterInfo>();
pub const MAGNUM_CLUSTER_TEMPLATE: Program =
    Program::resource::<magnum_cluster_template::MagnumClusterTemplate>();
pub const MAGNUM_KUBECONFIG: Program = Program::resource::<magnum_kubeconfig::MagnumKubeconfig>();
pub const MAGNUM_NODE_GROUP: Program = Program::resource::<magnum_node_group::MagnumNodeGroup>();
