//! The steps and verdicts that the driver gets from a batch's entries.

use serde_json::{Value, json};
use slipway_kubernetes::client::{Reason, Refusal, Submission};
use slipway_module::{Change, Plan, Step, Verdict};

use super::{
    Batch, Tolerance,
    entry::{Due, Entry, Progress},
};
use crate::{display, intent::Skip};

impl Batch<'_> {
    pub(crate) fn plan(&self, entries: &[Entry]) -> Plan<Submission> {
        let mut plan = Plan::default();
        let mut failures = Vec::new();
        for group in self.groups(entries, &self.write_order(entries)) {
            let group = group.iter().map(|index| &entries[*index]);
            group.clone().for_each(|entry| self.plan_entry(entry, &mut plan));
            let verdicts = group.clone().map(|entry| entry.verdict.clone());
            failures.extend(verdicts.filter(|it| matches!(it, Verdict::Failed { .. })));
            let gates = group.filter(|entry| self.is_gate(entry));
            if gates.clone().any(|entry| entry.due().is_some()) {
                plan.next_stage();
            }
            // An earlier failure, such as a claim that cannot bind, is often why a gate stays shut.
            if gates.clone().any(|entry| !entry.verdict.is_done()) {
                plan.hold_for(failures.drain(..));
            }
            plan.hold_for(gates.map(|entry| entry.verdict.clone()));
        }
        plan
    }

    pub(crate) fn verdicts(entries: &[Entry]) -> Vec<Verdict> {
        entries.iter().map(|entry| entry.verdict.clone()).collect()
    }

    fn plan_entry(&self, entry: &Entry, plan: &mut Plan<Submission>) {
        for warning in &entry.warnings {
            plan.warn(format!("The API server warns about {}: {warning}", entry.target.subject()));
        }
        match &entry.progress {
            Progress::Skipped(Skip::WithWarning(why)) => plan.warn(why.clone()),
            Progress::Lacking(what) if self.tolerance == Tolerance::None => {
                plan.needs(what.clone());
            }
            Progress::Refused(refusal) if !self.tolerates(refusal) => {
                plan.refuse(refusal.message.clone());
            }
            Progress::Due(due) => self.plan_write(entry, due, plan),
            _ => {}
        }
    }

    fn tolerates(&self, refusal: &Refusal) -> bool {
        match self.tolerance {
            Tolerance::None => false,
            Tolerance::AllButMalformed => refusal.reason != Reason::Malformed,
            Tolerance::All => true,
        }
    }

    fn plan_write(&self, entry: &Entry, due: &Due, plan: &mut Plan<Submission>) {
        if let Some(obstacle) = &due.obstacle {
            plan.needs(obstacle.message.clone());
        }
        if due.is_postponed {
            plan.next_stage();
        }
        // It is pending while an object of that name is still being deleted.
        plan.hold_for([entry.verdict.clone()]);
        let submission = Submission {
            may_be_refused: self.tolerance != Tolerance::None,
            ..due.submission.clone()
        };
        let step = Step::new(self.change(&due.submission, &due.predicted.body), submission);
        let consequence = due.data_loss.clone().map_or(Verdict::Done, Verdict::DoneWithWarning);
        plan.push(step.for_part(entry.tag.to_string()).with_consequence(consequence));
    }

    /// A new object is shown as it is sent, because the server's additions differ at each try.
    pub(super) fn change(&self, submission: &Submission, after: &Value) -> Change {
        let mut subject = submission.kind.subject(&submission.key);
        if submission.generates_name() {
            // Otherwise equal definitions would count as one change that keeps being undone.
            subject = format!("{subject} (object {})", submission.tag + 1);
        }
        let (before, after) = match &submission.base {
            _ if submission.is_deletion() => return Change::deletion(subject),
            Some(base) => display::difference(base.json(), after, submission.kind, self.hidden),
            None => display::difference(&json!({}), &submission.body, submission.kind, self.hidden),
        };
        Change { subject, before, after }
    }
}
