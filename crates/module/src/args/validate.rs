//! Validates normalized options against the schema, and phrases each error for a playbook author.

use std::thread;

use jsonschema::{ValidationError, error::ValidationErrorKind as Violation};
use serde_json::Value;

use crate::{
    schema::{Format, Kind, Spec},
    text,
};

/// jsonschema compiles its meta-schema at first use. This lets another core do that meanwhile.
pub(crate) fn warm_up() {
    let compile = || jsonschema::draft7::meta::is_valid(&Value::Bool(true));
    // If there is no thread, the first use does it.
    thread::Builder::new().spawn(compile).ok();
}

/// Returns one error per line, or an empty string if the options are valid.
pub(super) fn errors(options: &Value, schema: &Value, formats: &'static [Format]) -> String {
    let validator = formats
        .iter()
        .fold(jsonschema::options().should_validate_formats(true), |builder, format| {
            builder.with_format(format.name, |text: &str| (format.check)(text).is_ok())
        })
        .build(&for_given_options(schema, options))
        .expect("a generated schema compiles");
    let wording = Wording { options, schema, formats };
    text::lines(validator.iter_errors(options).flat_map(|error| wording.sentences(&error)))
}

/// A task gives few of a module's options, and compiling the rest would take most of its time.
fn for_given_options(schema: &Value, options: &Value) -> Value {
    let keywords = schema.as_object().into_iter().flatten().map(|(keyword, value)| {
        let Some(all) = value.as_object().filter(|_| keyword == "properties") else {
            return (keyword, value.clone());
        };
        let given = all.iter().filter(|(name, _)| options.get(name).is_some());
        (keyword, given.map(|(name, option)| (name, option.clone())).collect())
    });
    keywords.collect()
}

struct Wording<'a> {
    options: &'a Value,
    schema: &'a Value,
    formats: &'a [Format],
}

impl Wording<'_> {
    fn sentences(&self, error: &ValidationError<'_>) -> Vec<String> {
        let path = self.option_path(error.instance_path().as_str());
        let within =
            |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
        let holder = error.schema_path().as_str().rsplit_once('/').map(|(holder, _)| holder);
        let spec = Spec::new(holder.and_then(|at| self.schema.pointer(at)).unwrap_or(&Value::Null));

        match error.kind() {
            Violation::AdditionalProperties { unexpected } => unexpected
                .iter()
                .map(|name| format!("{}: {}", within(name), unknown_option(name, spec)))
                .collect(),
            Violation::Required { property } => {
                vec![format!("{}: this option is required.", within(&text::value(property)))]
            }
            _ if path.is_empty() => vec![self.problem(error, spec)],
            _ => vec![format!("{path}: {}", self.problem(error, spec))],
        }
    }

    fn problem(&self, error: &ValidationError<'_>, spec: Spec<'_>) -> String {
        let value: &Value = error.instance();
        match error.kind() {
            Violation::Type { .. } => wrong_type(value, spec),
            Violation::Enum { .. } => {
                let choices = text::one_of(spec.choices());
                format!("{} is not one of {choices}.", described(value))
            }
            Violation::Format { format } => {
                let known = self.formats.iter().find(|known| known.name == format);
                let problem = known.and_then(|known| (known.check)(value.as_str()?).err());
                problem.unwrap_or_else(|| format!("{} is not a {format}.", described(value)))
            }
            Violation::PropertyNames { error } => self.problem(error, spec),
            Violation::Minimum { limit } => format!("{value} is below the minimum, {limit}."),
            Violation::Maximum { limit } => format!("{value} is above the maximum, {limit}."),
            Violation::MinItems { limit } => {
                format!("the list is too short: give at least {limit}.")
            }
            // The cross-option rules are built from these keywords, and carry their own message.
            Violation::Not { .. }
            | Violation::AnyOf { .. }
            | Violation::OneOfNotValid { .. }
            | Violation::OneOfMultipleValid { .. } => spec.paragraphs().concat(),
            _ => format!("{}.", error.masked()),
        }
    }

    /// Converts `/claims/2/size` to `claims[2].size`.
    fn option_path(&self, pointer: &str) -> String {
        let mut path = String::new();
        let mut here = self.options;
        for segment in pointer.split('/').skip(1) {
            let key = segment.replace("~1", "/").replace("~0", "~");
            if let (true, Ok(index)) = (here.is_array(), key.parse::<usize>()) {
                here = &here[index];
                path = format!("{path}[{index}]");
            } else {
                here = &here[&key];
                path = if path.is_empty() { key } else { format!("{path}.{key}") };
            }
        }
        path
    }
}

fn unknown_option(name: &str, spec: Spec<'_>) -> String {
    let spellings = spec.options().flat_map(|(name, option)| option.aliases().chain([name]));
    if let Some(nearest) = text::nearest(name, spellings) {
        return format!("there is no such option. Did you mean {nearest}?");
    }
    let names: Vec<&str> = spec.options().map(|(name, _)| name).collect();
    format!("there is no such option. The options are {}.", names.join(", "))
}

fn wrong_type(value: &Value, spec: Spec<'_>) -> String {
    // Normalizing turns every number into a string, except an unquoted file mode.
    if let (Kind::Str, Some(mode)) = (spec.kind(), value.as_u64()) {
        return format!(
            "this is the number {mode}, which is how YAML reads an unquoted 0{mode:o}. Quote the \
             mode, as in \"0{mode:o}\"."
        );
    }
    let expected = match spec.kind() {
        Kind::Str | Kind::Path => "a string",
        Kind::Bool => "a boolean (true or false)",
        Kind::Int => "a whole number",
        Kind::Float => "a number",
        Kind::List => "a list",
        Kind::Raw => "a string or a dictionary",
        // A string that was meant as a dictionary may contain secrets, so it is not quoted.
        Kind::Dict => return "this is not a dictionary, JSON or key=value pairs.".to_owned(),
    };
    format!("{} is not {expected}.", described(value))
}

fn described(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a dictionary".to_owned(),
        scalar => scalar.to_string(),
    }
}
