//! Merges the layers of variables that make up one entry.

use serde_json::Value;
use slipway_module::schema::Spec;

use super::Dictionary;

/// The keys that hold nested options, in the order in which they are merged over the other keys.
const GROUPS: [&str; 2] = ["net", "overrides"];

/// Null counts as an empty dictionary. Any other type is reported as an error in the variable at
/// `path`.
pub(super) fn dictionary<'a>(
    path: &str,
    value: &'a Value,
    faults: &mut Vec<String>,
) -> Option<&'a Dictionary> {
    if !value.is_object() && !value.is_null() {
        faults.push(format!("{path} must be a dictionary."));
    }
    value.as_object()
}

/// Flattens one layer and resolves aliases. Otherwise an alias in the defaults could override an
/// entry's value.
pub(super) fn flattened(
    path: &str,
    layer: Option<&Dictionary>,
    entry: Spec<'_>,
    faults: &mut Vec<String>,
) -> Dictionary {
    let members = layer.into_iter().flatten();
    let given = members.filter(|(key, value)| !value.is_null() && !GROUPS.contains(&key.as_str()));
    let mut options: Dictionary = given
        .map(|(key, value)| (entry.option_called(key).unwrap_or(key).to_owned(), value.clone()))
        .collect();
    for (group, value) in GROUPS.iter().filter_map(|it| Some((it, layer?.get(*it)?))) {
        let path = format!("{path}.{group}");
        options.extend(flattened(&path, dictionary(&path, value, faults), entry, faults));
    }
    options
}
