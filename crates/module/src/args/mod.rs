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
    limits::Meter,
    schema::{Format, Spec},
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
    // Text has become lists by now.
    let mut meter = Meter::default();
    let too_large = |error| Failure::new(format!("The arguments are too large: {error}."));
    meter.add(&options).map_err(too_large)?;
    let faults = validate::faults(&options, schema, formats);
    if !faults.is_empty() {
        return Err(Failure::new(faults));
    }
    // Only now, or one bad default would be a fault of every entry.
    hand_down_defaults(&mut options, spec, &mut meter).map_err(too_large)?;
    Ok(options)
}

/// Gives the entries of each `x-inherits` list the options that they omit.
fn hand_down_defaults(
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
