//! Sends a write and determines its outcome.

use std::time::Duration;

use slipway_cloud::{Error, Request};
use slipway_module::{Action, Verdict};

use super::{Google, Host, Operation, Reader, error, own_operation::StartedOperation};

/// How long reads of a project may lag behind a completed write.
const READ_LAG: Duration = Duration::from_mins(1);

/// Every write is safe to retry: it names what it creates, carries an etag, or sets a value.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub(crate) host: Host,
    pub(crate) request: Request,
    /// The path of the cluster or project that the write keeps busy.
    pub(crate) queue: String,
    pub(crate) follow: Follow,
}

/// Where to poll a write's operation.
#[derive(Clone, Debug)]
pub(crate) enum Follow {
    /// The write has no operation.
    Nowhere,
    /// The operation's name is its path.
    ByName,
    /// The operation is one of this project's global operations in Compute Engine.
    InCompute(String),
    InGke {
        location: String,
        cluster: String,
        pool: Option<String>,
    },
}

type Outcome = slipway_module::Outcome<StartedOperation>;

impl Action<Google> for Write {
    fn apply(&self, Google(reader): &mut Google) -> Outcome {
        let error = match reader.send(self.host, self.request.clone().repeatable()) {
            Ok(reply) => {
                let unreadable = |error| Error { in_doubt: true, ..error }.into_outcome();
                return reply.json().map_or_else(unreadable, |it| self.accepted(reader, it));
            }
            Err(error) => error,
        };
        let mut may_have_applied = error.in_doubt;
        if may_have_applied && let Follow::InGke { location, cluster, pool } = &self.follow {
            let known = reader.known_operations.borrow().clone();
            let Ok(mut operations) = reader.operations(location) else {
                return error.into_outcome();
            };
            operations.retain(|it| {
                !known.contains(&it.name) && it.target() == (cluster, pool.as_deref())
            });
            if let Some(lost) = operations.pop() {
                return self.accepted(reader, lost);
            }
            may_have_applied = false;
        }
        match error::worth_retrying(&error, self) {
            Some(verdict) => Outcome::Deferred { verdict, may_have_applied },
            None => error.into_outcome(),
        }
    }
}

impl Write {
    fn accepted(&self, reader: &Reader, operation: Operation) -> Outcome {
        let (action, name) = (self.request.action.clone(), &operation.name);
        let until_shown = (self.host != Host::Container).then(|| Verdict::Failed {
            why: format!("Google accepted the request to {action}, but does not show its effect."),
            grace: READ_LAG,
        });
        reader.known_operations.borrow_mut().insert(name.clone());
        let path = match &self.follow {
            Follow::Nowhere => return Outcome::Accepted { receipt: None, until_shown },
            Follow::ByName => name.clone(),
            Follow::InCompute(project) => format!("projects/{project}/global/operations/{name}"),
            Follow::InGke { location, .. } => format!("{location}/operations/{name}"),
        };
        let (queue, host, operation) = (self.queue.clone(), self.host, operation.into());
        let receipt = Some(StartedOperation { action, queue, host, path, operation });
        Outcome::Accepted { receipt, until_shown }
    }
}
