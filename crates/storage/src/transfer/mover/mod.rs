//! The mover: a pod that mounts the claims and runs `mover.py`.

mod admission;
mod observed;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::Key,
    values::{escape_variables, fingerprint},
};
use slipway_module::merge;

pub(super) use self::{admission::admitted, observed::Mover};
use super::marks::TRANSFER;

const PROGRAM: &str = include_str!("mover.py");
const CONTAINER: &str = "mover";
const REPORT_PATH: &str = "/dev/termination-log";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Amount {
    pub(super) bytes: u64,
    pub(super) files: u64,
}

/// What `mover.py` reports.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Findings {
    /// The size of the source.
    #[serde(flatten)]
    pub(super) amount: Amount,
    pub(super) is_empty: bool,
    pub(super) room_for_bytes: Option<u64>,
    pub(super) room_for_files: Option<u64>,
    /// A file that only `overwrite` may remove, in quotes.
    pub(super) foreign_file: Option<String>,
    /// Whether the destination was equal to the source before the mover started.
    pub(super) is_equal: bool,
    /// Whether something wrote to the source while it was copied.
    pub(super) source_has_changed: bool,
}

/// One run of the mover.
#[derive(Default)]
pub(super) struct Job<'a> {
    pub(super) arguments: Vec<String>,
    /// The sources of the pod's volumes.
    pub(super) source: Option<Value>,
    pub(super) destination: Option<&'a Key>,
    /// A claim that the pod has only so that the scheduler binds it.
    pub(super) to_bind: Option<&'a Key>,
    pub(super) node: Option<&'a str>,
}

pub(super) fn name(lock_uid: &str, serial: u32) -> String {
    format!("slipway-mover-{}", fingerprint(&format!("{lock_uid}/{serial}")))
}

pub(super) fn claim_source(claim: &Key, is_read_only: bool) -> Value {
    json!({"persistentVolumeClaim": {"claimName": claim.name, "readOnly": is_read_only}})
}

impl Job<'_> {
    /// `spec` is what [`admitted`] returned.
    pub(super) fn manifest(&self, spec: &Value, transfer_id: &str) -> Value {
        let mut arguments = self.arguments.clone();
        let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
        let destination = self.destination.map(|claim| claim_source(claim, false));
        for (name, volume) in [("source", self.source.clone()), ("destination", destination)] {
            let Some(volume) = volume else { continue };
            let path = format!("/{name}");
            mounts.push(json!({"name": name, "mountPath": path, "readOnly": name == "source"}));
            arguments.extend([format!("--{name}"), path]);
            volumes.push(named(name, volume));
        }
        volumes.extend(self.to_bind.map(|claim| named("unmounted", claim_source(claim, false))));
        arguments.extend(["--report".to_owned(), REPORT_PATH.to_owned()]);

        let mut spec = spec.clone();
        let arguments: Value = arguments.iter().map(|it| escape_variables(it)).collect();
        let command = json!(["python3", "-I", "-c", escape_variables(PROGRAM)]);
        let container = json!({"command": command, "args": arguments, "volumeMounts": mounts});
        merge(&mut spec["containers"][0], container);
        spec["volumes"] = volumes.into();
        if let Some(node) = self.node {
            // Unlike `nodeName`, this goes through the scheduler, which also places a new volume.
            let is_it = json!({"key": "metadata.name", "operator": "In", "values": [node]});
            let required = json!({"nodeSelectorTerms": [{"matchFields": [is_it]}]});
            spec["nodeSelector"] = Value::Null;
            spec["affinity"] = json!({"nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": required,
            }});
        }
        // A mesh's sidecar would never end, and the mover needs no network.
        let labels = json!({TRANSFER: transfer_id, "sidecar.istio.io/inject": "false"});
        let annotations = json!({
            "linkerd.io/inject": "disabled",
            "karpenter.sh/do-not-disrupt": "true",
        });
        json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec})
    }
}

fn named(name: &str, mut volume: Value) -> Value {
    volume["name"] = name.into();
    volume
}
