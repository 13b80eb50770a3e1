//! The description of a cluster, from the fact `ocp_powervs_cluster` or from the user.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use slipway_module::Failure;

use crate::syntax::{self, Errors, as_text, normalized};

pub(crate) type Dictionary = Map<String, Value>;

/// A field that is not given is empty.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Cluster {
    /// The cluster's id.
    pub(crate) id: String,
    /// The base domain.
    pub(crate) domain: String,
    /// The cluster's own domain, `<id>.<domain>`.
    pub(crate) zone: String,
    /// The private network's CIDR.
    pub(crate) cidr: String,
    /// The private network's gateway.
    gateway: String,
    /// The private network's MTU.
    mtu: String,
    /// The virtual IP that two bastions share on the private network.
    pub(crate) vip: String,
    /// The virtual IP that two bastions share on the public network.
    public_vip: String,
    /// The address for `api` and `*.apps` in public DNS.
    external_ip: String,
    /// The World Wide Name (WWN) of the disk to export over NFS.
    pub(crate) nfs_wwn: String,
    /// The public SSH key for the nodes.
    pub(crate) public_key: String,
    /// The bastions.
    pub(crate) bastions: Vec<Machine>,
    /// The bootstrap machine, the masters and the workers.
    pub(crate) nodes: Vec<Machine>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Machine {
    /// The machine's host name.
    pub(crate) name: String,
    /// The machine's IP address on the private network.
    pub(crate) ip: String,
    /// A bastion's address on the public network.
    pub(crate) public_ip: String,
    /// A node's role.
    pub(crate) role: String,
    /// A node's MAC address.
    mac: String,
}

/// Returns the role's own `cluster` variable or, failing that, the fact `ocp_powervs_cluster`.
pub(crate) fn description(choices: [Option<&Dictionary>; 2], role: &str) -> Result<Value, Failure> {
    let given = choices.into_iter().flatten().find(|it| !it.is_empty()).cloned().map(Value::from);
    given.ok_or_else(|| Failure::new(format!("Give {role}_cluster, or run ocp_powervs first.")))
}

impl Cluster {
    pub(crate) fn new(given: &Value) -> Self {
        let value = |key| normalized(&given[key]);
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
            public_key: as_text(&given["public_key"]),
            bastions: machines("bastions"),
            nodes: machines("nodes"),
        }
    }

    /// The masters and workers: all nodes except the bootstrap machine.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Machine> {
        self.nodes.iter().filter(|it| !it.is_bootstrap())
    }

    pub(crate) fn check_for_install(&self, errors: &mut Errors) {
        self.check_zone(errors);
        errors.require("The cluster's cidr", &self.cidr, syntax::RANGE);
        if self.nodes.is_empty() {
            errors.0.push("The cluster has no nodes.".to_owned());
        }
        for node in &self.nodes {
            errors.require(&node.subject("name"), &node.name, syntax::HOST_NAME);
            errors.require(&node.subject("role"), &node.role, syntax::ROLE);
            errors.require(&node.subject("ip"), &node.ip, syntax::ADDRESS);
        }
    }

    /// The bastion needs more fields than the install does, because it serves DNS and DHCP to the
    /// nodes.
    pub(crate) fn check_for_bastion(&self, errors: &mut Errors) {
        let needed_if = |is_needed| if is_needed { Errors::require } else { Errors::allow };
        self.check_zone(errors);
        errors.require("The cluster's cidr", &self.cidr, syntax::IPV4_RANGE);
        errors.require("The cluster's gateway", &self.gateway, syntax::IPV4);
        needed_if(self.bastions.len() > 1)(errors, "The cluster's vip", &self.vip, syntax::IPV4);
        errors.allow("The cluster's public_vip", &self.public_vip, syntax::IPV4);
        errors.allow("The cluster's nfs_wwn", &self.nfs_wwn, syntax::WWN);
        errors.allow("The cluster's mtu", &self.mtu, syntax::NUMBER);
        for it in self.machines() {
            errors.require(&it.subject("name"), &it.name, syntax::NAME);
            errors.require(&it.subject("ip"), &it.ip, syntax::IPV4);
        }
        for it in &self.bastions {
            let check = needed_if(!self.public_vip.is_empty());
            check(errors, &it.subject("public_ip"), &it.public_ip, syntax::IPV4);
        }
        for it in &self.nodes {
            errors.require(&it.subject("role"), &it.role, syntax::ROLE);
            errors.require(&it.subject("mac"), &it.mac, syntax::MAC);
        }
        let keys = self.machines().flat_map(|it| [("name", &it.name), ("ip", &it.ip)]);
        let keys = keys.chain(self.nodes.iter().map(|it| ("mac", &it.mac)));
        let mut seen = HashSet::new();
        let repeats: BTreeSet<_> =
            keys.filter(|it| !it.1.is_empty() && !seen.insert(*it)).collect();
        errors
            .0
            .extend(repeats.iter().map(|(key, it)| format!("Several hosts have the {key} {it}.")));
    }

    pub(crate) fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.bastions.iter().chain(&self.nodes)
    }

    fn check_zone(&self, errors: &mut Errors) {
        errors.require("The cluster's id", &self.id, syntax::NAME);
        errors.require("The cluster's domain", &self.domain, syntax::HOST_NAME);
    }
}

impl Machine {
    fn new(given: &Value) -> Self {
        let [name, ip, public_ip, role, mac] =
            ["name", "ip", "public_ip", "role", "mac"].map(|key| normalized(&given[key]));
        Self { name, ip, public_ip, role, mac }
    }

    pub(crate) fn is_bootstrap(&self) -> bool {
        self.role == "bootstrap"
    }

    fn subject(&self, key: &str) -> String {
        format!("The {key} of {}", if self.name.is_empty() { "a host" } else { &self.name })
    }
}
