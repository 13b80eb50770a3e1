use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_module::{Changes, NOT_YET_KNOWN, State};

use super::{Found, GroupOptions, settings::Taint};
use crate::{
    labels::Labels,
    magnum::{Cluster, Group, with_api_fields},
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
    pub(crate) fn of(cluster: &Cluster, group: &Group) -> Self {
        with_api_fields(&fields(cluster, group), &())
    }
}

fn fields(cluster: &Cluster, group: &Group) -> Value {
    let has_clusters_image = cluster.driver.is_known() && cluster.driver.ignores_in_groups("image");
    let own = json!({
        "id": group.uuid,
        "name": group.name,
        "status": group.status.to_string(),
        "image_id": cluster.image().filter(|_| has_clusters_image),
    });
    with_api_fields(&group.fields, &own)
}

impl GroupOptions {
    pub(crate) fn summary(&self, found: &Found, changes: &Changes) -> Option<GroupSummary> {
        let both = found.cluster.as_ref().zip(found.group.as_ref());
        let stored = both.map(|(cluster, group)| fields(cluster, group));
        let foreseen =
            || json!({"id": NOT_YET_KNOWN, "name": self.name.trim(), "labels": self.labels});
        match self.state {
            State::Absent => None,
            State::Present if changes.predict(&self.subject()) => {
                Some(with_api_fields(&stored.unwrap_or_else(foreseen), &self.settings))
            }
            State::Present => stored.map(|fields| with_api_fields(&fields, &())),
        }
    }
}
