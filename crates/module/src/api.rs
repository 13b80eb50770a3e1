//! The traits that a client for an external API implements.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Failure, Ledger, Verdict, schema::Format};

/// A connection to an external API, shared by a family of modules.
pub trait Api: Sized {
    /// The action group, for `module_defaults`. It also names the family's doc fragment.
    const GROUP: &'static str;
    /// The custom string formats that this family's schemas use.
    const FORMATS: &'static [Format];

    /// The connection options, which every module of the family takes in addition to its own.
    type Options: DeserializeOwned + JsonSchema;
    /// The read-only half of the client.
    type Reader;
    /// What the reader needs to know about a write that the server is still processing.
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
    /// Blocks for at most `limit`. Returns whether the driver should observe again.
    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure>;
}

/// A self-contained write: applying it does not need the module's arguments.
pub trait Action<A: Api>: Sized {
    fn apply(&self, api: &mut A) -> Outcome<A::Receipt>;

    /// Applies independent actions and returns their outcomes in order. No action starts after one
    /// has failed. An API may override this to send several concurrently.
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
    /// The server accepted the write, but reads may not show it for a while.
    Accepted {
        receipt: Option<Receipt>,
        /// If the same step is planned again, it waits with this verdict instead of being resent.
        until_shown: Option<Verdict>,
    },
    /// The server refused the write temporarily. It is retried after a pause, for as
    /// long as the verdict allows.
    Deferred {
        verdict: Verdict,
        /// The refusal may be caused by an earlier attempt of this write whose reply was lost.
        may_have_applied: bool,
    },
    /// Nothing was changed, and the run goes on. The receipt tells the planner why.
    Unchanged(Receipt),
    /// Someone else changed the object first and nothing was written: observe and plan again.
    Raced,
    /// Nothing was written.
    Failed(Failure),
    /// The write failed after it changed something, or after it may have.
    FailedPartway(Failure),
}

impl<Receipt> Outcome<Receipt> {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::FailedPartway(_))
    }
}
