use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_cloud::Lenient;
use slipway_module::{State, fields};

use crate::values::{Address, Name};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct InstanceOptions {
    /// Whether the instance should exist. Deleting it deletes its boot volume, and keeps its data
    /// volumes.
    #[serde(default)]
    pub(super) state: State,
    /// The name or id of an image in the workspace, or else of a stock image. It is needed to create
    /// an instance, and fixed from then on.
    pub(super) image: Option<Name>,
    #[serde(flatten)]
    pub(super) settings: InstanceSettings,
    /// Its networks in order, by name or id. One is needed to create an instance, and none can be
    /// added later.
    #[serde(default)]
    pub(super) networks: Vec<Name>,
    /// Its address on any of those networks, under the same name. IBM chooses the others.
    #[serde(default)]
    pub(super) ip_addresses: BTreeMap<String, Address>,
    /// The name of an SSH key to put on it. It is read only at creation.
    #[schemars(extend("x-aliases" = ["key_pair_name"]))]
    pub(super) ssh_key: Option<Name>,
    /// What cloud-init or Ignition reads at its first boot: plain text, or a dictionary to send as
    /// JSON. It is read only at creation, and never shown.
    pub(super) user_data: Option<UserData>,
    /// The tier of its boot volume, such as `tier1`. It is read only at creation.
    pub(super) storage_type: Option<String>,
    /// Whether all its volumes must be in one storage pool, as snapshots need. Set it to false to
    /// attach a volume for which IBM chose the pool. IBM does not turn it on again.
    pub(super) storage_pool_affinity: Option<bool>,
    /// Data volumes to attach, by name or id. Others that are attached stay.
    #[serde(default)]
    pub(super) volumes: Vec<Name>,
    /// Data volumes to detach. Unmount them first.
    #[serde(default)]
    pub(super) detach_volumes: Vec<Name>,
    /// Whether it runs. If omitted it is left as it is, or with `allow_restart` it is `running`.
    #[schemars(extend("x-synonyms" = {"started": "running", "active": "running", "shutoff": "stopped"}))]
    pub(super) power_state: Option<PowerState>,
    /// Makes a stop a power cut, which loses what has not been written. Else it is an orderly
    /// shutdown, which a system that has not booted ignores.
    #[serde(default)]
    pub(super) force_stop: bool,
    /// Permits a resize that needs a stop: one to another `processor_type`, one past the limits of
    /// the running instance, or one at a `health` of `WARNING`.
    #[serde(default)]
    pub(super) allow_restart: bool,
    /// The health to wait for. An instance without an RMC agent, as RHCOS is, never gets past `WARNING`.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["health_status"]))]
    pub(super) health: Health,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(crate) struct InstanceSettings {
    /// Its memory in GiB, as a bare number. It is needed to create an instance.
    #[schemars(range(min = 1))]
    pub(crate) memory: Option<f64>,
    /// Its cores, such as 0.5. It is needed to create an instance.
    #[schemars(range(min = 0.25))]
    pub(crate) processors: Option<f64>,
    /// How it has its cores. A new instance is `shared` if this is omitted.
    #[schemars(extend("enum" = ["shared", "capped", "dedicated"], "x-aliases" = ["proc_type"]))]
    pub(crate) processor_type: Option<String>,
    /// The machine that it runs on, such as `s1022`. It is fixed at creation. By default it is
    /// one that the datacenter offers: `s1022`, or else `s1122`, or else any but Power9.
    #[schemars(extend("x-aliases" = ["sys_type"]))]
    pub(crate) system_type: Option<String>,
}

fields!(InstanceSettings {
    memory: InPlace,
    processors: InPlace,
    processor_type: InPlace,
    system_type: Immutable,
});

impl InstanceSettings {
    pub(crate) fn read(instance: &Value) -> Self {
        Self {
            memory: instance["memory"].as_f64(),
            processors: instance["processors"].as_f64(),
            processor_type: instance["procType"].if_set(),
            system_type: instance["sysType"].if_set(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        match (self.processor_type.as_deref(), self.processors) {
            (Some("dedicated"), Some(cores)) if cores.fract() > 0.0 => {
                Err(format!("dedicated processors come in whole numbers, and not as {cores}"))
            }
            _ => Ok(()),
        }
    }
}

impl InstanceOptions {
    pub(super) fn wanted(&self) -> InstanceSettings {
        let system_type = self.settings.system_type.as_ref().map(|it| it.trim().to_lowercase());
        InstanceSettings { system_type, ..self.settings.clone() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum PowerState {
    Running,
    Stopped,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Health {
    #[default]
    Ok,
    Warning,
}

/// Ansible turns a template that gives JSON into a dictionary.
#[derive(Deserialize)]
pub(super) struct UserData(Value);

impl UserData {
    pub(super) fn text(&self) -> String {
        slipway_module::text::plain(&self.0)
    }
}

impl JsonSchema for UserData {
    fn schema_name() -> Cow<'static, str> {
        "UserData".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "object"]})
    }
}
