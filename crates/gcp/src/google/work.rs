//! What this run has set going, and what it has been refused for now.
//!
//! A cluster or a project takes one operation at a time, so that is kept by its path.

use std::collections::{HashMap, HashSet};

use slipway_module::{Failure, Verdict};
use slipway_rest::Holds;

use super::{Host, Operation, Reader};
use crate::{Plan, Step};

#[derive(Default)]
pub(super) struct Ledger {
    started: HashMap<String, Started>,
    pub(super) holds: Holds,
    /// The operations that have been listed. A lost reply's is none of them.
    seen: HashSet<String>,
}

#[derive(Clone)]
pub(super) struct Started {
    pub(super) action: String,
    pub(super) host: Host,
    pub(super) path: String,
    pub(super) operation: Operation,
}

impl Ledger {
    pub(super) fn start(&mut self, queue: &str, started: Started) {
        self.seen.insert(started.operation.name.clone());
        self.started.insert(queue.to_owned(), started);
    }

    pub(super) fn note_seen(&mut self, operations: &[Operation]) {
        self.seen.extend(operations.iter().map(|operation| operation.name.clone()));
    }

    pub(super) fn seen(&self) -> HashSet<String> {
        self.seen.clone()
    }
}

/// Where this run stands with one cluster or project.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    /// The write that is being carried out, by its request's action.
    underway: Option<(String, Operation)>,
    holds: Holds,
}

impl Work {
    pub(crate) fn operation(&self) -> Option<&Operation> {
        self.underway.as_ref().map(|(_, operation)| operation)
    }

    pub(crate) fn assess(&self) -> Verdict {
        self.underway.as_ref().map_or(Verdict::Done, |(action, operation)| {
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
        if let Some((action, _)) = &self.underway {
            steps.retain(|step| step.action.request.action != *action);
        }
        for step in &mut steps {
            step.held_by.extend(self.holds.of(&step.action.request.action));
        }
        let own = [self.assess()].into_iter();
        plan.queue(&own.chain(obstacles).collect::<Vec<_>>(), steps);
    }
}

impl Reader {
    /// Fails if this run's operation has. Ask before reading the resource, or the operation could
    /// end between the two and the step be planned again.
    pub(crate) fn work(&self, queue: &str) -> Result<Work, Failure> {
        let idle = Work { underway: None, holds: self.ledger.borrow().holds.clone() };
        let started = self.ledger.borrow().started.get(queue).cloned();
        let Some(Started { action, host, path, mut operation }) = started else {
            return Ok(idle);
        };
        if !operation.is_done() {
            operation = self.get(host, format!("follow the request to {action}"), &path)?;
        }
        if !operation.is_done() {
            return Ok(Work { underway: Some((action, operation)), ..idle });
        }
        if let Some(why) = operation.failure() {
            let name = operation.name;
            return Err(Failure::new(format!(
                "Cannot {action}: {why} ({name}). Mend the cause, and run again."
            )));
        }
        self.ledger.borrow_mut().started.remove(queue);
        Ok(idle)
    }
}
