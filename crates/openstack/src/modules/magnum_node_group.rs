use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    group::{Found, GroupOptions, GroupSummary},
    magnum::{Magnum, Reader, Write},
    wait::Wait,
};

/// Manage a node group of a Magnum cluster
///
/// Creates, resizes, upgrades and deletes a group of workers, and waits until Magnum has finished.
/// A cluster that is busy is waited for first, but a shrink, a deletion or the retry of a failed
/// update goes ahead. What the cloud's driver would accept and not apply is refused.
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
    type Observed = Found;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Found, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, found: &Found) -> Plan {
        self.options.plan(found)
    }

    fn assess(&self, found: &Found) -> Vec<Verdict> {
        vec![self.options.assess(found)]
    }

    fn report(&self, found: &Found, changes: &Changes) -> Output {
        Output { node_group: self.options.summary(found, changes) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
