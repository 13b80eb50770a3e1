use std::{fmt::Display, time::Duration};

use crate::text;

/// Why a run cannot continue. The message tells the user the object, the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    persistence: Persistence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Persistence {
    Permanent,
    Transient,
    Unsettled(Duration),
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), persistence: Persistence::Permanent }
    }

    /// Fails with these sentences, if there are any.
    pub fn if_any(errors: Vec<impl Display>) -> Result<(), Self> {
        if errors.is_empty() { Ok(()) } else { Err(Self::new(text::lines(errors))) }
    }

    /// An outage, such as a server restart. A wait that is in progress continues through it.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), persistence: Persistence::Transient }
    }

    /// A read that caught the server in an intermediate state. The driver retries the observation
    /// for up to `grace` before the task fails, also in check mode.
    pub fn unsettled(message: impl Into<String>, grace: Duration) -> Self {
        Self { message: message.into(), persistence: Persistence::Unsettled(grace) }
    }

    pub fn is_transient(&self) -> bool {
        self.persistence == Persistence::Transient
    }

    pub fn is_unsettled(&self) -> bool {
        self.grace().is_some()
    }

    pub(crate) fn grace(&self) -> Option<Duration> {
        if let Persistence::Unsettled(grace) = self.persistence { Some(grace) } else { None }
    }
}
