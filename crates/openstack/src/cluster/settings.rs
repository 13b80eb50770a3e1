//! The fields of a cluster that are given when it is created. They are read under the options'
//! names or the API's, and written under the API's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::fields;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct ClusterSettings {
    /// How many masters there are: an odd number, which above 1 needs `master_lb_enabled`. A new
    /// cluster gets 1 if this is omitted. Another number resizes them, except with the Heat driver.
    pub(super) master_count: Option<u32>,
    /// The workers' flavor, in place of the template's.
    #[serde(rename(serialize = "flavor_id"), alias = "flavor_id")]
    #[schemars(extend("x-aliases" = ["flavor_id"]))]
    flavor: Option<String>,
    /// The masters' flavor, in place of the template's.
    #[serde(rename(serialize = "master_flavor_id"), alias = "master_flavor_id")]
    #[schemars(extend("x-aliases" = ["master_flavor_id"]))]
    master_flavor: Option<String>,
    /// The key pair for SSH to the nodes, in place of the template's.
    keypair: Option<String>,
    /// The size in GB of each node's volume for containers, in place of the template's.
    #[schemars(range(min = 1))]
    docker_volume_size: Option<u32>,
    /// The nodes' network, in place of the template's.
    fixed_network: Option<String>,
    /// The nodes' subnet, in place of the template's.
    fixed_subnet: Option<String>,
    /// Whether the API server gets a floating address, and with the Heat driver each node too, in
    /// place of the template's choice.
    #[schemars(extend("x-aliases" = ["is_floating_ip_enabled"]))]
    pub(super) floating_ip_enabled: Option<bool>,
    /// Whether the masters are behind a load balancer, in place of the template's choice.
    #[schemars(extend("x-aliases" = ["is_master_lb_enabled"]))]
    pub(super) master_lb_enabled: Option<bool>,
    /// The address of an etcd discovery service.
    discovery_url: Option<String>,
}

fields!(ClusterSettings {
    master_count: InPlace,
    flavor: Immutable,
    master_flavor: Immutable,
    keypair: Immutable,
    docker_volume_size: Immutable,
    fixed_network: Immutable,
    fixed_subnet: Immutable,
    floating_ip_enabled: Immutable,
    master_lb_enabled: Immutable,
    discovery_url: Immutable,
});
