use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Patience, Resource, Verdict};

use crate::{
    client::{Cluster, Filter, Object, Reader, Write},
    manage::Plan,
    openshift::admission::{Expected, Observed},
};

slipway_module::wait_options! {
    /// Whether to go on approving until every node is Ready.
    wait,
    wait_timeout = 1800
}

/// Let the expected nodes join an OpenShift cluster
///
/// Approves the kubelets' client and serving certificate requests, and waits until the nodes are
/// Ready. A request must be for one of the nodes, come from that node or from OpenShift's
/// bootstrapper, and name nothing else. Any other is left pending, with a warning.
///
/// It was tested on Kubernetes' API server, and has never been run against real OpenShift.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OpenShiftNodes {
    #[serde(flatten)]
    expected: Expected,
    #[serde(flatten)]
    wait: Wait,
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
            Ok(Observed {
                requests: reader.list(Filter::default())?,
                nodes: reader.list(Filter::default())?,
            })
        })
    }

    fn plan(&self, observed: &Observed) -> Plan {
        self.expected.plan(observed)
    }

    fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        self.expected.assess(observed)
    }

    fn report(&self, observed: &Observed, _: &Changes) -> Output {
        let left = observed.pending().filter(|it| self.expected.judge(it, observed).is_err());
        Output {
            ready: self.expected.ready(observed),
            left_pending: left.map(|it| it.name().to_owned()).collect(),
        }
    }

    fn patience(&self) -> Patience {
        self.wait.into()
    }
}
