use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Patience, Resource, Verdict, schema::rules};

use crate::{
    Plan,
    gke::{Address, Survey},
    google::{Google, Reader, Write},
    pool::{self, PoolEntry, PoolOptions, PoolSummary},
    values::{Name, ProjectId},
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
#[schemars(transform = rules::exactly_one_of(&["name", "node_pools"]))]
pub(super) struct GkeNodePool {
    /// The pool's name.
    name: Option<Name>,
    /// Several pools. Each takes what it omits from the options beside this list. All are planned
    /// before the first write, and a cluster's deletions come after its other steps.
    #[schemars(extend("x-inherits" = true))]
    node_pools: Option<Vec<PoolEntry>>,
    #[serde(flatten)]
    options: PoolOptions,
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

impl GkeNodePool {
    fn entries(&self) -> impl Iterator<Item = (&Name, Option<&ProjectId>, &PoolOptions)> + Clone {
        let listed =
            self.node_pools.iter().flatten().map(|it| (&it.name, it.project.as_ref(), &it.options));
        self.name.iter().map(|name| (name, None, &self.options)).chain(listed)
    }

    fn options(&self) -> impl Iterator<Item = &PoolOptions> + Clone {
        self.entries().map(|(.., options)| options)
    }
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
        let addresses = self.entries().map(|(name, project, options)| {
            let no_cluster =
                || Failure::new(format!("Cannot find node pool {name}: give its cluster."));
            let cluster = options.cluster.as_ref().ok_or_else(no_cluster)?;
            Ok(Address::new(reader, project, options.location.as_ref(), cluster)?.of_pool(name))
        });
        let addresses = addresses.collect::<Result<Vec<_>, Failure>>()?;
        let survey = Survey::read(reader, &addresses)?;
        let sizes = (addresses.iter().zip(self.options()))
            .map(|(address, options)| options.read_sizes(reader, address, survey.of(address)))
            .collect::<Result<_, _>>()?;
        Ok(Observed { addresses, sizes, survey })
    }

    fn plan(&self, Observed { addresses, sizes, survey }: &Observed) -> Plan {
        let sizes = sizes.iter().map(Vec::as_slice);
        pool::plan(survey, addresses.iter().zip(self.options().zip(sizes)))
    }

    fn assess(&self, Observed { addresses, survey, .. }: &Observed) -> Vec<Verdict> {
        addresses.iter().map(|address| pool::assess(address, survey.of(address))).collect()
    }

    fn report(&self, Observed { addresses, survey, .. }: &Observed, changes: &Changes) -> Output {
        let node_pools: Vec<_> = (addresses.iter().zip(self.options()))
            .filter_map(|(address, options)| options.summary(address, survey.of(address), changes))
            .collect();
        Output {
            node_pool: node_pools.first().filter(|_| self.name.is_some()).cloned(),
            node_pools,
        }
    }

    fn patience(&self) -> Patience {
        self.wait.into()
    }
}
