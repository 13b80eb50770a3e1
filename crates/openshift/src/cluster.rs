//! A cluster as `ocp_powervs` publishes it, or as the user describes it.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use slipway_module::Failure;

use crate::forms::{self, Faults, as_typed, tidy};

pub(crate) type Dictionary = Map<String, Value>;

/// What is not given is empty.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Cluster {
    /// Its id.
    pub(crate) id: String,
    /// The domain under which it has its own.
    pub(crate) domain: String,
    /// Its own domain.
    pub(crate) zone: String,
    /// The private network's addresses.
    pub(crate) cidr: String,
    /// Its gateway.
    gateway: String,
    /// Its MTU.
    mtu: String,
    /// The private address that two bastions share.
    pub(crate) vip: String,
    /// The public one.
    public_vip: String,
    /// The address for `api` and `*.apps` in public DNS.
    external_ip: String,
    /// The world wide name of the disk to export.
    pub(crate) nfs_wwn: String,
    /// The key for the nodes.
    pub(crate) public_key: String,
    /// The bastions.
    pub(crate) bastions: Vec<Machine>,
    /// The bootstrap machine, the masters and the workers.
    pub(crate) nodes: Vec<Machine>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Machine {
    /// Its host name.
    pub(crate) name: String,
    /// Its address on the private network.
    pub(crate) ip: String,
    /// A bastion's address on the public network.
    pub(crate) public_ip: String,
    /// A node's role.
    pub(crate) role: String,
    /// A node's MAC address.
    mac: String,
}

/// The role's own variable, or else what `ocp_powervs` published.
pub(crate) fn description(choices: [Option<&Dictionary>; 2], role: &str) -> Result<Value, Failure> {
    let given = choices.into_iter().flatten().find(|it| !it.is_empty()).cloned().map(Value::from);
    given.ok_or_else(|| Failure::new(format!("Give {role}_cluster, or run ocp_powervs first.")))
}

impl Cluster {
    pub(crate) fn new(given: &Value) -> Self {
        let value = |key| tidy(&given[key]);
        let machines =
            |key| given[key].as_array().into_iter().flatten().map(Machine::new).collect();
        Self {
            id: value("id"),
            domain: value("domain"),
            zone: format!("{}.{}", value("id"), value("domain")),
            cidr: value("cidr"),
            gateway: value("gateway"),
            mtu: value("mtu"),
            vip: value("vip"),
            public_vip: value("public_vip"),
            external_ip: value("external_ip"),
            nfs_wwn: value("nfs_wwn"),
            public_key: as_typed(&given["public_key"]),
            bastions: machines("bastions"),
            nodes: machines("nodes"),
        }
    }

    /// The nodes that stay.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Machine> {
        self.nodes.iter().filter(|it| !it.is_bootstrap())
    }

    pub(crate) fn check_for_install(&self, faults: &mut Faults) {
        self.check_zone(faults);
        faults.require("The cluster's cidr", &self.cidr, forms::RANGE);
        if self.nodes.is_empty() {
            faults.0.push("The cluster has no nodes.".to_owned());
        }
        for node in &self.nodes {
            faults.require(&node.subject("name"), &node.name, forms::HOST_NAME);
            faults.require(&node.subject("role"), &node.role, forms::ROLE);
            faults.require(&node.subject("ip"), &node.ip, forms::ADDRESS);
        }
    }

    /// The bastion needs more, since it gives the nodes their names and addresses.
    pub(crate) fn check_for_bastion(&self, faults: &mut Faults) {
        let needed_if = |is_needed| if is_needed { Faults::require } else { Faults::allow };
        self.check_zone(faults);
        faults.require("The cluster's cidr", &self.cidr, forms::IPV4_RANGE);
        faults.require("The cluster's gateway", &self.gateway, forms::IPV4);
        needed_if(self.bastions.len() > 1)(faults, "The cluster's vip", &self.vip, forms::IPV4);
        faults.allow("The cluster's public_vip", &self.public_vip, forms::IPV4);
        faults.allow("The cluster's nfs_wwn", &self.nfs_wwn, forms::WWN);
        faults.allow("The cluster's mtu", &self.mtu, forms::NUMBER);
        for it in self.machines() {
            faults.require(&it.subject("name"), &it.name, forms::NAME);
            faults.require(&it.subject("ip"), &it.ip, forms::IPV4);
        }
        for it in &self.bastions {
            let check = needed_if(!self.public_vip.is_empty());
            check(faults, &it.subject("public_ip"), &it.public_ip, forms::IPV4);
        }
        for it in &self.nodes {
            faults.require(&it.subject("role"), &it.role, forms::ROLE);
            faults.require(&it.subject("mac"), &it.mac, forms::MAC);
        }
        let keys = self.machines().flat_map(|it| [("name", &it.name), ("ip", &it.ip)]);
        let keys = keys.chain(self.nodes.iter().map(|it| ("mac", &it.mac)));
        let mut seen = HashSet::new();
        let repeats: BTreeSet<_> =
            keys.filter(|it| !it.1.is_empty() && !seen.insert(*it)).collect();
        faults
            .0
            .extend(repeats.iter().map(|(key, it)| format!("Several hosts have the {key} {it}.")));
    }

    pub(crate) fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.bastions.iter().chain(&self.nodes)
    }

    fn check_zone(&self, faults: &mut Faults) {
        faults.require("The cluster's id", &self.id, forms::NAME);
        faults.require("The cluster's domain", &self.domain, forms::HOST_NAME);
    }
}

impl Machine {
    fn new(given: &Value) -> Self {
        let [name, ip, public_ip, role, mac] =
            ["name", "ip", "public_ip", "role", "mac"].map(|key| tidy(&given[key]));
        Self { name, ip, public_ip, role, mac }
    }

    pub(crate) fn is_bootstrap(&self) -> bool {
        self.role == "bootstrap"
    }

    fn subject(&self, key: &str) -> String {
        format!("The {key} of {}", if self.name.is_empty() { "a host" } else { &self.name })
    }
}
