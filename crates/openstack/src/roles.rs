//! The variables of the role, from which its `argument_specs.yml` and defaults are generated.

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
/// Editing the template's image or version of Kubernetes while the cluster uses it makes a new
/// template, and upgrades the cluster to it. An edit that the cloud's driver would not apply is
/// refused before the template changes. `absent` removes the kubeconfig, the cluster with its groups,
/// and the templates.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the role's tasks read these variables, and Rust only declares them")]
struct Variables {
    #[serde(flatten)]
    cluster: ClusterOptions,
    /// Options of the `magnum_cluster_template` module, for a template of the cluster's own. Its
    /// `name` is the cluster's if omitted. To use an existing template, set
    /// `magnum_cluster_cluster_template` instead.
    #[serde(default)]
    template: Map<String, Value>,
    /// More node groups by name. Each value holds options of the `magnum_node_group` module. A group
    /// without an `image` is upgraded with the cluster. Those with `state: absent` are removed first.
    #[serde(default)]
    node_groups: Map<String, Value>,
    /// Where to write a kubeconfig for the cluster. None is written if this is omitted.
    kubeconfig: Option<String>,
    /// Settings by site. Each value holds any of this role's variables without their prefix, such as
    /// `cloud` or `template`, and is merged over them key by key at every depth.
    #[serde(default)]
    #[schemars(extend("x-role-only" = true))]
    sites: Map<String, Value>,
    /// The site to build at. It is needed if there are sites.
    #[schemars(extend("x-role-only" = true))]
    site: Option<String>,
    #[serde(flatten)]
    wait: Wait,
}
