use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Reader, Write},
    manage::Plan,
};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::running::{
    kinds,
    pools::Pools,
    registry::Registry,
    upgrade::{Observed, Wanted},
};

slipway_module::wait_options! {
    /// Whether to wait until the version is fully rolled out, every operator is available and
    /// neither degraded nor progressing, and the nodes of every unpaused MachineConfigPool are
    /// updated. The module waits even if it changed nothing.
    wait,
    wait_timeout = 10800
}

/// Upgrade an OpenShift cluster, or wait until it is ready
///
/// With no options, it only waits for the cluster's version, operators and nodes. It never forces
/// an upgrade: the cluster's channel must recommend the version, and no operator may be blocking
/// it.
///
/// This module was tested on Kubernetes' API server with OpenShift's resource kinds, and has never
/// been run against real OpenShift.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OpenShiftVersion {
    #[serde(flatten)]
    wanted: Wanted,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The version that the cluster runs, or is upgrading to.
    version: String,
    /// The cluster's update channel, if it has one.
    channel: Option<String>,
    /// The versions that the channel recommends.
    available_updates: Vec<String>,
}

impl Module for OpenShiftVersion {
    const NAME: &'static str = "openshift_version";
    const EXAMPLES: &'static str = include_str!("openshift_version.yml");
}

impl Resource for OpenShiftVersion {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let missing = || {
            Failure::new(
                "The cluster has no ClusterVersion. Check that it is OpenShift, and has been bootstrapped.",
            )
        };
        if !reader.serves_group(kinds::CLUSTER_VERSION.group())? {
            return Err(missing());
        }
        let cluster = reader
            .list_of(kinds::CLUSTER_VERSION, Filter::default())?
            .shared()
            .next()
            .cloned()
            .ok_or_else(missing)?;
        let registry = self.wanted.guards_registry().then(|| Registry::read(reader)).transpose()?;
        Ok(Observed {
            cluster,
            operators: reader.list_of(kinds::CLUSTER_OPERATOR, Filter::default())?,
            pools: Pools::read(reader)?,
            registry: registry.unwrap_or_default(),
        })
    }

    fn plan(&self, observed: &Observed) -> Plan {
        self.wanted.plan(observed)
    }

    fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        self.wanted.assess(observed)
    }

    fn report(&self, observed: &Observed, _: &Changes) -> Output {
        let (version, channel) = self.wanted.outcome(observed);
        Output { version, channel, available_updates: observed.available() }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
