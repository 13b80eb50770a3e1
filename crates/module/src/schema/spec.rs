//! Reads a generated schema in Ansible's terms.

use serde_json::Value;

/// Ansible's option types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Str,
    Path,
    Bool,
    Int,
    Float,
    List,
    Dict,
    Raw,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Str => "str",
            Self::Path => "path",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::List => "list",
            Self::Dict => "dict",
            Self::Raw => "raw",
        }
    }
}

/// The schema of one option, or of a module's whole arguments.
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a>(&'a Value);

impl<'a> Spec<'a> {
    pub fn new(schema: &'a Value) -> Self {
        Self(schema)
    }

    pub fn kind(self) -> Kind {
        match self.0["type"].as_str() {
            Some("string") if self.0["format"] == "path" => Kind::Path,
            Some("string") => Kind::Str,
            Some("boolean") => Kind::Bool,
            Some("integer") => Kind::Int,
            Some("number") => Kind::Float,
            Some("array") => Kind::List,
            Some("object") => Kind::Dict,
            _ => Kind::Raw,
        }
    }

    /// The doc comment, each paragraph on one line.
    pub fn paragraphs(self) -> Vec<String> {
        let description = self.0["description"].as_str().unwrap_or_default();
        let paragraphs = description.split("\n\n").filter(|paragraph| !paragraph.is_empty());
        paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect()
    }

    pub fn options(self) -> impl Iterator<Item = (&'a str, Self)> {
        let options = self.0["properties"].as_object().into_iter().flatten();
        options.map(|(name, schema)| (name.as_str(), Self(schema)))
    }

    pub fn has_options(self) -> bool {
        self.0["properties"].is_object()
    }

    pub fn requires(self, option: &str) -> bool {
        strings(&self.0["required"]).any(|name| name == option)
    }

    /// The schema of a list's elements.
    pub fn elements(self) -> Self {
        Self(&self.0["items"])
    }

    /// The schema of a free-form dictionary's values.
    pub fn values(self) -> Self {
        Self(&self.0["additionalProperties"])
    }

    pub fn default(self) -> Option<&'a Value> {
        self.0.get("default")
    }

    pub fn creation_default(self) -> Option<&'a Value> {
        self.0.get("x-creation-default")
    }

    /// The option that has this name or alias.
    pub fn option_called(self, spelling: &str) -> Option<&'a str> {
        let mut options = self.options();
        let is_called = |(name, option): &(&str, Self)| {
            *name == spelling || option.aliases().any(|alias| alias == spelling)
        };
        options.find(is_called).map(|(name, _)| name)
    }

    pub fn choices(self) -> impl Iterator<Item = &'a str> {
        strings(&self.0["enum"])
    }

    /// Alternative spellings, each paired with the choice that it means.
    pub fn synonyms(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let synonyms = self.0["x-synonyms"].as_object().into_iter().flatten();
        synonyms.filter_map(|(synonym, choice)| Some((synonym.as_str(), choice.as_str()?)))
    }

    pub fn aliases(self) -> impl Iterator<Item = &'a str> {
        strings(&self.0["x-aliases"])
    }

    pub fn variables(self) -> impl Iterator<Item = &'a str> {
        strings(&self.0["x-env"])
    }

    pub fn is_secret(self) -> bool {
        self.0["writeOnly"] == true
    }

    pub fn secret_keys(self) -> impl Iterator<Item = &'a str> {
        strings(&self.0["x-secret-keys"])
    }

    /// Whether all or part of the value is secret.
    pub fn holds_secret(self) -> bool {
        self.is_secret() || self.secret_keys().next().is_some()
    }

    /// The descriptions of the cross-option rules.
    pub fn rules(self) -> impl Iterator<Item = &'a str> {
        self.rule_schemas().filter_map(|rule| rule["description"].as_str())
    }

    /// The members of every mutually exclusive group that contains this option, including itself.
    pub(crate) fn exclusive_with(self, option: &str) -> impl Iterator<Item = &'a str> {
        let groups = self.rule_schemas().map(|rule| &rule["x-exclusive"]);
        groups.filter(move |group| strings(group).any(|name| name == option)).flat_map(strings)
    }

    pub(crate) fn has_format(self) -> bool {
        self.0["format"].is_string()
    }

    pub(crate) fn takes_colon_pairs(self) -> bool {
        self.0["x-colon-pairs"] == true
    }

    pub fn keeps_empty(self) -> bool {
        self.0["x-keep-empty"] == true
    }

    /// Whether the option can name several input files. `None` if it does not name input files.
    pub fn names_several_files(self) -> Option<bool> {
        self.0["x-input-file"].as_str().map(|how_many| how_many == "several")
    }

    pub fn names_templates(self) -> bool {
        self.0["x-template"] == true
    }

    pub fn is_role_only(self) -> bool {
        self.0["x-role-only"] == true
    }

    pub fn inherits(self) -> bool {
        self.0["x-inherits"] == true
    }

    pub(crate) fn merged_over(self) -> Option<&'a str> {
        self.0["x-merged-over"].as_str()
    }

    pub(crate) fn shorthand_for(self) -> Option<&'a str> {
        self.0["x-shorthand"].as_str()
    }

    fn rule_schemas(self) -> impl Iterator<Item = &'a Value> {
        self.0["allOf"].as_array().into_iter().flatten()
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
