use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, OneOrList, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    gke::{Address, ObservedClusters},
    google::{Google, Reader, Write},
    pool::{self, PoolOptions, PoolSummary},
    wait::Wait,
};

/// Manage node pools in Google Kubernetes Engine
///
/// Creates, resizes, updates, upgrades and deletes a pool, or a list of pools. A cluster accepts
/// one operation at a time, so its pools are handled in the order given. Pools of different
/// clusters are handled in parallel. Pools that the task does not name are left alone.
///
/// A pool is never replaced in order to change it. The task refuses to change a setting that is
/// fixed at creation.
///
/// The module was verified against Google's published schema and recorded traffic, not against
/// Google Cloud.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GkeNodePool {
    #[serde(flatten)]
    pools: OneOrList<PoolOptions>,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The pool given by `name`. Null with `state: absent`, or if the task gives a list.
    node_pool: Option<PoolSummary>,
    /// The task's pools in the order given, except the absent ones.
    node_pools: Vec<PoolSummary>,
}

pub(super) struct Observed {
    addresses: Vec<Address>,
    sizes: Vec<Vec<u32>>,
    clusters: ObservedClusters,
}

impl Module for GkeNodePool {
    const NAME: &'static str = "gke_node_pool";
    const EXAMPLES: &'static str = include_str!("gke_node_pool.yml");
}

impl Resource for GkeNodePool {
    type Api = Google;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let addresses = self.pools.iter().map(|(name, options)| {
            let no_cluster =
                || Failure::new(format!("Cannot find node pool {name}: give its cluster."));
            let cluster = options.cluster.as_ref().ok_or_else(no_cluster)?;
            Ok(Address::new(reader, options.project.as_ref(), options.location.as_ref(), cluster)?
                .of_pool(name))
        });
        let addresses = addresses.collect::<Result<Vec<_>, Failure>>()?;
        let clusters = ObservedClusters::read(reader, &addresses)?;
        let sizes = (addresses.iter().zip(self.pools.options()))
            .map(|(address, options)| options.read_sizes(reader, address, clusters.of(address)))
            .collect::<Result<_, _>>()?;
        Ok(Observed { addresses, sizes, clusters })
    }

    fn plan(&self, Observed { addresses, sizes, clusters }: &Observed) -> Plan {
        let sizes = sizes.iter().map(Vec::as_slice);
        pool::plan(clusters, addresses.iter().zip(self.pools.options().zip(sizes)))
    }

    fn assess(&self, Observed { addresses, clusters, .. }: &Observed) -> Vec<Verdict> {
        addresses.iter().map(|address| pool::assess(address, clusters.of(address))).collect()
    }

    fn report(&self, Observed { addresses, clusters, .. }: &Observed, changes: &Changes) -> Output {
        let summaries =
            (addresses.iter().zip(self.pools.options())).filter_map(|(address, options)| {
                options.summary(address, clusters.of(address), changes)
            });
        let (node_pool, node_pools) = self.pools.both(summaries);
        Output { node_pool, node_pools }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
