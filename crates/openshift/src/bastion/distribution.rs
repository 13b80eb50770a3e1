//! The packages, paths and units that differ between the Debian and Red Hat families.

use schemars::JsonSchema;
use serde::Serialize;

type Names = &'static [&'static str];
/// Pairs of a template's name and its destination path.
type Files = &'static [(&'static str, &'static str)];

#[derive(Serialize, JsonSchema)]
pub(super) struct Distribution {
    /// BIND's working directory.
    bind_cache: &'static str,
    /// The user that nginx runs as.
    web_user: &'static str,
    /// The group that may read the registry's key.
    registry_group: &'static str,
    #[serde(skip)]
    pub(super) daemons: Daemons,
}

pub(super) struct Daemons {
    pub(super) tools: Names,
    pub(super) bind_packages: Names,
    pub(super) bind_config: &'static str,
    pub(super) zone_folder: &'static str,
    pub(super) dhcp_unit: &'static str,
    pub(super) dhcp_packages: Names,
    pub(super) dhcp_files: Files,
    pub(super) web_packages: Names,
    pub(super) chrony_unit: &'static str,
    pub(super) chrony_config: &'static str,
    pub(super) nfs_packages: Names,
    pub(super) registry_packages: Names,
    pub(super) registry_files: Files,
}

pub(super) const DEBIAN: Distribution = Distribution {
    bind_cache: "/var/cache/bind",
    web_user: "www-data",
    registry_group: "docker-registry",
    daemons: Daemons {
        tools: &["ca-certificates", "curl", "procps", "tar"],
        bind_packages: &["bind9"],
        bind_config: "/etc/bind/named.conf",
        zone_folder: "/etc/bind",
        dhcp_unit: "isc-dhcp-server",
        dhcp_packages: &["isc-dhcp-server"],
        dhcp_files: &[("isc-dhcp-server", "/etc/default/isc-dhcp-server")],
        web_packages: &["nginx-light"],
        chrony_unit: "chrony",
        chrony_config: "/etc/chrony/chrony.conf",
        nfs_packages: &["nfs-kernel-server", "e2fsprogs"],
        registry_packages: &["docker-registry", "apache2-utils", "openssl"],
        registry_files: &[],
    },
};

pub(super) const RED_HAT: Distribution = Distribution {
    bind_cache: "/var/named",
    web_user: "nginx",
    registry_group: "root",
    daemons: Daemons {
        tools: &["procps-ng", "tar"],
        bind_packages: &["bind", "bind-utils"],
        bind_config: "/etc/named.conf",
        zone_folder: "/var/named",
        dhcp_unit: "dhcpd",
        dhcp_packages: &["dhcp-server"],
        dhcp_files: &[],
        web_packages: &["nginx"],
        chrony_unit: "chronyd",
        chrony_config: "/etc/chrony.conf",
        nfs_packages: &["nfs-utils", "e2fsprogs"],
        registry_packages: &["podman", "httpd-tools", "openssl"],
        registry_files: &[(
            "docker-registry.service",
            "/etc/systemd/system/docker-registry.service",
        )],
    },
};
