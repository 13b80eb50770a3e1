//! Recognizes a patch that changes nothing, which saves the dry run for most unchanged objects.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use slipway_kubernetes::client::{Kind, PatchType};

use super::merge_keys::Place;

/// True only if the patch is certain to change nothing. Otherwise the server has to be asked, since
/// it may fill in a default or respell a quantity.
pub(crate) fn is_in_effect(patch: &Value, stored: &Value, kind: Kind, how: PatchType) -> bool {
    // This is the one dictionary that a strategic patch replaces whole.
    let selector = patch["spec"].get("selector").filter(|_| kind.name == "PodDisruptionBudget");
    if selector.is_some_and(|it| *it != stored["spec"]["selector"]) {
        return false;
    }
    // Only a built-in kind takes a strategic patch, and no custom group lacks a dot.
    let merges_lists = how == PatchType::Strategic && !kind.group().contains('.');
    let root = Place::root(if merges_lists { kind.name } else { "" });
    patch.as_object().into_iter().flatten().all(|(key, wanted)| match wanted {
        Value::Object(texts) if key == "stringData" && kind.id() == ("", "Secret") => {
            texts.iter().all(|(name, text)| {
                text.as_str().is_some_and(|it| stored["data"][name] == BASE64_STANDARD.encode(it))
            })
        }
        _ => contains(&stored[key], wanted, &root.child(key)),
    })
}

fn contains(stored: &Value, wanted: &Value, place: &Place) -> bool {
    match (stored, wanted) {
        _ if stored == wanted => true,
        (Value::Object(_), Value::Object(members)) => {
            members.iter().all(|(key, member)| contains(&stored[key], member, &place.child(key)))
        }
        (Value::Array(stored), Value::Array(wanted)) => {
            stored.len() == wanted.len()
                && place.index(wanted).is_some()
                && stored.iter().zip(wanted).all(|(stored, wanted)| contains(stored, wanted, place))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_keyed_list_in_a_strategic_patch_keeps_the_fields_that_the_patch_omits() {
        let pod = Kind::namespaced("v1", "Pod", "pods");
        for (list, how, expected) in [
            ("containers", PatchType::Strategic, true),
            ("containers", PatchType::Merge, false),
            ("tolerations", PatchType::Strategic, false),
        ] {
            let patch = json!({"spec": {list: [{"name": "a"}]}});
            let stored = json!({"spec": {list: [{"name": "a", "more": 1}]}});
            assert_eq!(is_in_effect(&patch, &stored, pod, how), expected, "{list} {how:?}");
        }
    }
}
