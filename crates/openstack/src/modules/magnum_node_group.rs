use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    group::{GroupOptions, GroupSummary, ObservedGroup},
    magnum::{Magnum, Reader, Write},
    wait::Wait,
};

/// Manage a node group of a Magnum cluster
///
/// Creates, resizes, upgrades and deletes a group of workers, and waits until Magnum has finished.
/// If the cluster is busy, the task waits for it first. The exceptions are a shrink, a deletion and
/// the retry of a failed update, which go ahead. A change that the cloud's driver would accept but
/// not apply is refused.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MagnumNodeGroup {
    #[serde(flatten)]
    options: GroupOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The group. Null with `state: absent`.
    node_group: Option<GroupSummary>,
}

impl Module for MagnumNodeGroup {
    const NAME: &'static str = "magnum_node_group";
    const EXAMPLES: &'static str = include_str!("magnum_node_group.yml");
}

impl Resource for MagnumNodeGroup {
    type Api = Magnum;
    type Output = Output;
    type Observed = ObservedGroup;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<ObservedGroup, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, observed: &ObservedGroup) -> Plan {
        self.options.plan(observed)
    }

    fn assess(&self, observed: &ObservedGroup) -> Vec<Verdict> {
        vec![self.options.assess(observed)]
    }

    fn report(&self, observed: &ObservedGroup, changes: &Changes) -> Output {
        Output { node_group: self.options.summary(observed, changes) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
