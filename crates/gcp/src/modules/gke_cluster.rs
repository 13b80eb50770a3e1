use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, OneOrList, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    cluster::{self, ClusterOptions, ClusterSummary},
    gke::{Address, Survey},
    google::{Google, Reader, Write},
    wait::Wait,
};

/// Manage clusters in Google Kubernetes Engine
///
/// Creates, updates, upgrades and deletes a Standard cluster, or a list of them side by side. A new
/// cluster has no nodes: add them with `gke_node_pool`.
///
/// Each update is an operation of its own. A busy cluster is waited for, and an operation that fails
/// fails the task with its message. What is fixed at creation is refused, and what GKE sets by
/// itself is left alone.
///
/// It was verified against Google's published schema and recorded traffic, not against Google Cloud.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GkeCluster {
    #[serde(flatten)]
    clusters: OneOrList<ClusterOptions>,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The cluster that `name` gives. Null with `state: absent`, or with a list.
    cluster: Option<ClusterSummary>,
    /// The task's clusters in their order, without the absent ones.
    clusters: Vec<ClusterSummary>,
}

pub(super) struct Observed {
    addresses: Vec<Address>,
    survey: Survey,
}

impl GkeCluster {
    fn addressed<'a>(
        &'a self,
        observed: &'a Observed,
    ) -> impl Iterator<Item = (&'a Address, &'a ClusterOptions)> + Clone {
        observed.addresses.iter().zip(self.clusters.options())
    }
}

impl Module for GkeCluster {
    const NAME: &'static str = "gke_cluster";
    const EXAMPLES: &'static str = include_str!("gke_cluster.yml");
}

impl Resource for GkeCluster {
    type Api = Google;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let addresses = self.clusters.iter().map(|(name, options)| {
            Address::new(reader, options.project.as_ref(), options.location.as_ref(), name)
        });
        let addresses = addresses.collect::<Result<Vec<_>, _>>()?;
        Ok(Observed { survey: Survey::read(reader, &addresses)?, addresses })
    }

    fn plan(&self, observed: &Observed) -> Plan {
        observed.survey.plan(self.addressed(observed), |options, address, found, plan| {
            options.steps(address, found, self.wait.wait, plan)
        })
    }

    fn assess(&self, Observed { addresses, survey }: &Observed) -> Vec<Verdict> {
        addresses.iter().map(|address| cluster::assess(address, survey.of(address))).collect()
    }

    fn report(&self, observed: &Observed, changes: &Changes) -> Output {
        let summaries = (self.addressed(observed)).filter_map(|(address, options)| {
            options.summary(address, observed.survey.of(address), changes)
        });
        let (cluster, clusters) = self.clusters.both(summaries);
        Output { cluster, clusters }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
