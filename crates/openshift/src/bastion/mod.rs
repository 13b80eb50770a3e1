//! Computes the values for the templates and tasks of the role `ocp_bastion`.

mod distribution;
mod options;
mod proxy;
mod services;
mod settings;
mod stored;
mod system;

use std::collections::{BTreeMap, BTreeSet};

use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use slipway_module::Failure;

use self::{
    distribution::Distribution, proxy::SQUID_PORT, services::Services, settings::Settings,
    stored::SERVED_IGNITION,
};
pub(crate) use self::{options::BastionOptions, stored::Stored, system::System};
use crate::{
    cluster::{Cluster, Machine},
    offer::{Export, Offer},
    syntax::Errors,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Bastion {
    #[serde(flatten)]
    cluster: Cluster,
    /// The role's other variables. An omitted variable has the bastion's current value.
    settings: Settings,
    /// The bastion that this host is.
    host: Machine,
    /// Maps each of the host's IP addresses to its interface.
    interfaces: BTreeMap<String, String>,
    /// The addresses on which this host may serve the private network.
    private_ips: Vec<String>,
    /// The address at which the nodes reach the bastions' services.
    service_ip: String,
    /// The private network's address and netmask, in dhcpd's syntax.
    subnet: String,
    /// The DNS zones.
    zones: Vec<Zone>,
    /// The addresses that may mount the NFS export.
    nfs_clients: Vec<String>,
    /// The services to record for `ocp_install`.
    offer: Offer,
    /// The settings that differ between Debian and RHEL.
    os: Distribution,
    #[serde(flatten)]
    services: Services,
    /// The machines that serve the API: the masters, and the bootstrap machine until it is retired.
    control_plane: Vec<Machine>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Zone {
    /// The zone's name.
    name: String,
    /// For a reverse zone, the prefix that its addresses share.
    prefix: String,
    /// The path of the zone file.
    file: String,
}

impl Bastion {
    pub(crate) fn plan(
        options: &BastionOptions,
        description: &Value,
        system: &System,
        stored: &Stored,
    ) -> Result<Self, Failure> {
        let (cluster, interfaces) = (Cluster::new(description), system.interfaces());
        let host = cluster.bastions.iter().find(|it| interfaces.contains_key(&it.ip)).cloned();
        let public_interface = host.as_ref().and_then(|it| interfaces.get(&it.public_ip));
        let settings = Settings::new(
            options,
            stored,
            &cluster,
            description,
            public_interface.map(String::as_str),
        );

        let mut errors = Errors::default();
        cluster.check_for_bastion(&mut errors);
        settings.check(&mut errors);
        errors.0.extend(system.unsupported_reason());
        if let Some(zone) = stored.zone_in_use().filter(|it| *it != cluster.zone) {
            errors.0.push(format!(
                "This bastion serves the cluster {zone}, whose nodes would not find it as {}. Use \
                 the original id and domain. If that cluster is gone, delete {SERVED_IGNITION}.",
                cluster.zone
            ));
        }
        if let Some(vip) = stored.vip_in_use().filter(|it| *it != cluster.vip) {
            errors.0.push(format!(
                "The cluster's nodes rely on the vip {vip}. Set vip to that address. If that \
                 cluster is gone, delete {SERVED_IGNITION}."
            ));
        }
        Failure::if_any(errors.0)?;
        let host = host.ok_or_else(|| {
            Failure::new(
                "None of this host's addresses is the ip of one of the cluster's bastions.",
            )
        })?;

        let vip = Some(cluster.vip.clone()).filter(|it| !it.is_empty());
        let service_ip = vip.clone().unwrap_or_else(|| cluster.bastions[0].ip.clone());
        let network: Ipv4Net = cluster.cidr.parse().unwrap_or_default();
        let (os, offer) = (system.distribution(), offer(&cluster, &settings, &host, &service_ip));
        let zones = zones(&cluster, &service_ip, os.daemons.zone_folder);
        let serves_api = |node: &&Machine| {
            node.role == "master" || node.is_bootstrap() && !stored.is_bootstrap_retired
        };
        Ok(Self {
            services: Services::new(&os.daemons, &zones, vip.is_some(), &settings, &offer),
            control_plane: cluster.nodes.iter().filter(serves_api).cloned().collect(),
            private_ips: [host.ip.clone()].into_iter().chain(vip).collect(),
            subnet: format!("{} netmask {}", network.network(), network.netmask()),
            nfs_clients: cluster.members().map(|it| it.ip.clone()).collect(),
            zones,
            offer,
            os,
            cluster,
            settings,
            host,
            interfaces,
            service_ip,
        })
    }
}

/// Returns the cluster's zone, and a reverse zone for each /24 that contains one of its hosts.
fn zones(cluster: &Cluster, service_ip: &str, folder: &str) -> Vec<Zone> {
    let zone = |name: String, prefix: &str| Zone {
        file: format!("{folder}/{name}.zone"),
        name,
        prefix: prefix.to_owned(),
    };
    let addresses = cluster.machines().map(|it| it.ip.as_str()).chain([service_ip]);
    let prefixes: BTreeSet<_> = addresses.map(|it| it.trim_end_matches(|c| c != '.')).collect();
    let reverse = prefixes.into_iter().map(|prefix| {
        let labels: Vec<&str> = prefix.rsplit_terminator('.').collect();
        zone(format!("{}.in-addr.arpa", labels.join(".")), prefix)
    });
    [zone(cluster.zone.clone(), "")].into_iter().chain(reverse).collect()
}

fn offer(cluster: &Cluster, settings: &Settings, host: &Machine, service_ip: &str) -> Offer {
    let is_first = host.ip == cluster.bastions[0].ip;
    let time_servers = cluster.bastions.iter().filter(|_| settings.has_chrony);
    Offer {
        is_first,
        proxy: if settings.has_squid {
            format!("http://{service_ip}:{SQUID_PORT}")
        } else {
            settings.proxy.url.clone()
        },
        time_servers: time_servers.map(|it| it.ip.clone()).collect(),
        nfs: (is_first && !cluster.nfs_wwn.is_empty())
            .then(|| Export { server: host.ip.clone(), path: settings.nfs_path.clone() }),
        registry: (is_first && settings.has_registry)
            .then(|| format!("registry.{}:5000", cluster.zone)),
        direct_link: Some(settings.direct_link.clone()).filter(|it| !it.is_empty()),
    }
}
