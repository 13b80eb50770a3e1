use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_module::{NOT_YET_KNOWN, State};

use super::{Found, GroupOptions, settings::Taint};
use crate::{
    labels::Labels,
    magnum::{Group, with_api_fields},
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct GroupSummary {
    /// The group's id. In check mode, a new one's is `(not yet known)`.
    id: String,
    /// Its name.
    name: String,
    /// Such as `CREATE_COMPLETE`. Null if in check mode it does not exist yet.
    status: Option<String>,
    /// What Magnum says about the status.
    status_reason: Option<String>,
    /// Whether it is one of the two that came with the cluster.
    is_default: bool,
    /// Its role.
    role: Option<String>,
    /// How many nodes it has.
    node_count: Option<u32>,
    /// The fewest that it may have.
    min_node_count: Option<u32>,
    /// The most that it may have. Null or 0 is no limit.
    max_node_count: Option<u32>,
    /// The nodes' addresses.
    node_addresses: Vec<Option<String>>,
    /// The nodes' flavor.
    flavor_id: Option<String>,
    /// The nodes' image.
    image_id: Option<String>,
    /// The size in GB of each node's volume for containers.
    docker_volume_size: Option<u32>,
    /// The labels in effect.
    labels: Labels,
    /// The nodes' Kubernetes labels.
    node_labels: BTreeMap<String, String>,
    /// The nodes' Kubernetes taints.
    node_taints: Vec<Taint>,
}

impl GroupSummary {
    pub(crate) fn of(group: &Group) -> Self {
        with_api_fields(&fields(group), &())
    }
}

fn fields(group: &Group) -> Value {
    with_api_fields(
        &group.fields,
        &json!({"id": group.uuid, "name": group.name, "status": group.status.to_string()}),
    )
}

impl GroupOptions {
    pub(crate) fn summary(&self, found: &Found) -> Option<GroupSummary> {
        let foreseen =
            || json!({"id": NOT_YET_KNOWN, "name": self.name.trim(), "labels": self.labels});
        let fields = found.group.as_ref().map_or_else(foreseen, fields);
        (self.state == State::Present).then(|| with_api_fields(&fields, &self.settings))
    }
}
