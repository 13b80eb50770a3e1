//! The JSON Schema of a struct, which is the source of both validation and documentation.
//!
//! Ansible features that JSON Schema lacks are declared with `#[schemars(extend(...))]`:
//!
//! | Keyword | Meaning |
//! |---|---|
//! | `x-aliases` | Other names for the option |
//! | `x-env` | Environment variables to fall back on, in order |
//! | `x-synonyms` | Other spellings of choices: `{"RWO": "ReadWriteOnce"}` |
//! | `x-keep-empty` | `""` is a real value. For other options it means "not given" |
//! | `x-secret-keys` | The keys of a free-form dictionary whose values are secrets |
//! | `x-colon-pairs` | The dictionary may also be written `a:b,c:d` |
//! | `x-inherits` | The list's entries inherit the task-level options that they omit |
//! | `x-merged-over` | Names the option that holds the defaults for this dictionary's entries |
//! | `x-shorthand` | In such an entry, the sub-option to set if the value is a scalar |
//! | `x-input-file` | The action finds and decrypts `"one"` file, or `"several"` joined by `:` |
//! | `x-template` | The action renders the templates that the option names |
//! | `x-role-only` | A role variable for the role's own tasks, not passed on to modules |
//! | `x-creation-default` | A default that applies only when a resource is created |
//! | `format: path` | Environment variables and `~` are expanded |
//!
//! A role leaves a variable that has an `x-creation-default` undefined, so that its plan can detect
//! whether the user set it.

pub mod rules;
mod spec;

use schemars::{
    JsonSchema, Schema,
    generate::{Contract, SchemaSettings},
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Value, json};

pub use self::spec::{Kind, Spec};

/// A string format with its own syntax, which a schema refers to in `format`.
#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    /// Returns an error that says what is wrong with the value, and what to write instead.
    pub check: fn(&str) -> Result<(), String>,
}

/// Marks all of a role's variables as `x-role-only`, except those in `passed_on`.
pub fn role_only_except(passed_on: &'static [&'static str]) -> impl Transform {
    move |schema: &mut Schema| {
        let variables = schema.get_mut("properties").and_then(Value::as_object_mut);
        for (name, variable) in variables.into_iter().flatten() {
            variable["x-role-only"] = (!passed_on.contains(&name.as_str())).into();
        }
    }
}

pub fn of_args<T: JsonSchema>() -> Value {
    generate::<T>(Contract::Deserialize)
}

pub(crate) fn of_output<T: JsonSchema>() -> Value {
    generate::<T>(Contract::Serialize)
}

/// Appends the options and rules of `shared` to `own`. If both define an option, `own` wins.
pub(crate) fn joined(mut own: Value, shared: &Value) -> Value {
    for (name, option) in shared["properties"].as_object().into_iter().flatten() {
        if own["properties"][name].is_null() {
            own["properties"][name] = option.clone();
        }
    }
    for keyword in ["required", "allOf"] {
        let both = [&own, shared].map(|schema| schema[keyword].as_array());
        let both: Vec<&Value> = both.into_iter().flatten().flatten().collect();
        if !both.is_empty() {
            own[keyword] = json!(both);
        }
    }
    own
}

fn generate<T: JsonSchema>(contract: Contract) -> Value {
    // Every run compiles the draft's meta-schema, which takes milliseconds for later drafts.
    let mut settings = SchemaSettings::draft07();
    (settings.contract, settings.inline_subschemas) = (contract, true);
    let generator = settings.with_transform(RecursiveTransform(tidy)).into_generator();
    generator.into_root_schema_for::<T>().to_value()
}

fn tidy(schema: &mut Schema) {
    forbid_null(schema);
    // A set ignores order and duplicates, so a duplicate in the input is not an error.
    schema.remove("uniqueItems");
    if schema.get("properties").is_some() && schema.get("type").is_some() {
        schema.insert("additionalProperties".to_owned(), false.into());
    }
    if schema.get("x-inherits").is_some()
        && let Some(Value::Object(options)) = schema.pointer_mut("/items/properties")
    {
        // An entry inherits the task-level option, so it has no default of its own.
        for option in options.values_mut().filter_map(Value::as_object_mut) {
            option.shift_remove("default");
        }
    }
}

/// An `Option` field may be omitted but is never null, because nulls are dropped before validation.
fn forbid_null(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Value::Array(branches)) = keywords.get("anyOf")
        && let [Value::Object(inner), null] = branches.as_slice()
        && null["type"] == "null"
    {
        for (keyword, value) in inner.clone() {
            keywords.entry(keyword).or_insert(value);
        }
        keywords.shift_remove("anyOf");
    }
    if let Some(Value::Array(types)) = keywords.get_mut("type") {
        types.retain(|kind| kind != "null");
        if let [only] = types.as_slice() {
            keywords["type"] = only.clone();
        }
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if keywords.get("default").is_some_and(Value::is_null) {
        keywords.shift_remove("default");
    }
}
