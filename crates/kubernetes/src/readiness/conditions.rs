//! The rule for every kind that reports conditions.

use serde_json::Value;
use slipway_module::Verdict;

use crate::{
    client::{Document, Object},
    json::items,
};

/// The conditions that mean usable. The first one that an object has decides.
const USABLE: [&str; 3] = ["Ready", "Available", "Established"];

/// One entry of `status.conditions`.
#[derive(Clone, Copy)]
pub struct Condition<'a>(&'a Value);

impl<'a> Condition<'a> {
    pub fn of(object: &'a Value, kind: &str) -> Option<Self> {
        items(&object["status"]["conditions"]).iter().find(|it| it["type"] == kind).map(Self)
    }

    /// The condition, if the object has it and it is true.
    pub(super) fn if_true(object: &'a Value, kind: &str) -> Option<Self> {
        Self::of(object, kind).filter(|it| it.status() == "True")
    }

    pub fn status(self) -> &'a str {
        self.field("status")
    }

    pub fn reason(self) -> &'a str {
        self.field("reason")
    }

    /// Without its full stop, for use inside a sentence.
    pub(super) fn message(self) -> &'a str {
        self.field("message").trim().trim_end_matches('.')
    }

    /// `Ready is False (Issuing): the order is pending`.
    pub fn describe(self) -> String {
        let part = |before, text: &str, after| {
            if text.is_empty() { String::new() } else { format!("{before}{text}{after}") }
        };
        let (reason, message) = (part(" (", self.reason(), ")"), part(": ", self.message(), ""));
        format!("{} is {}{reason}{message}", self.field("type"), self.status())
    }

    fn field(self, name: &str) -> &'a str {
        self.0[name].as_str().unwrap_or_default()
    }
}

pub(super) fn assess(object: &Document) -> Verdict {
    let (json, id) = (object.json(), object.kind().id());
    let unready = |why: &str| format!("The {} is not ready: {why}.", object.subject());
    let usable = USABLE.iter().find_map(|kind| Condition::of(json, kind));
    let is_outdated = |report: &Value| {
        let seen = report["observedGeneration"].as_i64();
        seen.is_some_and(|seen| Some(seen) < object.metadata().generation)
    };
    if is_outdated(&json["status"]) || usable.is_some_and(|it| is_outdated(it.0)) {
        return Verdict::Pending(unready("its controller has not processed the latest change yet"));
    }
    let name_conflict = Condition::of(json, "NamesAccepted").filter(|it| it.status() == "False");
    if let Some(fatal) = Condition::if_true(json, "Stalled").or(name_conflict) {
        return Verdict::failed(unready(&fatal.describe()));
    }
    // Other kinds use `Progressing` to say that all is well.
    let (busy, must_report): (&[&str], bool) = match id {
        ("config.openshift.io", "ClusterOperator") => (&["Degraded", "Progressing"], true),
        ("apiextensions.k8s.io", _) => (&[], true),
        _ => (&["Reconciling"], false),
    };
    let obstacle = (usable.filter(|it| it.status() != "True"))
        .or_else(|| busy.iter().find_map(|kind| Condition::if_true(json, kind)));
    match obstacle {
        Some(condition) => Verdict::Pending(unready(&condition.describe())),
        None if must_report && usable.is_none() => {
            Verdict::Pending(unready("its controller has not reported on it yet"))
        }
        None => Verdict::Done,
    }
}
