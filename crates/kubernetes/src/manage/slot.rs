//! One of the objects that a module deploys, which is held to a manifest and repaired if it departs.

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

/// The one immutable field that a manifest here has. A binding holds no state, so it is made anew.
const IMMUTABLE: &str = "roleRef";

/// A name, and the object that has it now.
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

    /// For a kind that the server does not have, or an object that cannot be there.
    pub fn vacant(kind: Kind, key: Key) -> Self {
        Self { kind, key, stored: None }
    }

    pub fn subject(&self) -> String {
        self.kind.subject(&self.key)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.stored.as_ref()?.label(key)
    }

    /// Whether it exists, and this collection has written to it.
    pub fn is_ours(&self) -> bool {
        self.stored.as_ref().is_some_and(|object| super::is_ours(&object.metadata))
    }

    /// Leaves an object of the same name that is not ours.
    pub fn removal(&self) -> Option<Step<Write>> {
        self.stored.as_deref().filter(|it| self.is_ours() && !it.is_terminating()).map(delete)
    }

    pub fn gone(&self) -> Verdict {
        gone(self.stored.as_deref().filter(|_| self.is_ours()))
    }

    /// A field by its JSON pointer. Null if there is no such field, or no object.
    pub fn field(&self, pointer: &str) -> &Value {
        self.stored.as_ref().and_then(|object| object.body.pointer(pointer)).unwrap_or(&Value::Null)
    }

    pub fn ensure(&self, manifest: &Value, metadata: &Metadata) -> Option<Step<Write>> {
        self.ensure_with(&NoSettings, |_| manifest.clone(), metadata)
    }

    /// For an object of which options decide a part. `rest` gives all that the settings' own
    /// manifest does not, and every list that a setting lies inside.
    pub fn ensure_with<S: ObjectSettings<Object = Dynamic>>(
        &self,
        settings: &S,
        rest: impl Fn(&S) -> Value,
        metadata: &Metadata,
    ) -> Option<Step<Write>> {
        let create = || {
            let mut manifest = settings.manifest();
            merge(&mut manifest, rest(settings));
            accepting(
                create_from(self.kind, &self.key, settings, manifest, metadata),
                rest(settings),
            )
        };
        let object = match self.stored.as_deref() {
            None => return Some(create()),
            Some(doomed) if doomed.is_terminating() => {
                return Some(create().held(still_terminating(doomed)));
            }
            Some(object) => object,
        };

        let mut edit = Edit::new(object, settings, metadata);
        let unexplained = |settings: &S| {
            let mut departures = mutations(&rest(settings), object);
            departures.retain(|departure| !departure.is_recorded_on(object));
            departures
        };
        let mut departures = unexplained(&edit.target);
        // What the task asks for, and not what admission made of it: it is admitted again.
        let wanted = rest(&edit.current.updated(settings));
        if !departures.is_empty() || !edit.differences.is_empty() {
            edit.amend(wanted.clone());
        }
        // The diff already has what follows from a changed setting, under the option's name.
        let regardless = unexplained(&edit.current);
        departures.retain(|it| regardless.iter().any(|other| other.field == it.field));
        let must_replace = departures.iter().any(|it| it.field.starts_with(IMMUTABLE));
        for Mutation { field, asked, stored } in departures {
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
        step.map(|step| accepting(step, wanted))
    }
}

/// Has the step record what admission makes of the manifest.
fn accepting(mut step: Step<Write>, wanted: Value) -> Step<Write> {
    step.action.accept(move |stored: &Dynamic| mutations(&wanted, stored));
    step
}

fn mutations(wanted: &Value, object: &Dynamic) -> Vec<Mutation> {
    let departures = json::departures(wanted, &object.body).into_iter();
    departures.map(|(field, (stored, asked))| Mutation { field, asked, stored }).collect()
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
