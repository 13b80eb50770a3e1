//! The variables of the role, from which its `argument_specs.yml` and defaults are generated.

use schemars::JsonSchema;
use serde_json::{Map, Value, json};
use slipway_module::{Role, State, schema::role_only_but};

use crate::{google::Google, wait::Wait};

pub const GKE_MULTITENANT: Role = Role::new::<Variables, Google>("gke_multitenant");

type Dictionary = Map<String, Value>;

/// Build a fleet of GKE clusters, with their project and node pools, from defaults and overrides
///
/// The clusters are built side by side. Unless overridden, each has private nodes and endpoint,
/// Dataplane V2 and Workload Identity. A cluster or pool that is taken out of the variables is left
/// as it is: give it `state: absent` to delete it.
///
/// It was verified against Google's published schema and recorded traffic, not against Google Cloud.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&["wait", "wait_timeout"]))]
#[expect(dead_code, reason = "the role's tasks read these variables, and Rust only declares them")]
struct Variables {
    /// The start of the project's id, `PREFIX-ENVIRONMENT-gke-clusters-0`. It and the environment
    /// must be given, unless the project is.
    prefix: Option<String>,
    /// The environment's short name, such as `dev`.
    environment: Option<String>,
    /// The project's id, in place of the one that the prefix and the environment make.
    project: Option<String>,
    /// The project's folder, as `folders/NUMBER`.
    folder_id: Option<String>,
    /// The billing account that pays for the project. A new project needs one.
    billing_account_id: Option<String>,
    /// The project's labels.
    #[serde(default)]
    labels: Dictionary,
    /// The host project of the Shared VPC. A network or subnet that is given by name is looked for
    /// there.
    vpc_host_project: Option<String>,
    /// Gives each cluster Cloud DNS with VPC scope, as `CLUSTER.DOMAIN`.
    dns_domain: Option<String>,
    /// Options of `gke_cluster` for every cluster. They are merged over the default, key by key.
    #[serde(default = "cluster_defaults")]
    cluster_defaults: Dictionary,
    /// The clusters by name. Each has a `location`, and may have `description`, `labels`,
    /// `cluster_autoscaling`, a `dns_domain` and `project_id` in place of the role's, `net` (`vpc`,
    /// `subnet`, `pods`, `services`, `master_range`) and any other option of `gke_cluster`. Its
    /// `overrides` are merged over the cluster defaults, key by key. A null is not given.
    clusters: Dictionary,
    /// Options of `gke_node_pool` for every pool. They are merged over the default, key by key.
    #[serde(default = "nodepool_defaults")]
    nodepool_defaults: Dictionary,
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
    #[serde(flatten)]
    wait: Wait,
}

fn cluster_defaults() -> Dictionary {
    dictionary(&json!({
        "cloudrun_config": false,
        "database_encryption_key": null,
        "enable_binary_authorization": false,
        "master_authorized_ranges": {
            "rfc1918_1": "10.0.0.0/8",
            "rfc1918_2": "172.16.0.0/12",
            "rfc1918_3": "192.168.0.0/16",
        },
        "max_pods_per_node": 110,
        "pod_security_policy": false,
        "release_channel": "STABLE",
        "vertical_pod_autoscaling": false,
    }))
}

fn nodepool_defaults() -> Dictionary {
    dictionary(&json!({
        "image_type": "COS_CONTAINERD",
        "max_pods_per_node": 110,
        "node_locations": null,
        "node_tags": null,
        "node_taints": [],
    }))
}

fn dictionary(object: &Value) -> Dictionary {
    object.as_object().cloned().unwrap_or_default()
}
