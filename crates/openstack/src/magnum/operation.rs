//! A request that Magnum accepts at once and acts on later, or silently not at all.
//!
//! Until its conductor takes it up, a read still shows the old state as complete. So sending one
//! includes waiting for its first effect, and the next plan never sees that gap.

use std::time::Duration;

use serde_json::Value;
use slipway_module::{Failure, Outcome};
use slipway_rest::{Error, Method, Pace, Request, StatusCode};

use super::{
    Cluster, Group, Reader, Status, Write,
    write::{Written, failure},
};

/// How long the conductor may take to start on a request that was accepted.
pub(super) const START_TIMEOUT: Duration = Duration::from_mins(1);
/// How long a driver may take to install a cluster. capi-helm gives Helm five minutes.
pub(super) const INSTALL_TIMEOUT: Duration = Duration::from_mins(6);
/// The same as `START_TIMEOUT`, for a request whose reply was lost and may never have arrived.
const DOUBT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    request: Request,
    effect: Effect,
    cluster: String,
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

    pub(super) fn send(&self, reader: &mut Reader) -> Written {
        let doubt = match reader.service.call(&self.request) {
            Ok(_) => None,
            Err(error) if error.in_doubt => Some(error),
            Err(error) => return Err(self.outcome_of(reader, error)),
        };
        *if self.request.method == Method::DELETE {
            &mut reader.sent.deletion
        } else {
            &mut reader.sent.work
        } = true;
        reader.sent.upgrades += u32::from(matches!(self.effect, Effect::Upgrade));
        await_start(&self.request.action, doubt, || self.has_started(reader))
    }

    /// A 404 may also be about a flavor. An upgrade is carried out before the reply, so one that is
    /// rejected may have left the cluster failed.
    fn outcome_of(&self, reader: &Reader, error: Error) -> Outcome {
        let Ok(now) = reader.cluster_by_id(&self.cluster) else { return failure(error) };
        let has_moved = now.as_ref().is_none_or(|cluster| progress(cluster) != self.before);
        let is_race = error.is(StatusCode::NOT_FOUND) || error.is(StatusCode::CONFLICT);
        match now.filter(|cluster| has_moved && cluster.status.is_failure()) {
            Some(cluster) if matches!(self.effect, Effect::Upgrade) => {
                Outcome::FailedPartway(Failure::new(format!("{error} {}", cluster.describe())))
            }
            _ if has_moved && is_race => Outcome::Raced,
            _ => failure(error),
        }
    }

    fn has_started(&self, reader: &Reader) -> Result<bool, Failure> {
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

/// `doubt` is the error of a request that may have arrived all the same.
pub(super) fn await_start(
    action: &str,
    doubt: Option<Error>,
    has_started: impl FnMut() -> Result<bool, Failure>,
) -> Written {
    let limit = if doubt.is_some() { DOUBT_TIMEOUT } else { START_TIMEOUT };
    if comes_true(limit, has_started)? {
        return Ok(());
    }
    Err(doubt.map_or_else(
        || {
            Outcome::FailedPartway(Failure::new(format!(
                "Magnum accepted the request to {action}, but has not started on it in {} s. Its \
                 conductor may be down, or may have refused it: see its log before you run again.",
                limit.as_secs(),
            )))
        },
        failure,
    ))
}

/// Polls after a write, for at most `limit`.
pub(super) fn comes_true(
    limit: Duration,
    mut is_true: impl FnMut() -> Result<bool, Failure>,
) -> Result<bool, Outcome> {
    let mut pace = Pace::default();
    while pace.elapsed() < limit {
        match is_true() {
            Ok(true) => return Ok(true),
            Err(failure) if !failure.is_transient() => return Err(Outcome::FailedPartway(failure)),
            _ => pace.rest(limit),
        };
    }
    Ok(false)
}
