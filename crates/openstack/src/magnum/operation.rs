//! Requests that Magnum accepts immediately and acts on later, or silently drops.

use serde_json::Value;
use slipway_cloud::{Error, Request, StatusCode};
use slipway_module::Failure;

use super::{
    Cluster, Group, Reader, Status, Write,
    receipt::Expected,
    write::{Outcome, accepted},
};

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    request: Request,
    pub(super) effect: Effect,
    pub(super) cluster: String,
    before: Progress,
}

/// An object's status and its `updated_at`.
type Progress = (Status, Value);

/// The visible effect that proves the conductor has started on a request.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    /// The group has these fields.
    Group {
        name: String,
        fields: Value,
        before: Option<Progress>,
    },
    GroupDeletion {
        name: String,
        before: Progress,
    },
    /// The cluster's status has changed.
    Upgrade,
    Deletion,
}

impl Effect {
    pub(crate) fn on(group: &Group, fields: Value) -> Self {
        Self::Group { name: group.name.clone(), fields, before: Some(group_progress(group)) }
    }

    pub(crate) fn new_group(name: &str) -> Self {
        Self::Group { name: name.to_owned(), fields: Value::Null, before: None }
    }

    pub(crate) fn deletion_of(group: &Group) -> Self {
        Self::GroupDeletion { name: group.name.clone(), before: group_progress(group) }
    }
}

impl Operation {
    pub(crate) fn on(cluster: &Cluster, request: Request, effect: Effect) -> Write {
        let (cluster, before) = (cluster.uuid.clone(), progress(cluster));
        Write::Later(Box::new(Self { request, effect, cluster, before }))
    }

    pub(super) fn send(&self, reader: &Reader) -> Outcome {
        match reader.service.call(&self.request).err() {
            Some(error) if !error.in_doubt => self.outcome_of(reader, error),
            lost_reply => {
                accepted(&self.request, Expected::Operation(self.clone().into()), lost_reply)
            }
        }
    }

    /// Reads the cluster again to interpret an error. A 404 may be about a flavor, not a race. An
    /// upgrade runs before Magnum replies, so a rejected upgrade may have left the cluster failed.
    fn outcome_of(&self, reader: &Reader, error: Error) -> Outcome {
        let is_race = error.is(StatusCode::NOT_FOUND) || error.is(StatusCode::CONFLICT);
        let now = match reader.cluster_by_id(&self.cluster) {
            Ok(now) => now,
            Err(failure) if failure.is_unsettled() && is_race => return Outcome::Raced,
            Err(_) => return error.into_outcome(),
        };
        let has_changed = now.as_ref().is_none_or(|cluster| progress(cluster) != self.before);
        match now.filter(|cluster| has_changed && cluster.status.is_failure()) {
            Some(cluster) if matches!(self.effect, Effect::Upgrade) => {
                Outcome::FailedPartway(Failure::new(format!("{error} {}", cluster.describe())))
            }
            _ if has_changed && is_race => Outcome::Raced,
            _ => error.into_outcome(),
        }
    }

    pub(super) fn has_started(&self, reader: &Reader) -> Result<bool, Failure> {
        let Some(cluster) = reader.cluster_by_id(&self.cluster)? else { return Ok(true) };
        let has_changed = progress(&cluster) != self.before;
        let (shows, has_failed) = match &self.effect {
            Effect::Upgrade => (has_changed || cluster.status.is_in_progress(), false),
            Effect::Deletion => (
                cluster.status.is_deleting_or_deleted(),
                has_changed && cluster.status.is_failure(),
            ),
            Effect::GroupDeletion { name, before } => match reader.group(&cluster, name)? {
                Some(group) => {
                    let has_failed = group.status.is("DELETE_FAILED");
                    (
                        group.status.is_deleting_or_deleted(),
                        has_failed && group_progress(&group) != *before,
                    )
                }
                None => (true, false),
            },
            Effect::Group { name, fields, before } => match reader.group(&cluster, name)? {
                Some(group) => {
                    // A retry changes no field, and the cluster's status changes after the group's.
                    let has_changed = cluster.status != self.before.0
                        || before.as_ref() != Some(&group_progress(&group));
                    let is_settled =
                        cluster.status.is_in_progress() || !group.status.is_in_progress();
                    let mut fields = fields.as_object().into_iter().flatten();
                    let has_fields = fields.all(|(field, value)| group.fields[field] == *value);
                    (
                        has_changed && is_settled && has_fields,
                        has_changed && group.status.is_failure() && cluster.status.is_failure(),
                    )
                }
                None => (false, has_changed && cluster.status.is_failure()),
            },
        };
        if has_failed && !shows {
            return Err(Failure::new(format!(
                "Cannot {}. {}",
                self.request.action,
                cluster.describe()
            )));
        }
        Ok(shows)
    }
}

fn group_progress(group: &Group) -> Progress {
    (group.status.clone(), group.fields["updated_at"].clone())
}

fn progress(cluster: &Cluster) -> Progress {
    (cluster.status.clone(), cluster.fields["updated_at"].clone())
}
