//! Network interfaces, which reserve an address.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::{Failure, NOT_YET_KNOWN, State, Verdict, fields, fields::Settings};

use crate::{
    Plan, Step,
    activity::Activity,
    cloud::{Collection, Reader, Snapshot},
    instance,
    manage::{self, ResourceOptions, Target},
    network,
    values::{Address, Name},
};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct InterfaceOptions {
    /// The name or id of the interface's network.
    network: Name,
    /// Whether the interface should exist. Deleting one that is attached to an instance is refused.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: InterfaceSettings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
struct InterfaceSettings {
    /// The IP address, which cannot be changed after creation. IBM chooses one if this is omitted.
    #[schemars(with = "Option<Address>")]
    ip_address: Option<String>,
}

fields!(InterfaceSettings { ip_address: Immutable });

#[derive(Serialize, JsonSchema)]
pub(crate) struct InterfaceSummary {
    /// The interface's id.
    id: String,
    /// The interface's name.
    name: String,
    /// The IP address.
    ip_address: String,
    /// The MAC address.
    mac_address: String,
    /// The IP address that is reachable from the internet. Null on a private network.
    external_ip: Option<String>,
}

impl InterfaceOptions {
    pub(crate) fn summary(&self, target: &Target<'_>) -> Option<InterfaceSummary> {
        let (id, name) = target.id_and_name();
        let is_private = self.network(target.snapshot)["type"] == "vlan";
        (self.state == State::Present).then(|| InterfaceSummary {
            id,
            name,
            ip_address: self
                .settings
                .ip_address
                .clone()
                .unwrap_or_else(|| target.known_or_placeholder("ipAddress")),
            mac_address: target.known_or_placeholder("macAddress"),
            external_ip: (!is_private).then(|| target.known_or_placeholder("externalIP")),
        })
    }

    /// The interface's network. Null if it is missing or its name is ambiguous.
    fn network<'a>(&self, snapshot: &'a Snapshot) -> &'a Value {
        snapshot.find(&Collection::Networks, &self.network).ok().flatten().unwrap_or(&Value::Null)
    }
}

impl ResourceOptions for InterfaceOptions {
    fn state(&self) -> State {
        self.state
    }

    fn collection(&self, snapshot: &Snapshot) -> Collection {
        let id = self.network(snapshot)["networkID"].if_set();
        Collection::Interfaces(id.unwrap_or_else(|| NOT_YET_KNOWN.to_owned()))
    }

    fn read(&self, name: &str, reader: &Reader, snapshot: &mut Snapshot) -> Result<(), Failure> {
        snapshot.load_in_full(reader, &Collection::Networks, &self.network)?;
        let network = snapshot.find(&Collection::Networks, &self.network);
        if network
            .map_err(|why| Failure::new(format!("Cannot find network interface {name}: {why}.")))?
            .is_some()
        {
            snapshot.load(reader, &self.collection(snapshot))?;
        }
        if self.state == State::Absent
            && Target::of(name, self, snapshot).resource["instance"].is_object()
        {
            snapshot.load(reader, &Collection::Instances)?;
        }
        Ok(())
    }

    fn activity(interface: &Value) -> Activity {
        match &*interface["status"].text().to_uppercase() {
            "DOWN" | "ACTIVE" => Activity::Idle,
            "ERROR" => Activity::Broken("in ERROR".to_owned()),
            other => Activity::Busy(format!("in {other}")),
        }
    }

    fn creation(&self, target: &Target<'_>, plan: &mut Plan) -> Result<Vec<Step>, String> {
        target.snapshot.id_of(&Collection::Networks, &self.network, plan)?;
        let address = self.settings.ip_address.as_deref();
        network::check_within(
            address.unwrap_or_default(),
            self.network(target.snapshot)["cidr"].text(),
        )?;
        let mut given = self.settings.view();
        given.insert("network".to_owned(), json!(self.network));
        Ok(vec![target.creation(given, &json!({"name": target.name, "ipAddress": address}))])
    }

    fn updates(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        let current = InterfaceSettings { ip_address: target.resource["ipAddress"].if_set() };
        manage::in_place(current.differences(&self.settings)).map(|_| Vec::new())
    }

    fn removal(&self, target: &Target<'_>, plan: &mut Plan) -> Result<Vec<Step>, String> {
        for user in instance::live_names(
            target.snapshot,
            target.resource["instance"]["instanceID"].as_str(),
        ) {
            plan.needs(format!(
                "The {} is used by instance {user}: detach it first.",
                target.subject()
            ));
        }
        Ok(vec![target.deletion()])
    }

    fn readiness(&self, target: &Target<'_>) -> Verdict {
        let is_public = self.network(target.snapshot)["type"] == "pub-vlan";
        match target.resource[if is_public { "externalIP" } else { "ipAddress" }].text() {
            "" => Verdict::Pending(format!("The {} has no address yet.", target.subject())),
            _ => Verdict::Done,
        }
    }
}
