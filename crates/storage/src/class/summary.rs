//! A storage class or a snapshot class in a module's result.

use schemars::JsonSchema;
use serde::Serialize;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Typed},
    manage::ObjectSettings,
};
use slipway_module::{Changes, State};

#[derive(Serialize, JsonSchema)]
pub(crate) struct ClassSummary<S> {
    /// The class's name.
    name: String,
    #[serde(flatten)]
    settings: S,
}

impl<S: ObjectSettings<Object: Typed + Default>> ClassSummary<S> {
    pub(crate) fn of(class: &S::Object) -> Self {
        Self { name: class.name().to_owned(), settings: S::of(class) }
    }

    /// The class as stored or, in check mode, as it would be after the task.
    pub(crate) fn after(
        key: &Key,
        classes: &Objects<S::Object>,
        state: State,
        wanted: &S,
        changes: &Changes,
    ) -> Self {
        let (stored, blank) = (classes.get(key), S::Object::default());
        let settings = match (changes.predict(&key.subject::<S::Object>()), state) {
            (false, _) => stored.map(S::of).unwrap_or_default(),
            (true, State::Present) => S::of(stored.unwrap_or(&blank)).updated(wanted),
            (true, State::Absent) => S::default(),
        };
        Self { name: key.name.clone(), settings }
    }
}
