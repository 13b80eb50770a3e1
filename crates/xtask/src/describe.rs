//! Converts a schema to Ansible's documentation format.

use serde_json::{Map, Value, json};
use slipway_module::{
    schema::{Kind, Spec},
    text,
};

/// Splits a struct's doc comment into its first paragraph, and the rest followed by its rules.
pub(crate) fn heading(spec: Spec<'_>) -> (String, Vec<String>) {
    let mut paragraphs = description(spec).into_iter();
    (paragraphs.next().unwrap_or_default(), paragraphs.collect())
}

/// A module's options.
pub(crate) fn options(parent: Spec<'_>) -> Map<String, Value> {
    each_option(parent, |name, spec| {
        let mut option = option(parent, name, spec);
        let aliases: Vec<&str> = spec.aliases().collect();
        if !aliases.is_empty() {
            option["aliases"] = aliases.into();
        }
        if spec.inherits() {
            option["suboptions"] = entry_options(spec.elements(), parent).into();
        } else if item(spec).has_options() {
            option["suboptions"] = options(item(spec)).into();
        }
        option
    })
}

/// The options of a list's entries. They refer to the task-level options instead of repeating them.
fn entry_options(entry: Spec<'_>, task: Spec<'_>) -> Map<String, Value> {
    let mut options = options(entry);
    for (name, _) in task.options().filter(|(name, _)| !entry.requires(name)) {
        if let Some(Value::Object(option)) = options.get_mut(name) {
            option["description"] =
                json!([format!("The same as O({name}), but for this entry only.")]);
            option.shift_remove("suboptions");
        }
    }
    options
}

/// A role's variables, without sub-options. The modules validate those, because they accept aliases
/// and spellings that a role's validation would reject.
pub(crate) fn variables(parent: Spec<'_>) -> Map<String, Value> {
    each_option(parent, |name, spec| {
        let mut variable = option(parent, name, spec);
        if spec.holds_secret() {
            variable["no_log"] = true.into();
        }
        variable
    })
}

/// A module's return values.
pub(crate) fn results(parent: Spec<'_>) -> Map<String, Value> {
    each_option(parent, |_, spec| {
        let mut result = typed(spec, spec.paragraphs().iter().map(|text| markup(text)).collect());
        result["returned"] = "success".into();
        if item(spec).has_options() {
            result["contains"] = results(item(spec)).into();
        }
        result
    })
}

fn each_option(parent: Spec<'_>, describe: impl Fn(&str, Spec<'_>) -> Value) -> Map<String, Value> {
    parent.options().map(|(name, spec)| (name.to_owned(), describe(name, spec))).collect()
}

fn option(parent: Spec<'_>, name: &str, spec: Spec<'_>) -> Value {
    let mut option = typed(spec, description(spec));
    if parent.requires(name) {
        option["required"] = true.into();
    }
    if let Some(default) = spec.default() {
        option["default"] = default.clone();
    }
    let synonyms = item(spec).synonyms().map(|(synonym, _)| synonym);
    let choices: Vec<&str> = item(spec).choices().chain(synonyms).collect();
    if !choices.is_empty() {
        option["choices"] = choices.into();
    }
    option
}

fn typed(spec: Spec<'_>, description: Vec<String>) -> Value {
    let mut described =
        json!({"description": Value::from(description), "type": spec.kind().name()});
    if spec.kind() == Kind::List {
        described["elements"] = spec.elements().kind().name().into();
    }
    described
}

/// The schema of a list's elements or, for any other type, of the value itself.
fn item(spec: Spec<'_>) -> Spec<'_> {
    if spec.kind() == Kind::List { spec.elements() } else { spec }
}

fn description(spec: Spec<'_>) -> Vec<String> {
    let variables: Vec<String> = spec.variables().map(|name| format!("E({name})")).collect();
    let fallback = (!variables.is_empty())
        .then(|| format!("If omitted, it is taken from {}.", text::one_of(variables)));
    let rules = item(spec).rules().map(str::to_owned);
    let paragraphs = spec.paragraphs().into_iter().chain(creation_default(spec));
    paragraphs.map(|text| markup(&text)).chain(rules).chain(fallback).collect()
}

pub(crate) fn creation_default(spec: Spec<'_>) -> Option<String> {
    let default = text::value(spec.creation_default()?);
    Some(format!("The default, `{default}`, applies only to what is being created."))
}

/// Converts Markdown code spans to Ansible markup. A span that contains `)` uses `V()`, because
/// `C()` would end at the parenthesis.
pub(crate) fn markup(text: &str) -> String {
    let spans = text.split('`').enumerate().map(|(index, span)| match index % 2 {
        0 => span.to_owned(),
        _ if span.contains(')') => format!("V({})", span.replace(')', r"\)")),
        _ => format!("C({span})"),
    });
    spans.collect()
}
