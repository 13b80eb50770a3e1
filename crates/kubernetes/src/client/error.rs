//! Interprets the API server's error replies.

use http::StatusCode;
use kube::core::Status;
use serde::Deserialize;
use serde_json::Value;
use slipway_http::{Cause, Error, Rejection};

pub(super) fn explained(mut rejection: Rejection, code: StatusCode) -> Cause {
    let status = Status::deserialize(&rejection.body).ok().filter(Status::is_failure);
    // The server also answers 500 to some invalid requests, which a retry cannot fix.
    rejection.is_permanent = code == StatusCode::INTERNAL_SERVER_ERROR
        && (status.as_ref())
            .is_some_and(|it| it.reason != "ServerTimeout" && !it.message.contains("etcdserver:"));
    // The server suggests no pause for this 429, and a budget can block an eviction for minutes.
    rejection.is_permanent |= has_cause(&rejection.body, "DisruptionBudget");
    rejection.explained(match status {
        _ if code == StatusCode::UNAUTHORIZED => Some(
            "the API server does not accept the credentials. Check that they are meant for this \
             cluster and have not expired. To renew an OIDC token, run any kubectl command"
                .to_owned(),
        ),
        Some(status) if is_rbac_denial(&status) => {
            Some(format!("{}. Grant that right, or use another account", status.message))
        }
        status => status.map(|status| status.message),
    })
}

/// Whether one of a `Status`'s causes has a reason that starts with this text.
pub(super) fn has_cause(status: &Value, reason: &str) -> bool {
    let mut causes = status["details"]["causes"].as_array().into_iter().flatten();
    causes.any(|cause| cause["reason"].as_str().is_some_and(|it| it.starts_with(reason)))
}

/// Whether RBAC denied the request, in which case the message names the verb and the resource.
/// Quotas and policies also answer 403.
fn is_rbac_denial(status: &Status) -> bool {
    status.code == StatusCode::FORBIDDEN && status.message.contains("\" cannot ")
}

/// Turns a 403 into an empty result, for optional reads that only improve a diagnosis.
pub trait IfPermitted {
    fn if_permitted(self) -> Self;
}

impl<T: Default> IfPermitted for Result<T, Error> {
    fn if_permitted(self) -> Self {
        self.or_else(
            |error| if error.is(StatusCode::FORBIDDEN) { Ok(T::default()) } else { Err(error) },
        )
    }
}
