//! The traits that a module implements.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use super::Aside;
use crate::{Action, Api, Changes, Failure, Plan, Verdict};

/// A module's arguments, without the connection options. The struct's doc comment documents the
/// module, and each field's doc comment documents an option.
pub trait Module: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    /// Example tasks, in YAML.
    const EXAMPLES: &'static str;
    /// Whether later tasks use the return values as arguments. Such values are not searched for
    /// secrets, because the masks would then be written to the server.
    const RETURNS_ARGUMENTS: bool = false;

    /// Validates what the schema cannot express. Runs before any connection is made.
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

/// A module that brings something to a desired state. Only `observe` and the actions do I/O.
pub trait Resource {
    type Api: Api;
    type Output: Serialize + JsonSchema;
    type Observed;
    type Action: Action<Self::Api>;

    /// Whether `report` returns stored values, except where [`Changes::predict`] is true. If it
    /// returns the requested values instead, a run that fails with steps left has no return values,
    /// because they would be wrong.
    const REPORTS_WHAT_IS_STORED: bool = false;
    /// False for a module that never plans a step, and is a resource only in order to wait.
    const WRITES: bool = true;
    /// Whether the timeout and the limit on rounds start again after each round of writes. It suits
    /// a module that has any number of stages, and never plans a step again once it is taken.
    const TIMES_EACH_STAGE: bool = false;

    fn observe(&self, reader: &<Self::Api as Api>::Reader) -> Result<Self::Observed, Failure>;

    /// Returns every step needed to reach the desired state, or the reasons not to start.
    fn plan(&self, observed: &Self::Observed) -> Plan<Self::Action>;

    /// Whether each object is usable yet. Called only when the plan is empty.
    fn assess(&self, observed: &Self::Observed) -> Vec<Verdict>;

    /// The module's return values. In check mode no step has been applied, so these are the values
    /// that the arguments request.
    fn report(&self, observed: &Self::Observed, changes: &Changes) -> Self::Output;

    fn wait_policy(&self) -> WaitPolicy;

    /// Tests the result by using it, once it is usable. Check mode skips this.
    fn verify(&self, _: &Self::Observed, _: &mut Aside<'_, Self::Api>) -> Result<(), Failure> {
        Ok(())
    }

    /// Undoes what must not outlast a failed run, such as a stopped workload. It is called only if
    /// the run wrote something. Returns sentences that say how things were left.
    fn wind_back(&self, _: &mut Aside<'_, Self::Api>) -> Vec<String> {
        Vec::new()
    }
}

/// How long a run may wait.
#[derive(Clone, Copy, Debug)]
pub struct WaitPolicy {
    /// Whether to wait for the result to be usable. The driver always waits for a held step.
    pub until_usable: bool,
    pub timeout: Duration,
}
