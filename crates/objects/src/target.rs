//! A definition, with the kind and the name by which the server knows its object.

use std::rc::Rc;

use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Document, Filter, Key, Kind, Object, Objects, Reader},
    values::{Name, NamespaceName},
};
use slipway_module::{Failure, text};

use crate::{edit::content_hash, manifest::filled, options::ApiVersion};

pub(crate) const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");
/// OpenShift's view of a namespace.
pub(crate) const PROJECT: (&str, &str) = ("project.openshift.io", "Project");
pub(crate) const JOB: (&str, &str) = ("batch", "Job");
pub(crate) const NAMESPACE: (&str, &str) = ("", "Namespace");

#[derive(Clone)]
pub(crate) struct Target {
    /// The index of its definition. A selector gives one definition many targets.
    pub(crate) place: usize,
    /// If it is not served, this is a guess that is only good for messages.
    pub(crate) kind: Kind,
    pub(crate) is_served: bool,
    /// Whether the same task has the CustomResourceDefinition of its kind.
    pub(crate) has_definition_of_kind: bool,
    /// A name that the server will generate is its prefix and `*`.
    pub(crate) key: Key,
    pub(crate) is_named: bool,
    pub(crate) definition: Rc<Value>,
}

impl Target {
    pub(crate) fn all(
        reader: &Reader,
        definitions: &'static [Value],
    ) -> Result<Vec<Self>, Failure> {
        let names = |it: &'static Value| {
            [&it["apiVersion"], &it["kind"]].map(|it| it.as_str().unwrap_or_default().trim())
        };
        Failure::if_any(definitions.iter().filter_map(fault_in_names).collect())?;
        reader.together(|| {
            let mut each = definitions.iter().map(names);
            Ok(each.try_for_each(|[version, kind]| reader.discover(version, kind).map(drop))?)
        })?;
        let crds: Vec<&Value> =
            definitions.iter().filter(|it| it["kind"] == CRD.1).map(|it| &it["spec"]).collect();
        let targets = definitions.iter().enumerate().map(|(place, definition)| {
            let [api_version, spelling] = names(definition);
            let served = reader.resolve(api_version, spelling)?;
            let mut kind = served.unwrap_or(Kind::namespaced(api_version, spelling, ""));
            let crd = crds
                .iter()
                .find(|it| it["group"] == kind.group() && it["names"]["kind"] == kind.name);
            if served.is_none() {
                let has_namespace = definition["metadata"]["namespace"].is_string();
                kind.is_namespaced = crd.map_or(has_namespace, |it| it["scope"] != "Cluster");
            }
            let mut definition = definition.clone();
            (definition["apiVersion"], definition["kind"]) =
                (kind.api_version.into(), kind.name.into());
            let (key, is_named) = key_of(&definition, kind);
            let (is_served, has_definition_of_kind) = (served.is_some(), crd.is_some());
            Ok(Self {
                place,
                kind,
                is_served,
                has_definition_of_kind,
                key,
                is_named,
                definition: definition.into(),
            })
        });
        targets.collect()
    }

    /// For a module that takes no definition.
    pub(crate) fn one(
        reader: &Reader,
        version: &ApiVersion,
        kind: &str,
        name: Option<&str>,
        namespace: Option<&str>,
    ) -> Result<Self, Failure> {
        let metadata = json!({"name": name, "namespace": namespace});
        let definition =
            json!({"apiVersion": version.api_version, "kind": kind, "metadata": metadata});
        Ok(Self::all(reader, vec![definition].leak())?.remove(0))
    }

    pub(crate) fn subject(&self) -> String {
        self.kind.subject(&self.key)
    }

    pub(crate) fn lacks_namespace(&self) -> bool {
        self.kind.is_namespaced && self.key.namespace.is_none()
    }

    pub(crate) fn why_unserved(&self) -> String {
        format!(
            "The server has no kind {} in {}. Check the spelling and the API version, or install its \
             CustomResourceDefinition.",
            self.kind.name, self.kind.api_version,
        )
    }

    pub(crate) fn append_hash(&mut self) {
        let field = if self.is_named { "name" } else { "generateName" };
        let stem = filled(self.definition["metadata"][field].as_str());
        if let Some(stem) = stem.filter(|_| matches!(self.kind.id(), ("", "ConfigMap" | "Secret")))
        {
            let name = format!("{stem}-{}", content_hash(&self.definition, field));
            Rc::make_mut(&mut self.definition)["metadata"][field] = name.into();
            self.key = key_of(&self.definition, self.kind).0;
        }
    }

    /// A target for each object of the kind that the labels select. Without a namespace, that is in
    /// every namespace.
    pub(crate) fn matching(
        &self,
        reader: &Reader,
        labels: Option<String>,
    ) -> Result<Vec<Self>, Failure> {
        if !self.is_served {
            return Ok(vec![self.clone()]);
        }
        let filter = Filter { namespace: self.key.namespace.clone(), labels, ..Filter::default() };
        let found: Objects<Document> = reader.list_of(self.kind, filter)?;
        Ok(found.iter().map(|it| Self { key: it.key(), is_named: true, ..self.clone() }).collect())
    }
}

fn key_of(definition: &Value, kind: Kind) -> (Key, bool) {
    let field = |name: &str| filled(definition["metadata"][name].as_str());
    let namespace = field("namespace").filter(|_| kind.is_namespaced).map(str::to_owned);
    let generated = || format!("{}*", field("generateName").unwrap_or_default());
    (
        Key { namespace, name: field("name").map_or_else(generated, str::to_owned) },
        field("name").is_some(),
    )
}

/// Checks the parts of a definition that go into a URL.
fn fault_in_names(definition: &Value) -> Option<String> {
    let field = |name: &str| filled(definition["metadata"][name].as_str());
    let api_version = text::plain(&definition["apiVersion"]);
    let mut parts = api_version.trim().splitn(2, '/');
    if parts.any(|part| Name::check(part).is_err()) {
        return Some(format!(
            "{api_version:?} is not a valid API version. Write it like v1 or apps/v1."
        ));
    }
    if let Some(name) =
        field("name").filter(|it| it.contains(['/', '%']) || matches!(*it, "." | ".."))
    {
        return Some(format!(
            "{name:?} is not a valid name: no kind allows '/', '%', '.' or '..'."
        ));
    }
    NamespaceName::check(field("namespace")?).err()
}
