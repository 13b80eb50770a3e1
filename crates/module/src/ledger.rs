//! The run's record of its steps: what it has sent, and what it must not send yet.
//!
//! Only the driver writes to the ledger. An API's reader may look at the receipts.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::Rc,
    time::{Duration, Instant},
};

use crate::{Step, StepId, Verdict, clock};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(15);

pub struct Ledger<Receipt>(Rc<RefCell<Entries<Receipt>>>);

struct Entries<Receipt> {
    receipts: Vec<(StepId, Rc<Receipt>)>,
    holds: HashMap<StepId, Hold>,
    /// How long each deferred step was last paused.
    pauses: HashMap<StepId, Duration>,
    /// When each delayed step of the latest plan becomes due.
    delays: HashMap<StepId, Instant>,
}

struct Hold {
    verdict: Verdict,
    until: Option<Instant>,
}

impl<Receipt> Default for Ledger<Receipt> {
    fn default() -> Self {
        let (receipts, holds, pauses, delays) = Default::default();
        Self(Rc::new(RefCell::new(Entries { receipts, holds, pauses, delays })))
    }
}

impl<Receipt> Clone for Ledger<Receipt> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Receipt> Ledger<Receipt> {
    /// The receipts of the writes that the server has accepted, oldest first.
    pub fn receipts(&self) -> Vec<Rc<Receipt>> {
        self.0.borrow().receipts.iter().map(|(_, receipt)| receipt.clone()).collect()
    }

    /// The latest receipt that matches the predicate, and the step that it belongs to.
    pub fn latest(&self, is_of_kind: impl Fn(&Receipt) -> bool) -> Option<(StepId, Rc<Receipt>)> {
        self.0.borrow().receipts.iter().rfind(|(_, receipt)| is_of_kind(receipt)).cloned()
    }

    pub(crate) fn accept(
        &self,
        id: StepId,
        receipt: Option<Receipt>,
        until_shown: Option<Verdict>,
    ) {
        let mut entries = self.0.borrow_mut();
        entries.receipts.extend(receipt.map(|receipt| (id.clone(), Rc::new(receipt))));
        entries.holds.extend(until_shown.map(|verdict| (id, Hold { verdict, until: None })));
    }

    /// Pauses the step, with exponential backoff.
    pub(crate) fn defer(&self, id: StepId, verdict: Verdict) {
        let mut entries = self.0.borrow_mut();
        let pause = entries.pauses.get(&id).map_or(FIRST_PAUSE, |last| MAX_PAUSE.min(*last * 2));
        entries.pauses.insert(id.clone(), pause);
        entries.holds.insert(id, Hold { verdict, until: Some(clock::now() + pause) });
    }

    /// Call only after a wait, so that the driver has seen each verdict and started
    /// its grace period.
    pub(crate) fn end_expired_pauses(&self) {
        let now = clock::now();
        self.0.borrow_mut().holds.retain(|_, hold| hold.until.is_none_or(|until| now < until));
    }

    /// Holds the steps that are due but must not be sent yet. Returns when the next delay ends.
    pub(crate) fn hold_back<A>(&self, steps: &mut [Step<A>]) -> Option<Instant> {
        let (mut entries, now) = (self.0.borrow_mut(), clock::now());
        // A delay restarts if its step is missing from a plan.
        let earlier = std::mem::take(&mut entries.delays);
        for step in steps.iter_mut().filter(|step| step.is_due()) {
            if entries.holds.is_empty() && step.delay.is_none() {
                continue;
            }
            let id = step.id();
            if let Some(hold) = entries.holds.get(&id) {
                step.held_by.push(hold.verdict.clone());
            } else if let Some(delay) = step.delay.take() {
                let due_at = earlier.get(&id).copied().unwrap_or(now + delay.length);
                step.held_by.extend((now < due_at).then_some(Verdict::Pending(delay.why)));
                entries.delays.insert(id, due_at);
            }
        }
        entries.delays.values().copied().filter(|due_at| now < *due_at).min()
    }
}
