//! The Deployments and the Service. A null is a field that must not be set.

use serde_json::{Value, json};
use slipway_kubernetes::{json::without_nulls, manage::Slot};
use slipway_module::merge;

use super::{
    access::{HOST_MOUNT_SCC, PRIVILEGED_SCC},
    found::Found,
    names::{Component, MOUNT_OPTIONS},
    share::Server,
    target::Target,
    workload::{Workload, escaped},
};

const NFS_PORT: u16 = 2049;
/// NFSv4 needs only the first.
const PORTS: [(&str, u16, &str); 5] = [
    ("nfs", NFS_PORT, "TCP"),
    ("mountd", 20048, "TCP"),
    ("mountd-udp", 20048, "UDP"),
    ("rpcbind", 111, "TCP"),
    ("rpcbind-udp", 111, "UDP"),
];
const NOBODY: u32 = 65534;
const REQUIRED_SCC: &str = "openshift.io/required-scc";

pub(super) fn provisioner(found: &Found, target: &Target, settings: &Workload) -> Value {
    let variable = |name, value: Option<&str>| json!({"name": name, "value": value.map(escaped)});
    // An election leaves claims unserved for 18 s after each restart, so one pod goes without.
    let elects = settings.replicas > Some(1);
    let container = json!({
        "args": null,
        "env": [
            variable("PROVISIONER_NAME", Some(&found.names.provisioner)),
            variable("NFS_SERVER", settings.server.as_deref()),
            variable("NFS_PATH", settings.path.as_deref()),
            variable("ENABLE_LEADER_ELECTION", Some(&elects.to_string())),
        ],
        "securityContext": provisioner_security(found, target),
        "volumeMounts": [mount("/persistentvolumes")],
    });
    let volume = match &target.mount {
        Some(mount) => claimed(&mount.claim.name),
        None => {
            json!({"nfs": {"server": settings.server, "path": settings.path, "readOnly": null}})
        }
    };
    let mut manifest = deployment(found, Component::Provisioner, settings, container, volume);

    let options: Vec<&str> = target.mount_options.iter().map(|option| &**option).collect();
    let scc = (found.is_openshift && !target.is_restricted).then_some(HOST_MOUNT_SCC);
    let template = json!({
        "metadata": {"annotations": {
            MOUNT_OPTIONS: (!options.is_empty()).then(|| options.join(",")),
            REQUIRED_SCC: scc,
        }},
        "spec": {"automountServiceAccountToken": null},
    });
    // It has no probe, and counts as ready from the moment that it starts, even to crash.
    merge(&mut manifest["spec"], json!({"minReadySeconds": 2, "template": template}));
    manifest
}

/// Root where that is allowed: it must make directories in the share, and remove anyone's files.
fn provisioner_security(found: &Found, target: &Target) -> Value {
    if !target.is_restricted {
        return json!({"allowPrivilegeEscalation": false, "runAsUser": 0, "runAsNonRoot": null});
    }
    json!({
        "allowPrivilegeEscalation": false,
        // OpenShift assigns the user.
        "runAsUser": (!found.is_openshift).then_some(NOBODY),
        "runAsNonRoot": true,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    })
}

pub(super) fn server(found: &Found, server: &Server, settings: &Workload) -> Value {
    let port =
        |(name, port, protocol)| json!({"name": name, "containerPort": port, "protocol": protocol});
    let container = json!({
        // By default the image exports the container's whole file system as well.
        "args": [server.export_path],
        "ports": PORTS.map(port),
        "readinessProbe": {"tcpSocket": {"port": NFS_PORT}, "periodSeconds": 3},
        "securityContext": {"privileged": true},
        "volumeMounts": [mount(&server.export_path)],
    });
    let volume = claimed(&found.names.of(Component::Server).name);
    let mut manifest = deployment(found, Component::Server, settings, container, volume);
    let template = json!({
        "metadata": {"annotations": {REQUIRED_SCC: found.is_openshift.then_some(PRIVILEGED_SCC)}},
        "spec": {"automountServiceAccountToken": false},
    });
    merge(&mut manifest["spec"]["template"], template);
    manifest
}

/// `address` is left to the API server if there is none to keep.
pub(super) fn service(found: &Found, address: Option<&str>) -> Value {
    let port = |(name, port, protocol)| json!({"name": name, "port": port, "targetPort": port, "protocol": protocol});
    let mut manifest = json!({"spec": {
        "type": "ClusterIP",
        "ports": PORTS.map(port),
        "selector": only(&found.service, found.names.pod_labels(Component::Server)),
        "externalIPs": null,
        "externalName": null,
        "internalTrafficPolicy": "Cluster",
    }});
    if let Some(address) = address {
        manifest["spec"]["clusterIP"] = address.into();
    }
    manifest
}

/// A selector that also removes any term that was added by hand.
fn only(service: &Slot, terms: Value) -> Value {
    let stored = service.field("/spec/selector").as_object().into_iter().flatten();
    let mut selector = stored.map(|(key, _)| (key.clone(), Value::Null)).collect();
    merge(&mut selector, terms);
    selector
}

fn deployment(
    found: &Found,
    component: Component,
    settings: &Workload,
    particulars: Value,
    mut volume: Value,
) -> Value {
    let mut container = json!({
        "name": component.label(),
        "image": settings.image,
        "command": null,
        "livenessProbe": null,
        // Puts the end of a crashed container's log in its status, for the diagnosis.
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    // The server fills these in, so they may be set although no option gives them.
    let chosen =
        json!({"imagePullPolicy": settings.image_pull_policy, "resources": settings.resources});
    merge(&mut container, without_nulls(chosen));
    merge(&mut container, particulars);
    volume["name"] = "share".into();

    let own_labels = found.names.pod_labels(component);
    let selector = selector(&found.unit(component).deployment).unwrap_or(&own_labels).clone();
    let mut labels = selector.clone();
    merge(&mut labels, own_labels);
    json!({"spec": {
        "selector": {"matchLabels": selector},
        "paused": null,
        // The backing claim is ReadWriteOnce, and two provisioners must not run unelected.
        "strategy": {"type": "Recreate", "rollingUpdate": null},
        "template": {
            "metadata": {"labels": labels},
            "spec": {
                "serviceAccountName": found.names.of(component).name,
                "hostNetwork": null,
                "nodeName": null,
                "initContainers": null,
                "containers": [container],
                "volumes": [volume],
            },
        },
    }})
}

/// A selector is immutable, so an adopted Deployment keeps its own.
fn selector(deployment: &Slot) -> Option<&Value> {
    Some(deployment.field("/spec/selector/matchLabels")).filter(|labels| labels.is_object())
}

fn mount(path: &str) -> Value {
    json!({"name": "share", "mountPath": path, "subPath": null, "readOnly": null})
}

fn claimed(claim: &str) -> Value {
    json!({"persistentVolumeClaim": {"claimName": claim, "readOnly": null}})
}
