//! Sending a write, and finding out what became of it.

use std::time::Duration;

use slipway_module::{Action, Failure, Outcome, Verdict};
use slipway_rest::{Error, Pace, Request};

use super::{Google, Host, Operation, Reader, error, work::Started};

/// How long a read of a project may lag behind a write that is done.
const LAG: Duration = Duration::from_mins(1);

/// Every write may be sent twice: it names what it creates, carries an etag, or sets a value.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub(crate) host: Host,
    pub(crate) request: Request,
    /// The path of the cluster or project that it keeps busy.
    pub(crate) queue: String,
    pub(crate) follow: Follow,
}

/// Where a write's operation is found.
#[derive(Clone, Debug)]
pub(crate) enum Follow {
    /// It has none.
    Nowhere,
    /// Its name is its path.
    ByName,
    /// Among the global operations of this project in Compute.
    InCompute(String),
    InGke {
        location: String,
        cluster: String,
        pool: Option<String>,
    },
}

impl Action<Google> for Write {
    fn apply(batch: &[Self], google: &mut Google) -> Vec<Outcome> {
        let outcomes: Vec<Outcome> = batch.iter().map(|write| write.send(&google.reader)).collect();
        if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Applied)) {
            google.pace = Pace::default();
        }
        outcomes
    }
}

impl Write {
    fn send(&self, reader: &Reader) -> Outcome {
        let error = match reader.send(self.host, self.request.clone().repeatable()) {
            Ok(reply) => {
                return reply.json().map_or_else(|it| in_doubt(&it), |it| self.follow(reader, it));
            }
            Err(error) => error,
        };
        let mut may_be_ours = error.in_doubt;
        if may_be_ours && let Follow::InGke { location, cluster, pool } = &self.follow {
            let seen = reader.ledger.borrow().seen();
            let Ok(mut operations) = reader.operations(location) else { return in_doubt(&error) };
            operations
                .retain(|it| !seen.contains(&it.name) && it.target() == (cluster, pool.as_deref()));
            if let Some(lost) = operations.pop() {
                return self.follow(reader, lost);
            }
            may_be_ours = false;
        }
        match error::rebuff(&error, self) {
            Some(verdict) => {
                reader.ledger.borrow_mut().holds.pause(&self.request.action, verdict);
                // What stood in the way is most likely the earlier attempt, whose reply was lost.
                if may_be_ours { Outcome::Applied } else { Outcome::Raced }
            }
            None if error.in_doubt => in_doubt(&error),
            None => Outcome::Failed(error.into()),
        }
    }

    fn follow(&self, reader: &Reader, operation: Operation) -> Outcome {
        if self.host != Host::Container {
            let action = &self.request.action;
            let why = format!("Google took the request to {action}, but does not show its effect.");
            reader.ledger.borrow_mut().holds.keep(action, Verdict::Failed { why, grace: LAG });
        }
        let name = &operation.name;
        let path = match &self.follow {
            Follow::Nowhere => return Outcome::Applied,
            Follow::ByName => name.clone(),
            Follow::InCompute(project) => format!("projects/{project}/global/operations/{name}"),
            Follow::InGke { location, .. } => format!("{location}/operations/{name}"),
        };
        let started =
            Started { action: self.request.action.clone(), host: self.host, path, operation };
        reader.ledger.borrow_mut().start(&self.queue, started);
        Outcome::Applied
    }
}

fn in_doubt(error: &Error) -> Outcome {
    Outcome::FailedPartway(Failure::new(format!("{error} It is safe to run again.")))
}
