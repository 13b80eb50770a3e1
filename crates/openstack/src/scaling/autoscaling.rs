//! How a Cluster API autoscaler treats a group's count and bounds.

use slipway_module::Verdict;

use super::Bounds;
use crate::{
    labels::{AUTOSCALING, MAX_NODES, MIN_NODES},
    magnum::{Autoscaler, Cluster, Group},
};

/// The cluster's autoscaler, if it has one that sets the node count without going through Magnum.
pub(crate) fn autoscaler(cluster: &Cluster) -> Option<Autoscaler> {
    cluster.driver.autoscaler.filter(|_| cluster.labels_in_effect().flag(AUTOSCALING) == Some(true))
}

/// Refuses a resize that the autoscaler would make ineffective. A resize that the new bounds
/// require is allowed: Magnum insists on it, and the autoscaler then follows the bounds.
pub(crate) fn check_resize(cluster: &Cluster, group: &Group, bounds: Bounds) -> Result<(), String> {
    if autoscaler(cluster).is_none() || group.is_masters() || !bounds.admit(group.node_count()) {
        return Ok(());
    }
    Err(format!(
        "Cannot resize {}: the cluster's autoscaler sets its number of nodes, and {} pass \
         node_count on. Leave node_count out, and set the group's min_node_count and max_node_count.",
        cluster.subject_of(group),
        cluster.driver.does_not(),
    ))
}

/// Returns why the task's bounds would be rejected or ignored. `group` is `None` for a new group.
pub(crate) fn bounds_problem(
    cluster: &Cluster,
    group: Option<&Group>,
    (min, max): (Option<u32>, Option<u32>),
) -> Option<String> {
    let autoscaler = autoscaler(cluster).filter(|_| !group.is_some_and(Group::is_masters))?;
    let (driver, labels) = (cluster.driver.name, cluster.labels_in_effect());
    if autoscaler.prefers_labels && group.is_some_and(Group::is_default) {
        for (key, given) in [(MIN_NODES, min), (MAX_NODES, max)] {
            if let Some(label) = labels.number(key).filter(|it| given.is_some_and(|n| n != *it)) {
                return Some(format!(
                    "for {driver} the cluster's label {key}, which is {label}, overrides the \
                     default workers' own setting. Leave {key} out, or add a node group"
                ));
            }
        }
    }
    if min.is_some_and(|min| min < autoscaler.lowest_minimum) {
        return Some(format!(
            "with autoscaling, {driver} needs a min_node_count of at least {}. A lower value \
             fails every update of the cluster",
            autoscaler.lowest_minimum,
        ));
    }
    (max == Some(0))
        .then(|| format!("with autoscaling, {driver} needs an upper limit. Give a max_node_count"))
}

/// Warns if a new group will start at its minimum size, because its `node_count` is only stored.
pub(crate) fn starting_size(subject: &str, count: u32, min: u32) -> Verdict {
    if count == min {
        return Verdict::Done;
    }
    Verdict::DoneWithWarning(format!(
        "The autoscaler decides the size of {subject}, which starts at its min_node_count of \
         {min}. The node_count of {count} is only recorded."
    ))
}
