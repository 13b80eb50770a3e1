//! What a result or a diff shows of an object.

mod diff;
mod hidden;

use serde_json::Value;
use slipway_kubernetes::client::Kind;
use slipway_module::{
    View,
    secret::{self, MASK},
};

pub(crate) use self::{diff::comparable, hidden::HiddenFields};
use crate::edit::{LAST_APPLIED, merge_keys::Place};

pub(crate) fn object(mut object: Value, kind: Kind, hidden: &HiddenFields) -> Value {
    hidden.remove_from(&mut object);
    mask(&mut object, kind, MASK);
    object
}

/// The fields that differ, before and after.
pub(crate) fn difference(
    before: &Value,
    after: &Value,
    kind: Kind,
    hidden: &HiddenFields,
) -> (View, View) {
    let differing = |with_owners| {
        let [before, after] = [before, after].map(|object| {
            // Hide first, because a path's list indexes refer to the whole object.
            let mut object = object.clone();
            hidden.remove_from(&mut object);
            comparable(object, with_owners)
        });
        diff::between(&before, &after, &Place::root(kind.name))
    };
    // A server-side apply may change only who owns the fields.
    let (before, after) = differing(false).or_else(|| differing(true)).unwrap_or_default();
    let shown = |mut side: Value, name: &str| {
        mask(&mut side, kind, &format!("{MASK} ({name})"));
        secret::redact_all(&mut side);
        if let Value::Object(members) = side { members } else { View::new() }
    };
    (shown(before, "before"), shown(after, "after"))
}

fn mask(object: &mut Value, kind: Kind, mask: &str) {
    match kind.id() {
        ("", "Secret") => {
            for field in ["data", "stringData"] {
                match object.get_mut(field) {
                    Some(Value::Object(values)) => {
                        values.values_mut().for_each(|it| *it = mask.into())
                    }
                    Some(malformed) => *malformed = mask.into(),
                    None => {}
                }
            }
            // These hold the same values again.
            let annotations =
                object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut);
            for (key, value) in annotations.into_iter().flatten() {
                let holds_data = value
                    .as_str()
                    .is_some_and(|it| it.contains("\"data\"") || it.contains("\"stringData\""));
                if holds_data || key == LAST_APPLIED || key == "openshift.io/token-secret.value" {
                    *value = mask.into();
                }
            }
        }
        // Their mount options may hold a password.
        ("", "PersistentVolume") | ("storage.k8s.io", "StorageClass") => secret::redact_all(object),
        _ => {}
    }
}
