//! The settings of a bastion that exists, read back from the files that the role wrote.

use slipway_module::{Failure, text};

use super::proxy::{Proxy, SQUID_PORT};
use crate::{cluster::Cluster, host, offer::Offer};

const SIGNATURE: &str = "# Written by slipway.infra.ocp_bastion";
pub(super) const SERVED_IGNITION: &str = "/var/www/html/ignition/master.ign";

/// A file that is missing, or that the role did not write, is empty.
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
            has_served_ignition: host::has(SERVED_IGNITION)?,
            is_bootstrap_retired: host::has("/var/lib/slipway/bootstrap-retired")?,
            named: ours(&["/etc/named.conf", "/etc/bind/named.conf"])?,
            chrony: ours(&["/etc/chrony.conf", "/etc/chrony/chrony.conf"])?,
            squid: ours(&["/etc/squid/squid.conf"])?,
            host_unit: ours(&["/etc/systemd/system/slipway-host.service"])?,
            registry_unit: ours(&["/etc/systemd/system/docker-registry.service"])?,
        })
    }

    /// The domain that nodes have been built to look for.
    pub(super) fn zone_in_use(&self) -> Option<&str> {
        let (zone, _) = after(&self.named, "zone \"").next()?.split_once('"')?;
        self.has_served_ignition.then_some(zone)
    }

    /// The shared address that the nodes use as their proxy. BIND listens on loopback, the host's
    /// address and this one, in that order.
    pub(super) fn vip_in_use(&self) -> Option<String> {
        self.addresses("listen-on {").into_iter().nth(2).filter(|_| self.has_served_ignition)
    }

    pub(super) fn forwarders(&self) -> Vec<String> {
        self.addresses("forwarders {")
    }

    /// Whether the forwarders came from the role's own variable. Earlier releases did not note that.
    pub(super) fn has_own_forwarders(&self) -> Option<bool> {
        after(&self.named, "# From ").next().map(|it| it == "ocp_bastion_dns_forwarders.")
    }

    fn addresses(&self, option: &str) -> Vec<String> {
        let lists = after(&self.named, option).filter_map(|it| it.split_once('}'));
        lists.flat_map(|(list, _)| text::words(&list.into())).collect()
    }

    /// Each one's name and options.
    pub(super) fn time_servers(&self) -> impl Iterator<Item = (&str, &str)> {
        after(&self.chrony, "server ").filter_map(|it| it.split_once(' '))
    }

    /// squid's config stays when it is turned off, so only the offer tells.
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

    /// It is the last line of podman's command.
    pub(super) fn registry_image(&self) -> Option<&str> {
        self.registry_unit.split_once("\nRestart=")?.0.split_whitespace().last()
    }
}

/// The rest of each line that starts so.
fn after<'a>(text: &'a str, start: &str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.trim().strip_prefix(start))
}
