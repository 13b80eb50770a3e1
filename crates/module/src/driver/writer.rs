//! Applies steps, records the outcome of each, and limits how many writes a run makes.

use std::{collections::HashMap, hash::BuildHasher};

use super::Session;
use crate::{
    Action, Api, Change, Failure, Outcome, Step, Verdict, crash, journal::Journal,
    step::Visibility, text,
};

/// The limit on rounds of writes with no wait between them. It is far above any module's number of
/// stages, to leave room for retries after lost races.
const MAX_ROUNDS: usize = 100;
/// How many times to make the same change before concluding that something keeps reverting it.
const MAX_REPEATS: usize = 3;

#[derive(Default)]
pub(super) struct Writer {
    rounds: usize,
    /// How many times each change was made, by its hash.
    times_made: HashMap<u64, usize>,
}

impl Writer {
    pub(super) fn reset_rounds(&mut self) {
        self.rounds = 0;
    }

    /// Returns whether the server accepted any of the steps.
    pub(super) fn take<A: Api, W: Action<A>>(
        &mut self,
        steps: Vec<Step<W>>,
        Session { api, ledger }: &mut Session<A>,
        journal: &mut Journal,
    ) -> Result<bool, Failure> {
        self.check_bounds(&steps)?;
        let (steps, actions): (Vec<_>, Vec<_>) = steps.into_iter().map(Step::split).unzip();
        // Print warnings before the write too, because a killed run returns no result.
        for step in &steps {
            if let Verdict::DoneWithWarning(warning) = &step.consequence {
                tracing::info!("warning: {warning}");
            }
        }
        let (mut failures, mut any_taken) = (Vec::new(), false);
        journal.may_hold_a_lock = false;
        crash::note_write();
        for (step, outcome) in steps.into_iter().zip(W::apply_all(&actions, api)) {
            let is_made = match outcome {
                Outcome::Applied => true,
                Outcome::Accepted { receipt, until_shown } => {
                    ledger.accept(step.id(), receipt, until_shown);
                    true
                }
                Outcome::Deferred { verdict, may_have_applied } => {
                    ledger.defer(step.id(), verdict);
                    may_have_applied && self.times_made(&step) == 0
                }
                Outcome::Unchanged(receipt) => {
                    ledger.accept(step.id(), Some(receipt), None);
                    false
                }
                Outcome::Raced => {
                    tracing::debug!("{} changed meanwhile", step.change.subject);
                    false
                }
                Outcome::Failed(failure) => {
                    failures.push(failure);
                    false
                }
                Outcome::FailedPartway(failure) => {
                    journal.failed_partway = true;
                    failures.push(failure);
                    false
                }
            };
            if is_made {
                any_taken = true;
                self.record(step, journal);
            }
        }
        Failure::if_any(failures).map(|()| any_taken)
    }

    fn check_bounds<W>(&mut self, steps: &[Step<W>]) -> Result<(), Failure> {
        self.rounds += 1;
        let is_undone =
            |step: &&Step<W>| self.rounds > MAX_ROUNDS || self.times_made(step) >= MAX_REPEATS;
        let undone = steps.iter().find(is_undone).map(|step| &step.change);
        undone.map_or(Ok(()), |Change { subject, after, .. }| {
            Err(Failure::new(format!(
                "The change to {subject} ({}) does not persist: something else keeps changing it. \
                 Look for a controller, a policy or another run that manages the same object.",
                text::all_of(after.keys()),
            )))
        })
    }

    fn times_made<W>(&self, step: &Step<W>) -> usize {
        self.times_made.get(&self.hash_of(step)).copied().unwrap_or(0)
    }

    fn hash_of<W>(&self, step: &Step<W>) -> u64 {
        self.times_made.hasher().hash_one((&step.change, &step.scope))
    }

    fn record(&mut self, step: Step<()>, journal: &mut Journal) {
        let times = self.times_made(&step) + 1;
        self.times_made.insert(self.hash_of(&step), times);
        journal.may_hold_a_lock |= step.visibility == Visibility::Bookkeeping;
        journal.has_prepared |= step.visibility == Visibility::Preparation;
        if times == 1 {
            journal.record(step);
        }
    }
}
