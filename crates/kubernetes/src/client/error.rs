//! What the API server's errors say.

use http::StatusCode;
use kube::core::Status;
use serde::Deserialize;
use slipway_http::{Cause, Error, Rejection};

pub(super) fn explained(mut rejection: Rejection, code: StatusCode) -> Cause {
    let status = Status::deserialize(&rejection.body).ok().filter(Status::is_failure);
    // The server also answers 500 to some mistakes, which no retry cures.
    rejection.is_permanent = code == StatusCode::INTERNAL_SERVER_ERROR
        && (status.as_ref())
            .is_some_and(|it| it.reason != "ServerTimeout" && !it.message.contains("etcdserver:"));
    rejection.explained(match status {
        _ if code == StatusCode::UNAUTHORIZED => Some(
            "the API server does not accept the credentials. Check that they are meant for this \
             cluster and have not expired. Any kubectl command renews an OIDC token"
                .to_owned(),
        ),
        Some(status) if lacks_a_right(&status) => {
            Some(format!("{}. Grant that right, or use another account", status.message))
        }
        status => status.map(|status| status.message),
    })
}

/// The message then names the verb and the resource. Quotas and policies answer 403 too.
fn lacks_a_right(status: &Status) -> bool {
    status.code == StatusCode::FORBIDDEN && status.message.contains("\" cannot ")
}

/// For reads that only improve a diagnosis, which an account without the right does without.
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
