//! From what Ansible sends to JSON that an arguments struct can be read from.

mod coerce;
mod defaults;
mod file_mode;
mod invocation;
mod literal;
mod normalize;
mod validate;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::coerce::boolean;
pub(crate) use self::invocation::Invocation;
use self::normalize::Normalizer;
use crate::{
    Failure,
    limits::Meter,
    schema::{self, Format, Spec},
};

/// Reads options as the module that they are meant for will. Its warnings are left to that module.
pub fn read_as<T: DeserializeOwned + JsonSchema>(
    options: Value,
    formats: &'static [Format],
) -> Result<T, Failure> {
    typed(&read(options, &schema::of_args::<T>(), formats, &mut BTreeSet::new())?)
}

pub(crate) fn typed<T: DeserializeOwned>(options: &Value) -> Result<T, Failure> {
    T::deserialize(options)
        .map_err(|error| Failure::new(format!("The arguments are not valid: {error}.")))
}

/// Coerces and validates options, and reports all their faults at once.
pub(crate) fn read(
    mut options: Value,
    schema: &Value,
    formats: &'static [Format],
    warnings: &mut BTreeSet<String>,
) -> Result<Value, Failure> {
    let spec = Spec::new(schema);
    let too_large = |error| Failure::new(format!("The arguments are too large: {error}."));
    defaults::merge_into_dictionaries(&mut options, spec).map_err(too_large)?;
    Normalizer::new(warnings).normalize(&mut options, spec);
    // Text has become lists by now.
    let mut meter = Meter::default();
    meter.add(&options).map_err(too_large)?;
    let faults = validate::faults(&options, schema, formats);
    if !faults.is_empty() {
        return Err(Failure::new(faults));
    }
    // Only now, or one bad default would be a fault of every entry.
    defaults::hand_down_to_lists(&mut options, spec, &mut meter).map_err(too_large)?;
    Ok(options)
}
