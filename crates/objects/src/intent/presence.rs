//! `k8s` with `state: present` or `patched`.

use std::{collections::BTreeMap, rc::Rc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::{
    client::{Document, Object, PatchType, Submission, Verb},
    values::Selector,
};
use slipway_module::text;

use super::{Decision, Intent, Skip, unexpected, without_namespace};
use crate::{
    edit::{self, LAST_APPLIED},
    target::Target,
};

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// How to write an object.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct WriteOptions {
    /// Replace an existing object with the definition, which drops every field that it omits.
    #[serde(default)]
    force: bool,
    /// The kinds of patch to try, in order. The default is `strategic-merge` and then `merge`, since
    /// a custom kind takes only the second. A `merge` patch replaces each list whole.
    pub(crate) merge_type: Option<Vec<MergeType>>,
    /// Also remove the fields that the last applied definition had and this one lacks, as
    /// `kubectl apply` does. It cannot be combined with `merge_type`, and it overrides `force`.
    #[serde(default)]
    pub(crate) apply: bool,
    /// With `apply`, let the server merge the fields and track who owns them.
    server_side_apply: Option<ServerSideApply>,
    /// What to do about fields that the kind does not have. By default, the server drops them with a
    /// warning. It always refuses a value of the wrong type.
    pub(crate) validate: Option<Validate>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum MergeType {
    Merge,
    StrategicMerge,
}

#[derive(Deserialize, JsonSchema)]
struct ServerSideApply {
    /// The name under which the task owns its fields.
    field_manager: String,
    /// Take over fields that another manager owns, instead of failing.
    #[serde(default)]
    force_conflicts: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Validate {
    /// Fail the task on an invalid object, even with `continue_on_error`. Otherwise an unknown field
    /// causes a warning.
    pub(crate) fail_on_error: bool,
    /// Whether an unknown field makes an object invalid.
    strict: bool,
    /// Accepted, and has no effect: the server validates against its own version.
    version: Option<String>,
}

impl Default for Validate {
    fn default() -> Self {
        Self { fail_on_error: false, strict: true, version: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    Create,
    Update,
    Replace,
    Apply,
    Delete,
}

impl WriteOptions {
    pub(crate) fn method(&self, exists: bool) -> Method {
        match (self.apply, exists, self.force) {
            (true, ..) => Method::Apply,
            (_, false, _) => Method::Create,
            (.., true) => Method::Replace,
            _ => Method::Update,
        }
    }

    fn field_validation(&self) -> Option<&'static str> {
        match self.validate.as_ref()? {
            Validate { strict: false, .. } => Some("Ignore"),
            Validate { fail_on_error, .. } => fail_on_error.then_some("Strict"),
        }
    }

    fn patch_types(&self) -> Vec<PatchType> {
        let given = self.merge_type.as_deref().filter(|types| !types.is_empty());
        let types = given.unwrap_or(&[MergeType::StrategicMerge, MergeType::Merge]).iter();
        types
            .map(|it| match it {
                MergeType::Merge => PatchType::Merge,
                MergeType::StrategicMerge => PatchType::Strategic,
            })
            .collect()
    }
}

pub(crate) struct Presence<'a> {
    pub(crate) options: &'a WriteOptions,
    pub(crate) creates: bool,
    /// Selects among the definitions.
    pub(crate) selector: Option<Selector>,
}

impl Intent for Presence<'_> {
    fn decide(&self, tag: usize, target: &Target, stored: Option<&Rc<Document>>) -> Decision {
        if let Some(decision) = self.obstacle(target, stored.is_some()) {
            return decision;
        }
        let metadata = &target.definition["metadata"];
        // An object that is being deleted is created again once it is gone, unless the task is about
        // its finalizers.
        let is_about_deletion = !self.creates || metadata.get("finalizers").is_some();
        let base = stored.filter(|it| !it.is_terminating() || is_about_deletion);
        // The server gives a new object its own uid.
        let uid = metadata["uid"].as_str().filter(|_| base.is_some());
        let version = metadata["resourceVersion"].as_str();
        if let Some(refusal) = unexpected(target, base.map(Rc::as_ref), uid, version) {
            return refusal;
        }
        let writes = self.writes(target, base.map(|it| it.json()));
        if let (Some(base), Some((Verb::Patch(how), patch))) = (base, writes.first())
            && edit::is_in_effect(patch, base.json(), target.kind, *how)
        {
            return Decision::Keep;
        }
        let records = writes
            .iter()
            .filter_map(|(_, it)| it["metadata"]["annotations"][LAST_APPLIED].as_str());
        if records.map(str::len).any(|length| length > MAX_ANNOTATION_BYTES) {
            return Decision::Refuse(format!(
                "The {} is too large for the annotation in which apply records it. Add \
                 server_side_apply, or leave apply out.",
                target.subject(),
            ));
        }
        let submissions = writes.into_iter().map(|(verb, body)| Submission {
            base: base.cloned(),
            field_validation: self.options.field_validation(),
            insists_on_version: version.is_some(),
            ..Submission::new(tag, target.kind, target.key.clone(), verb, body)
        });
        Decision::Try(submissions.collect())
    }
}

impl Presence<'_> {
    fn obstacle(&self, target: &Target, exists: bool) -> Option<Decision> {
        let subject = target.subject();
        let can_generate_name =
            target.definition["metadata"]["generateName"].is_string() && !self.options.apply;
        Some(if !self.selects(&target.definition) {
            Decision::Skip(Skip::Quietly(format!("The {subject} is filtered by label_selectors.")))
        } else if target.lacks_namespace() {
            without_namespace(target)
        } else if !self.creates && !target.is_served {
            Decision::Lack(target.why_unserved())
        } else if !self.creates && !exists {
            Decision::Skip(Skip::WithWarning(format!(
                "The {subject} was not found, and is not created because state is patched."
            )))
        } else if !(target.is_named || can_generate_name || target.kind.is_create_only) {
            let options = if self.options.apply {
                "name, since apply needs one"
            } else {
                "name or generate_name"
            };
            Decision::Refuse(format!("One {} has no name. Set {options}.", target.kind.name))
        } else {
            return None;
        })
    }

    /// As in kubernetes.core, no selector matches a definition without labels, not even `!label`.
    fn selects(&self, definition: &Value) -> bool {
        self.selector.as_ref().is_none_or(|selector| {
            definition["metadata"]["labels"].as_object().is_some_and(|labels| {
                let labels: BTreeMap<_, _> =
                    labels.iter().map(|(key, it)| (key.clone(), text::plain(it))).collect();
                selector.matches(Some(&labels))
            })
        })
    }

    fn writes(&self, target: &Target, stored: Option<&Value>) -> Vec<(Verb, Rc<Value>)> {
        let (options, definition) = (self.options, &target.definition);
        let as_given = |verb| (verb, sendable(target, definition.clone()));
        let computed = |verb, body: Value| (verb, sendable(target, body.into()));
        vec![match (options.method(stored.is_some()), &options.server_side_apply, stored) {
            (Method::Apply, Some(ServerSideApply { field_manager, force_conflicts }), _) => {
                as_given(Verb::Apply {
                    field_manager: field_manager.clone(),
                    force: *force_conflicts,
                })
            }
            (Method::Apply, None, Some(stored)) => {
                computed(Verb::Patch(PatchType::Merge), edit::apply_patch(definition, stored))
            }
            (Method::Apply, None, None) => computed(Verb::Create, edit::annotated(definition)),
            (Method::Replace, ..) => as_given(Verb::Replace),
            (Method::Update, ..) => {
                return options.patch_types().into_iter().map(Verb::Patch).map(as_given).collect();
            }
            _ => as_given(Verb::Create),
        }]
    }
}

/// The option `namespace` also ends up in objects that belong to no namespace.
fn sendable(target: &Target, mut body: Rc<Value>) -> Rc<Value> {
    if !target.kind.is_namespaced
        && body["metadata"].get("namespace").is_some()
        && let Value::Object(metadata) = &mut Rc::make_mut(&mut body)["metadata"]
    {
        metadata.shift_remove("namespace");
    }
    body
}
