//! The operations that this run has started. A cluster or a project takes one at a time.

use std::cell::RefCell;

use slipway_module::{Failure, StepId, Verdict};

use super::{Host, Operation, Reader};
use crate::{Plan, Step};

/// The receipt of a write that Google carries out in an operation.
pub(crate) struct Started {
    pub(super) action: String,
    /// The path of the cluster or project that it keeps busy.
    pub(super) queue: String,
    pub(super) host: Host,
    /// The operation's path.
    pub(super) path: String,
    /// As last read. Once it is done, it is not read again.
    pub(super) operation: RefCell<Operation>,
}

/// This run's operation on one cluster or project, if one is under way.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work(Option<Underway>);

#[derive(Clone, Debug)]
struct Underway {
    step: StepId,
    action: String,
    operation: Operation,
}

impl Work {
    pub(crate) fn operation(&self) -> Option<&Operation> {
        self.0.as_ref().map(|underway| &underway.operation)
    }

    pub(crate) fn assess(&self) -> Verdict {
        self.0.as_ref().map_or(Verdict::Done, |Underway { action, operation, .. }| {
            Verdict::Pending(format!("Google is working to {action} {}", operation.progress()))
        })
    }

    /// Leaves out the step that is under way, whose effect a read does not show yet.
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
    /// Fails if this run's operation has. Call it before reading the resource, or the operation
    /// could end between the two reads and the step be planned again.
    pub(crate) fn work(&self, queue: &str) -> Result<Work, Failure> {
        let Some((step, started)) = self.ledger.latest(|started| started.queue == queue) else {
            return Ok(Work::default());
        };
        let Started { action, host, path, operation, .. } = &*started;
        if !operation.borrow().is_done() {
            operation.replace(self.get(*host, format!("follow the request to {action}"), path)?);
        }
        let operation = operation.borrow().clone();
        if !operation.is_done() {
            return Ok(Work(Some(Underway { step, action: action.clone(), operation })));
        }
        operation.failure().map_or(Ok(Work::default()), |why| {
            let name = &operation.name;
            Err(Failure::new(format!(
                "Cannot {action}: {why} ({name}). Mend the cause, and run again."
            )))
        })
    }
}
