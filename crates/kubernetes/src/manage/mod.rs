//! The steps that create, change and delete one object, for any kind with a table of fields.

mod admitted;
mod edit;
mod events;
mod metadata;
pub mod namespace;
mod slot;
mod wait;

use serde_json::Value;
use slipway_module::{Change, Step, Verdict, fields::Settings, merge, text};

use crate::{
    client::{Key, Kind, Object, Typed, Write},
    json,
};

pub use self::{
    admitted::as_admitted,
    edit::Edit,
    events::{Events, message_of},
    metadata::{Metadata, NFS_PROVISIONER_LABEL, is_ours, owns},
    slot::Slot,
    wait::Wait,
};

pub type Plan = slipway_module::Plan<Write>;

/// Settings that are read from, and written to, one kind of object.
pub trait ObjectSettings: Settings {
    type Object: Object;

    /// Annotations that are managed through a field of the table. `annotations` never removes them.
    const RESERVED_ANNOTATIONS: &'static [&'static str] = &[];

    /// Reads the settings. A missing field gets the value that the server assumes for it, so that
    /// requesting that value is not a change.
    fn of(object: &Self::Object) -> Self;

    /// The object's manifest with these settings. Unset fields may be null.
    fn manifest(&self) -> Value;
}

pub fn create<S: ObjectSettings<Object: Typed>>(
    key: &Key,
    settings: &S,
    metadata: &Metadata,
) -> Step<Write> {
    create_from(S::Object::KIND, key, settings, settings.manifest(), metadata)
}

/// Like `create`, for a manifest that contains more than the settings.
fn create_from<S: ObjectSettings>(
    kind: Kind,
    key: &Key,
    settings: &S,
    mut manifest: Value,
    metadata: &Metadata,
) -> Step<Write> {
    merge(&mut manifest["metadata"], metadata.manifest());
    let fields = settings.view().into_iter().chain(metadata.view()).collect();
    let change = Change::creation(kind.subject(key), fields);
    let write = Write::create::<S::Object>(kind, key, json::without_nulls(manifest));
    admitted::recording_mutations(Step::new(change, write), settings.clone())
}

pub fn delete<K: Object>(object: &K) -> Step<Write> {
    Step::new(Change::deletion(object.subject()), Write::delete(object))
}

/// Explains why an object that is being deleted still exists.
pub fn still_terminating<K: Object>(object: &K) -> String {
    let finalizers = object.metadata().finalizers.as_deref().unwrap_or_default();
    let subject = object.subject();
    if finalizers.is_empty() {
        return format!("The {subject} is being deleted.");
    }
    format!(
        "The {subject} is being deleted, and waits for {}.",
        text::named("finalizer", finalizers)
    )
}

/// The verdict for an object that should be deleted: pending while it exists.
pub fn gone<K: Object>(object: Option<&K>) -> Verdict {
    object.map_or(Verdict::Done, |object| Verdict::Pending(still_terminating(object)))
}
