//! The cluster fields that are set at creation. They deserialize from option names or API names,
//! and serialize to API names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::fields;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct ClusterSettings {
    /// The number of masters. It must be odd, and more than 1 requires `master_lb_enabled`. If
    /// omitted, a new cluster gets 1. Changing it resizes the masters, except with the Heat driver.
    pub(super) master_count: Option<u32>,
    /// The workers' flavor. Overrides the template's.
    #[serde(rename(serialize = "flavor_id"), alias = "flavor_id")]
    #[schemars(extend("x-aliases" = ["flavor_id"]))]
    flavor: Option<String>,
    /// The masters' flavor. Overrides the template's.
    #[serde(rename(serialize = "master_flavor_id"), alias = "master_flavor_id")]
    #[schemars(extend("x-aliases" = ["master_flavor_id"]))]
    master_flavor: Option<String>,
    /// The key pair for SSH to the nodes. Overrides the template's.
    keypair: Option<String>,
    /// The size in GB of each node's volume for containers. Overrides the template's.
    #[schemars(range(min = 1))]
    docker_volume_size: Option<u32>,
    /// The nodes' network. Overrides the template's.
    fixed_network: Option<String>,
    /// The nodes' subnet. Overrides the template's.
    fixed_subnet: Option<String>,
    /// Whether the API server gets a floating IP. With the Heat driver, each node gets one too.
    /// Overrides the template's setting.
    #[schemars(extend("x-aliases" = ["is_floating_ip_enabled"]))]
    pub(super) floating_ip_enabled: Option<bool>,
    /// Whether the masters are behind a load balancer. Overrides the template's setting.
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
