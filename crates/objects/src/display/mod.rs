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
    // Not by its id, so that a Secret with a mistyped API version is masked too.
    if kind.name.eq_ignore_ascii_case("Secret") && !kind.group().contains('.') {
        mask_secret(object, mask);
    } else if matches!(kind.name, "PersistentVolume" | "StorageClass") {
        // Their mount options may hold a password.
        secret::redact_all(object);
    }
}

fn mask_secret(secret: &mut Value, mask: &str) {
    /// Any other field holds values, even if it is a misspelling such as `stringdata`. The last
    /// two are of the `Status` that answers a deletion.
    const PUBLIC: [&str; 7] =
        ["apiVersion", "kind", "metadata", "type", "immutable", "status", "details"];
    let fields = secret.as_object_mut().into_iter().flatten();
    for (_, field) in fields.filter(|(name, _)| !PUBLIC.contains(&name.as_str())) {
        match field {
            Value::Object(values) => values.values_mut().for_each(|it| *it = mask.into()),
            other => *other = mask.into(),
        }
    }
    // Tools keep a copy of the whole object in an annotation.
    let annotations = secret.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut);
    for (key, value) in annotations.into_iter().flatten() {
        let text = value.as_str().unwrap_or_default();
        let is_copy =
            key == LAST_APPLIED || text.contains("\"data\"") || text.contains("\"stringData\"");
        if is_copy || key == "openshift.io/token-secret.value" {
            *value = mask.into();
        }
    }
}
