//! The verdict on each entry that has nothing left to write.

use std::time::Duration;

use slipway_kubernetes::{
    client::{Document, Object, Reader},
    manage::still_terminating,
    readiness,
};
use slipway_module::{Failure, Verdict, WaitPolicy, clock};

use super::{Batch, Entry, Progress, Tolerance};
use crate::target::{CRD, JOB};

/// Even without `wait`, a task waits for a new kind to be served, and for an old object to go.
const MIN_TIMEOUT_WITHOUT_WAIT: Duration = Duration::from_mins(1);
/// Lets an entry's own timeout come before the driver's, which would fail the task.
const MARGIN: Duration = Duration::from_secs(5);

impl Batch<'_> {
    pub(crate) fn wait_policy(&self) -> WaitPolicy {
        let margin = if self.tolerance == Tolerance::None { Duration::ZERO } else { MARGIN };
        WaitPolicy { until_usable: true, timeout: self.timeout() + margin }
    }

    fn timeout(&self) -> Duration {
        let shortest = if self.wait.wait { Duration::ZERO } else { MIN_TIMEOUT_WITHOUT_WAIT };
        self.wait.timeout().max(shortest)
    }

    pub(super) fn waits_for(&self, entry: &Entry) -> bool {
        // The next task starts within milliseconds, and may use the new kind.
        let is_new_kind =
            entry.target.kind.id() == CRD && entry.receipt.is_some() && !self.intent.removes();
        matches!(entry.progress, Progress::Done)
            && !entry.target.kind.is_create_only
            && (self.wait.wait && self.intent.awaits(&entry.target) || is_new_kind)
    }

    pub(super) fn assess(&self, reader: &Reader, entries: &mut [Entry]) -> Result<(), Failure> {
        let mut awaited: Vec<&mut Entry> =
            entries.iter_mut().filter(|it| self.waits_for(it)).collect();
        // A task that changes an object during its deletion does not expect it to become ready.
        awaited.retain(|it| self.intent.removes() || !self.was_terminating(it));
        let objects: Vec<&Document> =
            awaited.iter().filter_map(|it| it.stored.as_deref()).collect();
        let mut verdicts = if self.intent.removes() {
            readiness::assess(reader, &objects, self.assess_claims)?
        } else {
            self.wait.assess(reader, &objects, self.assess_claims)?
        }
        .into_iter();
        for entry in awaited {
            let verdict = entry.stored.as_ref().and_then(|_| verdicts.next());
            entry.verdict = match (verdict, self.intent.removes()) {
                (Some(pending @ Verdict::Pending(_)), true) => pending,
                (Some(_), true) => {
                    Verdict::Pending(format!("The {} still exists.", entry.target.subject()))
                }
                (None, true) => Verdict::Done,
                (verdict, false) => self.remembered(entry, verdict),
            };
        }
        for entry in &mut *entries {
            let is_recreation = entry.due().is_some_and(|due| due.submission.base.is_none());
            if let Some(old) =
                entry.stored.as_deref().filter(|it| is_recreation && it.is_terminating())
            {
                entry.verdict = Verdict::Pending(format!(
                    "{} It is created again once it is gone. To change it instead, set state: patched.",
                    still_terminating(old),
                ));
            }
        }
        self.give_up_on_overdue(reader, entries);
        Ok(())
    }

    /// A Job's outcome stands after `ttlSecondsAfterFinished` has deleted the Job.
    fn remembered(&self, entry: &Entry, current: Option<Verdict>) -> Verdict {
        let mut outcomes = self.memory.outcomes.borrow_mut();
        let is_job = entry.target.kind.id() == JOB;
        if let Some(verdict) = current {
            if is_job && !matches!(verdict, Verdict::Pending(_)) {
                outcomes.insert(entry.tag, verdict.clone());
            }
            return verdict;
        }
        outcomes.get(&entry.tag).cloned().unwrap_or_else(|| {
            let advice =
                if is_job { " If it has ttlSecondsAfterFinished, raise that." } else { "" };
            let subject = entry.target.subject();
            Verdict::failed(format!(
                "The {subject} was deleted while the task waited for it.{advice}"
            ))
        })
    }

    fn was_terminating(&self, entry: &Entry) -> bool {
        let settled = self.memory.settled.borrow();
        let written_to = entry.receipt.as_ref().map(|it| &it.submission.base);
        let before = written_to.or(settled.get(&entry.tag)).unwrap_or(&entry.stored);
        before.as_ref().is_some_and(|it| it.is_terminating())
    }

    /// An entry's wait starts at the last write up to it.
    fn give_up_on_overdue(&self, reader: &Reader, entries: &mut [Entry]) {
        let mut started = self.memory.started;
        for index in self.write_order(entries) {
            let entry = &mut entries[index];
            started = entry.receipt.as_ref().map_or(started, |it| started.max(it.at));
            entry.waited = clock::since(started);
            let tolerated = self.tolerance != Tolerance::None && !entry.verdict.is_done();
            let Some(why) = entry.verdict.reason().filter(|_| tolerated).map(str::to_owned) else {
                continue;
            };
            if matches!(entry.verdict, Verdict::Failed { grace, .. } if entry.waited >= grace) {
                entry.refuse(why);
                entry.verdict = Verdict::Done;
            } else if entry.waited >= self.timeout() {
                entry.refuse(format!(
                    "Stopped waiting after {} s (wait_timeout). {why}",
                    self.timeout().as_secs()
                ));
                entry.verdict = Verdict::Done;
            } else {
                reader.keep_observing();
                entry.verdict = Verdict::Pending(why);
            }
        }
    }
}
