//! What an outside system's client supplies.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Failure, Ledger, Verdict, schema::Format};

/// A connection to an outside system, shared by a family of modules.
pub trait Api: Sized {
    /// The action group, for `module_defaults`. It also names the family's doc fragment.
    const GROUP: &'static str;
    /// The string formats that this family's schemas name.
    const FORMATS: &'static [Format];

    /// The connection options, which every module of the family takes beside its own.
    type Options: DeserializeOwned + JsonSchema;
    /// The half of the client that cannot write.
    type Reader;
    /// What the reader needs to know of a write that the server is still carrying out.
    type Receipt;

    fn connect(options: Self::Options, ledger: Ledger<Self::Receipt>) -> Result<Self, Failure>;

    fn reader(&self) -> &Self::Reader;

    /// `None` if the server cannot report changes. The driver then polls.
    fn watch(&mut self) -> Option<&mut dyn Watch> {
        None
    }

    /// Makes the next observation read everything from the server.
    fn clear_cache(&mut self) {}
}

pub trait Watch {
    /// Blocks for at most `limit`, and says whether it is worth observing again.
    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure>;
}

/// A write, complete in itself: applying it needs no arguments.
pub trait Action<A: Api>: Sized {
    fn apply(&self, api: &mut A) -> Outcome<A::Receipt>;

    /// Applies actions that do not depend on each other, and returns their outcomes in order. None
    /// is started after one has failed. An API may override this to have several in flight.
    fn apply_all(batch: &[Self], api: &mut A) -> Vec<Outcome<A::Receipt>> {
        let mut outcomes: Vec<Outcome<A::Receipt>> = Vec::new();
        for action in batch {
            if outcomes.last().is_some_and(Outcome::is_failure) {
                break;
            }
            outcomes.push(action.apply(api));
        }
        outcomes
    }
}

#[derive(Debug)]
pub enum Outcome<Receipt = ()> {
    /// The write is done, and the next read shows it.
    Applied,
    /// The server took the write, and a read may be slow to show it.
    Accepted {
        receipt: Option<Receipt>,
        /// If the same step is planned again, it is held with this verdict and not sent.
        until_shown: Option<Verdict>,
    },
    /// The server refused the write for now. It is sent again after a pause, for as long as the
    /// verdict allows.
    Deferred {
        verdict: Verdict,
        /// The obstacle may be an earlier attempt of this write, whose reply was lost.
        may_have_applied: bool,
    },
    /// Someone else changed the object first and nothing was written: observe and plan again.
    Raced,
    /// Nothing was written.
    Failed(Failure),
    /// Something was written, or may have been.
    FailedPartway(Failure),
}

impl<Receipt> Outcome<Receipt> {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::FailedPartway(_))
    }
}
