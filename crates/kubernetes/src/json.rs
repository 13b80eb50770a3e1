//! Converts and compares the JSON of module options and the JSON of the Kubernetes API.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_module::fields::remove_nulls;

use crate::amount::is_same_amount;

/// Dictionaries with user-defined keys, which must not be renamed.
const FREE_FORM: [&str; 2] = ["match_labels", "volume_attributes"];
/// API names that are not the plain camel case of the option's name.
const IRREGULAR: [(&str, &str); 1] = [("target_wwns", "targetWWNs")];

/// Renames sub-options to the API's names: `read_only` becomes `readOnly`.
pub fn to_api<T: Serialize>(options: &T) -> Value {
    renamed(json!(options), camel_case)
}

/// The reverse of [`to_api`]. Returns `None` for a value that the options cannot express.
pub fn from_api<A: Serialize, T: DeserializeOwned>(field: Option<&A>) -> Option<T> {
    serde_json::from_value(renamed(json!(field?), snake_case)).ok()
}

fn renamed(value: Value, rename: fn(&str) -> String) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| renamed(item, rename)).collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, member)| {
                let is_free_form = FREE_FORM.contains(&&*snake_case(&key));
                (rename(&key), if is_free_form { member } else { renamed(member, rename) })
            })
            .collect(),
        scalar => scalar,
    }
}

fn camel_case(option: &str) -> String {
    if let Some((_, field)) = IRREGULAR.iter().find(|(known, _)| *known == option) {
        return (*field).to_owned();
    }
    let mut words = option.split('_');
    let first = words.next().unwrap_or_default();
    let capitalised = words.flat_map(|word| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters)
    });
    first.chars().chain(capitalised).collect()
}

fn snake_case(field: &str) -> String {
    if let Some((option, _)) = IRREGULAR.iter().find(|(_, known)| *known == field) {
        return (*option).to_owned();
    }
    let letters =
        |c: char| c.is_ascii_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    field.chars().flat_map(letters).collect()
}

/// The items of a list. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn without_nulls(mut value: Value) -> Value {
    remove_nulls(&mut value);
    value
}

/// The JSON merge patch (RFC 7386) that turns `old` into `new`.
pub fn patch_between(old: &Value, new: &Value) -> Value {
    let (Value::Object(old_members), Value::Object(new_members)) = (old, new) else {
        return new.clone();
    };
    let keys = old_members.keys().chain(new_members.keys());
    let changed = keys.filter(|key| old[key] != new[key]);
    changed.map(|key| (key.clone(), patch_between(&old[key], &new[key]))).collect()
}

/// The paths at which `stored` differs from `wanted`. Extra keys in `stored` are ignored as server
/// defaults or other people's settings, unless `wanted` sets them to null.
pub fn mismatches(wanted: &Value, stored: &Value) -> BTreeMap<String, (Value, Value)> {
    fn walk(
        path: &str,
        wanted: &Value,
        stored: &Value,
        found: &mut BTreeMap<String, (Value, Value)>,
    ) {
        match (wanted, stored) {
            (Value::Object(members), _) => {
                for (key, member) in members {
                    walk(
                        format!("{path}.{key}").trim_start_matches('.'),
                        member,
                        &stored[key],
                        found,
                    );
                }
            }
            (Value::Array(items), Value::Array(stored))
                if let (Some(items), Some(stored)) = (by_name(items), by_name(stored)) =>
            {
                for name in items.keys().chain(stored.keys()) {
                    let (item, stored) = (items.get(name), stored.get(name));
                    let [item, stored] = [item, stored].map(|it| it.copied().unwrap_or_default());
                    walk(&format!("{path}[{name}]"), item, stored, found);
                }
            }
            (Value::Array(items), Value::Array(stored)) if items.len() == stored.len() => {
                for (index, (item, stored)) in items.iter().zip(stored).enumerate() {
                    walk(&format!("{path}[{index}]"), item, stored, found);
                }
            }
            (Value::String(wanted), Value::String(stored))
                if path.contains(".resources.") && is_same_amount(wanted, stored) => {}
            _ if wanted == stored => {}
            _ => {
                found.insert(path.to_owned(), (stored.clone(), without_nulls(wanted.clone())));
            }
        }
    }
    let mut found = BTreeMap::new();
    walk("", wanted, stored, &mut found);
    found
}

/// Indexes a list by `name` if every item has a unique one, as a pod's containers do.
fn by_name(items: &[Value]) -> Option<BTreeMap<&str, &Value>> {
    let named: Option<BTreeMap<_, _>> =
        items.iter().map(|item| Some((item["name"].as_str()?, item))).collect();
    named.filter(|named| named.len() == items.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_converted_and_users_keys_are_not() {
        let options = json!({"target_wwns": [], "volume_attributes": {"share_Name": "a"}});
        let api = json!({"targetWWNs": [], "volumeAttributes": {"share_Name": "a"}});
        assert_eq!(to_api(&options), api);
        assert_eq!(from_api::<_, Value>(Some(&api)), Some(options));
    }

    #[test]
    fn a_default_is_no_departure_and_a_forbidden_key_is_one() {
        let wanted = json!({"a": [{"b": 1, "c": null}], "d": [1], "e": {"f": null}});
        let stored = json!({"a": [{"b": 1, "c": 2, "default": 3}], "d": [1, 2], "theirs": 4});
        let expected = json!({"a[0].c": [2, null], "d": [[1, 2], [1]]});
        assert_eq!(json!(mismatches(&wanted, &stored)), expected);
    }

    #[test]
    fn named_items_are_compared_by_name() {
        let wanted = json!({"env": [{"name": "a", "value": "1"}, {"name": "b"}]});
        let stored = json!({"env": [{"name": "added"}, {"name": "a", "value": "2"}]});
        let expected = json!({
            "env[a].value": ["2", "1"],
            "env[added]": [{"name": "added"}, null],
            "env[b].name": [null, "b"],
        });
        assert_eq!(json!(mismatches(&wanted, &stored)), expected);
    }

    #[test]
    fn a_patch_holds_only_what_changes() {
        let old = json!({"a": {"same": 1, "gone": 2, "other": [1]}, "b": 1});
        let new = json!({"a": {"same": 1, "other": [2], "added": 3}, "b": 1});
        assert_eq!(
            patch_between(&old, &new),
            json!({"a": {"gone": null, "other": [2], "added": 3}})
        );
    }
}
