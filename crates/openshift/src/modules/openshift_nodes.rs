use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Object, Reader, Write},
    manage::Plan,
    values::Name,
};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::running::{
    admission::{self, Expected},
    kinds,
    registry::Registry,
    routers::{self, Routers},
};

slipway_module::wait_options! {
    /// Whether to keep approving requests until every node is Ready.
    wait,
    wait_timeout = 1800
}

/// Let the expected nodes join an OpenShift cluster
///
/// Approves the kubelets' client and serving certificate signing requests (CSRs), and waits until
/// the nodes are Ready. A request must be for one of the listed nodes, come from that node or from
/// OpenShift's node-bootstrapper, and contain no other names. Any other request is left pending,
/// with a warning. A node whose certificate expired while it was powered off can rejoin.
///
/// This module was tested on Kubernetes' API server, and has never been run against real OpenShift.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OpenShiftNodes {
    #[serde(flatten)]
    expected: Expected,
    /// Whether to make the masters schedulable if there are too few workers for the two default
    /// routers. The module never reverts this.
    #[serde(default)]
    room_for_routers: bool,
    /// The names of nodes that are about to be drained and deleted. They do not count as workers,
    /// and the task fails if one holds the only copy of the image registry's images.
    #[serde(default)]
    leaving: Vec<Name>,
    #[serde(flatten)]
    wait: Wait,
}

pub(super) struct Observed {
    joining: admission::Observed,
    routers: Routers,
    registry: Registry,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The names of the nodes that are Ready.
    ready: Vec<String>,
    /// The names of the kubelets' requests that were left pending.
    left_pending: Vec<String>,
}

impl Module for OpenShiftNodes {
    const NAME: &'static str = "openshift_nodes";
    const EXAMPLES: &'static str = include_str!("openshift_nodes.yml");
}

impl Resource for OpenShiftNodes {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        reader.together(|| {
            let joining = admission::Observed {
                requests: reader.list_of(kinds::CERTIFICATE_REQUEST, Filter::default())?,
                nodes: reader.list_of(kinds::NODE, Filter::default())?,
                now: reader.now(),
            };
            let routers = self.room_for_routers.then(|| Routers::read(reader)).transpose()?;
            let registry =
                (!self.leaving.is_empty()).then(|| Registry::read(reader)).transpose()?;
            Ok(Observed {
                joining,
                routers: routers.unwrap_or_default(),
                registry: registry.unwrap_or_default(),
            })
        })
    }

    fn plan(&self, Observed { joining, routers, registry }: &Observed) -> Plan {
        let mut plan = self.expected.plan(joining);
        plan.refusals.extend(self.leaving.iter().filter_map(|it| registry.reason_not_to_drain(it)));
        let workers = joining.nodes.iter().filter(|it| routers::is_worker(it));
        let remaining = workers.filter(|it| self.leaving.iter().all(|name| **name != *it.name()));
        plan.extend(routers.make_room(remaining.count() + self.expected.yet_to_join(joining)));
        plan
    }

    fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        self.expected.assess(&observed.joining)
    }

    fn report(&self, Observed { joining, .. }: &Observed, _: &Changes) -> Output {
        let left = joining.pending().filter(|it| self.expected.validate(it, joining).is_err());
        Output {
            ready: self.expected.ready(joining),
            left_pending: left.map(|it| it.name().to_owned()).collect(),
        }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
