//! The facts that Ansible has gathered about the bastion.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::distribution::{DEBIAN, Distribution, RED_HAT};
use crate::{cluster::Dictionary, syntax::as_text};

/// These belong to the RedHat family, but their version numbers are unrelated to RHEL's.
const UNLIKE_RHEL: [&str; 2] = ["Amazon", "Fedora"];

#[derive(Deserialize, JsonSchema)]
pub(crate) struct System {
    /// The fact `os_family`.
    family: String,
    /// The fact `distribution`.
    distribution: String,
    /// The fact `distribution_major_version`.
    version: String,
    /// The output of `ip -json address`.
    links: Vec<Dictionary>,
}

impl System {
    pub(super) fn unsupported_reason(&self) -> Option<String> {
        let Self { family, distribution, version, .. } = self;
        let lacks_dhcpd = !UNLIKE_RHEL.contains(&distribution.as_str())
            && version.parse().is_ok_and(|it: u32| it >= 10);
        match family.as_str() {
            "RedHat" if lacks_dhcpd => Some(format!(
                "This host runs {distribution} {version}, which has no package dhcp-server. Use \
                 version 9 for a bastion."
            )),
            "RedHat" | "Debian" => None,
            _ => Some("This host's OS family is neither RedHat nor Debian.".to_owned()),
        }
    }

    pub(super) fn distribution(&self) -> Distribution {
        if self.family == "Debian" { DEBIAN } else { RED_HAT }
    }

    /// Maps each IP address to its interface.
    pub(super) fn interfaces(&self) -> BTreeMap<String, String> {
        let pairs = self.links.iter().filter_map(|link| {
            let (name, addresses) = (link.get("ifname")?, link.get("addr_info")?.as_array()?);
            Some(addresses.iter().map(|it| (as_text(&it["local"]), as_text(name))))
        });
        pairs.flatten().collect()
    }
}
