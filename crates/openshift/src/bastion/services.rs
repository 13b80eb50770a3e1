//! The daemons that a bastion runs, with their packages, files and ports.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Zone, distribution::Daemons, proxy::SQUID_PORT, settings::Settings};
use crate::offer::Offer;

#[derive(Serialize, JsonSchema)]
pub(super) struct Services {
    /// The systemd units for kernel and network settings, which need no package.
    host_units: Batch,
    /// The daemons.
    daemons: Batch,
    /// The packages to install.
    packages: Vec<&'static str>,
    /// The ports, services and protocols to open in firewalld.
    openings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Batch {
    /// The files to write.
    files: Vec<File>,
    /// The arguments of `apply_config.sh` for each unit, in start order.
    units: Vec<Vec<String>>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct File {
    /// The template's name, without the extension.
    src: &'static str,
    /// The destination path.
    dest: String,
    /// The command that validates the file. Empty if there is none.
    validate: String,
    /// Whether the file contains a password.
    is_secret: bool,
    /// For a zone file, the zone.
    zone: Option<Zone>,
}

#[derive(Default)]
struct Service {
    unit: &'static str,
    can_reload: bool,
    packages: &'static [&'static str],
    files: Vec<File>,
    /// The service counts as started once it listens on these TCP ports. They are opened in
    /// firewalld, along with `firewall_rule`.
    ports: &'static [u16],
    firewall_rule: Option<&'static str>,
}

impl File {
    fn new(src: &'static str, dest: &str) -> Self {
        Self { src, dest: dest.to_owned(), validate: String::new(), is_secret: false, zone: None }
    }

    /// Validates a copy of the new file next to the live one, because AppArmor and SELinux stop a
    /// daemon from reading most other paths.
    fn checked_by(self, command: &str) -> Self {
        let candidate = format!("{}.candidate", self.dest);
        let validate = format!(
            "sh -c 'cp \"$0\" {candidate} && {command} {candidate} >&2; verdict=$?; rm {candidate}; \
             exit $verdict' %s"
        );
        Self { validate, ..self }
    }

    fn followed_by(self, others: &[(&'static str, &str)]) -> Vec<Self> {
        [self].into_iter().chain(others.iter().map(|(src, dest)| Self::new(src, dest))).collect()
    }
}

impl Batch {
    fn of(services: &[Service]) -> Self {
        let arguments = |service: &Service| {
            let action = if service.can_reload { "reload-or-restart" } else { "restart" };
            let ports: Vec<_> = service.ports.iter().map(u16::to_string).collect();
            let files = service.files.iter().map(|file| file.dest.clone());
            [service.unit.to_owned(), action.to_owned(), ports.join(" ")]
                .into_iter()
                .chain(files)
                .collect()
        };
        Self {
            files: services.iter().flat_map(|service| service.files.clone()).collect(),
            units: services.iter().map(arguments).collect(),
        }
    }
}

impl Services {
    pub(super) fn new(
        os: &Daemons,
        zones: &[Zone],
        has_vip: bool,
        settings: &Settings,
        offer: &Offer,
    ) -> Self {
        let host_unit = |unit, src, dest| Service {
            unit,
            files: vec![File::new(src, dest)],
            ..Service::default()
        };
        let optional = optional(os, has_vip, settings, offer).into_iter().flatten();
        let daemons: Vec<_> = essential(os, zones).into_iter().chain(optional).collect();
        let ports = daemons.iter().flat_map(|it| it.ports).map(|port| format!("port={port}/tcp"));
        Self {
            host_units: Batch::of(&[
                host_unit("systemd-sysctl", "sysctl.conf", "/etc/sysctl.d/90-slipway.conf"),
                host_unit(
                    "slipway-host",
                    "slipway-host.service",
                    "/etc/systemd/system/slipway-host.service",
                ),
            ]),
            packages: os
                .tools
                .iter()
                .chain(daemons.iter().flat_map(|it| it.packages))
                .copied()
                .collect(),
            openings: daemons
                .iter()
                .filter_map(|it| it.firewall_rule)
                .map(str::to_owned)
                .chain(ports)
                .collect(),
            daemons: Batch::of(&daemons),
        }
    }
}

/// nginx comes before haproxy, because it must release port 80 before haproxy can bind it.
fn essential(os: &Daemons, zones: &[Zone]) -> [Service; 4] {
    let zone_file = |zone: &Zone| File {
        zone: Some(zone.clone()),
        ..File::new("zone", &zone.file).checked_by(&format!("named-checkzone {}", zone.name))
    };
    let named_conf = File::new("named.conf", os.bind_config).checked_by("named-checkconf -z");
    [
        Service {
            unit: "named",
            packages: os.bind_packages,
            files: zones.iter().map(zone_file).chain([named_conf]).collect(),
            firewall_rule: Some("service=dns"),
            ..Service::default()
        },
        Service {
            unit: os.dhcp_unit,
            packages: os.dhcp_packages,
            files: File::new("dhcpd.conf", "/etc/dhcp/dhcpd.conf")
                .checked_by("dhcpd -t -cf")
                .followed_by(os.dhcp_files),
            firewall_rule: Some("service=dhcp"),
            ..Service::default()
        },
        Service {
            unit: "nginx",
            packages: os.web_packages,
            files: vec![File::new("nginx.conf", "/etc/nginx/nginx.conf").checked_by("nginx -t -c")],
            ports: &[8080],
            ..Service::default()
        },
        Service {
            unit: "haproxy",
            can_reload: true,
            packages: &["haproxy"],
            files: vec![
                File::new("haproxy.cfg", "/etc/haproxy/haproxy.cfg").checked_by("haproxy -c -f"),
            ],
            ports: &[6443, 22623, 80, 443],
            firewall_rule: None,
        },
    ]
}

fn optional(
    os: &Daemons,
    has_vip: bool,
    settings: &Settings,
    offer: &Offer,
) -> [Option<Service>; 5] {
    let keepalived_conf = File::new("keepalived.conf", "/etc/keepalived/keepalived.conf");
    let squid_conf = File { is_secret: true, ..File::new("squid.conf", "/etc/squid/squid.conf") };
    [
        has_vip.then(|| Service {
            unit: "keepalived",
            can_reload: true,
            packages: &["keepalived"],
            files: vec![keepalived_conf.checked_by("keepalived --config-test --use-file")],
            firewall_rule: Some("protocol=vrrp"),
            ..Service::default()
        }),
        settings.has_squid.then(|| Service {
            unit: "squid",
            can_reload: true,
            packages: &["squid"],
            files: vec![squid_conf.checked_by("squid -k parse -d0 -f")],
            ports: &[SQUID_PORT],
            firewall_rule: None,
        }),
        settings.has_chrony.then(|| Service {
            unit: os.chrony_unit,
            packages: &["chrony"],
            files: vec![File::new("chrony.conf", os.chrony_config).checked_by("chronyd -p -f")],
            firewall_rule: Some("service=ntp"),
            ..Service::default()
        }),
        offer.nfs.is_some().then(|| Service {
            unit: "nfs-server",
            can_reload: true,
            packages: os.nfs_packages,
            files: vec![File::new("exports", "/etc/exports.d/slipway.exports")],
            firewall_rule: Some("service=nfs"),
            ..Service::default()
        }),
        offer.registry.is_some().then(|| Service {
            unit: "docker-registry",
            packages: os.registry_packages,
            files: File::new("registry.yml", "/etc/docker/registry/config.yml")
                .followed_by(os.registry_files),
            ports: &[5000],
            ..Service::default()
        }),
    ]
}
