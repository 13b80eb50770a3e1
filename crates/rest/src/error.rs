//! A request that failed: what it was for, why, and what to do about it.

use std::time::Duration;

use http::StatusCode;
use serde_json::Value;
use slipway_module::Failure;

#[derive(Clone, Debug, thiserror::Error)]
#[error("Cannot {action}: {cause}.")]
pub struct Error {
    pub(crate) action: String,
    pub(crate) cause: Cause,
    /// Some attempt may have been carried out although no reply said so.
    pub in_doubt: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Cause {
    /// `message` is missing when the reply came from something in front of the API.
    #[error("{}", message.clone().unwrap_or_else(|| format!("{server} answered {code}. Check the address, and any proxy in front of it")))]
    Rejected {
        server: String,
        code: StatusCode,
        message: Option<String>,
        body: Box<Value>,
        retry_after: Duration,
    },
    #[error("{server} cannot be reached: {why}. Check the address, and any proxy")]
    Unreachable { server: String, why: String },
    #[error("no whole reply came from {server}: {why}")]
    Interrupted { server: String, why: String },
    #[error("TLS with {server} failed: {why}. Check the address, and ca_cert")]
    Untrusted { server: String, why: String },
    /// The request could not be made, or its reply made no sense.
    #[error("{0}")]
    Unworkable(String),
}

impl Error {
    pub(crate) fn new(action: &str, cause: Cause) -> Self {
        Self { action: action.to_owned(), cause, in_doubt: false }
    }

    pub fn unworkable(action: &str, why: impl Into<String>) -> Self {
        Self::new(action, Cause::Unworkable(why.into()))
    }

    /// Whether the API itself answered with this code.
    pub fn is(&self, expected: StatusCode) -> bool {
        matches!(&self.cause, Cause::Rejected { code, message: Some(_), .. } if *code == expected)
    }

    /// What the API answered, or null.
    pub fn body(&self) -> &Value {
        if let Cause::Rejected { body, .. } = &self.cause { body } else { &Value::Null }
    }
}

impl Cause {
    pub(crate) fn code(&self) -> Option<u16> {
        if let Self::Rejected { code, .. } = self { Some(code.as_u16()) } else { None }
    }

    pub(crate) fn retry_after(&self) -> Duration {
        if let Self::Rejected { retry_after, .. } = self { *retry_after } else { Duration::ZERO }
    }

    pub(crate) fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Interrupted { .. })
            || matches!(self.code(), Some(429 | 500 | 502..=504))
    }

    pub(crate) fn leaves_doubt(&self) -> bool {
        matches!(self, Self::Interrupted { .. }) || self.code() >= Some(500)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        if error.cause.is_transient() { Self::transient(message) } else { Self::new(message) }
    }
}
