//! The lists whose items are identified by a key, such as a pod's containers by `name`.
//!
//! These are the ones that kubernetes.core's client-side apply merges. Adding one would change what
//! an existing task does, since every other list is replaced whole.

use std::collections::HashMap;

use serde_json::Value;

/// A place in an object, such as `Pod.spec.containers.env`. List indexes are left out.
#[derive(Clone)]
pub(crate) struct Place(String);

impl Place {
    pub(crate) fn root(kind: &str) -> Self {
        Self(kind.to_owned())
    }

    pub(crate) fn child(&self, key: &str) -> Self {
        Self(format!("{}.{key}", self.0))
    }

    pub(crate) fn merge_key(&self) -> Option<&'static str> {
        match self.0.split_once('.')? {
            ("Service", "spec.ports") => Some("port"),
            ("ServiceAccount", "secrets")
            | ("MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration", "webhooks") => {
                Some("name")
            }
            ("Pod", path) => in_pod(path.strip_prefix("spec.")?),
            ("DaemonSet" | "Deployment" | "Job" | "StatefulSet", path) => {
                in_pod(path.strip_prefix("spec.template.spec.")?)
            }
            _ => None,
        }
    }

    /// `None` if the list has no key, or if the key does not tell its items apart. A Service may
    /// list one port for both TCP and UDP.
    pub(crate) fn index<'a>(&self, list: &'a [Value]) -> Option<Index<'a>> {
        let key = self.merge_key()?;
        let items: Option<HashMap<_, _>> = list.iter().map(|it| Some((it.get(key)?, it))).collect();
        items.filter(|items| items.len() == list.len()).map(|items| Index { key, items })
    }
}

fn in_pod(path: &str) -> Option<&'static str> {
    let (list, inner) = path.split_once('.').unwrap_or((path, ""));
    let holds_containers = matches!(list, "containers" | "ephemeralContainers" | "initContainers");
    match inner {
        "" if holds_containers || matches!(list, "imagePullSecrets" | "volumes") => Some("name"),
        _ if !holds_containers => None,
        "env" => Some("name"),
        "ports" => Some("containerPort"),
        "volumeDevices" => Some("devicePath"),
        "volumeMounts" => Some("mountPath"),
        _ => None,
    }
}

pub(crate) struct Index<'a> {
    pub(crate) key: &'static str,
    items: HashMap<&'a Value, &'a Value>,
}

impl<'a> Index<'a> {
    /// The item that has the same key as one from another version of the list.
    pub(crate) fn counterpart(&self, item: &Value) -> Option<&'a Value> {
        self.items.get(&item[self.key]).copied()
    }
}
