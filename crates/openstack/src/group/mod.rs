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
    scaling::{Bounds, Unwanted},
    upgrade::usual_batch_size,
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct GroupOptions {
    /// The cluster, by name or id.
    cluster: String,
    /// The group's name, or the id of one that exists. `default-worker` is the cluster's own.
    name: String,
    /// Whether the group should exist. A cluster's default groups cannot be deleted.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: GroupSettings,
    /// Settings for Magnum's driver, in place of all the cluster's. They are fixed at creation.
    /// capi-helm takes no others than the cluster's.
    labels: Option<Labels>,
    /// Add `labels` to the cluster's, rather than replacing them.
    #[serde(default)]
    merge_labels: bool,
    /// The servers to remove first when `node_count` is lowered, by name, id or address. The task is
    /// refused if one is not in the group, or if the driver would not honour the list.
    nodes_to_remove: Option<Vec<String>>,
    /// Upgrade the group to its cluster's version of Kubernetes, unless the task gives it an `image`
    /// or the label `kube_tag`. Only Heat up to Magnum 17 needs this: the Cluster API drivers
    /// upgrade every group with the cluster.
    #[serde(default)]
    upgrade: bool,
    /// Act only to delete the group, to mend it after a failure, or to shrink it while its cluster
    /// is stuck or has failed. Run such a task before the cluster's, which would wait or fail.
    #[serde(default)]
    corrections_only: bool,
    /// How many nodes an upgrade replaces at a time.
    #[serde(default = "usual_batch_size")]
    #[schemars(range(min = 1))]
    max_batch_size: u32,
}

pub(crate) struct Found {
    cluster: Option<Cluster>,
    group: Option<Group>,
    unwanted: Unwanted,
    version: Version,
    sent: Sent,
}

impl GroupOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<Found, Failure> {
        reader.version.allows(Feature::GROUPS).map_err(Failure::new)?;
        let mut cluster = reader.cluster(self.cluster.trim())?;
        let (mut group, mut unwanted) = (None, Unwanted::default());
        if let Some(cluster) = &mut cluster {
            group = reader.group(cluster, self.name.trim())?;
            if self.state == State::Present {
                reader.identify(cluster, &mut reader.templates()?)?;
            }
        }
        if let Some((cluster, group)) = cluster.as_ref().zip(group.as_ref()) {
            let count = self.settings.node_count.filter(|_| self.state == State::Present);
            unwanted =
                Unwanted::read(reader, cluster, group, count, self.nodes_to_remove.as_ref())?;
        }
        Ok(Found { unwanted, cluster, group, version: reader.version, sent: reader.sent() })
    }

    /// It waits for the cluster too, unless that is held up by another group.
    pub(crate) fn assess(&self, found: &Found) -> Verdict {
        let is_long_gone =
            self.state == State::Absent && found.group.is_none() && !found.sent.deletion;
        let cluster = found.cluster.as_ref().filter(|_| !is_long_gone && self.is_due(found));
        let Some(cluster) = cluster else { return Verdict::Done };
        let is_done = found
            .group
            .as_ref()
            .is_none_or(|it| !it.status.is_in_progress() && !it.status.is_going());
        let own = cluster.group(self.name.trim()).map(|group| &group.name);
        let mut others = cluster.groups.iter().filter(|group| Some(&group.name) != own);
        let is_held_up = cluster.status.is("UPDATE_IN_PROGRESS")
            && others.any(|group| group.status.is_in_progress() || group.status.is_failure());
        if is_done && is_held_up {
            Verdict::Done
        } else if is_done
            && cluster.status.is_failure()
            && (found.sent.work || !self.corrections_only)
        {
            Verdict::DoneWithWarning(cluster.describe())
        } else {
            cluster.idleness()
        }
    }

    /// False if `corrections_only` leaves the group alone.
    fn is_due(&self, found: &Found) -> bool {
        let needs_correction = |(cluster, group): (&Cluster, &Group)| {
            let is_troubled = cluster.status.is("UPDATE_IN_PROGRESS") || cluster.has_failed();
            !cluster.status.is_dead_end()
                && (cluster.has_failed_at(group) || is_troubled && self.asks_for_fewer(group))
        };
        !self.corrections_only
            || self.state == State::Absent
            || found.sent.work
            || found.cluster.as_ref().zip(found.group.as_ref()).is_some_and(needs_correction)
    }

    /// Under an autoscaler, a lower minimum is the only way to ask for fewer nodes.
    fn asks_for_fewer(&self, group: &Group) -> bool {
        group.shrinks_to(self.settings.node_count)
            || self.settings.min_node_count.is_some_and(|min| min < Bounds::of(group).min)
    }

    fn subject(&self) -> String {
        format!("node group {}/{}", self.cluster.trim(), self.name.trim())
    }
}
