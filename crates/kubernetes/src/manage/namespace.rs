//! The namespaces that new objects go into. They are created on request, and never deleted.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Namespace;
use serde_json::json;
use slipway_module::{Change, Failure, Step, View};

use super::Plan;
use crate::client::{IfPermitted, Key, Object, Objects, Reader, Typed, Write};

#[derive(Debug, Default)]
pub struct Namespaces {
    /// Each namespace that is needed, and whether it may be created.
    needed: BTreeMap<Key, bool>,
    pub found: Objects<Namespace>,
    /// The labels for the namespaces that are created.
    pub labels: View,
}

impl Namespaces {
    pub fn need(&mut self, name: &str, may_create: bool) {
        *self.needed.entry(Key::global(name)).or_default() |= may_create;
    }

    /// If the account may not read namespaces, it is confined to its own, which is
    /// assumed to exist.
    pub fn read(&mut self, reader: &Reader) -> Result<(), Failure> {
        self.found = reader.get_all(self.needed.keys()).if_permitted()?;
        Ok(())
    }

    /// Plans the missing namespaces, and ends the stage so that they are created
    /// before later steps.
    pub fn plan(&self, plan: &mut Plan) {
        for (key, may_create) in &self.needed {
            if self.found.get(key).is_some_and(Object::is_terminating) {
                plan.refuse(format!(
                    "The namespace {key} is being deleted, so nothing can be created in it. Run \
                     again once it is gone."
                ));
            } else if self.found.lacks(key) && *may_create {
                plan.push(self.creation(key));
            } else if self.found.lacks(key) {
                plan.needs(format!(
                    "The namespace {key} does not exist: create it, or set create_namespace."
                ));
            }
        }
        plan.next_stage();
    }

    fn creation(&self, key: &Key) -> Step<Write> {
        let labels = Some(&self.labels).filter(|labels| !labels.is_empty());
        let fields: View =
            labels.map(|labels| ("labels".to_owned(), json!(labels))).into_iter().collect();
        let write = Write::create::<Namespace>(Namespace::KIND, key, json!({"metadata": fields}));
        Step::new(Change::creation(key.subject::<Namespace>(), fields), write)
    }
}
