//! A request that failed: what it was for, why, and what to do about it.

use std::{fmt, time::Duration};

use http::StatusCode;
use kube::core::Status;
use slipway_module::Failure;

#[derive(Clone, Debug, thiserror::Error)]
#[error("Cannot {action}: {cause}")]
pub(crate) struct Error {
    /// `create claim shop/uploads`.
    pub(super) action: String,
    pub(super) cause: Cause,
    /// Some attempt may have been carried out although no reply said so.
    pub(super) in_doubt: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Cause {
    /// `status` is missing when the reply came from something in front of the API server.
    Rejected {
        code: StatusCode,
        status: Option<Box<Status>>,
        retry_after: Option<Duration>,
    },
    Unreachable {
        server: String,
        why: String,
    },
    Interrupted {
        server: String,
        why: String,
    },
    Untrusted {
        server: String,
        why: String,
    },
    /// The request could not be made, or its reply made no sense.
    Unworkable(String),
}

impl Error {
    pub(super) fn unworkable(action: String, why: impl fmt::Display) -> Self {
        Self { action, cause: Cause::Unworkable(why.to_string()), in_doubt: false }
    }

    /// Whether the API server itself answered with this code.
    pub(super) fn is(&self, expected: StatusCode) -> bool {
        matches!(&self.cause, Cause::Rejected { code, status: Some(_), .. } if *code == expected)
    }
}

impl Cause {
    pub(super) fn is_transient(&self) -> bool {
        match self {
            Self::Rejected { code, status, .. } => match code.as_u16() {
                429 | 502..=504 => true,
                // The server also answers 500 to some mistakes, which no retry cures.
                500 => status.as_ref().is_none_or(|status| {
                    status.reason == "ServerTimeout" || status.message.contains("etcdserver:")
                }),
                _ => false,
            },
            Self::Unreachable { .. } | Self::Interrupted { .. } => true,
            Self::Untrusted { .. } | Self::Unworkable(_) => false,
        }
    }

    pub(super) fn is_crowding(&self) -> bool {
        matches!(self, Self::Rejected { code: StatusCode::TOO_MANY_REQUESTS, .. })
    }

    pub(super) fn leaves_doubt(&self) -> bool {
        match self {
            Self::Rejected { code, .. } => code.is_server_error() && self.is_transient(),
            Self::Interrupted { .. } => true,
            _ => false,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected { code: StatusCode::UNAUTHORIZED, .. } => f.write_str(
                "the API server does not accept the credentials. Check that they are meant for \
                 this cluster and have not expired. Any kubectl command renews an OIDC token.",
            ),
            Self::Rejected { status: Some(status), .. } if lacks_a_right(status) => {
                write!(f, "{}. Grant that right, or use another account.", status.message)
            }
            Self::Rejected { status: Some(status), .. } => {
                write!(f, "{}.", status.message.trim().trim_end_matches('.'))
            }
            Self::Rejected { code, status: None, .. } => write!(
                f,
                "the reply, {code}, is not an API server's. Check the address, and any proxy or \
                 load balancer in front of it."
            ),
            Self::Unreachable { server, why } => write!(
                f,
                "{server} cannot be reached: {why}. Check the address, and that the cluster is up."
            ),
            Self::Interrupted { server, why } => {
                write!(f, "no whole reply came from {server}: {why}. It is safe to run again.")
            }
            Self::Untrusted { server, why } => write!(
                f,
                "TLS with {server} failed: {why}. Check the address, and ca_cert or the \
                 kubeconfig's certificate authority."
            ),
            Self::Unworkable(why) => write!(f, "{why}."),
        }
    }
}

/// The message then names the verb and the resource. Quotas and policies answer 403 too.
fn lacks_a_right(status: &Status) -> bool {
    status.code == StatusCode::FORBIDDEN && status.message.contains("\" cannot ")
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        if error.cause.is_transient() { Self::transient(message) } else { Self::new(message) }
    }
}

/// For reads that only improve a diagnosis, which an account without the right does without.
pub(crate) trait IfPermitted {
    fn if_permitted(self) -> Self;
}

impl<T: Default> IfPermitted for Result<T, Error> {
    fn if_permitted(self) -> Self {
        self.or_else(
            |error| if error.is(StatusCode::FORBIDDEN) { Ok(T::default()) } else { Err(error) },
        )
    }
}
