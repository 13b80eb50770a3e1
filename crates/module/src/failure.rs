use std::{fmt::Display, time::Duration};

use crate::text;

/// Why a run cannot go on, in words for the user: the object, the cause and the next step.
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
    pub fn if_any(faults: Vec<impl Display>) -> Result<(), Self> {
        if faults.is_empty() { Ok(()) } else { Err(Self::new(text::lines(faults))) }
    }

    /// An outage, such as a server restarting. It does not end a wait that is under way.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), persistence: Persistence::Transient }
    }

    /// For a read that caught the server between two of its own steps. The driver observes again
    /// for up to `grace` before the task fails, in check mode too.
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
