//! The record of what a run has done so far, from which the result for Ansible is built.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Change, Failure, Step, Verdict, secret, step::Visibility, text, warnings};

/// The changes that were made or, in check mode, that would be made.
#[derive(Debug, Default)]
pub struct Changes {
    in_order: Vec<Change>,
    subjects: HashSet<String>,
    pub(crate) are_predicted: bool,
    /// Whether the user asked for a diff.
    pub are_shown: bool,
}

impl Changes {
    pub fn touch(&self, subject: &str) -> bool {
        self.subjects.contains(subject)
    }

    /// Whether check mode has skipped a step that would have changed the object.
    pub fn predict(&self, subject: &str) -> bool {
        self.are_predicted && self.touch(subject)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.in_order.is_empty()
    }

    fn record(&mut self, change: Change) {
        self.subjects.insert(change.subject.clone());
        self.in_order.push(change);
    }

    /// A single object for one change, as most modules return, or a list for several changes.
    fn into_diff(self) -> Option<Value> {
        let entry = |Change { subject, before, after }| {
            json!({
                "before_header": subject, "before": before,
                "after_header": subject, "after": after,
            })
        };
        let mut entries: Vec<Value> = self.in_order.into_iter().map(entry).collect();
        if entries.len() > 1 { Some(entries.into()) } else { entries.pop() }
    }
}

/// Lives outside the code that can fail, so that a failure still reports what was written.
#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts about the run")]
pub(crate) struct Journal {
    pub(crate) changes: Changes,
    /// A step failed after it wrote something, or after it may have.
    pub(crate) failed_partway: bool,
    /// The latest writes included bookkeeping, so a failure at this point leaves a lock behind.
    pub(crate) may_hold_a_lock: bool,
    /// A step of [preparation](Step::as_preparation) was taken.
    pub(crate) has_prepared: bool,
    pub(crate) warnings: BTreeSet<String>,
    notes: Vec<String>,
    pub(crate) output_is_unmasked: bool,
    output: Map<String, Value>,
}

impl Journal {
    pub(crate) fn record<A>(&mut self, step: Step<A>) {
        if step.visibility == Visibility::Reported {
            self.changes.record(step.change);
            self.note(step.consequence);
        }
    }

    pub(crate) fn note(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Done => {}
            Verdict::DoneWithNote(note) => self.notes.push(note),
            Verdict::DoneWithWarning(why) | Verdict::Pending(why) | Verdict::Failed { why, .. } => {
                self.warnings.insert(why);
            }
        }
    }

    /// Whether the run may have left anything different, if it stops here.
    pub(crate) fn has_written(&self) -> bool {
        self.failed_partway || self.may_hold_a_lock || self.has_prepared || !self.changes.is_empty()
    }

    pub(crate) fn set_output(&mut self, output: impl Serialize) {
        if let Value::Object(output) = json!(output) {
            self.output = output;
        }
    }

    pub(crate) fn into_result(mut self, ending: Result<(), Failure>) -> Value {
        let changed = if ending.is_err() { self.has_written() } else { !self.changes.is_empty() };
        let mut result = json!({"changed": changed});
        if let Err(failure) = ending {
            result["failed"] = true.into();
            result["msg"] = shortened(printable(&failure.to_string())).into();
        } else if !self.notes.is_empty() {
            result["msg"] = text::lines(self.notes).into();
        }
        if self.changes.are_shown
            && let Some(diff) = self.changes.into_diff()
        {
            result["diff"] = diff;
        }
        self.warnings.extend(warnings::take());
        if !self.warnings.is_empty() {
            result["warnings"] = self.warnings.iter().map(|it| text::one_line(it)).collect();
        }
        secret::redact_all(&mut result);
        for (name, mut value) in self.output {
            if !self.output_is_unmasked {
                secret::redact_all(&mut value);
            }
            result[name] = value;
        }
        result
    }
}

/// Removes control characters, except the newlines between sentences.
fn printable(message: &str) -> String {
    let mut message = message.to_owned();
    // Redact first, because a secret may span lines.
    secret::redact(&mut message);
    message.lines().map(text::one_line).collect::<Vec<_>>().join("\n")
}

/// A message may quote a value of any size. Redact before truncating, or half a secret could show.
fn shortened(mut message: String) -> String {
    const MAX_LENGTH: usize = 20_000;
    secret::redact(&mut message);
    if message.len() > MAX_LENGTH {
        message.truncate(message.floor_char_boundary(MAX_LENGTH));
        message.push_str("...");
    }
    message
}
