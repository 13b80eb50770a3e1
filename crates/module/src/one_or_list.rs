//! The options of a module that takes either `name` or a list of entries.

use std::{borrow::Cow, fmt, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema, transform::Transform};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, MapAccess, Visitor},
};
use serde_json::{Map, Value};

use crate::schema::rules;

/// The options of one object, apart from its name.
pub trait Listable: DeserializeOwned + JsonSchema {
    type Name: DeserializeOwned + JsonSchema;

    /// The option that holds the list.
    const LIST: &'static str;
    /// The descriptions of the `name` option and of the list option.
    const ABOUT_NAME: &'static str;
    const ABOUT_LIST: &'static str;
    /// Options that count as connection options at the task level, and are documented with those.
    const CONNECTION_OPTIONS: &'static [&'static str] = &[];
}

#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "T: Listable")]
pub struct Entry<T: Listable> {
    #[schemars(description = T::ABOUT_NAME)]
    pub name: T::Name,
    #[serde(flatten)]
    pub options: T,
}

/// Flatten this into a module's struct. Each entry has already inherited the task's options.
pub struct OneOrList<T: Listable> {
    name: Option<T::Name>,
    list: Vec<Entry<T>>,
    /// The task-level options, other than `name` and the list.
    pub of_task: T,
}

impl<T: Listable> OneOrList<T> {
    pub fn iter(&self) -> impl Iterator<Item = (&T::Name, &T)> + Clone {
        let listed = self.list.iter().map(|entry| (&entry.name, &entry.options));
        self.name.iter().map(|name| (name, &self.of_task)).chain(listed)
    }

    pub fn options(&self) -> impl Iterator<Item = &T> + Clone {
        self.iter().map(|(_, options)| options)
    }

    /// Returns a single result if the task gave `name`, or a list of results if it gave the list.
    pub fn either<R>(&self, mut results: impl Iterator<Item = R>) -> (Option<R>, Option<Vec<R>>) {
        if self.name.is_some() { (results.next(), None) } else { (None, Some(results.collect())) }
    }

    /// Like `either`, for a module that always returns the list.
    pub fn both<R: Clone>(&self, results: impl Iterator<Item = R>) -> (Option<R>, Vec<R>) {
        let all: Vec<R> = results.collect();
        (all.first().filter(|_| self.name.is_some()).cloned(), all)
    }
}

impl<'de, T: Listable> Deserialize<'de> for OneOrList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Options(PhantomData))
    }
}

struct Options<T>(PhantomData<T>);

impl<'de, T: Listable> Visitor<'de> for Options<T> {
    type Value = OneOrList<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "name or {}", T::LIST)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut options: A) -> Result<Self::Value, A::Error> {
        let (mut name, mut list, mut rest) = (None, Vec::new(), Map::new());
        while let Some(option) = options.next_key::<String>()? {
            if option == "name" {
                name = options.next_value()?;
            } else if option == T::LIST {
                list = options.next_value()?;
            } else {
                rest.insert(option, options.next_value()?);
            }
        }
        Ok(OneOrList { name, list, of_task: T::deserialize(rest).map_err(A::Error::custom)? })
    }
}

impl<T: Listable> JsonSchema for OneOrList<T> {
    fn schema_name() -> Cow<'static, str> {
        T::LIST.into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Entry::<T>::json_schema(generator);
        let list = json_schema!({
            "description": T::ABOUT_LIST,
            "type": "array",
            "items": schema,
            "x-inherits": true,
        });
        if let Some(Value::Object(options)) = schema.get_mut("properties") {
            options.shift_insert(1, T::LIST.to_owned(), list.into());
            options.retain(|option, _| !T::CONNECTION_OPTIONS.contains(&option.as_str()));
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|option| option != "name");
        }
        rules::exactly_one_of(const { &["name", T::LIST] }).transform(&mut schema);
        schema
    }
}
