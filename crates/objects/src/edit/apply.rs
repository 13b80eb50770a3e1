//! Client-side apply: a three-way merge of the last applied definition, the new one and the object.

use serde_json::{Value, json};
use slipway_kubernetes::json::{items, patch_between};
use slipway_module::merge;

use super::{merge_keys::Place, python_json};

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The definition, with the annotation that records it.
pub(crate) fn annotated(definition: &Value) -> Value {
    recording(definition, &python_json::sorted(definition))
}

fn recording(definition: &Value, record: &str) -> Value {
    let mut object = definition.clone();
    merge(&mut object, json!({"metadata": {"annotations": {LAST_APPLIED: record}}}));
    object
}

/// The merge patch that sets what the definition has, and removes what only the last one had.
pub(crate) fn apply_patch(definition: &Value, stored: &Value) -> Value {
    let record = stored["metadata"]["annotations"][LAST_APPLIED].as_str().unwrap_or_default();
    let Ok(last @ Value::Object(_)) = serde_json::from_str(record) else {
        return annotated(definition);
    };
    // Keep a record that only differs in spelling, as one from another tool may.
    let wanted =
        if last == *definition { recording(definition, record) } else { annotated(definition) };
    let place = Place::root(definition["kind"].as_str().unwrap_or_default());
    patch_between(stored, &merged(&recording(&last, record), &wanted, stored, &place))
}

fn merged(last: &Value, wanted: &Value, stored: &Value, place: &Place) -> Value {
    match (wanted, stored) {
        (Value::Object(members), Value::Object(stored_members)) => {
            let mut result = stored_members.clone();
            // Generated manifests have `creationTimestamp: null`, which the server ignores.
            result.retain(|key, _| match wanted.get(key) {
                Some(member) => !member.is_null() || key == "creationTimestamp",
                None => last[key].is_null(),
            });
            for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                result.insert(
                    key.clone(),
                    merged(&last[key], member, &stored[key], &place.child(key)),
                );
            }
            result.into()
        }
        // An empty list often leaves room for a controller, as in an aggregated ClusterRole's rules.
        (Value::Array(new), Value::Array(_)) if new.is_empty() && items(last).is_empty() => {
            stored.clone()
        }
        (Value::Array(new), Value::Array(stored)) => {
            merged_by_key(items(last), new, stored, place).unwrap_or_else(|| wanted.clone())
        }
        _ => wanted.clone(),
    }
}

/// The wanted items, and then those that someone else added.
fn merged_by_key(
    last: &[Value],
    wanted: &[Value],
    stored: &[Value],
    place: &Place,
) -> Option<Value> {
    if last.is_empty() {
        return None;
    }
    let [in_last, in_wanted, in_stored] =
        [place.index(last)?, place.index(wanted)?, place.index(stored)?];
    let ours =
        wanted.iter().map(|item| match (in_last.counterpart(item), in_stored.counterpart(item)) {
            (Some(last), Some(stored)) => merged(last, item, stored, place),
            _ => item.clone(),
        });
    let is_theirs =
        |item: &&Value| in_last.counterpart(item).or(in_wanted.counterpart(item)).is_none();
    Some(ours.chain(stored.iter().filter(is_theirs).cloned()).collect())
}

#[cfg(test)]
mod tests {
    use proptest::{collection::btree_map, prelude::*};
    use slipway_kubernetes::{json::without_nulls, testing::seeded};

    use super::*;

    fn pod() -> impl Strategy<Value = Value> {
        let pairs = || btree_map("[abc]", "[xy]", 0..3);
        (pairs(), btree_map("[abc]", pairs(), 1..3)).prop_map(|(labels, containers)| {
            let containers = containers.iter().map(|(name, fields)| {
                let mut container = json!(fields);
                container["name"] = name.as_str().into();
                container
            });
            let spec = json!({"containers": containers.collect::<Value>()});
            json!({"kind": "Pod", "metadata": {"labels": labels}, "spec": spec})
        })
    }

    fn after_applying(definition: &Value, mut stored: Value) -> Value {
        let patch = apply_patch(definition, &stored);
        merge(&mut stored, patch);
        without_nulls(stored)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_result_is_the_new_definition_with_what_others_added(old in pod(), new in pod()) {
            let with_theirs = |definition: &Value| {
                let mut object = annotated(definition);
                object["metadata"]["labels"]["theirs"] = "1".into();
                object["spec"]["containers"].as_array_mut().unwrap().push(json!({"name": "sidecar"}));
                object
            };
            let stored = after_applying(&new, with_theirs(&old));
            prop_assert_eq!(&stored, &with_theirs(&new));
            prop_assert_eq!(apply_patch(&new, &stored), json!({}));
        }
    }
}
