//! One of the objects that a module deploys, which is held to a manifest and repaired if it departs.

use std::{marker::PhantomData, rc::Rc};

use serde_json::{Value, json};
use slipway_module::{
    Failure, Step, Verdict,
    fields::{Field, Settings},
};

use super::{Edit, Managed, Metadata, create_from, delete, gone, json, still_terminating};
use crate::client::{Key, Object, Objects, Raw, Reader, Write, admission::Mutation};

/// The one immutable field that a manifest here has. A binding holds no state, so it is made anew.
const IMMUTABLE: &str = "roleRef";

/// A name, and the object that has it now.
#[derive(Debug)]
pub(crate) struct Slot<K> {
    pub(crate) key: Key,
    pub(crate) stored: Option<Rc<Raw<K>>>,
}

impl<K> Slot<K>
where
    Raw<K>: Object,
{
    pub(crate) fn read(reader: &Reader, key: Key) -> Result<Self, Failure> {
        let found: Objects<Raw<K>> = reader.get_all([&key])?;
        Ok(Self { stored: found.get_shared(&key), key })
    }

    /// For a kind that the server does not have, or an object that cannot be there.
    pub(crate) fn vacant(key: Key) -> Self {
        Self { key, stored: None }
    }

    /// A field by its JSON pointer. Null if there is no such field, or no object.
    pub(crate) fn field(&self, pointer: &str) -> &Value {
        self.stored.as_ref().and_then(|object| object.body.pointer(pointer)).unwrap_or(&Value::Null)
    }

    pub(crate) fn ensure(&self, manifest: &Value, metadata: &Metadata) -> Option<Step<Write>> {
        self.ensure_with(&NoSettings(PhantomData), |_| manifest.clone(), metadata)
    }

    /// For an object of which options decide a part. `rest` gives all that the settings' own
    /// manifest does not, and every list that a setting lies inside.
    pub(crate) fn ensure_with<S: Managed<Object = Raw<K>>>(
        &self,
        settings: &S,
        rest: impl Fn(&S) -> Value,
        metadata: &Metadata,
    ) -> Option<Step<Write>> {
        let create = || {
            let mut manifest = settings.manifest();
            json::merge(&mut manifest, rest(settings));
            accepting::<K>(create_from(&self.key, settings, manifest, metadata), rest(settings))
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
        let step = if must_replace { Some(edit.by_replacement()) } else { edit.in_place() };
        step.map(|step| accepting::<K>(step, wanted))
    }
}

/// Has the step record what admission makes of the manifest.
fn accepting<K>(mut step: Step<Write>, wanted: Value) -> Step<Write>
where
    Raw<K>: Object,
{
    step.action.accept(move |stored: &Raw<K>| mutations(&wanted, stored));
    step
}

fn mutations<K>(wanted: &Value, object: &Raw<K>) -> Vec<Mutation> {
    let departures = json::departures(wanted, &object.body).into_iter();
    departures.map(|(field, (stored, asked))| Mutation { field, asked, stored }).collect()
}

/// What can be done with a slot of any kind.
pub(crate) trait Part {
    fn kind(&self) -> &'static str;
    fn key(&self) -> &Key;
    fn subject(&self) -> String;
    fn label(&self, key: &str) -> Option<&str>;
    /// Whether it exists, and this collection has written to it.
    fn is_ours(&self) -> bool;
    /// Leaves an object of the same name that is not ours.
    fn removal(&self) -> Option<Step<Write>>;
    fn gone(&self) -> Verdict;
}

impl<K> Part for Slot<K>
where
    Raw<K>: Object,
{
    fn kind(&self) -> &'static str {
        <Raw<K> as k8s_openapi::Resource>::KIND
    }

    fn key(&self) -> &Key {
        &self.key
    }

    fn subject(&self) -> String {
        self.key.subject::<Raw<K>>()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.stored.as_ref()?.label(key)
    }

    fn is_ours(&self) -> bool {
        self.stored.as_ref().is_some_and(|object| super::is_ours(&object.metadata))
    }

    fn removal(&self) -> Option<Step<Write>> {
        self.stored
            .as_deref()
            .filter(|object| self.is_ours() && !object.is_terminating())
            .map(delete)
    }

    fn gone(&self) -> Verdict {
        gone(self.stored.as_deref().filter(|_| self.is_ours()))
    }
}

struct NoSettings<O>(PhantomData<O>);

impl<O> Clone for NoSettings<O> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<O> Default for NoSettings<O> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<O: 'static> Settings for NoSettings<O> {
    const FIELDS: &'static [Field<Self>] = &[];
}

impl<O: Object> Managed for NoSettings<O> {
    type Object = O;

    fn of(_: &O) -> Self {
        Self::default()
    }

    fn manifest(&self) -> Value {
        json!({})
    }
}
