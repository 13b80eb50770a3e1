//! What the server says about a [`Submission`]. The text in it never holds a Secret's values.

use std::{rc::Rc, time::Instant};

use http::{Response, StatusCode};
use serde_json::Value;
use slipway_http::{Cause, Error};

use super::{Submission, Verb, error::has_cause, secret_text, transport::warnings_in};
use crate::json::items;

pub type Answer = Result<Rc<Reply>, Refusal>;

#[derive(Debug)]
pub struct Reply {
    /// The object as it is stored. For a deletion it may be a `Status`.
    pub body: Value,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: Option<StatusCode>,
    /// A whole sentence that names the object.
    pub message: String,
    pub reason: Reason,
    pub(super) in_doubt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The object may not be as it was read: it was created, changed or deleted meanwhile.
    Race,
    /// The object breaks the rules of its kind, which are the same in every namespace.
    Malformed,
    DisruptionBudget,
    Outage,
    Other,
}

/// The record of a submission that was sent.
#[derive(Debug)]
pub struct Receipt {
    pub submission: Box<Submission>,
    pub at: Instant,
    /// `None` if the reply was lost, so that only the object can show whether the write happened.
    pub answer: Option<Answer>,
    pub has_changed: bool,
}

impl Reply {
    pub fn version(&self) -> Option<&str> {
        self.body["metadata"]["resourceVersion"].as_str().filter(|it| !it.is_empty())
    }
}

impl Submission {
    pub(super) fn answer(&self, sent: Result<Response<Vec<u8>>, Error>) -> Answer {
        let reply = sent.map_err(|error| self.refusal(&error))?;
        let body = serde_json::from_slice(reply.body()).map_err(|_| Refusal {
            in_doubt: true,
            ..self.refusal(&Error::garbled(&self.action()))
        })?;
        let warnings = warnings_in(&reply).map(|it| secret_text::masked(&it, self)).collect();
        Ok(Rc::new(Reply { body, warnings }))
    }

    fn refusal(&self, error: &Error) -> Refusal {
        let (code, status) = (error.cause.code(), error.body());
        let is_over_budget = has_cause(status, "DisruptionBudget");
        let mut message = error.to_string();
        if is_over_budget {
            let causes = items(&status["details"]["causes"]).iter();
            message.extend(causes.filter_map(|it| Some(format!(" {}.", it["message"].as_str()?))));
        }
        let is_gone = error.is(StatusCode::NOT_FOUND) && status["details"]["name"] == self.key.name;
        // A plain 404 means that the kind is gone, and the object with it.
        let has_no_kind = code == Some(StatusCode::NOT_FOUND) && self.verb == Verb::Delete;
        let is_conflict = error.is(StatusCode::CONFLICT) && !has_cause(status, "FieldManager");
        let is_invalid = has_cause(status, "FieldValue") || error.is(StatusCode::BAD_REQUEST);
        let is_lost = matches!(error.cause, Cause::BrokerLost);
        let reason = if is_conflict || is_lost || self.base.is_some() && (is_gone || has_no_kind) {
            Reason::Race
        } else if is_over_budget {
            Reason::DisruptionBudget
        } else if error.is_transient() {
            Reason::Outage
        } else if is_invalid && !message.contains("denied") {
            Reason::Malformed
        } else {
            Reason::Other
        };
        Refusal {
            code,
            message: secret_text::masked(&message, self),
            reason,
            in_doubt: error.in_doubt,
        }
    }
}

impl Refusal {
    /// An objection that was found without asking the server.
    pub fn new(message: String) -> Self {
        Self { code: None, message, reason: Reason::Other, in_doubt: false }
    }
}
