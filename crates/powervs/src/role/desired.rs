//! The machines that the cluster should have, and the key, network and virtual IPs that they share.

use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::State;

use super::{
    ClusterOptions, Inventory, KeyFile,
    names::{Host, Kind},
    options::{DEFAULT_FORWARDERS, Size},
};
use crate::cloud::Collection;

pub(crate) struct DesiredCluster<'a> {
    pub(super) options: &'a ClusterOptions,
    pub(super) key_file: &'a KeyFile,
    pub(super) inventory: &'a Inventory,
    pub(super) hosts: Vec<Host>,
}

impl<'a> DesiredCluster<'a> {
    pub(crate) fn new(
        options: &'a ClusterOptions,
        key_file: &'a KeyFile,
        inventory: &'a Inventory,
    ) -> Self {
        let kinds = Kind::ALL.into_iter().filter(|_| options.state == State::Present);
        let hosts = kinds.flat_map(|kind| wanted(kind, options, inventory)).collect();
        Self { options, key_file, inventory, hosts }
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Host> {
        self.hosts.iter().copied().filter(move |it| it.kind == kind)
    }

    pub(super) fn is_new(&self, host: Host) -> bool {
        !self.inventory.instances.contains_key(&host)
    }

    pub(super) fn has_two_bastions(&self) -> bool {
        self.of_kind(Kind::Bastion).count() == 2
    }

    /// The user's public key, from a variable or from the key file.
    pub(super) fn user_key(&self) -> Option<&str> {
        let key = self.options.public_key.as_ref().or(self.key_file.text.as_ref())?;
        Some(key.trim_start_matches('\u{feff}').trim())
    }

    pub(super) fn stored_key(&self) -> Option<&str> {
        self.inventory.get(&Collection::Keys, &self.inventory.names.key())["sshKey"].as_str()
    }

    pub(super) fn public_key(&self) -> Option<&str> {
        let is_given = self.options.public_key.is_some() || self.options.public_key_file.is_some();
        self.stored_key().filter(|_| !is_given).or(self.user_key())
    }

    pub(super) fn forwarders(&self) -> Vec<String> {
        let network =
            self.inventory.get(&Collection::Networks, &self.inventory.names.public_network());
        self.options.forwarders().unwrap_or_else(|| match network {
            Value::Null => DEFAULT_FORWARDERS.map(String::from).into(),
            _ => network["dnsServers"].texts(),
        })
    }

    pub(crate) fn key(&self) -> Value {
        json!({"name": self.inventory.names.key(), "public_key": self.public_key()})
    }

    pub(crate) fn public_network(&self) -> Value {
        let servers = Some(self.forwarders()).filter(|it| !it.is_empty());
        json!({"name": self.inventory.names.public_network(), "network_type": "pub-vlan", "dns_servers": servers})
    }

    pub(crate) fn shared_addresses(&self) -> Vec<Value> {
        let is_needed = self.has_two_bastions() || self.options.state == State::Absent;
        let pairs = self.inventory.names.vips().into_iter().zip(self.inventory.networks());
        pairs
            .filter(|_| is_needed)
            .map(|(name, network)| json!({"name": name, "network": network}))
            .collect()
    }

    /// The instances to delete.
    pub(crate) fn surplus(&self) -> Vec<Value> {
        self.surplus_hosts().map(|it| json!({"name": self.inventory.names.instance(it)})).collect()
    }

    /// The IP addresses of the workers to delete. The drain finds their Nodes by address.
    pub(crate) fn addresses_to_drain(&self) -> Vec<String> {
        let workers = self.surplus_hosts().filter(|it| it.kind == Kind::Worker);
        let links = workers
            .filter_map(|it| self.inventory.instances.get(&it))
            .flat_map(|it| it["networks"].items());
        links.filter_map(|it| it["ipAddress"].if_set()).collect()
    }

    fn surplus_hosts(&self) -> impl Iterator<Item = Host> {
        self.inventory.all_hosts().into_iter().filter(|host| {
            let Size { count, .. } = self.options.size(host.kind);
            let is_removable = matches!(host.kind, Kind::Bootstrap | Kind::Worker);
            self.options.state == State::Absent
                || is_removable && count.is_some_and(|it| host.number >= it)
        })
    }
}

fn wanted(kind: Kind, options: &ClusterOptions, inventory: &Inventory) -> Vec<Host> {
    let first = |count: u32| (0..count).map(move |number| Host { kind, number });
    let default = Size::default_for(kind).count.unwrap_or_default();
    match (options.size(kind).count, kind) {
        (Some(count), _) => first(count).collect(),
        (None, Kind::Bastion) if inventory.has_two_bastions() => first(2).collect(),
        (None, Kind::Bastion | Kind::Master) => first(default).collect(),
        (None, Kind::Bootstrap | Kind::Worker) => {
            let least = if inventory.is_new() { default } else { 0 };
            first(least).chain(inventory.hosts(kind).filter(|it| it.number >= least)).collect()
        }
    }
}
