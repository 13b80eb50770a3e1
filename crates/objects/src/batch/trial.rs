//! Turns decisions into progress, by asking the server what each write would do.

use std::rc::Rc;

use http::StatusCode;
use serde_json::Value;
use slipway_kubernetes::client::{
    Answer, Key, Object, Reader, Reason, Refusal, Reply, Submission, Verb,
};
use slipway_module::{Failure, merge};

use super::entry::{Due, Entry, Progress};
use crate::{display::comparable, intent::Decision};

struct Trial<'a> {
    entry: &'a mut Entry,
    submission: Submission,
    /// In reverse order.
    alternatives: Vec<Submission>,
    /// The first refusal that is about the object, and not about the type of patch.
    refusal: Option<Refusal>,
}

pub(super) fn run(reader: &Reader, decisions: Vec<(&mut Entry, Decision)>) -> Result<(), Failure> {
    let mut trials: Vec<Trial<'_>> =
        decisions.into_iter().filter_map(|(entry, it)| start(entry, it)).collect();
    let mut refused = Vec::new();
    while !trials.is_empty() {
        let answers =
            reader.dry_run(&trials.iter().map(|it| &it.submission).collect::<Vec<_>>())?;
        for (mut trial, answer) in std::mem::take(&mut trials).into_iter().zip(answers) {
            match trial.take(answer) {
                Next::Nothing => {}
                Next::Alternative => trials.push(trial),
                Next::Refusal => refused.push(trial),
            }
        }
    }
    validate_elsewhere(reader, &mut refused)?;
    for Trial { entry, submission, refusal, .. } in refused {
        entry.progress = untried(submission, refusal);
    }
    Ok(())
}

fn start(entry: &mut Entry, decision: Decision) -> Option<Trial<'_>> {
    entry.progress = match decision {
        Decision::Keep => Progress::Done,
        Decision::Skip(skip) => Progress::Skipped(skip),
        Decision::Refuse(why) => Progress::Refused(Refusal::new(why)),
        Decision::Lack(what) => Progress::Lacking(what),
        Decision::Send(submission, body) => {
            due(*submission, Reply { body, warnings: Vec::new() }.into(), None)
        }
        Decision::Try(mut alternatives) => {
            alternatives.reverse();
            let submission = alternatives.pop()?;
            if !entry.target.is_served {
                untried(submission, Some(Refusal::new(entry.target.why_unserved())))
            } else if !submission.kind.honours_dry_run() {
                untried(submission, None)
            } else {
                return Some(Trial { entry, submission, alternatives, refusal: None });
            }
        }
    };
    None
}

enum Next {
    Nothing,
    Alternative,
    Refusal,
}

impl Trial<'_> {
    fn take(&mut self, answer: Answer) -> Next {
        let submission = self.submission.clone();
        let is_recreation = submission.base.is_none()
            && self.entry.stored.as_ref().is_some_and(|it| it.is_terminating());
        match answer {
            // The server checks the name last, so the object is valid.
            Ok(_) | Err(Refusal { reason: Reason::Race, .. }) if is_recreation => {
                self.entry.progress = untried(submission, None);
            }
            Ok(reply) => {
                self.entry.is_stale =
                    !submission.is_deletion() && reply.version() != submission.base_version();
                self.entry.warnings.clone_from(&reply.warnings);
                if has_effect(&submission, &reply.body, self.entry.is_stale) {
                    self.entry.progress = due(submission, reply, None);
                }
            }
            Err(refusal) if refusal.message.contains("does not support dry run") => {
                self.entry.progress = untried(submission, None);
            }
            Err(refusal) => {
                self.entry.is_stale = refusal.reason == Reason::Race;
                let is_about_type =
                    |it: &Refusal| it.code == Some(StatusCode::UNSUPPORTED_MEDIA_TYPE);
                if self.refusal.as_ref().is_none_or(is_about_type) {
                    self.refusal = Some(refusal);
                }
                let Some(next) = self.alternatives.pop() else { return Next::Refusal };
                self.submission = next;
                return Next::Alternative;
            }
        }
        Next::Nothing
    }
}

fn has_effect(submission: &Submission, predicted: &Value, is_stale: bool) -> bool {
    let Some(base) = submission.base.as_ref().filter(|_| !submission.is_deletion()) else {
        return true;
    };
    let [before, after] = [base.json(), predicted].map(|object| {
        let mut object = comparable(object.clone(), matches!(submission.verb, Verb::Apply { .. }));
        // A controller that keeps updating the status must not make the task report a change.
        if is_stale && let Some(members) = object.as_object_mut() {
            members.shift_remove("status");
        }
        object
    });
    before != after
}

/// The server does not validate an object whose namespace is missing. A dry run in `default` still
/// finds the faults that are the same everywhere.
fn validate_elsewhere(reader: &Reader, refused: &mut [Trial<'_>]) -> Result<(), Failure> {
    const ELSEWHERE: &str = "default";
    let mut homeless: Vec<_> = (refused.iter_mut())
        .filter(|it| {
            it.refusal.as_ref().is_some_and(|refusal| lacks_namespace(&it.submission, refusal))
        })
        .collect();
    let moved: Vec<Submission> = (homeless.iter())
        .map(|Trial { submission, .. }| {
            let mut body = Value::clone(&submission.body);
            body["metadata"]["namespace"] = ELSEWHERE.into();
            let key = Key::within(ELSEWHERE, &submission.key.name);
            Submission { key, body: body.into(), verb: Verb::Create, ..submission.clone() }
        })
        .collect();
    let answers = reader.dry_run(&moved.iter().collect::<Vec<_>>())?;
    for ((trial, moved), answer) in homeless.iter_mut().zip(&moved).zip(answers) {
        if let Some(mut refusal) = answer.err().filter(|it| it.reason == Reason::Malformed) {
            refusal.message = refusal.message.replacen(
                &moved.key.to_string(),
                &trial.submission.key.to_string(),
                1,
            );
            trial.refusal = Some(refusal);
        }
    }
    Ok(())
}

pub(super) fn lacks_namespace(submission: &Submission, refusal: &Refusal) -> bool {
    let namespace = submission.key.namespace.as_ref();
    submission.base.is_none()
        && namespace
            .is_some_and(|it| refusal.message.contains(&format!("namespaces \"{it}\" not found")))
}

/// Without the server's answer, the prediction is the task's own fields over the stored ones.
fn untried(submission: Submission, obstacle: Option<Refusal>) -> Progress {
    let mut body = submission.base.as_ref().map(|it| it.to_json()).unwrap_or_default();
    if submission.body.is_object() && !submission.is_deletion() {
        merge(&mut body, Value::clone(&submission.body));
    }
    due(submission, Reply { body, warnings: Vec::new() }.into(), obstacle)
}

fn due(submission: Submission, predicted: Rc<Reply>, obstacle: Option<Refusal>) -> Progress {
    Progress::Due(
        Due { submission, predicted, obstacle, is_postponed: false, data_loss: None }.into(),
    )
}
