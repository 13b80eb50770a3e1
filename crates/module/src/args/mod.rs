//! Turns the input from Ansible into JSON that a module's arguments struct can deserialize.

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
use self::normalize::Normalizer;
pub(crate) use self::{invocation::Invocation, validate::warm_up};
use crate::{
    Failure,
    limits::Meter,
    schema::{self, Format, Spec},
};

/// Parses options exactly as the module that receives them will. Warnings are dropped, because that
/// module reports them itself.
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

/// Coerces and validates options, and reports all errors at once.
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
    // Measure the size again, because normalizing can turn strings into lists.
    let mut meter = Meter::default();
    meter.add(&options).map_err(too_large)?;
    let errors = validate::errors(&options, schema, formats);
    if !errors.is_empty() {
        return Err(Failure::new(errors));
    }
    // Inherit after validation, so that one bad default is not reported again for every entry.
    defaults::inherit_into_lists(&mut options, spec, &mut meter).map_err(too_large)?;
    Ok(options)
}
