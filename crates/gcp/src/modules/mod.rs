//! Each module's options and results. Their doc comments are the modules' documentation.

mod gcp_project;
mod gke_cluster;
mod gke_multitenant_plan;
mod gke_node_pool;

use slipway_module::Program;

pub const GCP_PROJECT: Program = Program::resource::<gcp_project::GcpProject>();
pub const GKE_CLUSTER: Program = Program::resource::<gke_cluster::GkeCluster>();
pub const GKE_MULTITENANT_PLAN: Program =
    Program::query::<gke_multitenant_plan::GkeMultitenantPlan>();
pub const GKE_NODE_POOL: Program = Program::resource::<gke_node_pool::GkeNodePool>();
