//! One object of a batch, and how far the run has got with it.

use std::{rc::Rc, time::Duration};

use slipway_kubernetes::client::{
    Document, Key, Reason, Receipt, Refusal, Reply, Submission, Verb,
};
use slipway_module::Verdict;

use crate::{intent::Skip, target::Target};

pub(crate) struct Entry {
    pub(super) tag: usize,
    pub(crate) target: Rc<Target>,
    /// After a write, this is read only if the task waits or the reply is not the object.
    pub(crate) stored: Option<Rc<Document>>,
    pub(crate) progress: Progress,
    pub(super) receipt: Option<Rc<Receipt>>,
    /// The server's warnings, such as about an unknown field.
    pub(super) warnings: Vec<String>,
    /// Whether the object changed between its read and its dry run.
    pub(super) is_stale: bool,
    pub(super) verdict: Verdict,
    pub(super) waited: Duration,
}

pub(crate) enum Progress {
    /// Nothing is left to write.
    Done,
    Skipped(Skip),
    Due(Box<Due>),
    /// Something that an earlier task could create does not exist.
    Lacking(String),
    Refused(Refusal),
}

pub(crate) struct Due {
    pub(super) submission: Submission,
    pub(super) predicted: Rc<Reply>,
    /// Why the dry run failed. An earlier object may be the cure.
    pub(super) obstacle: Option<Refusal>,
    /// Whether it has to be tried again after the earlier objects are written.
    pub(super) is_postponed: bool,
    pub(super) data_loss: Option<String>,
}

impl Entry {
    pub(super) fn new(tag: usize, target: Rc<Target>, receipt: Option<Rc<Receipt>>) -> Self {
        let (progress, warnings) = match receipt.as_ref().and_then(|it| it.answer.as_ref()) {
            Some(Ok(reply)) => (Progress::Done, reply.warnings.clone()),
            // A ProjectRequest, for example, conflicts with the project that it once created.
            Some(Err(refusal)) if refusal.reason == Reason::Race => {
                (Progress::Done, vec![refusal.message.clone()])
            }
            Some(Err(refusal)) => (Progress::Refused(refusal.clone()), Vec::new()),
            None => (Progress::Done, Vec::new()),
        };
        let (verdict, waited) = (Verdict::Done, Duration::ZERO);
        Self {
            tag,
            target,
            stored: None,
            progress,
            receipt,
            warnings,
            is_stale: false,
            verdict,
            waited,
        }
    }

    /// True until the server has answered a write, or the object has turned out to be unreadable.
    pub(super) fn is_undecided(&self) -> bool {
        matches!(self.progress, Progress::Done)
            && self.receipt.as_ref().is_none_or(|it| it.answer.is_none())
    }

    pub(super) fn reply(&self) -> Option<&Reply> {
        self.receipt.as_ref()?.answer.as_ref()?.as_deref().ok()
    }

    /// The reply to a scaling is not the object.
    pub(super) fn lacks_result(&self) -> bool {
        self.receipt.as_ref().is_some_and(|it| it.submission.verb == Verb::Scale)
    }

    pub(super) fn key_to_read(&self) -> Option<Key> {
        let target = &self.target;
        if !target.is_served || target.kind.is_create_only || target.lacks_namespace() {
            return None;
        }
        if target.is_named {
            return Some(target.key.clone());
        }
        let name = self.reply()?.body["metadata"]["name"].as_str()?.to_owned();
        Some(Key { name, ..target.key.clone() })
    }

    /// The write that is due, or else the one that was sent.
    pub(crate) fn submission(&self) -> Option<&Submission> {
        self.due().map(|due| &due.submission).or_else(|| Some(&self.receipt.as_ref()?.submission))
    }

    pub(super) fn due(&self) -> Option<&Due> {
        if let Progress::Due(due) = &self.progress { Some(due) } else { None }
    }

    pub(super) fn due_mut(&mut self) -> Option<&mut Due> {
        if let Progress::Due(due) = &mut self.progress { Some(due) } else { None }
    }

    pub(crate) fn refuse(&mut self, why: String) {
        self.progress = Progress::Refused(Refusal::new(why));
    }

    /// After a lost reply, a JSON patch that would still change the object may have been applied.
    pub(super) fn refuse_to_repeat(&mut self) {
        let Some(lost) = self.receipt.clone().filter(|it| it.answer.is_none()) else { return };
        if !lost.submission.is_idempotent() && !matches!(self.progress, Progress::Done) {
            self.refuse(format!(
                "Cannot tell whether {} was changed, because the server's reply was lost. {}",
                self.target.subject(),
                lost.submission.advice_if_in_doubt(),
            ));
        }
    }
}
