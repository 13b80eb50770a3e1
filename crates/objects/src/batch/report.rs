//! The result for one object.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use slipway_module::{Changes, View};

use super::{Batch, Entry, Progress};
use crate::{display, intent::Skip};

pub(crate) struct Report {
    pub(crate) changed: bool,
    /// An empty dictionary if there is no object to show.
    pub(crate) result: Value,
    pub(crate) duration: Option<u64>,
    /// `None` without `--diff`, and for a deletion.
    pub(crate) diff: Option<Diff>,
    pub(crate) warnings: Vec<String>,
    pub(crate) skip: Option<Skip>,
    pub(crate) error: Option<ObjectError>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub(crate) struct Diff {
    /// The fields that changed, as they were.
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<View>,
    /// The same fields, as they are now.
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<View>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ObjectError {
    /// The object and the cause.
    pub(crate) msg: String,
    /// The name of the HTTP status, if the server refused the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
}

impl Report {
    /// For a task with one object. The driver supplies the diff of a change.
    pub(crate) fn empty_diff(&self) -> Option<Diff> {
        self.diff.clone().filter(|_| !self.changed)
    }
}

impl Batch<'_> {
    pub(crate) fn report(&self, entry: &Entry, run: &Changes) -> Report {
        let changed =
            entry.due().is_some() || entry.receipt.as_ref().is_some_and(|it| it.has_changed);
        let stored = entry.stored.as_ref().map(|it| it.json());
        let written = match entry.due() {
            Some(due) => Some(&due.predicted.body),
            None => entry.reply().map(|it| &it.body).filter(|_| !entry.lacks_result()),
        };
        let has_waited = self.wait.wait && entry.due().is_none() && !self.intent.removes();
        let object = match &entry.progress {
            Progress::Done | Progress::Due(_) if has_waited => stored.or(written),
            Progress::Done | Progress::Due(_) => written.or(stored),
            _ => None,
        };
        let is_acted_on = matches!(entry.progress, Progress::Done | Progress::Due(_));
        let diff = (run.are_shown && is_acted_on && !self.intent.removes()).then(|| {
            let change = entry.submission().zip(written.or(stored)).filter(|_| changed);
            let change = change.map(|(submission, after)| self.change(submission, after));
            change.map_or_else(Diff::default, |it| Diff {
                before: Some(it.before),
                after: Some(it.after),
            })
        });
        Report {
            changed,
            result: object.map_or_else(
                || json!({}),
                |it| display::object(it.clone(), entry.target.kind, self.hidden),
            ),
            duration: (self.wait.wait && is_acted_on).then_some(entry.waited.as_secs()),
            diff,
            warnings: entry.warnings.clone(),
            skip: if let Progress::Skipped(skip) = &entry.progress {
                Some(skip.clone())
            } else {
                None
            },
            error: match &entry.progress {
                Progress::Lacking(what) => Some(ObjectError { msg: what.clone(), reason: None }),
                Progress::Refused(refusal) => Some(ObjectError {
                    msg: refusal.message.clone(),
                    reason: refusal.code.and_then(|code| code.canonical_reason()),
                }),
                _ => None,
            },
        }
    }
}
