//! A node group's fields. They are read under the options' names or the API's, and written under
//! the API's.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{fields, fields::same_members};

use crate::{
    magnum::{Group, with_api_fields},
    scaling::Bounds,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct GroupSettings {
    /// How many nodes it has. Another number resizes it. A new group gets 1, or `min_node_count`,
    /// if this is omitted; omit it where an autoscaler decides. After a failed update, the same
    /// number retries it once.
    pub(super) node_count: Option<u32>,
    /// The fewest nodes that it may have. With autoscaling, capi-helm needs at least 1.
    pub(super) min_node_count: Option<u32>,
    /// The most nodes that it may have. 0 is no limit, which Cluster API's autoscaling cannot take.
    pub(super) max_node_count: Option<u32>,
    /// The nodes' flavor, in place of the cluster's.
    #[serde(rename(serialize = "flavor_id"), alias = "flavor_id")]
    #[schemars(extend("x-aliases" = ["flavor_id"]))]
    flavor: Option<String>,
    /// The nodes' image, in place of the template's. capi-helm takes no other than the template's.
    /// An existing group's changes only when Cluster API upgrades its cluster.
    #[serde(rename(serialize = "image_id"), alias = "image_id")]
    #[schemars(extend("x-aliases" = ["image_id"]))]
    pub(super) image: Option<String>,
    /// A word for the group's purpose, which Heat and vexxhost make a label on its nodes. A new
    /// group gets `worker` if this is omitted.
    pub(super) role: Option<String>,
    /// The size in GB of each node's volume for containers. Only Heat takes another than the
    /// cluster's.
    #[schemars(range(min = 1))]
    docker_volume_size: Option<u32>,
    /// Kubernetes labels for the nodes, as a whole. No known driver applies them, so any are
    /// refused. `{}` clears those that are stored.
    pub(super) node_labels: Option<BTreeMap<String, String>>,
    /// Kubernetes taints for the nodes. They are refused like `node_labels`, and `[]` clears them.
    pub(super) node_taints: Option<Vec<Taint>>,
}

fields!(GroupSettings {
    node_count: InPlace,
    min_node_count: InPlace,
    max_node_count: InPlace,
    flavor: Immutable,
    image: Immutable,
    role: Immutable,
    docker_volume_size: Immutable,
    node_labels: InPlace,
    node_taints: InPlace by same_members,
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Taint {
    /// The taint's key.
    key: String,
    /// Its value.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    value: String,
    /// What it does to pods that do not tolerate it.
    #[schemars(extend("enum" = ["NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    effect: String,
}

impl GroupSettings {
    pub(super) fn of(group: &Group) -> Self {
        let mut settings: Self = with_api_fields(&group.fields, &());
        settings.max_node_count.get_or_insert(0);
        settings.node_labels.get_or_insert_default();
        settings.node_taints.get_or_insert_default();
        settings
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds { min: self.min_node_count.unwrap_or(0), max: self.max_node_count.unwrap_or(0) }
    }
}
