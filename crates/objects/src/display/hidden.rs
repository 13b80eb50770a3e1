//! The option `hidden_fields`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct HiddenFields {
    /// Fields to leave out of the result and the diff, such as `metadata.managedFields` or
    /// `spec.containers[0].env[3].value`. Put a key that contains a dot in square brackets.
    hidden_fields: Option<Vec<String>>,
}

impl HiddenFields {
    pub(crate) const NONE: Self = Self { hidden_fields: None };

    pub(crate) fn remove_from(&self, object: &mut Value) {
        let paths: Vec<Vec<&str>> =
            self.hidden_fields.iter().flatten().map(|it| keys_of(it)).collect();
        if !paths.is_empty() {
            remove(object, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
        }
    }
}

fn keys_of(path: &str) -> Vec<&str> {
    let (mut keys, mut rest) = (Vec::new(), path.trim());
    while !rest.is_empty() {
        let (key, after) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']').unwrap_or((inside, "")),
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        keys.push(key);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    keys
}

/// A dictionary or a list that this leaves empty is removed too.
fn remove(value: &mut Value, paths: &[&[&str]]) {
    let stays = |key: &str, member: &mut Value| {
        let inner: Vec<&[&str]> =
            paths.iter().filter_map(|path| path.strip_prefix(&[key])).collect();
        if inner.is_empty() {
            return true;
        }
        remove(member, &inner);
        let is_empty = match member {
            Value::Object(members) => members.is_empty(),
            Value::Array(items) => items.is_empty(),
            _ => false,
        };
        !is_empty && !inner.iter().any(|path| path.is_empty())
    };
    match value {
        Value::Object(members) => members.retain(|key, member| stays(key, member)),
        Value::Array(items) => {
            let mut indexes = 0_usize..;
            items.retain_mut(|item| indexes.next().is_some_and(|it| stays(&it.to_string(), item)));
        }
        _ => {}
    }
}
