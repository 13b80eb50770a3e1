//! Node pools.

mod messages;
mod plan;
mod removal;
mod settings;
mod summary;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use slipway_cloud::Lenient;
use slipway_module::{Failure, Listable, State, Verdict};

use self::settings::PoolSettings;
pub(crate) use self::{plan::plan, summary::PoolSummary};
use crate::{
    gke::{Address, Found, trouble},
    google::{Host, Reader},
    values::{Location, Name, NodeLabels, ProjectId},
};

impl Listable for PoolOptions {
    type Name = Name;

    const LIST: &'static str = "node_pools";
    const ABOUT_NAME: &'static str = "The pool's name.";
    const ABOUT_LIST: &'static str = "Several pools. An option that an entry omits comes from the task. \
        The whole list is planned before the first write, and a cluster's deletions come after its \
        other steps.";
    const CONNECTION_OPTIONS: &'static [&'static str] = &["project"];
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct PoolOptions {
    /// Its project, in place of the task's.
    pub(crate) project: Option<ProjectId>,
    /// The cluster's name. It must be given.
    pub(crate) cluster: Option<Name>,
    /// The cluster's region, or its zone. It must be given.
    pub(crate) location: Option<Location>,
    /// Whether the pool should exist. Deleting it drains its nodes, and deletes them with their
    /// own disks.
    #[serde(default)]
    state: State,
    /// Whether a deletion waits for the pods' disruption budgets. GKE waits for up to an hour.
    #[serde(default = "crate::cluster::yes")]
    respect_disruption_budgets: bool,
    /// How many nodes there are in each zone. Another number resizes the pool. With `autoscaling`
    /// on, the autoscaler decides instead.
    node_count: Option<u32>,
    /// How many nodes a new pool starts with in each zone, unless `node_count` decides. Without
    /// either it is `min_node_count`, and at least 1. It is read only at creation.
    initial_node_count: Option<u32>,
    #[serde(flatten)]
    settings: PoolSettings,
    /// Settings for a pool that is being created, where the task does not give them. They never
    /// change a pool that exists.
    creation_defaults: Option<PoolSettings>,
    /// Kubernetes labels for the nodes. Those that this collection set earlier and that are missing
    /// here are removed; other people's, and GKE's own, stay.
    node_labels: Option<NodeLabels>,
}

impl PoolOptions {
    /// The number of nodes in each zone, if the task decides it. Only Compute knows.
    pub(crate) fn read_sizes(
        &self,
        reader: &Reader,
        address: &Address,
        found: &Found,
    ) -> Result<Vec<u32>, Failure> {
        let pool = found.at(address);
        if self.fixed_size(pool).is_none()
            || matches!(found.status(address), "PROVISIONING" | "STOPPING")
        {
            return Ok(Vec::new());
        }
        let mut sizes = Vec::new();
        for url in pool["instanceGroupUrls"].items() {
            // The token goes to no host that a reply names.
            let path =
                url.text().split_once("/projects/").map(|(_, path)| format!("projects/{path}"));
            let action = format!("read the size of {}", address.subject());
            let group: Option<Value> =
                reader.find(Host::Compute, action, &path.unwrap_or_default())?;
            sizes.extend(group.map(|group| group["targetSize"].count()));
        }
        Ok(sizes)
    }

    fn is_absent(&self) -> bool {
        self.state == State::Absent
    }

    fn fixed_size(&self, pool: &Value) -> Option<u32> {
        let is_autoscaled = self
            .settings
            .autoscaling
            .as_ref()
            .map_or(pool["autoscaling"]["enabled"] == true, |it| it.enabled);
        self.node_count.filter(|_| self.state == State::Present && !is_autoscaled)
    }
}

/// `RUNNING_WITH_ERROR` is how a pool ends that got only some of its nodes, or none.
fn is_broken(pool: &Value) -> bool {
    matches!(pool["status"].text(), "ERROR" | "RUNNING_WITH_ERROR")
}

pub(crate) fn assess(address: &Address, found: &Found) -> Verdict {
    let (rest, why) = (found.rest(address), || trouble(address, found.at(address)));
    match found.status(address) {
        _ if !rest.is_done() => rest,
        "RECONCILING" => Verdict::Pending(format!("The {} is RECONCILING.", address.subject())),
        _ if is_broken(found.at(address)) => {
            Verdict::failed(format!("{} Mend the cause, or delete the pool and run again.", why()))
        }
        _ => Verdict::Done,
    }
}
