use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_module::{Changes, NOT_YET_KNOWN, State};

use super::{GroupOptions, ObservedGroup, settings::Taint};
use crate::{
    labels::Labels,
    magnum::{Cluster, Group, with_api_fields},
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct GroupSummary {
    /// The group's id. In check mode, this is `(not yet known)` for a new group.
    id: String,
    /// The group's name.
    name: String,
    /// The group's status, such as `CREATE_COMPLETE`. Null in check mode if the group does not
    /// exist yet.
    status: Option<String>,
    /// Magnum's explanation of the status.
    status_reason: Option<String>,
    /// Whether this is one of the two groups that were created with the cluster.
    is_default: bool,
    /// The group's role.
    role: Option<String>,
    /// The number of nodes.
    node_count: Option<u32>,
    /// The minimum number of nodes.
    min_node_count: Option<u32>,
    /// The maximum number of nodes. Null or 0 means no limit.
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
    pub(crate) fn summary(
        &self,
        observed: &ObservedGroup,
        changes: &Changes,
    ) -> Option<GroupSummary> {
        let both = observed.cluster.as_ref().zip(observed.group.as_ref());
        let stored = both.map(|(cluster, group)| fields(cluster, group));
        let predicted =
            || json!({"id": NOT_YET_KNOWN, "name": self.name.trim(), "labels": self.labels});
        match self.state {
            State::Absent => None,
            State::Present if changes.predict(&self.subject()) => {
                Some(with_api_fields(&stored.unwrap_or_else(predicted), &self.settings))
            }
            State::Present => stored.map(|fields| with_api_fields(&fields, &())),
        }
    }
}
