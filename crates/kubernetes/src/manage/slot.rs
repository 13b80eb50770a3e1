//! One of the objects that a module deploys, which is held to a manifest and repaired if it departs.

use std::{marker::PhantomData, rc::Rc};

use serde_json::{Value, json};
use slipway_module::{
    Failure, Step, Verdict,
    fields::{Field, Settings},
};

use super::{Edit, Managed, Metadata, create_from, delete, gone, json, still_terminating};
use crate::client::{Key, Object, Objects, Raw, Reader, Write};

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
        let stored = found.shared().find(|object| object.key() == key).cloned();
        Ok(Self { key, stored })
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
            create_from(&self.key, settings, manifest, metadata)
        };
        let object = match self.stored.as_deref() {
            None => return Some(create()),
            Some(doomed) if doomed.is_terminating() => {
                return Some(create().held(still_terminating(doomed)));
            }
            Some(object) => object,
        };

        let mut edit = Edit::new(object, settings, metadata);
        let wanted = rest(&edit.target);
        let mut departures = json::departures(&wanted, &object.body);
        if !departures.is_empty() || !edit.differences.is_empty() {
            edit.amend(wanted);
        }
        // The diff already has what follows from a changed setting, under the option's name.
        let regardless = json::departures(&rest(&edit.current), &object.body);
        departures.retain(|path, _| regardless.contains_key(path));
        let must_replace = departures.keys().any(|path| path.starts_with(IMMUTABLE));
        for (path, (before, after)) in departures {
            edit.show(&path, before, after);
        }
        if must_replace { Some(edit.by_replacement()) } else { edit.in_place() }
    }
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
