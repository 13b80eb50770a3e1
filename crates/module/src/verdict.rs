use std::time::Duration;

/// Whether an object is usable. Each message is a whole sentence that names the object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Done,
    /// As usable as it can be at this point, and that is normal. The text goes into
    /// the result's `msg`.
    DoneWithNote(String),
    /// Usable, but not fully as requested. The text becomes a warning.
    DoneWithWarning(String),
    Pending(String),
    /// Fails the task once the failure has lasted for `grace`.
    Failed {
        why: String,
        grace: Duration,
    },
}

impl Verdict {
    /// A permanent failure, which gets no grace period.
    pub fn failed(why: String) -> Self {
        Self::Failed { why, grace: Duration::ZERO }
    }

    pub fn is_done(&self) -> bool {
        !matches!(self, Self::Pending(_) | Self::Failed { .. })
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Done => None,
            Self::DoneWithNote(why)
            | Self::DoneWithWarning(why)
            | Self::Pending(why)
            | Self::Failed { why, .. } => Some(why),
        }
    }
}
