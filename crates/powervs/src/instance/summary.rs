use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use slipway_cloud::Lenient;
use slipway_module::{Changes, NOT_YET_KNOWN, State, fields::Settings};

use super::{InstanceOptions, options::InstanceSettings};
use crate::manage::Target;

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct InstanceSummary {
    /// The instance's id.
    id: String,
    /// The instance's name.
    name: String,
    /// IBM's status, such as `ACTIVE` or `SHUTOFF`.
    status: String,
    /// The health status, such as `OK` or `WARNING`.
    health: String,
    /// The memory in GiB.
    memory: Option<f64>,
    /// The number of cores.
    processors: Option<f64>,
    /// The instance's network connections: first those in `networks`, in that order, then any
    /// others.
    networks: Vec<Link>,
    /// The ids of the attached volumes, including the boot volume.
    volumes: Vec<String>,
    /// Whether this instance was changed.
    changed: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Link {
    /// The network's name.
    name: String,
    /// The instance's IP address on this network.
    ip_address: String,
    /// The instance's MAC address on this network.
    mac_address: String,
    /// The IP address that is reachable from the internet. Null on a private network, and until the
    /// instance is created.
    external_ip: Option<String>,
}

impl InstanceOptions {
    pub(crate) fn summary(
        &self,
        target: &Target<'_>,
        changes: &Changes,
    ) -> Option<InstanceSummary> {
        let (instance, (id, name)) = (target.resource, target.id_and_name());
        let settings = InstanceSettings::read(instance).updated(&self.settings);
        let mut links = instance["networks"].items().to_vec();
        let mut networks = Vec::new();
        for name in &self.networks {
            let found = links.iter().position(|it| super::changes::is_link_to(it, name));
            networks
                .push(Link::of(&found.map(|index| links.remove(index)).unwrap_or_default(), name));
        }
        networks.extend(links.iter().map(|link| Link::of(link, "")));
        (self.state == State::Present).then(|| InstanceSummary {
            id,
            name,
            status: target.known_or_placeholder("status"),
            health: known_or_placeholder(&instance["health"]["status"]),
            memory: settings.memory,
            processors: settings.processors,
            networks,
            volumes: instance["volumeIDs"].texts(),
            changed: changes.touch(&target.subject()),
        })
    }
}

impl Link {
    fn of(link: &Value, given: &str) -> Self {
        Self {
            name: link["networkName"].as_str().unwrap_or(given).to_owned(),
            ip_address: known_or_placeholder(&link["ipAddress"]),
            mac_address: known_or_placeholder(&link["macAddress"]),
            external_ip: link["externalIP"].if_set(),
        }
    }
}

pub(crate) fn known_or_placeholder(field: &Value) -> String {
    field.if_set().unwrap_or_else(|| NOT_YET_KNOWN.to_owned())
}
