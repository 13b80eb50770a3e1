use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy, schema::rules};

use crate::{
    Plan,
    cluster::{ClusterOptions, ClusterSummary, ObservedCluster},
    magnum::{Magnum, Reader, Write},
    template,
    wait::Wait,
};

/// Manage a Kubernetes cluster in OpenStack Magnum
///
/// Creates, resizes, upgrades and deletes a cluster, and waits until Magnum has finished. The task
/// also waits for work that is already in progress. If the cluster has failed, the task fails with
/// Magnum's reason.
///
/// A cluster is never rebuilt in order to change it. The task refuses to change a setting that is
/// fixed at creation, or one that the cloud's driver would accept but not apply.
///
/// The module accepts every option of `openstack.cloud.coe_cluster`.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::at_most_one_of(&["cluster_template", "returned_template"]))]
pub(super) struct MagnumCluster {
    #[serde(flatten)]
    options: ClusterOptions,
    /// The `cluster_template` result of a `magnum_cluster_template` task, as an alternative to the
    /// option `cluster_template`. Check mode can then validate the upgrade against the predicted
    /// template.
    returned_template: Option<Map<String, Value>>,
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
    type Observed = ObservedCluster;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<ObservedCluster, Failure> {
        self.options.read(reader, self.returned_template.as_ref().map(template::from_result))
    }

    fn plan(&self, observed: &ObservedCluster) -> Plan {
        self.options.plan(observed)
    }

    fn assess(&self, observed: &ObservedCluster) -> Vec<Verdict> {
        vec![observed.assess()]
    }

    fn report(&self, observed: &ObservedCluster, changes: &Changes) -> Output {
        Output { cluster: self.options.summary(observed, changes) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
