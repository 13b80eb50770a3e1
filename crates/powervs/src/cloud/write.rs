//! Sending a write, and finding out what became of it.

use std::time::Duration;

use serde_json::Value;
use slipway_cloud::{Error, Method, Request, StatusCode};
use slipway_module::{Action, Failure, Verdict};

use super::{Collection, Created, PowerVs, Reader, reader::is_gone};

/// How long a write that was taken may leave no trace on a resource that seems idle.
const TAKEN_GRACE: Duration = Duration::from_mins(10);
/// How long a resource may take to show after the reply to its creation was lost.
const LOST_GRACE: Duration = Duration::from_mins(1);
/// How long to bear with a conflict, or with a network that cannot be made or deleted yet.
const CONFLICT_GRACE: Duration = Duration::from_mins(10);
/// How long someone else's deletion may take to show.
const RIVAL_GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub(crate) request: Request,
    pub(crate) collection: Collection,
    /// For a creation, the name. Only a creation does harm if it is sent twice.
    pub(crate) creates: Option<String>,
    /// To follow IBM's message if it refuses the creation.
    pub(crate) advice: &'static str,
}

type Outcome = slipway_module::Outcome<Created>;

impl Action<PowerVs> for Write {
    fn apply(&self, PowerVs(reader): &mut PowerVs) -> Outcome {
        match &self.creates {
            Some(name) => self.create(reader, name),
            None => self.change(reader),
        }
    }
}

impl Write {
    fn create(&self, reader: &Reader, name: &str) -> Outcome {
        let error = match reader.send(self.request.clone()).map(|reply| reply.json::<Value>()) {
            Ok(Ok(made)) => {
                // Instances come as a list.
                let id = self.collection.id(made.get(0).unwrap_or(&made));
                return self.accepted(Some(Created(id.to_owned())));
            }
            Ok(Err(garbled)) => return reply_was_lost(&garbled),
            Err(error) => error,
        };
        let exists = |all: Vec<Value>| all.iter().any(|it| self.collection.is_called(it, name));
        let is_declined =
            [409, 500, 550].into_iter().flat_map(StatusCode::from_u16).any(|it| error.is(it));
        if self.collection == Collection::Networks && is_declined {
            self.deferred(&error, CONFLICT_GRACE)
        } else if error.in_doubt {
            reply_was_lost(&error)
        } else if reader.list(&self.collection).is_ok_and(exists) {
            Outcome::Raced
        } else {
            Outcome::Failed(Failure::new(format!("{error}{}", self.advice)))
        }
    }

    fn change(&self, reader: &Reader) -> Outcome {
        let error = match reader.send(self.request.clone().repeatable()) {
            Ok(reply) if reply.is_page() => Error { in_doubt: true, ..reply.garbled() },
            Ok(_) => return self.accepted(None),
            Err(error) => error,
        };
        // A network is in use for a while after its last instance has gone.
        let is_lingering = self.collection == Collection::Networks
            && self.request.method == Method::DELETE
            && (error.is(StatusCode::BAD_REQUEST) || error.is(StatusCode::INTERNAL_SERVER_ERROR));
        if is_lingering || error.is(StatusCode::CONFLICT) {
            self.deferred(&error, CONFLICT_GRACE)
        } else if is_gone(&error) || error.in_doubt && error.is(StatusCode::BAD_REQUEST) {
            self.deferred(&error, RIVAL_GRACE)
        } else {
            error.into_outcome()
        }
    }

    fn accepted(&self, receipt: Option<Created>) -> Outcome {
        let action = &self.request.action;
        let why = format!("IBM took the request to {action}, but does not show its effect.");
        Outcome::Accepted {
            receipt,
            until_shown: Some(Verdict::Failed { why, grace: TAKEN_GRACE }),
        }
    }

    fn deferred(&self, error: &Error, grace: Duration) -> Outcome {
        let verdict = Verdict::Failed { why: format!("{error}{}", self.advice), grace };
        Outcome::Deferred { verdict, may_have_applied: error.in_doubt }
    }
}

/// A creation is never sent twice, so the run waits to see whether the resource appears.
fn reply_was_lost(error: &Error) -> Outcome {
    let why = format!("{error} It has not shown since. It is safe to run again.");
    Outcome::Accepted {
        receipt: None,
        until_shown: Some(Verdict::Failed { why, grace: LOST_GRACE }),
    }
}
