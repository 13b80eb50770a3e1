//! One cloud's settings as they are written: some inside `auth`, and some outside it.

use std::collections::BTreeMap;

use serde_json::Value;
use slipway_module::Failure;

use super::keys::{OUTSIDE_WINS, canonical};

/// Settings by key. Scalars are stored as strings, and an empty value unsets a lower layer's value.
pub(super) type Layer = BTreeMap<String, Value>;

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub(super) outside: Layer,
    pub(super) auth: Layer,
}

pub(super) struct Region {
    pub(super) name: String,
    pub(super) values: Entry,
}

impl Entry {
    pub(super) fn read(settings: &Value, origin: &str) -> Result<Self, Failure> {
        let mut outside = layer(settings, "the settings", origin)?;
        let auth = layer(&outside.remove("auth").unwrap_or_default(), "auth", origin)?;
        Ok(Self { outside, auth })
    }

    /// Reads a region's values or a task's options. In those, a null outside `auth` counts as
    /// omitted.
    pub(super) fn read_overrides(settings: &Value, origin: &str) -> Result<Self, Failure> {
        let mut entry = Self::read(settings, origin)?;
        entry.outside.retain(|_, value| !value.is_null());
        Ok(entry)
    }

    pub(super) fn overlay(&mut self, other: Self) {
        self.outside.extend(other.outside);
        self.auth.extend(other.auth);
    }

    /// One value for each setting, under its canonical name.
    pub(super) fn flatten(&self) -> Layer {
        let mut ranked = Vec::new();
        for (is_inside, layer) in [(false, &self.outside), (true, &self.auth)] {
            for (key, value) in layer {
                let (key, is_preferred) = canonical(key);
                let rank = if OUTSIDE_WINS.contains(&&*key) {
                    (is_preferred, !is_inside)
                } else {
                    (is_inside, is_preferred)
                };
                ranked.push(((is_set(value), rank), key, value));
            }
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        ranked.into_iter().map(|(_, key, value)| (key, value.clone())).collect()
    }

    /// The regions in `regions`, or else in `region_name`, which may also list several.
    pub(super) fn regions(&self, origin: &str) -> Result<Vec<Region>, Failure> {
        let listed = self.outside.get("regions").filter(|regions| is_set(regions));
        match (listed, self.outside.get("region_name")) {
            (Some(Value::Array(items)), _) | (None, Some(Value::Array(items))) => {
                items.iter().map(|item| Region::read(item, origin)).collect()
            }
            (Some(_), _) => Err(Failure::new(format!("In {origin}, regions must be a list."))),
            (None, Some(Value::String(names))) => {
                names.split(',').map(|name| Region::read(&name.into(), origin)).collect()
            }
            (None, _) => Ok(Vec::new()),
        }
    }
}

impl Region {
    fn read(item: &Value, origin: &str) -> Result<Self, Failure> {
        let mut keys = item.as_object().into_iter().flat_map(|members| members.keys());
        let name = scalar_as_text(item.get("name").unwrap_or(item));
        match name {
            Value::String(name) if keys.all(|key| key == "name" || key == "values") => {
                Ok(Self { name, values: Entry::read_overrides(&item["values"], origin)? })
            }
            _ => Err(Failure::new(format!(
                "In {origin}, each region must be a name, or have only name and values."
            ))),
        }
    }
}

pub(super) fn is_set(value: &Value) -> bool {
    !(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty))
}

fn layer(settings: &Value, name: &str, origin: &str) -> Result<Layer, Failure> {
    if !settings.is_object() && is_set(settings) {
        return Err(Failure::new(format!("In {origin}, {name} must be a dictionary.")));
    }
    let mut layer = Layer::new();
    for (key, value) in settings.as_object().into_iter().flatten() {
        let (key, value) = (key.replace('-', "_"), scalar_as_text(value));
        if layer.insert(key.clone(), value.clone()).is_some_and(|other| other != value) {
            return Err(Failure::new(format!(
                "In {origin}, {key} has one value with hyphens and another with underscores. \
                 Remove one."
            )));
        }
    }
    Ok(layer)
}

fn scalar_as_text(value: &Value) -> Value {
    if value.is_number() || value.is_boolean() { value.to_string().into() } else { value.clone() }
}
