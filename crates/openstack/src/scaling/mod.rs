//! Resizes node groups. Magnum resizes every group through the cluster's endpoint.

pub(crate) mod autoscaling;
mod bounds;
mod removal;

use serde_json::json;
use slipway_cloud::Request;
use slipway_module::{Change, Failure, fields::Difference};

pub(crate) use self::bounds::{Bounds, Move, moves};
use crate::{
    Step,
    magnum::{Cluster, Effect, Feature, Group, Masters, Operation, Reader, Server, Version, Write},
};

/// A task's `nodes_to_remove`, and the Nova servers to match the entries against.
#[derive(Default)]
pub(crate) struct NodesToRemove {
    entries: Vec<String>,
    servers: Vec<Server>,
}

impl NodesToRemove {
    /// The result is empty unless the task shrinks the group.
    pub(crate) fn read(
        reader: &Reader,
        cluster: &Cluster,
        group: &Group,
        count: Option<u32>,
        entries: Option<&Vec<String>>,
    ) -> Result<Self, Failure> {
        let entries = entries.into_iter().flatten().filter(|_| group.shrinks_to(count));
        let entries: Vec<_> =
            entries.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect();
        let needs_servers = !entries.is_empty() && cluster.driver.server_names.is_some();
        Ok(Self { entries, servers: if needs_servers { reader.servers()? } else { Vec::new() } })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Resizer<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) group: &'a Group,
    pub(crate) version: Version,
}

impl Resizer<'_> {
    pub(crate) fn to(self, count: u32, to_remove: &NodesToRemove) -> Result<Write, String> {
        let Self { cluster, group, version } = self;
        version.allows(if count == 0 { Feature::NO_NODES } else { Feature::RESIZE })?;
        let refusal =
            |why| format!("Cannot resize {} to {count}: {why}", cluster.subject_of(group));
        if group.is_masters() && count != group.node_count() {
            check_masters(cluster, count).map_err(refusal)?;
        }
        let mut body = json!({"node_count": count});
        if !to_remove.entries.is_empty() {
            let ids = removal::server_ids(cluster, group, count, to_remove).map_err(refusal)?;
            body["nodes_to_remove"] = json!(ids);
        }
        if !group.uuid.is_empty() {
            body["nodegroup"] = group.uuid.as_str().into();
        }
        let action = format!("resize {}", cluster.subject_of(group));
        let request =
            Request::post(action, format!("v1/clusters/{}/actions/resize", cluster.uuid), body);
        Ok(Operation::on(cluster, request, Effect::on(group, json!({"node_count": count}))))
    }

    /// Resizes the group to its current count, which makes the driver retry a failed update.
    pub(crate) fn retry(self, subject: String) -> Result<Step, String> {
        let Self { cluster, group, .. } = self;
        let failed = if group.status.is_failure() { &group.status } else { &cluster.status };
        let status =
            Difference::in_place("status", json!(failed.to_string()), json!("UPDATE_COMPLETE"));
        let write = self.to(group.node_count(), &NodesToRemove::default())?;
        Ok(Step::new(Change::update(subject, &[status]), write))
    }
}

/// Tells the user how to retry a failed update. A rerun retries only if it sets `node_count`.
pub(crate) fn retry_advice(given_count: Option<u32>, current_count: u32) -> String {
    if given_count.is_some() {
        "run again, which retries the update once. A lower node_count is accepted too".to_owned()
    } else {
        format!("run again with node_count: {current_count}, which retries the update once")
    }
}

fn check_masters(cluster: &Cluster, count: u32) -> Result<(), String> {
    let advice = "Make a new cluster, or leave the count as it is.";
    match cluster.driver.masters {
        Masters::Fixed => Err(format!("{} resize masters. {advice}", cluster.driver.does_not())),
        _ if count.is_multiple_of(2) => Err("the number of masters must be odd.".to_owned()),
        Masters::ResizableBehindLoadBalancer if cluster.fields["master_lb_enabled"] != true => {
            Err(format!("that needs master_lb_enabled, which is fixed at creation. {advice}"))
        }
        _ => Ok(()),
    }
}
