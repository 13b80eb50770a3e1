use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_module::{Changes, Failure, Module, Resource, State, Verdict, WaitPolicy, fields};

use crate::{
    Plan,
    cloud::{PowerVs, Reader, Write},
    role::{ClusterOptions, Facts, Inventory, KeyFile, Roster},
};

/// Work out the tasks of the role ocp_powervs
///
/// Reads what the workspace has of the cluster, refuses what could not be completed, and returns the
/// arguments of the role's modules. It writes nothing. It is for that role alone, and may change in
/// any release.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OcpPowerVsPlan {
    #[serde(flatten)]
    options: ClusterOptions,
    /// The public key's file, which the role has read on the controller.
    key_file: KeyFile,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Output {
    /// The arguments of `powervs_network`.
    #[schemars(extend("type" = "object"))]
    public_network: Value,
    /// The arguments of `powervs_ssh_key`.
    #[schemars(extend("type" = "object"))]
    key: Value,
    /// The entries for `powervs_volume`.
    volumes: Vec<Value>,
    /// The bastions' entries for `powervs_instance`.
    bastions: Vec<Value>,
    /// The arguments of `powervs_network_interface`, for each address that the bastions share.
    shared_addresses: Vec<Value>,
    /// The address from which the nodes fetch their ignition files.
    service_ip: String,
    /// The entries of the nodes that must be made before the masters.
    first_nodes: Vec<Value>,
    /// The entries of all nodes.
    nodes: Vec<Value>,
    /// The entries of the instances to delete.
    surplus: Vec<Value>,
    /// The addresses of the workers among those.
    addresses_to_drain: Vec<String>,
    /// The cluster. Null with `state: absent`.
    cluster: Option<Facts>,
}

impl OcpPowerVsPlan {
    fn roster<'a>(&'a self, found: &'a Inventory) -> Roster<'a> {
        Roster::new(&self.options, &self.key_file, found)
    }
}

impl Module for OcpPowerVsPlan {
    const NAME: &'static str = "ocp_powervs_plan";
    const EXAMPLES: &'static str = include_str!("ocp_powervs_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        Failure::if_any(self.options.faults())
    }
}

// A `Resource` with no steps, since a `Query` cannot turn an objection into a warning in check mode.
impl Resource for OcpPowerVsPlan {
    type Api = PowerVs;
    type Output = Output;
    type Observed = Inventory;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Inventory, Failure> {
        Inventory::read(&self.options, reader)
    }

    fn plan(&self, found: &Inventory) -> Plan {
        self.roster(found).objections()
    }

    fn assess(&self, _: &Inventory) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, found: &Inventory, _: &Changes) -> Output {
        let roster = self.roster(found);
        Output {
            public_network: fields::show(&roster.public_network()),
            key: fields::show(&roster.key()),
            volumes: roster.volumes(),
            bastions: roster.bastions(),
            shared_addresses: roster.shared_addresses(),
            service_ip: roster.service_ip(),
            first_nodes: roster.first_nodes(),
            nodes: roster.nodes(),
            surplus: roster.surplus(),
            addresses_to_drain: roster.addresses_to_drain(),
            cluster: (self.options.state == State::Present).then(|| roster.facts()),
        }
    }

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: false, timeout: Duration::ZERO }
    }
}
