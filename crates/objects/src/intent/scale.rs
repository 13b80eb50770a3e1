//! `k8s_scale`.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use slipway_kubernetes::client::{Document, PatchType, Submission, Verb};

use super::{Decision, Intent, Skip, not_found};
use crate::target::{JOB, Target};

#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Scaling {
    /// The number of replicas. For a Job, this is its parallelism.
    replicas: u32,
    /// Scale an object only if it has this many replicas now.
    current_replicas: Option<u32>,
    /// Scale an object only if it has this `resourceVersion`.
    resource_version: Option<String>,
}

impl Intent for Scaling {
    fn decide(&self, tag: usize, target: &Target, stored: Option<&Rc<Document>>) -> Decision {
        let Some(stored) = stored else { return not_found(target) };
        let subject = target.subject();
        let (field, verb) = match target.kind.id() {
            JOB => ("parallelism", Verb::Patch(PatchType::Merge)),
            _ => ("replicas", Verb::Scale),
        };
        let Some(current) = stored.json()["spec"][field].as_u64() else {
            return Decision::Refuse(format!("Cannot scale {subject}: it has no spec.{field}."));
        };
        if verb == Verb::Scale && !target.kind.has_scale {
            return Decision::Refuse(format!(
                "Cannot scale {subject}: its kind has no scale subresource. Set the field with k8s."
            ));
        }
        let mismatch = |option, expected: &str, actual: &str| {
            let why = format!(
                "The {subject} is not scaled: {option} is {expected}, but it has {actual}."
            );
            (expected != actual).then_some(Decision::Skip(Skip::Quietly(why)))
        };
        let of_version = (self.resource_version.as_ref())
            .and_then(|it| mismatch("resource_version", it, stored.version().unwrap_or_default()));
        let of_count = (self.current_replicas)
            .and_then(|it| mismatch("current_replicas", &it.to_string(), &current.to_string()));
        if let Some(skip) = of_version.or(of_count) {
            return skip;
        }
        if current == u64::from(self.replicas) {
            return Decision::Keep;
        }
        let mut scaled = stored.to_json();
        scaled["spec"][field] = self.replicas.into();
        let submission = Submission {
            insists_on_version: self.current_replicas.is_some() || self.resource_version.is_some(),
            ..Submission::to(tag, stored, verb, json!({"spec": {field: self.replicas}}))
        };
        Decision::Send(submission.into(), scaled)
    }

    /// A Job is ready only once it has finished, which scaling does not ask for.
    fn awaits(&self, target: &Target) -> bool {
        target.kind.id() != JOB
    }
}
