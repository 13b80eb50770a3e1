//! A diff in the form that kubernetes.core returns: two objects, with only the fields that differ.

use serde_json::{Map, Value};

use crate::edit::merge_keys::Place;

/// Removes the fields that the server changes at every write, which a dry run cannot predict.
pub(crate) fn comparable(mut object: Value, with_owners: bool) -> Value {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| match key.as_str() {
            "generation" | "resourceVersion" => false,
            "managedFields" => with_owners,
            _ => true,
        });
        if let Some(Value::Array(owners)) = metadata.get_mut("managedFields") {
            for owner in owners.iter_mut().filter_map(Value::as_object_mut) {
                owner.shift_remove("time");
            }
            owners.sort_by_cached_key(|it| {
                ["manager", "operation", "subresource"].map(|key| it[key].to_string())
            });
        }
    }
    object
}

pub(super) fn between(before: &Value, after: &Value, place: &Place) -> Option<(Value, Value)> {
    match (before, after) {
        _ if before == after => None,
        (Value::Object(before), Value::Object(after)) => Some(of_members(before, after, place)),
        (Value::Array(old), Value::Array(new)) => {
            of_items(old, new, place).or_else(|| Some((before.clone(), after.clone())))
        }
        _ => Some((before.clone(), after.clone())),
    }
}

fn of_members(
    before: &Map<String, Value>,
    after: &Map<String, Value>,
    place: &Place,
) -> (Value, Value) {
    let only_in = |side: &Map<String, Value>, other: &Map<String, Value>| -> Value {
        side.iter()
            .filter(|(key, _)| !other.contains_key(*key))
            .map(|(key, it)| (key.clone(), it.clone()))
            .collect()
    };
    let (mut removed, mut added) = (only_in(before, after), only_in(after, before));
    for (key, old) in before {
        if let Some(sides) = after.get(key).and_then(|new| between(old, new, &place.child(key))) {
            (removed[key], added[key]) = sides;
        }
    }
    (removed, added)
}

/// `None` if the items have no keys, or if only their order differs.
fn of_items(before: &[Value], after: &[Value], place: &Place) -> Option<(Value, Value)> {
    let (in_before, in_after) = (place.index(before)?, place.index(after)?);
    let mut removed: Vec<Value> =
        before.iter().filter(|it| in_after.counterpart(it).is_none()).cloned().collect();
    let mut added: Vec<Value> =
        after.iter().filter(|it| in_before.counterpart(it).is_none()).cloned().collect();
    for old in before {
        if let Some((mut from, mut to)) =
            in_after.counterpart(old).and_then(|new| between(old, new, place))
        {
            let key = in_before.key;
            (from[key], to[key]) = (old[key].clone(), old[key].clone());
            removed.push(from);
            added.push(to);
        }
    }
    (!removed.is_empty() || !added.is_empty()).then(|| (removed.into(), added.into()))
}
