//! The role's variables, from which its `argument_specs.yml` and defaults are generated.

use schemars::JsonSchema;
use serde_json::{Map, Value};
use slipway_module::{Program, Role};

use crate::{
    cluster::ClusterOptions, magnum::Magnum, modules::magnum_cluster_plan::MagnumClusterPlan,
    wait::Wait,
};

pub const ROLES: &[Role] = &[Role::new::<Variables, Magnum>("magnum_cluster")
    .planned_by(Program::query::<MagnumClusterPlan>())];

/// Build a Magnum cluster with its template, node groups and kubeconfig
///
/// If you change the template's image or Kubernetes version while the cluster uses it, the role
/// creates a new template and upgrades the cluster to it. A change that the cloud's driver would
/// not apply is refused before the template is touched. `absent` deletes the kubeconfig, the
/// cluster with its node groups, and the templates.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the role's tasks read these variables, and Rust only declares them")]
struct Variables {
    #[serde(flatten)]
    cluster: ClusterOptions,
    /// Options of the `magnum_cluster_template` module, to create a template for this cluster. The
    /// template's `name` defaults to the cluster's name. To use an existing template, set
    /// `magnum_cluster_cluster_template` instead.
    #[serde(default)]
    template: Map<String, Value>,
    /// Additional node groups, by name. Each value holds options of the `magnum_node_group` module.
    /// A group without an `image` is upgraded with the cluster. Groups with `state: absent` are
    /// deleted first.
    #[serde(default)]
    node_groups: Map<String, Value>,
    /// Where to write a kubeconfig for the cluster. If omitted, no kubeconfig is written.
    kubeconfig: Option<String>,
    /// Per-site settings, by site name. Each value holds any of this role's variables without their
    /// prefix, such as `cloud` or `template`, and is merged recursively over those variables.
    #[serde(default)]
    #[schemars(extend("x-role-only" = true))]
    sites: Map<String, Value>,
    /// Which site's settings to use. Required if any sites are defined.
    #[schemars(extend("x-role-only" = true))]
    site: Option<String>,
    #[serde(flatten)]
    wait: Wait,
}
