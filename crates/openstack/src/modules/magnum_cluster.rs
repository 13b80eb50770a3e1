use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy, schema::rules};

use crate::{
    Plan,
    cluster::{ClusterOptions, ClusterSummary, Found},
    magnum::{Magnum, Reader, Write},
    template,
    wait::Wait,
};

/// Manage a Kubernetes cluster in OpenStack Magnum
///
/// Creates, resizes, upgrades and deletes a cluster, and waits until Magnum has finished. Work that
/// is already under way is joined. A cluster that has failed fails the task, with Magnum's reason.
///
/// A cluster is never rebuilt in order to change it: what is fixed at creation is refused. So is
/// what the cloud's driver would accept and not apply.
///
/// It takes every option of `openstack.cloud.coe_cluster`.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::at_most_one_of(&["cluster_template", "returned_template"]))]
pub(super) struct MagnumCluster {
    #[serde(flatten)]
    options: ClusterOptions,
    /// In place of `cluster_template`, what a `magnum_cluster_template` task returned under that
    /// name. Check mode then judges the upgrade by the template as it would be.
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
    type Observed = Found;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Found, Failure> {
        self.options.read(reader, self.returned_template.as_ref().map(template::from_result))
    }

    fn plan(&self, found: &Found) -> Plan {
        self.options.plan(found)
    }

    fn assess(&self, found: &Found) -> Vec<Verdict> {
        vec![found.assess()]
    }

    fn report(&self, found: &Found, changes: &Changes) -> Output {
        Output { cluster: self.options.summary(found, changes) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
