//! Options that are given once for all the entries of a list or a dictionary.

use serde_json::{Value, json};

use super::coerce;
use crate::{limits::Meter, merge, schema::Spec};

/// Copies the task's options into each entry of an `x-inherits` list that omits them.
pub(super) fn inherit_into_lists(
    options: &mut Value,
    spec: Spec<'_>,
    meter: &mut Meter,
) -> serde_json::Result<()> {
    for (list, list_spec) in spec.options().filter(|(_, option)| option.inherits()) {
        let entry_spec = list_spec.elements();
        let defaults: Vec<(&str, Value)> = entry_spec
            .options()
            .filter_map(|(name, _)| Some((name, options.get(name)?.clone())))
            .collect();
        let entries = options.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for entry in entries.filter_map(Value::as_object_mut) {
            for (name, default) in &defaults {
                if !entry_spec.exclusive_with(name).chain([*name]).any(|it| entry.contains_key(it))
                {
                    meter.add(default)?;
                    entry.insert((*name).to_owned(), default.clone());
                }
            }
        }
    }
    Ok(())
}

/// Deep-merges each entry of an `x-merged-over` dictionary over its defaults. This runs before
/// validation, because neither the entry nor the defaults have to be complete on their own.
pub(super) fn merge_into_dictionaries(
    options: &mut Value,
    spec: Spec<'_>,
) -> serde_json::Result<()> {
    let mut meter = Meter::default();
    for (name, dictionary) in spec.options() {
        let Some(source) = dictionary.merged_over() else { continue };
        for option in [name, source] {
            if let Some(from_text) = coerce::dict(&options[option]) {
                options[option] = from_text.into();
            }
        }
        let defaults = Some(&options[source]).filter(|defaults| defaults.is_object());
        let defaults =
            defaults.map_or_else(|| json!({}), |it| canonicalized(it.clone(), dictionary.values()));
        let entries = options.get_mut(name).and_then(Value::as_object_mut).into_iter().flatten();
        for (_, entry) in entries {
            meter.add(&defaults)?;
            let own =
                canonicalized(std::mem::replace(entry, defaults.clone()), dictionary.values());
            if !own.is_null() {
                merge(entry, own);
            }
        }
    }
    Ok(())
}

/// Resolves aliases and shorthands. Otherwise an alias in the defaults would override
/// the entry's own value.
fn canonicalized(value: Value, spec: Spec<'_>) -> Value {
    match (value, spec.shorthand_for()) {
        (Value::Object(mut members), _) => {
            for (name, option) in spec.options() {
                let spellings = [name].into_iter().chain(option.aliases());
                if let Some(given) = spellings.filter_map(|it| members.shift_remove(it)).last() {
                    members.insert(name.to_owned(), canonicalized(given, option));
                }
            }
            members.into()
        }
        (word @ (Value::String(_) | Value::Number(_)), Some(option)) => json!({option: word}),
        (other, _) => other,
    }
}
