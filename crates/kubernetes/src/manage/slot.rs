//! An object that a module deploys from a manifest, and repairs if it drifts from that manifest.

use std::rc::Rc;

use serde_json::{Value, json};
use slipway_module::{
    Failure, Step, Verdict,
    fields::{Field, Settings},
    merge,
};

use super::{Edit, Metadata, ObjectSettings, create_from, delete, gone, still_terminating};
use crate::{
    client::{Dynamic, Key, Kind, Object, Reader, Write, admission::Mutation},
    json,
};

/// The only immutable field in these manifests. A role binding has no state, so it is recreated.
const IMMUTABLE: &str = "roleRef";

/// A kind and name, and the object that currently has them, if any.
#[derive(Debug)]
pub struct Slot {
    pub kind: Kind,
    pub key: Key,
    pub stored: Option<Rc<Dynamic>>,
}

impl Slot {
    pub fn read(reader: &Reader, kind: Kind, key: Key) -> Result<Self, Failure> {
        Ok(Self { stored: reader.get_all_of(kind, [&key])?.get_shared(&key), kind, key })
    }

    /// An empty slot, for a kind that the server does not serve or an object that cannot exist.
    pub fn vacant(kind: Kind, key: Key) -> Self {
        Self { kind, key, stored: None }
    }

    pub fn subject(&self) -> String {
        self.kind.subject(&self.key)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.stored.as_ref()?.label(key)
    }

    /// Whether the object exists and this collection has written to it.
    pub fn is_ours(&self) -> bool {
        self.stored.as_ref().is_some_and(|object| super::is_ours(&object.metadata))
    }

    /// The step that deletes the object. An object of the same name that is not ours is left alone.
    pub fn removal(&self) -> Option<Step<Write>> {
        self.stored.as_deref().filter(|it| self.is_ours() && !it.is_terminating()).map(delete)
    }

    pub fn gone(&self) -> Verdict {
        gone(self.stored.as_deref().filter(|_| self.is_ours()))
    }

    /// Looks up a field by JSON pointer. Returns null if the field or the object does not exist.
    pub fn field(&self, pointer: &str) -> &Value {
        self.stored.as_ref().and_then(|object| object.body.pointer(pointer)).unwrap_or(&Value::Null)
    }

    pub fn ensure(&self, manifest: &Value, metadata: &Metadata) -> Option<Step<Write>> {
        self.ensure_with(&NoSettings, |_| manifest.clone(), metadata)
    }

    /// Like `ensure`, for an object that is partly controlled by options. `rest` returns everything
    /// that the settings' manifest lacks, plus every whole list that contains a setting.
    pub fn ensure_with<S: ObjectSettings<Object = Dynamic>>(
        &self,
        settings: &S,
        rest: impl Fn(&S) -> Value,
        metadata: &Metadata,
    ) -> Option<Step<Write>> {
        let create = || {
            let mut manifest = settings.manifest();
            merge(&mut manifest, rest(settings));
            recording_mutations(
                create_from(self.kind, &self.key, settings, manifest, metadata),
                rest(settings),
            )
        };
        let object = match self.stored.as_deref() {
            None => return Some(create()),
            Some(terminating) if terminating.is_terminating() => {
                return Some(create().held(still_terminating(terminating)));
            }
            Some(object) => object,
        };

        let mut edit = Edit::new(object, settings, metadata);
        let unexplained = |settings: &S| {
            let mut mismatches = mutations(&rest(settings), object);
            mismatches.retain(|mismatch| !mismatch.is_recorded_on(object));
            mismatches
        };
        let mut mismatches = unexplained(&edit.target);
        // Send the requested values, not the mutated ones, because admission runs
        // again on this write.
        let wanted = rest(&edit.current.updated(settings));
        if !mismatches.is_empty() || !edit.differences.is_empty() {
            edit.amend(wanted.clone());
        }
        // Omit differences caused by a changed setting: the diff shows those under
        // the option's name.
        let regardless = unexplained(&edit.current);
        mismatches.retain(|it| regardless.iter().any(|other| other.field == it.field));
        let must_replace = mismatches.iter().any(|it| it.field.starts_with(IMMUTABLE));
        for Mutation { field, asked, stored } in mismatches {
            edit.show(&field, stored, asked);
        }
        let step =
            if must_replace {
                Some(edit.by_replacement(|it| {
                    Write::replace(object, it.clone()).if_valid(&self.key, &it)
                }))
            } else {
                edit.in_place()
            };
        step.map(|step| recording_mutations(step, wanted))
    }
}

/// Makes the step record how admission changes the manifest.
fn recording_mutations(mut step: Step<Write>, wanted: Value) -> Step<Write> {
    step.action.accept(move |stored: &Dynamic| mutations(&wanted, stored));
    step
}

fn mutations(wanted: &Value, object: &Dynamic) -> Vec<Mutation> {
    let mismatches = json::mismatches(wanted, &object.body).into_iter();
    mismatches.map(|(field, (stored, asked))| Mutation { field, asked, stored }).collect()
}

#[derive(Clone, Default)]
struct NoSettings;

impl Settings for NoSettings {
    const FIELDS: &'static [Field<Self>] = &[];
}

impl ObjectSettings for NoSettings {
    type Object = Dynamic;

    fn of(_: &Dynamic) -> Self {
        Self
    }

    fn manifest(&self) -> Value {
        json!({})
    }
}
