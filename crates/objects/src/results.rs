//! The result of `k8s`, whose shape depends on how many objects the task has.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    batch::{Diff, ObjectError, Report},
    intent::{Method, Skip},
};

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Output {
    /// The object. After a deletion it is the server's reply, or a list of replies if the objects
    /// were chosen by `label_selectors`.
    ///
    /// If the task has more or fewer objects than one, this holds `results`, with an entry for each
    /// in the order given. An entry has `changed`, `warnings`, and the values on this page.
    result: Value,
    /// How the object is written: `create`, `update`, `replace`, `apply` or `delete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<Method>,
    /// With `wait`, the seconds that the task waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u64>,
    /// With `--diff`, the fields that changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Diff>,
    /// With `continue_on_error`, why the object failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ObjectError>,
    /// Why the object was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<String>,
}

/// One entry of `results`.
#[derive(Default, Serialize)]
pub(crate) struct Listed {
    changed: bool,
    #[serde(flatten)]
    output: Output,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Output {
    pub(crate) fn of(results: Vec<Listed>) -> Self {
        match <[Listed; 1]>::try_from(results) {
            // The driver supplies the diff of a change.
            Ok([Listed { changed, output, .. }]) => {
                Self { diff: output.diff.filter(|_| !changed), ..output }
            }
            Err(results) => Self { result: json!({"results": results}), ..Self::default() },
        }
    }
}

impl Listed {
    pub(crate) fn new(report: Report, method: Method) -> Self {
        let Report { changed, result, duration, diff, mut warnings, skip, error } = report;
        let method = (skip.is_none() && error.is_none()).then_some(method);
        let mut msg = None;
        match skip {
            Some(Skip::Quietly(why)) => msg = Some(why),
            Some(Skip::WithWarning(why)) => warnings.push(why),
            None => {}
        }
        Self { changed, output: Output { result, method, duration, diff, error, msg }, warnings }
    }

    /// The objects that one selector deletes share a result.
    pub(crate) fn combined(each: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::default();
        let mut replies = Vec::new();
        for Self { changed, output, warnings } in each {
            all.changed |= changed;
            all.warnings.extend(warnings);
            all.output.duration = all.output.duration.max(output.duration);
            all.output.error = all.output.error.or(output.error);
            replies.push(output.result);
        }
        all.output.result = if replies.is_empty() { json!({}) } else { replies.into() };
        all.output.method = Some(Method::Delete);
        all
    }
}
