//! An existing bastion's settings, parsed from the files that the role wrote.

use slipway_module::{Failure, text};

use super::proxy::{Proxy, SQUID_PORT};
use crate::{cluster::Cluster, host, offer::Offer};

const SIGNATURE: &str = "# Written by slipway.infra.ocp_bastion";
pub(super) const SERVED_IGNITION: &str = "/var/www/html/ignition/master.ign";

/// The text of the role's config files. A file that is missing, or that the role did not write,
/// counts as empty.
pub(crate) struct Stored {
    pub(super) offer: Option<Offer>,
    has_served_ignition: bool,
    pub(super) is_bootstrap_retired: bool,
    named: String,
    chrony: String,
    squid: String,
    host_unit: String,
    registry_unit: String,
}

impl Stored {
    pub(crate) fn read() -> Result<Self, Failure> {
        let ours = |paths: &[&str]| -> Result<String, Failure> {
            let texts = paths.iter().map(|it| host::read(it)).collect::<Result<Vec<_>, _>>()?;
            Ok(texts.into_iter().find(|it| it.starts_with(SIGNATURE)).unwrap_or_default())
        };
        Ok(Self {
            offer: Offer::read()?,
            has_served_ignition: host::exists(SERVED_IGNITION)?,
            is_bootstrap_retired: host::exists("/var/lib/slipway/bootstrap-retired")?,
            named: ours(&["/etc/named.conf", "/etc/bind/named.conf"])?,
            chrony: ours(&["/etc/chrony.conf", "/etc/chrony/chrony.conf"])?,
            squid: ours(&["/etc/squid/squid.conf"])?,
            host_unit: ours(&["/etc/systemd/system/slipway-host.service"])?,
            registry_unit: ours(&["/etc/systemd/system/docker-registry.service"])?,
        })
    }

    /// The cluster's DNS zone, if ignition files have been served and nodes therefore depend on it.
    pub(super) fn zone_in_use(&self) -> Option<&str> {
        let (zone, _) = after(&self.named, "zone \"").next()?.split_once('"')?;
        self.has_served_ignition.then_some(zone)
    }

    /// The virtual IP, if ignition files have been served: the nodes then use it as their proxy.
    /// BIND's `listen-on` lists loopback, the host's address and the virtual IP, in that order.
    pub(super) fn vip_in_use(&self) -> Option<String> {
        self.addresses("listen-on {").into_iter().nth(2).filter(|_| self.has_served_ignition)
    }

    pub(super) fn forwarders(&self) -> Vec<String> {
        self.addresses("forwarders {")
    }

    /// Whether the forwarders came from the role's own variable. `None` if the config does not
    /// record that, as in files that earlier releases wrote.
    pub(super) fn has_own_forwarders(&self) -> Option<bool> {
        after(&self.named, "# From ").next().map(|it| it == "ocp_bastion_dns_forwarders.")
    }

    fn addresses(&self, option: &str) -> Vec<String> {
        let lists = after(&self.named, option).filter_map(|it| it.split_once('}'));
        lists.flat_map(|(list, _)| text::words(&list.into())).collect()
    }

    /// Each time server's name and options.
    pub(super) fn time_servers(&self) -> impl Iterator<Item = (&str, &str)> {
        after(&self.chrony, "server ").filter_map(|it| it.split_once(' '))
    }

    /// Whether squid is enabled. Its config file remains after it is disabled, so check whether the
    /// proxy recorded for `ocp_install` points at a bastion.
    pub(super) fn has_squid(&self, cluster: &Cluster) -> Option<bool> {
        let offered = Proxy::from_url(&self.offer.as_ref()?.proxy).unwrap_or_default();
        let mut listening = after(&self.squid, "http_port ").filter_map(|it| it.split_once(':'));
        let is_a_bastion = cluster.bastions.iter().any(|it| it.ip == offered.server)
            || listening.any(|(address, _)| address == offered.server);
        Some(!self.squid.is_empty() && offered.port == SQUID_PORT.to_string() && is_a_bastion)
    }

    pub(super) fn proxy(&self, cluster: &Cluster) -> Option<Proxy> {
        if self.has_squid(cluster) == Some(false) {
            return Proxy::from_url(&self.offer.as_ref()?.proxy);
        }
        let words: Vec<&str> = after(&self.squid, "cache_peer ").next()?.split(' ').collect();
        let login = words.iter().find_map(|it| it.strip_prefix("login=")).unwrap_or_default();
        Some(Proxy::with_login(words.first()?, words.get(2)?, login))
    }

    pub(super) fn smt(&self) -> Option<u32> {
        after(&self.host_unit, "ExecStart=-ppc64_cpu --smt=").next()?.parse().ok()
    }

    pub(super) fn mtu_of(&self, interface: &str) -> Option<u32> {
        after(&self.host_unit, &format!("ExecStart=ip link set dev {interface} mtu "))
            .last()?
            .parse()
            .ok()
    }

    pub(super) fn direct_link(&self) -> Option<&str> {
        after(&self.host_unit, "ExecStart=ip route replace ").next()?.split(' ').next()
    }

    /// The image is the last line of the unit's podman command.
    pub(super) fn registry_image(&self) -> Option<&str> {
        self.registry_unit.split_once("\nRestart=")?.0.split_whitespace().last()
    }
}

/// Returns the rest of each line that begins with `start`.
fn after<'a>(text: &'a str, start: &str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.trim().strip_prefix(start))
}
