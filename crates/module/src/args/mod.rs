//! From what Ansible sends to JSON that an arguments struct can be read from.

mod coerce;
mod invocation;
mod literal;
mod normalize;
mod validate;

use std::collections::BTreeSet;

use serde_json::Value;

pub use self::coerce::boolean;
pub(crate) use self::invocation::Invocation;
use self::normalize::Normalizer;
use crate::{
    Failure,
    schema::{Format, Spec},
    text,
};

/// Coerces and validates options, and reports all their faults at once.
pub(crate) fn read(
    mut options: Value,
    schema: &Value,
    formats: &'static [Format],
    warnings: &mut BTreeSet<String>,
) -> Result<Value, Failure> {
    let spec = Spec::new(schema);
    Normalizer::new(warnings).normalize(&mut options, spec);
    let faults = validate::faults(&options, schema, formats);
    if !faults.is_empty() {
        return Err(Failure::new(text::lines(faults)));
    }
    // Only now, or one bad default would be a fault of every entry.
    hand_down_defaults(&mut options, spec);
    Ok(options)
}

/// Gives the entries of each `x-inherits` list the options that they omit.
fn hand_down_defaults(options: &mut Value, spec: Spec<'_>) {
    for (list, list_spec) in spec.options().filter(|(_, option)| option.inherits()) {
        let entry_spec = list_spec.elements();
        let defaults: Vec<(&str, Value)> = entry_spec
            .options()
            .filter_map(|(name, _)| Some((name, options.get(name)?.clone())))
            .collect();
        let entries = options.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for entry in entries.filter_map(Value::as_object_mut) {
            for (name, default) in &defaults {
                if !entry_spec.rivals(name).any(|rival| entry.contains_key(rival)) {
                    entry.entry(*name).or_insert_with(|| default.clone());
                }
            }
        }
    }
}
