//! What this run has set going, and what it has been refused for now.
//!
//! A cluster or a project takes one operation at a time, so both are kept by its path.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use slipway_module::{Failure, Verdict};

use super::{Host, Operation, Reader};
use crate::{Plan, Step};

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// How often a write is tried within its grace.
const TRIES: u32 = 10;
/// How long a read of a project may lag behind a write that is done.
const LAG: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct Ledger {
    started: HashMap<String, Started>,
    /// Each holds its queue until the given time.
    rebuffs: HashMap<String, (Verdict, Instant)>,
    /// The operations that have been listed. A lost reply's is none of them.
    seen: HashSet<String>,
    /// The writes that were accepted and that reads may be slow to show, by their actions.
    lagging: HashSet<String>,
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

    pub(super) fn expect_lag(&mut self, action: &str) {
        self.lagging.insert(action.to_owned());
    }

    pub(super) fn rebuff(&mut self, queue: &str, verdict: Verdict) {
        let pause = match &verdict {
            Verdict::Failed { grace, .. } => *grace / TRIES,
            _ => SHORTEST_PAUSE,
        };
        self.rebuffs.insert(queue.to_owned(), (verdict, Instant::now() + pause));
    }

    pub(super) fn lift_rebuffs(&mut self) {
        self.rebuffs.retain(|_, (_, until)| Instant::now() < *until);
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
    rebuff: Option<Verdict>,
    lagging: HashSet<String>,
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
        for step in steps.iter_mut().filter(|it| self.lagging.contains(&it.action.request.action)) {
            let action = &step.action.request.action;
            let why = format!("Google took the request to {action}, but does not show its effect.");
            step.held_by.push(Verdict::Failed { why, grace: LAG });
        }
        let own = [self.assess()].into_iter().chain(self.rebuff.clone());
        plan.queue(&own.chain(obstacles).collect::<Vec<_>>(), steps);
    }
}

impl Reader {
    /// Fails if this run's operation has. Ask before reading the resource, or the operation could
    /// end between the two and the step be planned again.
    pub(crate) fn work(&self, queue: &str) -> Result<Work, Failure> {
        let rebuff = self.ledger.borrow().rebuffs.get(queue).map(|(verdict, _)| verdict.clone());
        let idle = Work { underway: None, rebuff, lagging: self.ledger.borrow().lagging.clone() };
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
