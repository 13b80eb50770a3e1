//! Node groups.

mod change;
mod plan;
mod settings;
mod summary;
mod support;
mod upgrade;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, State, Verdict};

use self::settings::GroupSettings;
pub(crate) use self::summary::GroupSummary;
use crate::{
    labels::Labels,
    magnum::{Cluster, Feature, Group, Reader, Sent, Version},
    scaling::{Bounds, NodesToRemove},
    upgrade::default_batch_size,
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct GroupOptions {
    /// The cluster, by name or id.
    cluster: String,
    /// The group's name, or the id of an existing group. The cluster's default workers are
    /// `default-worker`.
    name: String,
    /// Whether the group should exist. A cluster's default groups cannot be deleted.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: GroupSettings,
    /// Settings for Magnum's driver, which replace all the cluster's labels. They are fixed at
    /// creation. capi-helm supports only the cluster's labels.
    labels: Option<Labels>,
    /// Add `labels` to the cluster's, rather than replacing them.
    #[serde(default)]
    merge_labels: bool,
    /// The servers to remove first when `node_count` is lowered, by name, id or address. The task
    /// is refused if a server is not in the group, or if the driver would ignore the list.
    nodes_to_remove: Option<Vec<String>>,
    /// Upgrade the group to its cluster's Kubernetes version, unless the task gives the group an
    /// `image` or the label `kube_tag`. Only Heat up to Magnum 17 needs this: the Cluster API
    /// drivers upgrade every group with the cluster.
    #[serde(default)]
    upgrade: bool,
    /// Change the group only to delete it, to fix it after a failure, or to shrink it while its
    /// cluster is stuck or has failed. Run such a task before the `magnum_cluster` task, which
    /// would otherwise wait or fail.
    #[serde(default)]
    corrections_only: bool,
    /// How many nodes an upgrade replaces at a time.
    #[serde(default = "default_batch_size")]
    #[schemars(range(min = 1))]
    max_batch_size: u32,
}

pub(crate) struct ObservedGroup {
    cluster: Option<Cluster>,
    group: Option<Group>,
    to_remove: NodesToRemove,
    version: Version,
    sent: Sent,
}

impl GroupOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<ObservedGroup, Failure> {
        reader.version.allows(Feature::GROUPS).map_err(Failure::new)?;
        let mut cluster = reader.cluster(self.cluster.trim())?;
        let (mut group, mut to_remove) = (None, NodesToRemove::default());
        if let Some(cluster) = &mut cluster {
            group = reader.group(cluster, self.name.trim())?;
            if self.state == State::Present {
                reader.identify(cluster, &mut reader.templates()?)?;
            }
        }
        if let Some((cluster, group)) = cluster.as_ref().zip(group.as_ref()) {
            let count = self.settings.node_count.filter(|_| self.state == State::Present);
            to_remove =
                NodesToRemove::read(reader, cluster, group, count, self.nodes_to_remove.as_ref())?;
        }
        Ok(ObservedGroup {
            to_remove,
            cluster,
            group,
            version: reader.version,
            sent: reader.sent(),
        })
    }

    /// Waits for the cluster as well as the group, unless another group is what keeps the cluster
    /// busy.
    pub(crate) fn assess(&self, observed: &ObservedGroup) -> Verdict {
        let was_already_absent =
            self.state == State::Absent && observed.group.is_none() && !observed.sent.deletion;
        let cluster =
            observed.cluster.as_ref().filter(|_| !was_already_absent && self.should_act(observed));
        let Some(cluster) = cluster else { return Verdict::Done };
        let is_done = observed
            .group
            .as_ref()
            .is_none_or(|it| !it.status.is_in_progress() && !it.status.is_deleting_or_deleted());
        let own = cluster.group(self.name.trim()).map(|group| &group.name);
        let mut others = cluster.groups.iter().filter(|group| Some(&group.name) != own);
        let is_held_up = cluster.status.is("UPDATE_IN_PROGRESS")
            && others.any(|group| group.status.is_in_progress() || group.status.is_failure());
        if is_done && is_held_up {
            Verdict::Done
        } else if is_done
            && cluster.status.is_failure()
            && (observed.sent.work || !self.corrections_only)
        {
            Verdict::DoneWithWarning(cluster.describe())
        } else {
            cluster.idle_verdict()
        }
    }

    /// False if `corrections_only` is set and the group needs no correction.
    fn should_act(&self, observed: &ObservedGroup) -> bool {
        let needs_correction = |(cluster, group): (&Cluster, &Group)| {
            let is_stuck_or_failed =
                cluster.status.is("UPDATE_IN_PROGRESS") || cluster.has_failed();
            !cluster.status.is_unrecoverable()
                && (cluster.has_group_failed(group)
                    || is_stuck_or_failed && self.asks_for_fewer(group))
        };
        !self.corrections_only
            || self.state == State::Absent
            || observed.sent.work
            || observed.cluster.as_ref().zip(observed.group.as_ref()).is_some_and(needs_correction)
    }

    /// With an autoscaler, lowering the minimum is the only way to ask for fewer nodes.
    fn asks_for_fewer(&self, group: &Group) -> bool {
        group.shrinks_to(self.settings.node_count)
            || self.settings.min_node_count.is_some_and(|min| min < Bounds::of(group).min)
    }

    fn subject(&self) -> String {
        format!("node group {}/{}", self.cluster.trim(), self.name.trim())
    }
}
