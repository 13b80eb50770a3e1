use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Patience, Resource, Verdict};

use crate::{
    Plan,
    cluster::{ClusterOptions, ClusterSummary, Found},
    magnum::{Magnum, Reader, Write},
    wait::Wait,
};

/// Manage a Kubernetes cluster in OpenStack Magnum
///
/// Creates, resizes, upgrades and deletes a cluster, and waits until Magnum has finished. Work that
/// is already under way is joined. A cluster that has failed fails the task, with Magnum's reason.
///
/// A cluster is never rebuilt in order to change it: what is fixed at creation is refused.
///
/// It takes every option of `openstack.cloud.coe_cluster`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MagnumCluster {
    #[serde(flatten)]
    options: ClusterOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The cluster. Null with `state: absent`.
    cluster: Option<ClusterSummary>,
}

impl Module for MagnumCluster {
    const NAME: &'static str = "magnum_cluster";
    const EXAMPLES: &'static str = include_str!("magnum_cluster.yml");
}

impl Resource for MagnumCluster {
    type Api = Magnum;
    type Output = Output;
    type Observed = Found;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Found, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, found: &Found) -> Plan {
        self.options.plan(found)
    }

    fn assess(&self, found: &Found) -> Vec<Verdict> {
        vec![found.assess()]
    }

    fn report(&self, found: &Found, _: &Changes) -> Output {
        Output { cluster: self.options.summary(found) }
    }

    fn patience(&self) -> Patience {
        self.wait.into()
    }
}
