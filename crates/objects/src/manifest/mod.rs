//! Turns a task's `definition`, `src` or `template` into a flat list of objects.

mod scalar;
mod source;
mod timestamp;
mod yaml;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use slipway_module::{Failure, schema::rules};

use self::source::Documents;
use crate::options::ApiVersion;

/// The options that say which objects a task is about. An empty string is kept, so that an unset
/// variable cannot widen a deletion to every object.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::at_most_one_of(&["resource_definition", "src"]))]
pub(crate) struct Manifest {
    /// The objects: a dictionary, YAML text with any number of documents, or a list of either. A
    /// `List` kind stands for its items.
    #[schemars(extend("x-aliases" = ["definition", "inline"], "x-keep-empty" = true))]
    resource_definition: Option<Value>,
    /// A file, or an `http://` or `https://` URL, with the objects as YAML or JSON. For a task that
    /// runs on the controller, a file is also looked for in `files/`, and may be vaulted.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-keep-empty" = true))]
    src: Option<String>,
    /// The kind, for objects that do not state one. Its plural or a short name also works.
    kind: Option<String>,
    #[serde(flatten)]
    version: ApiVersion,
    /// The name, for objects that do not state one.
    #[schemars(extend("x-keep-empty" = true))]
    name: Option<String>,
    /// The namespace, for objects that do not state one. It has no default.
    #[schemars(extend("x-keep-empty" = true))]
    namespace: Option<String>,
}

impl Manifest {
    /// Whether the task gives only a kind, and perhaps a namespace.
    pub(crate) fn is_only_a_kind(&self) -> bool {
        self.resource_definition.is_none() && self.src.is_none() && self.name.is_none()
    }

    /// Call before selecting objects for a definition that has no name. A blank value is most likely
    /// an unset variable, and would select far more than was meant.
    pub(crate) fn check_selection(&self, definition: &Value) -> Result<(), Failure> {
        let metadata = &definition["metadata"];
        let given = [
            ("definition", self.resource_definition.as_ref().and_then(Value::as_str)),
            ("src", self.src.as_deref()),
            ("name", metadata["name"].as_str().or(self.name.as_deref())),
            ("namespace", metadata["namespace"].as_str().or(self.namespace.as_deref())),
        ];
        let blank = given.into_iter().filter(|(_, text)| text.is_some() && filled(*text).is_none());
        Failure::if_any(
            blank
                .map(|(it, _)| format!("{it}: it is empty. To select any, leave it out."))
                .collect(),
        )
    }

    /// Each object has a `kind`, an `apiVersion` and a dictionary of `metadata`. The list is leaked,
    /// so that a kind that the server does not serve yet can borrow its name.
    pub(crate) fn load(
        &self,
        template: Option<&Value>,
        generate_name: Option<&str>,
    ) -> Result<&'static [Value], Failure> {
        let is_empty = |it: &Value| [json!(""), json!([]), json!({})].contains(it);
        let mut documents = Documents::default();
        match (template, &self.resource_definition, filled(self.src.as_deref())) {
            (Some(template), ..) => documents.add_templates(template)?,
            (_, Some(given), _) if !is_empty(given) => documents.add_given("definition", given)?,
            (.., Some(src)) => documents.add_file_or_url(src)?,
            (_, Some(_), _) if self.kind.is_none() => {}
            _ => documents.add_given("the task", &json!({"metadata": {}}))?,
        }
        let (mut objects, mut faults) = (Vec::new(), Vec::new());
        for (origin, document) in documents.into_list() {
            if let Err(fault) = self.add(document, generate_name, &mut objects) {
                faults.push(format!("Cannot use {origin}: {fault}."));
            }
        }
        Failure::if_any(faults).map(|()| &*objects.leak())
    }

    fn add(
        &self,
        mut document: Value,
        generate_name: Option<&str>,
        objects: &mut Vec<Value>,
    ) -> Result<(), String> {
        if !document.is_object() {
            return Err("it is not a dictionary. To read a file, give its path as src".to_owned());
        }
        fill_in(&mut document, "kind", self.kind.as_deref())?;
        fill_in(&mut document, "apiVersion", Some(&self.version.api_version))?;
        let kind = filled(document["kind"].as_str()).ok_or("it has no kind")?.to_owned();
        // A custom kind, such as AllowList, may also end in List.
        let is_list = kind == "List" || document.get("items").is_some();
        if let Some(item_kind) = kind.strip_suffix("List").filter(|_| is_list) {
            let items = match document["items"].take() {
                Value::Array(items) => items,
                Value::Null => Vec::new(),
                _ => return Err("its items are not a list".to_owned()),
            };
            for (index, mut item) in items.into_iter().enumerate() {
                fill_in(&mut item, "kind", Some(item_kind))
                    .and_then(|()| {
                        fill_in(&mut item, "apiVersion", document["apiVersion"].as_str())
                    })
                    .and_then(|()| self.add(item, generate_name, objects))
                    .map_err(|fault| format!("in item {}, {fault}", index + 1))?;
            }
            return Ok(());
        }
        let metadata = &mut document["metadata"];
        if metadata.is_null() {
            *metadata = json!({});
        } else if !metadata.is_object() {
            return Err("its metadata is not a dictionary".to_owned());
        }
        fill_in(metadata, "namespace", self.namespace.as_deref())?;
        fill_in(metadata, "name", self.name.as_deref())?;
        fill_in(metadata, "generateName", generate_name)?;
        objects.push(document);
        Ok(())
    }
}

pub(crate) fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

fn fill_in(object: &mut Value, key: &str, default: Option<&str>) -> Result<(), String> {
    let object = object.as_object_mut().ok_or("it is not a dictionary")?;
    match (object.get(key), filled(default)) {
        (None | Some(Value::Null), Some(default)) => {
            drop(object.insert(key.into(), default.into()));
        }
        (None | Some(Value::Null | Value::String(_)), _) => {}
        _ => return Err(format!("its {key} is not a string. Put it in quotes")),
    }
    Ok(())
}
