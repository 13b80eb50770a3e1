//! The entries for `powervs_instance`.

use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::fields::Settings;

use super::{
    Roster,
    names::{Host, Kind},
    options::{ETCD_TIER, STOCK_PROCESSOR_TYPE, Size},
};
use crate::{cloud::Collection, instance::InstanceSettings};

impl Roster<'_> {
    pub(crate) fn bastions(&self) -> Vec<Value> {
        self.of_kind(Kind::Bastion).map(|host| self.entry(host)).collect()
    }

    pub(crate) fn nodes(&self) -> Vec<Value> {
        let entries = self.node_hosts().map(|host| {
            let mut entry = self.node_entry(host);
            if self.options.start_nodes {
                entry["power_state"] = "running".into();
            } else if self.options.stop_new_nodes && self.is_new(host) {
                (entry["power_state"], entry["force_stop"]) = ("stopped".into(), true.into());
            }
            entry
        });
        entries.collect()
    }

    /// The nodes to ask IBM for before a new cluster's masters. Once there is a master, an omitted
    /// count means the machines that there are.
    pub(crate) fn first_nodes(&self) -> Vec<Value> {
        let first = self.node_hosts().filter(|it| it.kind != Kind::Master && self.found.is_new());
        first.filter(|it| self.is_new(*it)).map(|host| self.node_entry(host)).collect()
    }

    pub(super) fn node_hosts(&self) -> impl Iterator<Item = Host> {
        self.hosts.iter().copied().filter(|it| it.kind != Kind::Bastion)
    }

    /// What is given, and for a new machine what the last of its kind has, or else the stock values.
    pub(super) fn settings(&self, host: Host) -> InstanceSettings {
        let of = |Size { memory, processors, .. }, processor_type: Option<&str>| InstanceSettings {
            memory,
            processors,
            processor_type: processor_type.map(|it| it.trim().to_lowercase()),
            system_type: None,
        };
        let given = of(self.options.size(host.kind), self.options.processor_type.as_deref());
        if !self.is_new(host) {
            return given;
        }
        let sibling = InstanceSettings::read(self.last_built(host.kind));
        let offer = &self.found.snapshot.offer;
        let candidates = [self.options.system_type.as_deref(), sibling.system_type.as_deref()];
        let mut offered = candidates.into_iter().flatten().map(Some).chain([None]);
        let system_type = offered.find_map(|it| offer.system(it).ok()).flatten();
        let stock = of(Size::stock(host.kind), Some(STOCK_PROCESSOR_TYPE));
        InstanceSettings { system_type, ..given.or(&sibling).or(&stock) }
    }

    /// The name or id of the image for a new machine.
    pub(super) fn image(&self, kind: Kind) -> Option<&str> {
        if kind == Kind::Bastion {
            return self.options.rhel_image_name.as_deref().or_else(|| self.newest_stock_rhel());
        }
        let mut in_use =
            [kind, Kind::Master].into_iter().map(|it| self.last_built(it)["imageID"].text());
        let inherited = in_use.find(|it| self.found.has(&Collection::Images, it));
        self.options.rhcos_image_name.as_deref().or(inherited)
    }

    pub(super) fn new_boot_tier(&self, host: Host) -> Option<&str> {
        let runs_etcd = matches!(host.kind, Kind::Bootstrap | Kind::Master);
        let tier = self.options.boot_volume_type.as_deref().or(runs_etcd.then_some(ETCD_TIER));
        tier.filter(|_| self.is_new(host))
    }

    /// Null if there is none. One that is being built shows no size yet.
    fn last_built(&self, kind: Kind) -> &Value {
        let mut instances = self.found.hosts(kind).rev().map(|host| &self.found.instances[&host]);
        instances.find(|it| it["memory"].as_f64() > Some(0.0)).unwrap_or(&Value::Null)
    }

    /// The general-purpose ones are named as `RHEL9-SP6` is.
    fn newest_stock_rhel(&self) -> Option<&str> {
        let images = self.found.snapshot.all(&Collection::StockImages).iter();
        let releases = images
            .map(|it| it["name"].text())
            .filter_map(|name| Some((name.strip_prefix("RHEL9-SP")?.parse::<u32>().ok()?, name)));
        releases.max().map(|(_, name)| name)
    }

    fn entry(&self, host: Host) -> Value {
        let ([private, public], options) = (self.found.networks(), self.options);
        let mut entry = Value::from(self.settings(host).view());
        entry["name"] = self.found.names.instance(host).into();
        entry["volumes"] = self.volume_to_attach(host).into_iter().collect();
        (entry["networks"], entry["health"]) = match host.kind {
            Kind::Bastion => (json!([public, private]), json!(options.bastion_health_status)),
            _ => (json!([private]), json!("WARNING")),
        };
        if self.is_new(host) {
            entry["storage_type"] = self.new_boot_tier(host).into();
            entry["image"] = self.image(host.kind).into();
            entry["ssh_key"] = self.found.names.key().into();
            entry["storage_pool_affinity"] = false.into();
        }
        entry
    }

    /// A node boots a stub that fetches the rest from the bastion. The stub has no time-out, since
    /// RHCOS would not reboot after one.
    fn node_entry(&self, host: Host) -> Value {
        let source = format!("http://{}:8080/ignition/{}.ign", self.service_ip(), host.kind);
        let host_name = json!({
            "path": "/etc/hostname",
            "mode": 0o644,
            "overwrite": true,
            "contents": {"source": format!("data:,{host}%0A")},
        });
        let mut entry = self.entry(host);
        entry["user_data"] = json!({
            "ignition": {"version": "3.1.0", "config": {"merge": [{"source": source}]}},
            "storage": {"files": [host_name]},
        });
        entry
    }
}
