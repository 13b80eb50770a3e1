//! Tracks the operations that this run has started. A cluster or project accepts one at a time.

use std::cell::RefCell;

use slipway_module::{Failure, StepId, Verdict};

use super::{Host, Operation, Reader};
use crate::{Plan, Step};

/// The receipt of a write that Google carries out in an operation.
pub(crate) struct StartedOperation {
    pub(super) action: String,
    /// The path of the cluster or project that the operation keeps busy.
    pub(super) queue: String,
    pub(super) host: Host,
    /// The operation's path.
    pub(super) path: String,
    /// The operation as it was last read. A finished operation is not read again.
    pub(super) operation: RefCell<Operation>,
}

/// This run's operation on one cluster or project, if one is in progress.
#[derive(Clone, Debug, Default)]
pub(crate) struct OwnOperation(Option<Underway>);

#[derive(Clone, Debug)]
struct Underway {
    step: StepId,
    action: String,
    operation: Operation,
}

impl OwnOperation {
    pub(crate) fn operation(&self) -> Option<&Operation> {
        self.0.as_ref().map(|underway| &underway.operation)
    }

    pub(crate) fn assess(&self) -> Verdict {
        self.0.as_ref().map_or(Verdict::Done, |Underway { action, operation, .. }| {
            Verdict::Pending(format!("Google is working to {action} {}", operation.progress()))
        })
    }

    /// Queues the steps, except the one in progress: reads do not show its effect yet, so it was
    /// planned again.
    pub(crate) fn queue(
        &self,
        plan: &mut Plan,
        obstacles: impl IntoIterator<Item = Verdict>,
        mut steps: Vec<Step>,
    ) {
        if let Some(underway) = &self.0 {
            steps.retain(|step| step.id() != underway.step);
        }
        let own = [self.assess()].into_iter();
        plan.queue(&own.chain(obstacles).collect::<Vec<_>>(), steps);
    }
}

impl Reader {
    /// Fails if this run's operation has failed. Call this before reading the resource. Otherwise
    /// the operation could finish between the two reads, and its step would be planned again.
    pub(crate) fn own_operation(&self, queue: &str) -> Result<OwnOperation, Failure> {
        let Some((step, started)) = self.ledger.latest(|started| started.queue == queue) else {
            return Ok(OwnOperation::default());
        };
        let StartedOperation { action, host, path, operation, .. } = &*started;
        if !operation.borrow().is_done() {
            operation.replace(self.get(*host, format!("follow the request to {action}"), path)?);
        }
        let operation = operation.borrow().clone();
        if !operation.is_done() {
            return Ok(OwnOperation(Some(Underway { step, action: action.clone(), operation })));
        }
        operation.failure().map_or(Ok(OwnOperation::default()), |why| {
            let name = &operation.name;
            Err(Failure::new(format!(
                "Cannot {action}: {why} ({name}). Fix the cause, and run again."
            )))
        })
    }
}
