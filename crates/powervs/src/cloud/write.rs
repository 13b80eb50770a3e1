//! Sending a write, and finding out what became of it.

use std::time::{Duration, Instant};

use serde_json::Value;
use slipway_module::{Action, Failure, Outcome, Verdict};
use slipway_rest::{Error, Method, Pace, Request, StatusCode};

use super::{Collection, PowerVs, Reader, reader::is_gone};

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

impl Action<PowerVs> for Write {
    fn apply(batch: &[Self], cloud: &mut PowerVs) -> Vec<Outcome> {
        let reader = &mut cloud.reader;
        let outcomes: Vec<Outcome> = (batch.iter())
            .map(|write| match &write.creates {
                Some(name) => write.create(reader, name),
                None => write.change(reader),
            })
            .collect();
        if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Applied)) {
            cloud.pace = Pace::default();
        }
        outcomes
    }
}

impl Write {
    fn create(&self, reader: &mut Reader, name: &str) -> Outcome {
        let error = match reader.send(self.request.clone()).map(|reply| reply.json::<Value>()) {
            Ok(Ok(made)) => {
                // Instances come as a list.
                let id = self.collection.id(made.get(0).unwrap_or(&made));
                reader.ledger.made.insert(id.to_owned(), Instant::now());
                return self.taken(reader);
            }
            Ok(Err(garbled)) => return self.lost(reader, &garbled),
            Err(error) => error,
        };
        let exists = |all: Vec<Value>| all.iter().any(|it| self.collection.is_called(it, name));
        let is_declined =
            [409, 500, 550].into_iter().flat_map(StatusCode::from_u16).any(|it| error.is(it));
        if self.collection == Collection::Networks && is_declined {
            self.rebuffed(reader, &error, CONFLICT_GRACE)
        } else if error.in_doubt {
            self.lost(reader, &error)
        } else if reader.list(&self.collection).is_ok_and(exists) {
            Outcome::Raced
        } else {
            Outcome::Failed(Failure::new(format!("{error}{}", self.advice)))
        }
    }

    fn change(&self, reader: &mut Reader) -> Outcome {
        let error = match reader
            .send(self.request.clone().repeatable())
            .map(|reply| reply.is_page())
        {
            Ok(false) => return self.taken(reader),
            Ok(true) => {
                let why = "a web page came in place of a reply. It is safe to run again";
                return Outcome::FailedPartway(Error::unworkable(&self.request.action, why).into());
            }
            Err(error) => error,
        };
        // A network is in use for a while after its last instance has gone.
        let is_lingering = self.collection == Collection::Networks
            && self.request.method == Method::DELETE
            && (error.is(StatusCode::BAD_REQUEST) || error.is(StatusCode::INTERNAL_SERVER_ERROR));
        if is_lingering || error.is(StatusCode::CONFLICT) {
            self.rebuffed(reader, &error, CONFLICT_GRACE)
        } else if is_gone(&error) || error.in_doubt && error.is(StatusCode::BAD_REQUEST) {
            self.rebuffed(reader, &error, RIVAL_GRACE)
        } else if error.in_doubt {
            Outcome::FailedPartway(Failure::new(format!("{error} It is safe to run again.")))
        } else {
            Outcome::Failed(error.into())
        }
    }

    fn taken(&self, reader: &mut Reader) -> Outcome {
        let action = &self.request.action;
        let why = format!("IBM took the request to {action}, but does not show its effect.");
        reader.ledger.holds.keep(action, Verdict::Failed { why, grace: TAKEN_GRACE });
        Outcome::Applied
    }

    fn lost(&self, reader: &mut Reader, error: &Error) -> Outcome {
        let why = format!("{error} It has not shown since. It is safe to run again.");
        reader.ledger.holds.keep(&self.request.action, Verdict::Failed { why, grace: LOST_GRACE });
        Outcome::Applied
    }

    fn rebuffed(&self, reader: &mut Reader, error: &Error, grace: Duration) -> Outcome {
        let verdict = Verdict::Failed { why: format!("{error}{}", self.advice), grace };
        let is_first = reader.ledger.holds.pause(&self.request.action, verdict) == 1;
        // What stood in the way may be an earlier attempt, whose reply was lost.
        if error.in_doubt && is_first { Outcome::Applied } else { Outcome::Raced }
    }
}
