//! A failed request: its purpose, the cause, and what to do about it.

use std::{fmt::Display, time::Duration};

use http::{HeaderMap, StatusCode, header};
use serde_json::Value;
use slipway_module::{Failure, Outcome, text};

#[derive(Clone, Debug, thiserror::Error)]
#[error("Cannot {action}: {cause}.")]
pub struct Error {
    /// The request's purpose, such as `create claim shop/uploads`.
    pub action: String,
    pub cause: Cause,
    /// The server may have applied one of the attempts, although no reply confirmed it.
    pub in_doubt: bool,
}

/// Why one attempt failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Rejected(Box<Rejection>),
    #[error(
        "{server} cannot be reached: {why}. Check the address and any proxy, and that the server is up"
    )]
    Unreachable { server: String, why: String },
    #[error("no whole reply came from {server}: {why}")]
    Interrupted { server: String, why: String },
    /// This is never retried as it is, so that no write is sent twice.
    #[error("the broker ended before the reply came")]
    BrokerLost,
    #[error(
        "TLS with {server} failed: {why}. Check the address, and ca_cert or the configured certificate authority"
    )]
    Untrusted { server: String, why: String },
    /// The request could not be built, or its reply could not be understood.
    #[error("{0}")]
    Invalid(String),
}

/// An error status, or another reply that is not the expected one.
#[derive(Clone, Debug)]
pub struct Rejection {
    server: String,
    pub(crate) code: StatusCode,
    pub(crate) retry_after: Duration,
    /// The API's own explanation. Missing if the reply came from something in front of the API.
    message: Option<String>,
    /// The parsed body, or null if it is not JSON.
    pub body: Value,
    /// The API says that the request is at fault, although the status code invites a retry.
    pub is_permanent: bool,
}

impl Rejection {
    pub fn new(server: String, code: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let seconds =
            headers.get(header::RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        Self {
            server,
            code,
            retry_after: Duration::from_secs(seconds.map_or(0, |seconds: u32| seconds.into())),
            message: None,
            body: serde_json::from_slice(body).unwrap_or_default(),
            is_permanent: false,
        }
    }

    pub fn explained(self, message: Option<String>) -> Cause {
        let as_clause = |it: String| text::one_line(&it).trim().trim_end_matches('.').to_owned();
        Cause::Rejected(Box::new(Self { message: message.map(as_clause), ..self }))
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.message {
            Some(message) => f.write_str(message),
            None => write!(
                f,
                "{} answered {}, and the reply is not from the API. Check the address, and any \
                 proxy or load balancer in front of it",
                self.server, self.code,
            ),
        }
    }
}

impl Cause {
    pub fn code(&self) -> Option<StatusCode> {
        self.rejection().map(|rejection| rejection.code)
    }

    pub(crate) fn rejection(&self) -> Option<&Rejection> {
        if let Self::Rejected(rejection) = self { Some(rejection) } else { None }
    }

    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Rejected(it) => {
                !it.is_permanent && matches!(it.code.as_u16(), 429 | 500 | 502..=504)
            }
            Self::Unreachable { .. } | Self::Interrupted { .. } => true,
            Self::BrokerLost | Self::Untrusted { .. } | Self::Invalid(_) => false,
        }
    }

    /// Whether the server may have acted on the request.
    pub(crate) fn may_have_applied(&self) -> bool {
        match self {
            Self::Rejected(it) => !it.is_permanent && it.code.is_server_error(),
            other => matches!(other, Self::Interrupted { .. } | Self::BrokerLost),
        }
    }
}

impl Error {
    pub fn invalid(action: &str, why: impl Display) -> Self {
        Self { action: action.to_owned(), cause: Cause::Invalid(why.to_string()), in_doubt: false }
    }

    /// A successful reply that cannot be parsed. The error does not quote it, as it
    /// may hold a token.
    pub fn garbled(action: &str) -> Self {
        let why = "the reply is not from the API. Check the address, and any proxy in front of it";
        Self::invalid(action, why)
    }

    /// Whether the API itself, and not a proxy in front of it, answered with this code.
    pub fn is(&self, code: StatusCode) -> bool {
        self.cause.rejection().is_some_and(|it| it.code == code && it.message.is_some())
    }

    pub fn is_transient(&self) -> bool {
        self.cause.is_transient()
    }

    /// The JSON body of the API's reply, or null.
    pub fn body(&self) -> &Value {
        self.cause.rejection().map_or(&Value::Null, |rejection| &rejection.body)
    }

    /// The outcome of a write that ended in this error.
    pub fn into_outcome<Receipt>(self) -> Outcome<Receipt> {
        if self.in_doubt {
            Outcome::FailedPartway(Failure::new(format!("{self} It is safe to run again.")))
        } else {
            Outcome::Failed(self.into())
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        if error.is_transient() { Self::transient(message) } else { Self::new(message) }
    }
}
