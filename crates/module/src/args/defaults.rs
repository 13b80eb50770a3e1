//! Options that are given once for all the entries of a list or a dictionary.

use serde_json::{Value, json};

use super::coerce;
use crate::{limits::Meter, merge, schema::Spec};

/// Gives the entries of each `x-inherits` list the options that they omit.
pub(super) fn hand_down_to_lists(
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
                if !entry_spec.rivals(name).chain([*name]).any(|it| entry.contains_key(it)) {
                    meter.add(default)?;
                    entry.insert((*name).to_owned(), default.clone());
                }
            }
        }
    }
    Ok(())
}

/// Merges each entry of an `x-merged-over` dictionary over its defaults, key by key at every depth.
/// This comes before validation, since neither half need be complete.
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
            defaults.map_or_else(|| json!({}), |it| respelt(it.clone(), dictionary.values()));
        let entries = options.get_mut(name).and_then(Value::as_object_mut).into_iter().flatten();
        for (_, entry) in entries {
            meter.add(&defaults)?;
            let own = respelt(std::mem::replace(entry, defaults.clone()), dictionary.values());
            if !own.is_null() {
                merge(entry, own);
            }
        }
    }
    Ok(())
}

/// With aliases and shorthands resolved, or one in the defaults would beat the entry's own value.
fn respelt(value: Value, spec: Spec<'_>) -> Value {
    match (value, spec.shorthand_for()) {
        (Value::Object(mut members), _) => {
            for (name, option) in spec.options() {
                let spellings = [name].into_iter().chain(option.aliases());
                if let Some(given) = spellings.filter_map(|it| members.shift_remove(it)).last() {
                    members.insert(name.to_owned(), respelt(given, option));
                }
            }
            members.into()
        }
        (word @ (Value::String(_) | Value::Number(_)), Some(option)) => json!({option: word}),
        (other, _) => other,
    }
}
