use std::fmt::Display;

use crate::text;

/// Why a run cannot go on, in words for the user: the object, the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    transient: bool,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: false }
    }

    /// Fails with these sentences, if there are any.
    pub fn if_any(faults: Vec<impl Display>) -> Result<(), Self> {
        if faults.is_empty() { Ok(()) } else { Err(Self::new(text::lines(faults))) }
    }

    /// A failure that may pass by itself, such as a server restarting. A wait outlasts these.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: true }
    }

    pub fn is_transient(&self) -> bool {
        self.transient
    }
}
