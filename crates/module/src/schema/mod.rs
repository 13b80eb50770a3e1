//! The JSON Schema of a struct, from which validation and documentation both come.
//!
//! What Ansible has and JSON Schema lacks is declared with `#[schemars(extend(...))]`:
//!
//! | Keyword | Meaning |
//! |---|---|
//! | `x-aliases` | Other names for the option |
//! | `x-env` | Environment variables to fall back on, in order |
//! | `x-synonyms` | Other spellings of choices: `{"RWO": "ReadWriteOnce"}` |
//! | `x-keep-empty` | `""` is a value. Elsewhere it means "not given" |
//! | `x-secret-keys` | The keys of a free-form dictionary whose values are secrets |
//! | `x-colon-pairs` | The dictionary may also be written `a:b,c:d` |
//! | `x-inherits` | The list's entries take what they omit from the options beside the list |
//! | `x-merged-over` | The option whose contents each of this dictionary's entries is merged over |
//! | `x-shorthand` | Inside such an entry, the sub-option that a bare word stands for |
//! | `x-input-file` | A file to read, which the action finds and decrypts: `"one"`, or `"several"` joined by `:` |
//! | `x-role-only` | A role's variable that is for its tasks, and is not passed on to modules |
//! | `x-creation-default` | The default for what is being created. A role leaves the variable undefined, so that its plan can tell whether it was given |
//! | `format: path` | Variables and `~` are expanded |

pub mod rules;
mod spec;

use schemars::{
    JsonSchema, Schema,
    generate::{Contract, SchemaSettings},
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Value, json};

pub use self::spec::{Kind, Spec};

/// A kind of string with a syntax of its own, which schemas name in `format`.
#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    /// Says what is wrong with a value, and what to write instead.
    pub check: fn(&str) -> Result<(), String>,
}

/// Marks all of a role's variables as `x-role-only`, but for these.
pub fn role_only_but(passed_on: &'static [&'static str]) -> impl Transform {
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

/// `own`, with the options and rules of `shared` after its own. An option of both is as `own` has it.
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
    // Every run compiles its draft's meta-schema, and those of later drafts take milliseconds.
    let mut settings = SchemaSettings::draft07();
    (settings.contract, settings.inline_subschemas) = (contract, true);
    let generator = settings.with_transform(RecursiveTransform(tidy)).into_generator();
    generator.into_root_schema_for::<T>().to_value()
}

fn tidy(schema: &mut Schema) {
    forbid_null(schema);
    // A set is a list in which order and repetition mean nothing, so repetition is no fault.
    schema.remove("uniqueItems");
    if schema.get("properties").is_some() && schema.get("type").is_some() {
        schema.insert("additionalProperties".to_owned(), false.into());
    }
    if schema.get("x-inherits").is_some()
        && let Some(Value::Object(options)) = schema.pointer_mut("/items/properties")
    {
        // An entry's default is the option beside the list.
        for option in options.values_mut().filter_map(Value::as_object_mut) {
            option.shift_remove("default");
        }
    }
}

/// An `Option` is an option that may be left out. Nulls are dropped before validation.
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
