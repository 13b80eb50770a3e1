//! Resizing and upgrading, which go through the cluster for any of its groups.

use serde_json::json;
use slipway_rest::Request;

use crate::magnum::{Cluster, Effect, Feature, Group, Operation, Version, Write};

pub(crate) fn resize(
    cluster: &Cluster,
    group: &Group,
    count: u32,
    nodes_to_remove: Option<&Vec<String>>,
    version: Version,
) -> Result<Write, String> {
    version.allows(if count == 0 { Feature::NO_NODES } else { Feature::RESIZE })?;
    let mut body = json!({"node_count": count});
    if let Some(nodes) = nodes_to_remove.filter(|_| count < group.node_count()) {
        body["nodes_to_remove"] = nodes.iter().map(|node| node.trim()).collect();
    }
    if !group.uuid.is_empty() {
        body["nodegroup"] = group.uuid.as_str().into();
    }
    let action = format!("resize node group {}/{}", cluster.name, group.name);
    let request =
        Request::post(action, format!("v1/clusters/{}/actions/resize", cluster.uuid), body);
    let effect = Effect::Group(group.name.clone(), json!({"node_count": count}));
    Ok(Operation::on(cluster, request, effect))
}

/// Without a group, it upgrades the masters and the default workers.
pub(crate) fn upgrade(
    cluster: &Cluster,
    group: Option<&Group>,
    template_id: &str,
    max_batch_size: u32,
    version: Version,
) -> Result<Write, String> {
    version.allows(Feature::UPGRADE)?;
    // Magnum documents `max_batch_size` as optional, and answers 500 without it.
    let mut body = json!({"cluster_template": template_id, "max_batch_size": max_batch_size});
    if let Some(group) = group {
        body["nodegroup"] = group.uuid.as_str().into();
    }
    let action = format!("upgrade {}", cluster.subject());
    let request =
        Request::post(action, format!("v1/clusters/{}/actions/upgrade", cluster.uuid), body);
    Ok(Operation::on(cluster, request, Effect::Work))
}
