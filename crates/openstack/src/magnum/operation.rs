//! A request that Magnum accepts at once and acts on later, or silently not at all.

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

/// The status, and when it was last changed.
type Progress = (Status, Value);

/// What shows that the conductor has started.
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
    /// The cluster's status has moved.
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
            doubt => accepted(&self.request, Expected::Operation(self.clone().into()), doubt),
        }
    }

    /// A 404 may also be about a flavor. An upgrade is carried out before the reply, so one that is
    /// rejected may have left the cluster failed.
    fn outcome_of(&self, reader: &Reader, error: Error) -> Outcome {
        let is_race = error.is(StatusCode::NOT_FOUND) || error.is(StatusCode::CONFLICT);
        let now = match reader.cluster_by_id(&self.cluster) {
            Ok(now) => now,
            Err(failure) if failure.is_unsettled() && is_race => return Outcome::Raced,
            Err(_) => return error.into_outcome(),
        };
        let has_moved = now.as_ref().is_none_or(|cluster| progress(cluster) != self.before);
        match now.filter(|cluster| has_moved && cluster.status.is_failure()) {
            Some(cluster) if matches!(self.effect, Effect::Upgrade) => {
                Outcome::FailedPartway(Failure::new(format!("{error} {}", cluster.describe())))
            }
            _ if has_moved && is_race => Outcome::Raced,
            _ => error.into_outcome(),
        }
    }

    pub(super) fn has_started(&self, reader: &Reader) -> Result<bool, Failure> {
        let Some(cluster) = reader.cluster_by_id(&self.cluster)? else { return Ok(true) };
        let has_moved = progress(&cluster) != self.before;
        let (shows, has_failed) = match &self.effect {
            Effect::Upgrade => (has_moved || cluster.status.is_in_progress(), false),
            Effect::Deletion => {
                (cluster.status.is_going(), has_moved && cluster.status.is_failure())
            }
            Effect::GroupDeletion { name, before } => match reader.group(&cluster, name)? {
                Some(group) => {
                    let has_failed = group.status.is("DELETE_FAILED");
                    (group.status.is_going(), has_failed && group_progress(&group) != *before)
                }
                None => (true, false),
            },
            Effect::Group { name, fields, before } => match reader.group(&cluster, name)? {
                Some(group) => {
                    // A retry changes no field, and the cluster's status follows the group's.
                    let has_moved = cluster.status != self.before.0
                        || before.as_ref() != Some(&group_progress(&group));
                    let is_settled =
                        cluster.status.is_in_progress() || !group.status.is_in_progress();
                    let mut fields = fields.as_object().into_iter().flatten();
                    let has_fields = fields.all(|(field, value)| group.fields[field] == *value);
                    (
                        has_moved && is_settled && has_fields,
                        has_moved && group.status.is_failure() && cluster.status.is_failure(),
                    )
                }
                None => (false, has_moved && cluster.status.is_failure()),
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
