//! The role `gke_multitenant`: its variables, and the modules' entries that they come to.

mod fleet;
mod layers;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use slipway_module::{State, schema::role_only_but};

pub(crate) use self::fleet::{Fleet, Planned};
use crate::{values::ProjectId, wait::Wait};

type Dictionary = Map<String, Value>;

/// Build a fleet of GKE clusters, with their project and node pools, from defaults and overrides
///
/// The clusters are built side by side. Unless overridden, a new one has private nodes and endpoint,
/// Dataplane V2 and Workload Identity. One that exists is changed only where a variable says so. A
/// cluster or pool that is taken out of the variables is left as it is: give it `state: absent` to
/// delete it.
///
/// It was verified against Google's published schema and recorded traffic, not against Google Cloud.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&["wait", "wait_timeout"]))]
#[expect(dead_code, reason = "it only declares the role's variables")]
pub(crate) struct Variables {
    #[serde(flatten)]
    fleet: FleetOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FleetOptions {
    /// The start of the project's id, `PREFIX-ENVIRONMENT-gke-clusters-0`. It and the environment
    /// must be given, unless the project is.
    prefix: Option<String>,
    /// The environment's short name, such as `dev`.
    environment: Option<String>,
    /// The project's id, in place of the one that the prefix and the environment make.
    project: Option<ProjectId>,
    /// The project's folder, as `folders/NUMBER`.
    folder_id: Option<String>,
    /// The billing account that pays for the project. A new project needs one.
    billing_account_id: Option<String>,
    /// The project's labels.
    labels: Option<Dictionary>,
    /// The host project of the Shared VPC. A network or subnet that is given by name is looked for
    /// there.
    vpc_host_project: Option<String>,
    /// Gives each cluster Cloud DNS with VPC scope, as `CLUSTER.DOMAIN`.
    dns_domain: Option<String>,
    /// Options of `gke_cluster` for every cluster. They are merged over the default, key by key.
    #[schemars(extend("x-creation-default" = stock_cluster()))]
    cluster_defaults: Option<Dictionary>,
    /// The clusters by name. Each has a `location`, and may have `description`, `labels`,
    /// `cluster_autoscaling`, a `dns_domain` and `project_id` in place of the role's, `net` (`vpc`,
    /// `subnet`, `pods`, `services`, `master_range`) and any other option of `gke_cluster`. Its
    /// `overrides` are merged over the cluster defaults, key by key. A null is not given.
    clusters: Dictionary,
    /// Options of `gke_node_pool` for every pool. They are merged over the default, key by key.
    #[schemars(extend("x-creation-default" = stock_pool()))]
    nodepool_defaults: Option<Dictionary>,
    /// The pools, by their cluster's name and then their own. Each may have `node_count`,
    /// `initial_node_count`, `node_type`, `preemptible` and any other option of `gke_node_pool`. Its
    /// `overrides` are merged over the pool defaults, key by key. A null is not given.
    #[serde(default)]
    nodepools: Dictionary,
    /// `absent` deletes every listed cluster with its pools, and leaves the project.
    #[serde(default)]
    state: State,
    /// Refuse to delete a cluster, unless its own entry says otherwise.
    #[serde(default = "crate::cluster::yes")]
    deletion_protection: bool,
}

fn stock_cluster() -> Value {
    json!({
        "private_nodes": true,
        "private_endpoint": true,
        "master_authorized_ranges": {
            "rfc1918_1": "10.0.0.0/8",
            "rfc1918_2": "172.16.0.0/12",
            "rfc1918_3": "192.168.0.0/16",
        },
        "dataplane_v2": true,
        "workload_identity": true,
        "max_pods_per_node": 110,
        "release_channel": "STABLE",
        "enable_binary_authorization": false,
        "vertical_pod_autoscaling": false,
    })
}

fn stock_pool() -> Value {
    json!({"image_type": "COS_CONTAINERD", "max_pods_per_node": 110})
}
