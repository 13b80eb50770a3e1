//! A node group's fields. They deserialize from option names or API names, and serialize to API
//! names.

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
    /// The number of nodes. Changing it resizes the group. If omitted, a new group gets
    /// `min_node_count` nodes, and at least 1. Omit it if an autoscaler manages the group. After a
    /// failed update, giving the current number retries the update once.
    pub(super) node_count: Option<u32>,
    /// The minimum number of nodes. With autoscaling, capi-helm needs at least 1.
    pub(super) min_node_count: Option<u32>,
    /// The maximum number of nodes. 0 means no limit, which Cluster API's autoscaling does not
    /// support.
    pub(super) max_node_count: Option<u32>,
    /// The nodes' flavor. Overrides the cluster's.
    #[serde(rename(serialize = "flavor_id"), alias = "flavor_id")]
    #[schemars(extend("x-aliases" = ["flavor_id"]))]
    flavor: Option<String>,
    /// The nodes' image. Overrides the template's, except with capi-helm, which supports only the
    /// template's image. An existing group's image changes only when Cluster API upgrades the
    /// cluster.
    #[serde(rename(serialize = "image_id"), alias = "image_id")]
    #[schemars(extend("x-aliases" = ["image_id"]))]
    pub(super) image: Option<String>,
    /// A word for the group's purpose. The Heat and vexxhost drivers set it as a label on the
    /// nodes. If omitted, a new group gets `worker`.
    pub(super) role: Option<String>,
    /// The size in GB of each node's volume for containers. Only Heat supports a size that differs
    /// from the cluster's.
    #[schemars(range(min = 1))]
    docker_volume_size: Option<u32>,
    /// Kubernetes labels for the nodes, replaced as a whole. No known driver applies them, so the
    /// task refuses to set any. `{}` clears the stored labels.
    pub(super) node_labels: Option<BTreeMap<String, String>>,
    /// Kubernetes taints for the nodes. As with `node_labels`, the task refuses to set any. `[]`
    /// clears the stored taints.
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
    /// The taint's value.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    value: String,
    /// The taint's effect on pods that do not tolerate it.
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
