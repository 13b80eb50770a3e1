//! A request that Magnum accepts at once and acts on later, or silently not at all.
//!
//! Until its conductor takes it up, a read still shows the old state as complete. So sending one
//! includes waiting for its first effect, and the next plan never sees that gap.

use std::time::Duration;

use serde_json::Value;
use slipway_module::{Failure, Outcome};
use slipway_rest::{Error, Method, Pace, Request, StatusCode};

use super::{
    Cluster, Reader, Status, Write,
    write::{Written, failure},
};

/// How long the conductor may take to start on a request that was accepted.
pub(super) const START_TIMEOUT: Duration = Duration::from_mins(1);
/// The same for one whose reply was lost, and which may never have arrived.
const DOUBT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    request: Request,
    effect: Effect,
    cluster: String,
    before: (Status, Value),
}

/// What shows that the conductor has started.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    /// The group of this name has these fields.
    Group(String, Value),
    /// The cluster's status has moved.
    Work,
    Deletion,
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
            Err(error) if error.is(StatusCode::NOT_FOUND) || error.is(StatusCode::CONFLICT) => {
                return Err(self.raced_or(reader, error));
            }
            Err(error) => return Err(failure(error)),
        };
        *if self.request.method == Method::DELETE {
            &mut reader.has_deleted
        } else {
            &mut reader.has_built
        } = true;
        await_start(&self.request.action, doubt, || self.has_started(reader))
    }

    /// A 404 may also be about a flavor.
    fn raced_or(&self, reader: &Reader, error: Error) -> Outcome {
        match reader.cluster_by_id(&self.cluster) {
            Ok(now) if now.as_ref().is_none_or(|cluster| progress(cluster) != self.before) => {
                Outcome::Raced
            }
            _ => failure(error),
        }
    }

    fn has_started(&self, reader: &Reader) -> Result<bool, Failure> {
        let Some(cluster) = reader.cluster_by_id(&self.cluster)? else { return Ok(true) };
        let has_moved = progress(&cluster) != self.before;
        let has_failed = has_moved && cluster.status.is_failure();
        let shows = match &self.effect {
            Effect::Work => has_moved || cluster.status.is_in_progress(),
            Effect::Deletion => cluster.status.is_going(),
            Effect::Group(name, fields) => reader.group(&cluster, name)?.is_some_and(|group| {
                let mut fields = fields.as_object().into_iter().flatten();
                fields.all(|(field, value)| group.fields[field] == *value)
                    && (cluster.status.is_in_progress() || !group.status.is_in_progress())
            }),
        };
        if has_failed && !shows { Err(Failure::new(cluster.trouble())) } else { Ok(shows) }
    }
}

fn progress(cluster: &Cluster) -> (Status, Value) {
    (cluster.status.clone(), cluster.fields["updated_at"].clone())
}

/// `doubt` is the error of a request that may have arrived all the same.
pub(super) fn await_start(
    action: &str,
    doubt: Option<Error>,
    mut has_started: impl FnMut() -> Result<bool, Failure>,
) -> Written {
    let limit = if doubt.is_some() { DOUBT_TIMEOUT } else { START_TIMEOUT };
    let mut pace = Pace::default();
    while pace.elapsed() < limit {
        match has_started() {
            Ok(true) => return Ok(()),
            Err(failure) if !failure.is_transient() => return Err(Outcome::FailedPartway(failure)),
            _ => pace.rest(limit),
        };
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
