use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, OneOrList, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    gke::{Address, Survey},
    google::{Google, Reader, Write},
    pool::{self, PoolOptions, PoolSummary},
    wait::Wait,
};

/// Manage node pools in Google Kubernetes Engine
///
/// Creates, resizes, updates, upgrades and deletes a pool, or a list of them. A cluster takes one
/// operation at a time, so its pools go in the order given, and those of different clusters side by
/// side. Pools that the task does not name are left alone.
///
/// A pool is never replaced in order to change it: what is fixed at creation is refused.
///
/// It was verified against Google's published schema and recorded traffic, not against Google Cloud.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GkeNodePool {
    #[serde(flatten)]
    pools: OneOrList<PoolOptions>,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The pool that `name` gives. Null with `state: absent`, or with a list.
    node_pool: Option<PoolSummary>,
    /// The task's pools in their order, without the absent ones.
    node_pools: Vec<PoolSummary>,
}

pub(super) struct Observed {
    addresses: Vec<Address>,
    sizes: Vec<Vec<u32>>,
    survey: Survey,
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
        let survey = Survey::read(reader, &addresses)?;
        let sizes = (addresses.iter().zip(self.pools.options()))
            .map(|(address, options)| options.read_sizes(reader, address, survey.of(address)))
            .collect::<Result<_, _>>()?;
        Ok(Observed { addresses, sizes, survey })
    }

    fn plan(&self, Observed { addresses, sizes, survey }: &Observed) -> Plan {
        let sizes = sizes.iter().map(Vec::as_slice);
        pool::plan(survey, addresses.iter().zip(self.pools.options().zip(sizes)))
    }

    fn assess(&self, Observed { addresses, survey, .. }: &Observed) -> Vec<Verdict> {
        addresses.iter().map(|address| pool::assess(address, survey.of(address))).collect()
    }

    fn report(&self, Observed { addresses, survey, .. }: &Observed, changes: &Changes) -> Output {
        let summaries = (addresses.iter().zip(self.pools.options()))
            .filter_map(|(address, options)| options.summary(address, survey.of(address), changes));
        let (node_pool, node_pools) = self.pools.both(summaries);
        Output { node_pool, node_pools }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
