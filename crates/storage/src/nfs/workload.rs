//! The fields of a Deployment that options control.

use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::Dynamic,
    json::{from_api, to_api},
    manage::ObjectSettings,
    values::{Affinity, ClassName, Labels, Name, PullPolicy, Resources, Toleration},
};
use slipway_module::{fields, fields::same_members};

use super::names::Component;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(super) struct Workload {
    #[serde(skip)]
    pub(super) server: Option<String>,
    #[serde(skip)]
    pub(super) path: Option<String>,
    #[serde(skip)]
    pub(super) image: Option<String>,
    #[serde(skip)]
    pub(super) replicas: Option<u16>,
    /// The requests and limits of the provisioner's container.
    pub(super) resources: Option<Resources>,
    /// Labels that a node must have to run the provisioner or the server.
    node_selector: Option<Labels>,
    /// The taints that the provisioner and the server tolerate.
    tolerations: Option<Vec<Toleration>>,
    /// The affinity of the provisioner and the server, as in a pod's spec.
    affinity: Option<Affinity>,
    /// The PriorityClass of the provisioner and the server. An empty string means none.
    #[schemars(extend("x-aliases" = ["priority_class_name"]))]
    priority_class: Option<ClassName>,
    /// When the nodes pull the images.
    pub(super) image_pull_policy: Option<PullPolicy>,
    /// The names of the image pull secrets, which must be in the provisioner's namespace.
    image_pull_secrets: Option<Vec<Name>>,
}

fields!(Workload {
    server: InPlace,
    path: InPlace,
    image: InPlace,
    replicas: InPlace,
    resources: InPlace,
    node_selector: InPlace,
    tolerations: InPlace by same_members,
    affinity: InPlace,
    priority_class: InPlace,
    image_pull_policy: InPlace,
    image_pull_secrets: InPlace by same_members,
});

/// Finds the main container by name, since a webhook may inject a sidecar before it. Falls back to
/// the first container, since an adopted Deployment uses another name.
pub(super) fn own_container(pod: &Value) -> &Value {
    let names = [Component::Provisioner, Component::Server].map(Component::label);
    let mut containers = pod["containers"].as_array().into_iter().flatten();
    containers
        .find(|it| names.iter().any(|name| it["name"] == *name))
        .unwrap_or(&pod["containers"][0])
}

fn variable(container: &Value, name: &str) -> Option<String> {
    let variable = container["env"].as_array()?.iter().find(|variable| variable["name"] == name)?;
    Some(variable["value"].as_str()?.replace("$$", "$"))
}

/// Reads a field that the server omits when it is empty.
fn or_empty<T: DeserializeOwned + Default>(stored: &Value) -> Option<T> {
    Option::deserialize(stored).ok().map(Option::unwrap_or_default)
}

impl ObjectSettings for Workload {
    type Object = Dynamic;

    fn of(deployment: &Dynamic) -> Self {
        let spec = &deployment.body["spec"];
        let pod = &spec["template"]["spec"];
        let container = own_container(pod);
        let secrets = pod["imagePullSecrets"].as_array().into_iter().flatten();
        Self {
            server: variable(container, "NFS_SERVER"),
            path: variable(container, "NFS_PATH"),
            image: from_api(container.get("image")),
            replicas: from_api(spec.get("replicas")),
            resources: or_empty(&container["resources"]),
            node_selector: or_empty(&pod["nodeSelector"]),
            tolerations: from_api(Some(pod.get("tolerations").unwrap_or(&json!([])))),
            affinity: Affinity::deserialize(pod.get("affinity").unwrap_or(&json!({}))).ok(),
            priority_class: from_api(Some(pod.get("priorityClassName").unwrap_or(&json!("")))),
            image_pull_policy: from_api(container.get("imagePullPolicy")),
            image_pull_secrets: secrets.map(|secret| from_api(secret.get("name"))).collect(),
        }
    }

    /// Container-level settings are not included: `manifests` writes them with the container.
    fn manifest(&self) -> Value {
        let secrets = self
            .image_pull_secrets
            .as_ref()
            .map(|names| names.iter().map(|name| json!({"name": name})).collect::<Value>());
        json!({"spec": {
            "replicas": self.replicas,
            "template": {"spec": {
                "nodeSelector": self.node_selector,
                "tolerations": to_api(&self.tolerations),
                "affinity": self.affinity,
                "priorityClassName": self.priority_class,
                "imagePullSecrets": secrets,
            }},
        }})
    }
}
