//! Sending a write, and finding out what became of it.

use std::time::Duration;

use slipway_cloud::{Error, Request};
use slipway_module::{Action, Verdict};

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

type Outcome = slipway_module::Outcome<Started>;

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
            why: format!("Google took the request to {action}, but does not show its effect."),
            grace: LAG,
        });
        reader.known_operations.borrow_mut().insert(name.clone());
        let path = match &self.follow {
            Follow::Nowhere => return Outcome::Accepted { receipt: None, until_shown },
            Follow::ByName => name.clone(),
            Follow::InCompute(project) => format!("projects/{project}/global/operations/{name}"),
            Follow::InGke { location, .. } => format!("{location}/operations/{name}"),
        };
        let (queue, host, operation) = (self.queue.clone(), self.host, operation.into());
        let receipt = Some(Started { action, queue, host, path, operation });
        Outcome::Accepted { receipt, until_shown }
    }
}
