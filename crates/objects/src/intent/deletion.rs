//! `k8s` with `state: absent`.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_kubernetes::{
    client::{Document, Object, Submission, Verb},
    values::Selector,
};

use super::{Decision, Intent, Skip, unexpected, without_namespace};
use crate::target::Target;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DeleteOptions {
    /// What happens to the objects that it owns. The default depends on the kind: a Job's pods are
    /// left, and most others are deleted in the background.
    propagation_policy: Option<PropagationPolicy>,
    /// How long a pod gets to stop, in seconds. With 0 it is removed at once, even if it is already
    /// being deleted.
    grace_period_seconds: Option<u32>,
    /// What the object must be like, or else the task fails.
    preconditions: Option<Preconditions>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
enum PropagationPolicy {
    Foreground,
    Background,
    Orphan,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Preconditions {
    /// The version that it must have.
    resource_version: Option<String>,
    /// The uid that it must have.
    uid: Option<String>,
}

pub(crate) struct Deletion<'a> {
    pub(crate) options: Option<&'a DeleteOptions>,
    /// Selects among the stored objects that the task names.
    pub(crate) selector: Option<Selector>,
}

impl Intent for Deletion<'_> {
    fn decide(&self, tag: usize, target: &Target, stored: Option<&Rc<Document>>) -> Decision {
        let Some(stored) = stored else { return if_absent(target) };
        if self.selector.as_ref().is_some_and(|it| !it.matches(stored.metadata().labels.as_ref())) {
            let subject = target.subject();
            return Decision::Skip(Skip::Quietly(format!(
                "The {subject} is filtered by label_selectors."
            )));
        }
        let DeleteOptions { propagation_policy, grace_period_seconds, preconditions } =
            self.options.unwrap_or(&DeleteOptions::NONE);
        let grace_so_far = stored.metadata().deletion_grace_period_seconds;
        let hurries = grace_period_seconds.is_some_and(|it| Some(it.into()) < grace_so_far);
        if stored.is_terminating() && !hurries {
            return Decision::Keep;
        }
        let uid = preconditions.as_ref().and_then(|it| it.uid.as_deref());
        let version = preconditions.as_ref().and_then(|it| it.resource_version.as_deref());
        unexpected(target, Some(stored), uid, version).unwrap_or_else(|| {
            let body = json!({"propagationPolicy": propagation_policy, "gracePeriodSeconds": grace_period_seconds});
            let deletion = Submission::to(tag, stored, Verb::Delete, body);
            Decision::Try(vec![Submission { insists_on_version: version.is_some(), ..deletion }])
        })
    }

    fn removes(&self) -> bool {
        true
    }
}

impl DeleteOptions {
    const NONE: Self =
        Self { propagation_policy: None, grace_period_seconds: None, preconditions: None };
}

fn if_absent(target: &Target) -> Decision {
    if !target.is_served && !target.has_definition_of_kind {
        // The object may exist in another version, so this must not pass for a deletion.
        Decision::Lack(target.why_unserved())
    } else if !target.is_named {
        Decision::Skip(Skip::WithWarning(format!(
            "No {} is deleted, because the task gives no name, label_selectors or delete_all.",
            target.kind.name,
        )))
    } else if target.lacks_namespace() {
        without_namespace(target)
    } else {
        Decision::Keep
    }
}
