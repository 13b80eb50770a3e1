//! Changes an existing object.

use serde_json::Value;
use slipway_module::{Change, Step, View, fields::Difference, merge};

use super::{Metadata, ObjectSettings, admitted, metadata};
use crate::{
    client::{Object, Replacement, Write},
    json,
};

/// The differences between an object and the settings and metadata that a task requests.
pub struct Edit<'a, S: ObjectSettings> {
    pub object: &'a S::Object,
    pub current: S,
    pub target: S,
    pub differences: Vec<Difference>,
    /// The settings as the task gives them, before admission changes them.
    wanted: S,
    before: View,
    after: View,
    patch: Value,
}

impl<'a, S: ObjectSettings> Edit<'a, S> {
    pub fn new(object: &'a S::Object, wanted: &S, metadata: &Metadata) -> Self {
        let current = S::of(object);
        let admitted = admitted::as_admitted(object, &current, wanted);
        let differences = current.differences(&admitted);
        let target = current.updated(&admitted);
        let (before, after) = Difference::views(&differences);
        let patch = if differences.is_empty() {
            Value::Null
        } else {
            json::patch_between(&current.manifest(), &target.manifest())
        };
        let wanted = wanted.clone();
        let mut edit = Self { object, current, target, differences, wanted, before, after, patch };
        for edited in metadata.edits(object.metadata(), S::RESERVED_ANNOTATIONS) {
            edit.amend(serde_json::json!({"metadata": {edited.option: edited.patch}}));
            edit.show(edited.option, edited.before.into(), edited.after.into());
        }
        edit
    }

    pub fn difference(&self, field: &str) -> Option<&Difference> {
        self.differences.iter().find(|difference| difference.field == field)
    }

    /// Extends the patch with something that the table of fields does not cover.
    pub fn amend(&mut self, patch: Value) {
        merge(&mut self.patch, patch);
    }

    /// Adds a line to the diff.
    pub fn show(&mut self, name: &str, before: Value, after: Value) {
        self.before.insert(name.to_owned(), before);
        self.after.insert(name.to_owned(), after);
    }

    pub fn in_place(self) -> Option<Step<Write>> {
        let Self { object, wanted, before, after, patch, .. } = self;
        let change = || Change { subject: object.subject(), before, after };
        let step = (!patch.is_null()).then(|| Step::new(change(), Write::patch(object, patch)))?;
        Some(admitted::recording_mutations(step, wanted))
    }

    /// Recreates the object, keeping everything that the task does not mention. `write` receives
    /// the old and the new manifest.
    pub fn by_replacement(self, write: impl FnOnce(Replacement) -> Write) -> Step<Write>
    where
        S::Object: serde::Serialize,
    {
        let Self { object, wanted, before, after, patch, .. } = self;
        let mut old = serde_json::json!(object);
        (old["apiVersion"], old["kind"]) =
            (object.kind().api_version.into(), object.kind().name.into());
        if let Some(metadata) = old["metadata"].as_object_mut() {
            metadata.retain(|key, _| {
                matches!(&**key, "name" | "labels" | "annotations" | "ownerReferences")
            });
        }
        let mut carried_over = metadata::not_ours(object.metadata());
        carried_over.retain(|(map, key)| patch["metadata"][map].get(key).is_none());
        let mut new = old.clone();
        merge(&mut new, patch);
        let change = Change { subject: object.subject(), before, after };
        let replacement = Replacement {
            old_uid: object.metadata().uid.clone(),
            old,
            new: json::without_nulls(new),
            carried_over: carried_over
                .into_iter()
                .map(|(map, key)| (map.to_owned(), key))
                .collect(),
        };
        admitted::recording_mutations(Step::new(change, write(replacement)), wanted)
    }
}
