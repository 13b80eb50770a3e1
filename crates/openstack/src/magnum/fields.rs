//! Converts between typed settings and the API's JSON fields.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// Merges `changes` over `fields`, and deserializes the result as `T`.
pub(crate) fn with_api_fields<T: DeserializeOwned + Default>(
    fields: &Value,
    changes: &impl Serialize,
) -> T {
    let changes = json!(changes);
    let both = [fields, &changes].into_iter().filter_map(Value::as_object).flatten();
    let set =
        both.filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.clone(), value.clone()));
    serde_json::from_value(set.collect()).unwrap_or_default()
}

/// The JSON Patch operations that turn `current` into `wanted`. Null or an empty string clears a
/// field.
pub(crate) fn json_patch(current: &impl Serialize, wanted: &impl Serialize) -> Vec<Value> {
    let (current, wanted) = (json!(current), json!(wanted));
    let changed =
        wanted.as_object().into_iter().flatten().filter(|(field, value)| current[field] != **value);
    let operations = changed.map(|(field, value)| {
        // `replace` works on a null field too, whereas `add` fails on one that is set.
        let replace =
            |value: Value| json!({"op": "replace", "path": format!("/{field}"), "value": value});
        match value {
            // A template that is in use can have its tags emptied, but not removed.
            _ if value.is_null() || value == "" && field != "tags" => {
                json!({"op": "remove", "path": format!("/{field}")})
            }
            Value::String(_) | Value::Number(_) => replace(value.clone()),
            // A patch accepts only strings and integers. Magnum parses other types from a string.
            _ => replace(value.to_string().into()),
        }
    });
    operations.collect()
}
