//! What a module supplies.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use super::Verifier;
use crate::{Action, Api, Changes, Failure, Plan, Verdict};

/// A module's arguments, less those of the connection. The struct's doc comment describes the
/// module, and its fields' doc comments the options.
pub trait Module: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    /// Example tasks, in YAML.
    const EXAMPLES: &'static str;
    /// Whether its return values are the arguments of later tasks. Those are not masked, since the
    /// masks would be written to the server.
    const RETURNS_ARGUMENTS: bool = false;

    /// Finds the faults that the schema cannot express. It runs before any connection is made.
    fn check(&self) -> Result<(), Failure> {
        Ok(())
    }
}

/// A module that only reads.
pub trait Query {
    type Api: Api;
    type Output: Serialize + JsonSchema;

    fn observe(&self, reader: &<Self::Api as Api>::Reader) -> Result<Self::Output, Failure>;
}

/// A module that brings something to a wanted state. Only `observe` and the actions do I/O.
pub trait Resource {
    type Api: Api;
    type Output: Serialize + JsonSchema;
    type Observed;
    type Action: Action<Self::Api>;

    /// Whether `report` gives the arguments' values only where [`Changes::predict`] says so. If
    /// not, a run that fails with steps still to take has no return values: they would be untrue.
    const REPORTS_WHAT_IS_STORED: bool = false;

    fn observe(&self, reader: &<Self::Api as Api>::Reader) -> Result<Self::Observed, Failure>;

    /// Every step from here to the wanted state, or the reasons not to start.
    fn plan(&self, observed: &Self::Observed) -> Plan<Self::Action>;

    /// Whether each object is usable yet. Asked only when the plan is empty.
    fn assess(&self, observed: &Self::Observed) -> Vec<Verdict>;

    /// The module's return values. In check mode the steps have not been taken, so they are what
    /// the arguments ask for.
    fn report(&self, observed: &Self::Observed, changes: &Changes) -> Self::Output;

    fn wait_policy(&self) -> WaitPolicy;

    /// Proves the result by using it, once it is usable. Check mode leaves this out.
    fn verify(&self, _: &Self::Observed, _: &mut Verifier<'_, Self::Api>) -> Result<(), Failure> {
        Ok(())
    }
}

/// How long a run may wait.
#[derive(Clone, Copy, Debug)]
pub struct WaitPolicy {
    /// Whether to wait for the result to be usable. A held step is waited for regardless.
    pub until_usable: bool,
    pub timeout: Duration,
}
