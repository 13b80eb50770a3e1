//! The steps that create, change and delete one object, for any kind with a table of fields.

mod admitted;
mod edit;
mod events;
pub(crate) mod json;
mod metadata;
pub(crate) mod namespace;
mod slot;
mod wait;

use serde_json::Value;
use slipway_module::{Change, Step, Verdict, fields::Settings, text};

pub(crate) use self::{
    admitted::as_admitted,
    edit::Edit,
    events::{Events, message_of},
    metadata::{Metadata, NFS_PROVISIONER_LABEL, is_ours, owns},
    slot::{Part, Slot},
    wait::Wait,
};
use crate::client::{Key, Object, Write};

pub(crate) type Plan = slipway_module::Plan<Write>;

/// Settings that are read from, and written to, one kind of object.
pub(crate) trait Managed: Settings {
    type Object: Object;

    /// Annotations that a field of the table stands for, which `annotations` never removes.
    const RESERVED_ANNOTATIONS: &'static [&'static str] = &[];

    /// Fills in what the server means by a missing field, so that saying it is no change.
    fn of(object: &Self::Object) -> Self;

    /// The object with these settings. Fields that are not set may be null.
    fn manifest(&self) -> Value;
}

pub(crate) fn create<S: Managed>(key: &Key, settings: &S, metadata: &Metadata) -> Step<Write> {
    create_from(key, settings, settings.manifest(), metadata)
}

/// For an object that is more than its settings.
fn create_from<S: Managed>(
    key: &Key,
    settings: &S,
    mut manifest: Value,
    metadata: &Metadata,
) -> Step<Write> {
    json::merge(&mut manifest["metadata"], metadata.manifest());
    let fields = settings.view().into_iter().chain(metadata.view()).collect();
    let change = Change::creation(key.subject::<S::Object>(), fields);
    let write = Write::create::<S::Object>(key, json::without_nulls(manifest));
    admitted::accepting(Step::new(change, write), settings.clone())
}

pub(crate) fn delete<K: Object>(object: &K) -> Step<Write> {
    Step::new(Change::deletion(object.subject()), Write::delete(object))
}

/// Why an object that is being deleted is still there.
pub(crate) fn still_terminating<K: Object>(object: &K) -> String {
    let finalizers = object.metadata().finalizers.iter().flatten();
    let subject = object.subject();
    format!(
        "The {subject} is being deleted, and waits for {}.",
        text::named("finalizer", finalizers)
    )
}

/// The verdict on an object that should be gone.
pub(crate) fn gone<K: Object>(object: Option<&K>) -> Verdict {
    object.map_or(Verdict::Done, |object| Verdict::Pending(still_terminating(object)))
}
