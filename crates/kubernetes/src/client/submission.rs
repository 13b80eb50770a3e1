//! A write whose body and method come from the user. Unlike a [`Write`](super::Write), it need not
//! converge: a JSON patch may append to a list each time. So a planner sends it once, and then
//! reads its [`Receipt`](super::Receipt).

use std::rc::Rc;

use http::{Method, header};
use serde_json::{Value, json};

use super::{
    Document, FIELD_MANAGER, Key, Kind, Object,
    transport::{Request, built},
};

#[derive(Clone, Debug)]
pub struct Submission {
    /// The planner's number for this write, by which it finds the receipt.
    pub tag: usize,
    pub kind: Kind,
    pub key: Key,
    pub verb: Verb,
    pub body: Rc<Value>,
    /// The object that the write was planned for. The write fails if that has changed since.
    pub base: Option<Rc<Document>>,
    /// What the server does about an unknown field: `Ignore` or `Strict`. By default it warns.
    pub field_validation: Option<&'static str>,
    /// Whether to keep the condition on the base's version, however many races that loses.
    pub insists_on_version: bool,
    /// Whether the run continues if the server refuses the write.
    pub may_be_refused: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verb {
    Create,
    Replace,
    Patch(PatchType),
    /// Server-side apply.
    Apply {
        field_manager: String,
        force: bool,
    },
    /// A merge patch of the `scale` subresource.
    Scale,
    /// The body is the DeleteOptions.
    Delete,
    /// Like `Delete`, but subject to the pod's disruption budget.
    Evict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchType {
    Json,
    Merge,
    Strategic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    DryRun,
    Conditional,
    Unconditional,
}

impl Submission {
    pub fn new(tag: usize, kind: Kind, key: Key, verb: Verb, body: impl Into<Rc<Value>>) -> Self {
        Self {
            tag,
            kind,
            key,
            verb,
            body: body.into(),
            base: None,
            field_validation: None,
            insists_on_version: false,
            may_be_refused: false,
        }
    }

    /// A write to an existing object.
    pub fn to(tag: usize, base: &Rc<Document>, verb: Verb, body: impl Into<Rc<Value>>) -> Self {
        Self { base: Some(base.clone()), ..Self::new(tag, base.kind(), base.key(), verb, body) }
    }

    pub fn is_deletion(&self) -> bool {
        matches!(self.verb, Verb::Delete | Verb::Evict)
    }

    /// Whether the server chooses the name, so that a repeated request creates a second object.
    pub fn generates_name(&self) -> bool {
        self.verb == Verb::Create
            && self.body["metadata"]["name"].as_str().is_none_or(str::is_empty)
    }

    /// Whether planning the write again cannot apply it twice.
    pub fn is_idempotent(&self) -> bool {
        !self.generates_name() && self.verb != Verb::Patch(PatchType::Json)
    }

    pub fn advice_if_in_doubt(&self) -> &'static str {
        if self.is_idempotent() {
            "It is safe to run again."
        } else {
            "The server may have done it, so check before you run again."
        }
    }

    pub fn base_version(&self) -> Option<&str> {
        self.base.as_ref()?.version()
    }

    pub(super) fn action(&self) -> String {
        let verb = match self.verb {
            Verb::Create => "create",
            Verb::Replace => "replace",
            Verb::Patch(_) => "change",
            Verb::Apply { .. } => "apply",
            Verb::Scale => "scale",
            Verb::Delete => "delete",
            Verb::Evict => "evict",
        };
        format!("{verb} {}", self.kind.subject(&self.key))
    }

    pub(super) fn request(&self, mode: Mode) -> Request {
        const JSON: &str = "application/json";
        const MERGE: &str = "application/merge-patch+json";
        let object = self.kind.path(&self.key);
        let (method, path, media_type) = match &self.verb {
            Verb::Create => {
                (Method::POST, self.kind.collection_path(self.key.namespace.as_deref()), JSON)
            }
            Verb::Replace => (Method::PUT, object, JSON),
            Verb::Patch(PatchType::Json) => (Method::PATCH, object, "application/json-patch+json"),
            Verb::Patch(PatchType::Merge) => (Method::PATCH, object, MERGE),
            Verb::Patch(PatchType::Strategic) => {
                (Method::PATCH, object, "application/strategic-merge-patch+json")
            }
            Verb::Apply { .. } => (Method::PATCH, object, "application/apply-patch+yaml"),
            Verb::Scale => (Method::PATCH, object + "/scale", MERGE),
            Verb::Delete => (Method::DELETE, object, JSON),
            Verb::Evict => (Method::POST, object + "/eviction", JSON),
        };
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{path}?{}", self.query(mode)))
            .header(header::CONTENT_TYPE, media_type);
        built(request, self.body_for(mode).to_string().into_bytes())
    }

    fn query(&self, mode: Mode) -> String {
        let (manager, force) = match &self.verb {
            Verb::Apply { field_manager, force } => (field_manager.as_str(), *force),
            _ => (FIELD_MANAGER, false),
        };
        let parameters = [
            ("dryRun", (mode == Mode::DryRun).then_some("All")),
            ("fieldManager", Some(manager).filter(|_| !self.is_deletion())),
            ("fieldValidation", self.field_validation),
            ("force", force.then_some("true")),
        ];
        let given = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }

    fn body_for(&self, mode: Mode) -> Value {
        let mut body = Value::clone(&self.body);
        // The server refuses to replace a custom object without a version.
        let is_conditional = mode == Mode::Conditional || self.verb == Verb::Replace;
        let version = self.base_version().filter(|_| is_conditional);
        if self.is_deletion() {
            let uid = self.base.as_ref().map(|it| it.uid()).filter(|uid| !uid.is_empty());
            body["preconditions"] = json!({"uid": uid, "resourceVersion": version});
            // The server ignores the query string of a deletion that has a body.
            body["dryRun"] = json!((mode == Mode::DryRun).then_some(["All"]));
        } else if let Some(version) = version {
            match &mut body {
                Value::Array(operations) => operations.insert(
                    0,
                    json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version}),
                ),
                object => object["metadata"]["resourceVersion"] = version.into(),
            }
        }
        if self.verb != Verb::Evict {
            return body;
        }
        json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": self.key.name, "namespace": self.key.namespace},
            "deleteOptions": body,
        })
    }
}
