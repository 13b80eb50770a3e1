use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::client::{Cluster, Dynamic, Filter, Object, Objects, Reader};
use slipway_module::{Failure, Module, Query};

use crate::running::kinds;

/// Find the nodes that the role ocp_powervs must drain
///
/// Matches nodes by IP address, so that a machine is never confused with another of the same name.
/// This module is internal to the role, and may change in any release.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OcpPowerVsDrainPlan {
    /// The cluster's id, for messages.
    cluster_id: String,
    /// The masters' IP addresses. At least one must belong to a node of the kubeconfig's cluster.
    masters: Vec<String>,
    /// The IP addresses of the machines that will be deleted.
    addresses: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The names of the nodes to drain.
    leaving: Vec<String>,
}

impl Module for OcpPowerVsDrainPlan {
    const NAME: &'static str = "ocp_powervs_drain_plan";
    const EXAMPLES: &'static str = include_str!("ocp_powervs_drain_plan.yml");
}

impl Query for OcpPowerVsDrainPlan {
    type Api = Cluster;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let nodes: Objects<Dynamic> = reader.list_of(kinds::NODE, Filter::default())?;
        let addresses = nodes.iter().flat_map(|node| {
            let addresses = node.body["status"]["addresses"].as_array().into_iter().flatten();
            addresses.filter_map(|it| Some((it["address"].as_str()?, node.name())))
        });
        let by_address: HashMap<&str, &str> = addresses.collect();
        if !by_address.is_empty() && !self.masters.iter().any(|it| by_address.contains_key(&**it)) {
            return Err(Failure::new(format!(
                "The kubeconfig points to a cluster that has none of the masters of {}. Correct \
                 ocp_powervs_kubeconfig.",
                self.cluster_id,
            )));
        }
        let mut seen = BTreeSet::new();
        let names = self.addresses.iter().filter_map(|it| by_address.get(&**it).copied());
        Ok(Output { leaving: names.filter(|it| seen.insert(*it)).map(str::to_owned).collect() })
    }
}
