//! What an outside system's client supplies.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Failure, schema::Format};

/// A connection to an outside system, shared by a family of modules.
pub trait Api: Sized {
    /// The action group, for `module_defaults`.
    const GROUP: &'static str;
    /// The string formats that this family's schemas name.
    const FORMATS: &'static [Format];

    /// The connection options, which every module of the family takes beside its own.
    type Options: DeserializeOwned + JsonSchema;
    /// The half that cannot write. It must show the effect of this run's own writes, even where
    /// the server is slow to, or the next plan would repeat them.
    type Reader;

    fn connect(options: Self::Options) -> Result<Self, Failure>;

    fn reader(&self) -> &Self::Reader;

    /// Blocks for at most `limit`, and says whether it is worth observing again.
    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure>;

    /// Makes the next observation read everything from the server.
    fn forget(&mut self) {}

    /// What the server has warned about.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A write, complete in itself: applying it needs no arguments.
pub trait Action<A>: Sized {
    /// Applies actions that do not depend on each other, in any order or side by side. Returns
    /// their outcomes in the order given, leaving out a tail that a failure kept from starting.
    fn apply(batch: &[Self], api: &mut A) -> Vec<Outcome>;
}

#[derive(Debug)]
pub enum Outcome {
    Applied,
    /// Someone else changed the object first and nothing was written: observe and plan again.
    Raced,
    /// Nothing was written.
    Failed(Failure),
    /// Something was written, or may have been.
    FailedPartway(Failure),
}
