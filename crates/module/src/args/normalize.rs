//! Rewrites options into the canonical form that the schema describes. Nothing fails here: a value
//! that cannot be converted stays as it is, and validation reports it with the other errors.

use std::{collections::BTreeSet, env};

use serde_json::{Map, Value};

use super::{coerce, file_mode};
use crate::{
    schema::{Kind, Spec},
    secret,
};

/// The placeholder that ansible-core before 2.19 leaves for an `omit` inside a list.
const OMITTED: &str = "__omit_place_holder__";

pub(super) struct Normalizer<'a> {
    warnings: &'a mut BTreeSet<String>,
    /// The path of the value being normalized, such as `claims[2].size`.
    path: String,
}

impl<'a> Normalizer<'a> {
    pub(super) fn new(warnings: &'a mut BTreeSet<String>) -> Self {
        Self { warnings, path: String::new() }
    }

    pub(super) fn normalize(&mut self, value: &mut Value, spec: Spec<'_>) {
        let converted = match spec.kind() {
            Kind::Str => self.string(value, spec).map(Value::from),
            Kind::Path => self.string(value, spec).map(|path| coerce::path(&path).into()),
            Kind::Bool => coerce::boolean(value).map(Value::from),
            Kind::Int => coerce::integer(value).map(Value::from),
            Kind::Float => coerce::float(value).map(Value::from),
            Kind::List => coerce::list(value).map(Value::from),
            Kind::Dict => {
                let pairs = coerce::colon_pairs(value).filter(|_| spec.takes_colon_pairs());
                pairs.or_else(|| coerce::dict(value)).map(Value::from)
            }
            Kind::Raw => None,
        };
        if let Some(converted) = converted {
            *value = converted;
        }
        conceal_secrets(value, spec, spec.is_secret());
        match (value, spec.kind()) {
            (Value::Array(items), Kind::List) => self.elements(items, spec.elements()),
            (Value::Object(options), Kind::Dict) if spec.has_options() => {
                self.options(options, spec);
            }
            (Value::Object(members), Kind::Dict) => self.members(members, spec.values()),
            _ => {}
        }
    }

    fn string(&mut self, value: &Value, spec: Spec<'_>) -> Option<String> {
        let text = coerce::string(value)?;
        if value.is_f64() && !spec.is_secret() {
            self.warnings.insert(format!(
                "{} was given as a number and is read as \"{text}\". YAML drops a number's \
                 trailing zeros: quote it.",
                self.path,
            ));
        }
        let mut spellings = spec.choices().map(|choice| (choice, choice)).chain(spec.synonyms());
        Some(match spellings.find(|(spelling, _)| spelling.eq_ignore_ascii_case(text.trim())) {
            Some((_, choice)) => choice.to_owned(),
            None if spec.has_format() => text.trim().to_owned(),
            None => text,
        })
    }

    fn elements(&mut self, items: &mut Vec<Value>, spec: Spec<'_>) {
        items.retain(|item| !is_omitted(item));
        for (index, item) in items.iter_mut().enumerate() {
            self.descend(&format!("[{index}]"), item, spec);
        }
    }

    fn options(&mut self, options: &mut Map<String, Value>, spec: Spec<'_>) {
        for (name, option) in spec.options() {
            let is_given = |value: &Value| {
                !(value.is_null() || is_omitted(value) || value == "" && !option.keeps_empty())
            };
            let mut given = options.shift_remove(name).filter(is_given);
            for alias in option.aliases() {
                if let Some(value) = options.shift_remove(alias).filter(is_given)
                    && let Some(overridden) = given.replace(value)
                {
                    conceal_secrets(&overridden, option, option.is_secret());
                    self.warnings.insert(format!("Both {name} and its alias {alias} are set."));
                }
            }
            let fallback = || {
                let values = option.variables().filter_map(|variable| env::var(variable).ok());
                values.map(Value::from).find(|value| value != "")
            };
            if let Some(mut value) = given.or_else(fallback) {
                self.descend(name, &mut value, option);
                options.insert(name.to_owned(), value);
            }
        }
    }

    /// Ansible does not convert the values of a free-form dictionary. Where they must be strings,
    /// as in labels, booleans get YAML's spelling (`true`) instead of Python's.
    fn members(&mut self, members: &mut Map<String, Value>, spec: Spec<'_>) {
        if spec.kind() == Kind::Raw {
            return;
        }
        members.retain(|_, member| !member.is_null() && !is_omitted(member));
        for (key, member) in members {
            if spec.kind() == Kind::Str && member.is_boolean() {
                *member = member.to_string().into();
            }
            // As a string, the number would mean a different mode. Leave it for
            // validation to reject.
            let is_unquoted_mode = spec.kind() == Kind::Str
                && member.as_u64().is_some_and(|number| file_mode::was_octal(key, number));
            if !is_unquoted_mode {
                self.descend(key, member, spec);
            }
        }
    }

    fn descend(&mut self, segment: &str, value: &mut Value, spec: Spec<'_>) {
        let parent = self.path.len();
        if parent > 0 && !segment.starts_with('[') {
            self.path.push('.');
        }
        self.path.push_str(segment);
        self.normalize(value, spec);
        self.path.truncate(parent);
    }
}

fn is_omitted(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(OMITTED))
}

fn conceal_secrets(value: &Value, spec: Spec<'_>, is_secret: bool) {
    if !is_secret && spec.secret_keys().next().is_none() {
        return;
    }
    match value {
        Value::String(text) if is_secret => secret::conceal(text),
        Value::Number(number) if is_secret => secret::conceal(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| conceal_secrets(item, spec, is_secret)),
        Value::Object(members) => {
            for (key, member) in members {
                conceal_secrets(member, spec, is_secret || spec.secret_keys().any(|k| k == key));
            }
        }
        _ => {}
    }
}
