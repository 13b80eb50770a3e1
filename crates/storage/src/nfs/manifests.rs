//! The manifests of the Deployments and the Service. A null marks a field that must not be set.

use serde_json::{Value, json};
use slipway_kubernetes::{json::without_nulls, manage::Slot, values::escape_variables};
use slipway_module::merge;

use super::{
    access::{HOST_MOUNT_SCC, PRIVILEGED_SCC},
    names::{Component, MOUNT_OPTIONS},
    observed::ObservedProvisioner,
    share::Server,
    target::Target,
    workload::Workload,
};

const NFS_PORT: u16 = 2049;
/// NFSv4 needs only the first port.
const PORTS: [(&str, u16, &str); 5] = [
    ("nfs", NFS_PORT, "TCP"),
    ("mountd", 20048, "TCP"),
    ("mountd-udp", 20048, "UDP"),
    ("rpcbind", 111, "TCP"),
    ("rpcbind-udp", 111, "UDP"),
];
const NOBODY: u32 = 65534;
const REQUIRED_SCC: &str = "openshift.io/required-scc";

pub(super) fn provisioner(
    observed: &ObservedProvisioner,
    target: &Target,
    settings: &Workload,
) -> Value {
    let variable =
        |name, value: Option<&str>| json!({"name": name, "value": value.map(escape_variables)});
    // Leader election leaves claims unserved for 18 s after each restart, so it is off for a single
    // replica.
    let elects = settings.replicas > Some(1);
    let container = json!({
        "args": null,
        "env": [
            variable("PROVISIONER_NAME", Some(&observed.names.provisioner)),
            variable("NFS_SERVER", settings.server.as_deref()),
            variable("NFS_PATH", settings.path.as_deref()),
            variable("ENABLE_LEADER_ELECTION", Some(&elects.to_string())),
        ],
        "securityContext": provisioner_security(observed, target),
        "volumeMounts": [mount("/persistentvolumes")],
    });
    let volume = match &target.mount {
        Some(mount) => claimed(&mount.claim.name),
        None => {
            json!({"nfs": {"server": settings.server, "path": settings.path, "readOnly": null}})
        }
    };
    let mut manifest = deployment(observed, Component::Provisioner, settings, container, volume);

    let options: Vec<&str> = target.mount_options.iter().map(|option| &**option).collect();
    let scc = (observed.is_openshift && !target.is_restricted).then_some(HOST_MOUNT_SCC);
    let template = json!({
        "metadata": {"annotations": {
            MOUNT_OPTIONS: (!options.is_empty()).then(|| options.join(",")),
            REQUIRED_SCC: scc,
        }},
        "spec": {"automountServiceAccountToken": null},
    });
    // The provisioner has no readiness probe, so without `minReadySeconds` a pod that crashes at
    // start would count as available.
    merge(&mut manifest["spec"], json!({"minReadySeconds": 2, "template": template}));
    manifest
}

/// Runs as root where allowed: the provisioner must create directories on the share, and delete
/// files of any user.
fn provisioner_security(observed: &ObservedProvisioner, target: &Target) -> Value {
    if !target.is_restricted {
        return json!({"allowPrivilegeEscalation": false, "runAsUser": 0, "runAsNonRoot": null});
    }
    json!({
        "allowPrivilegeEscalation": false,
        // OpenShift assigns the user.
        "runAsUser": (!observed.is_openshift).then_some(NOBODY),
        "runAsNonRoot": true,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    })
}

pub(super) fn server(
    observed: &ObservedProvisioner,
    server: &Server,
    settings: &Workload,
) -> Value {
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
    let volume = claimed(&observed.names.of(Component::Server).name);
    let mut manifest = deployment(observed, Component::Server, settings, container, volume);
    let template = json!({
        "metadata": {"annotations": {REQUIRED_SCC: observed.is_openshift.then_some(PRIVILEGED_SCC)}},
        "spec": {"automountServiceAccountToken": false},
    });
    merge(&mut manifest["spec"]["template"], template);
    manifest
}

/// If `address` is `None`, the API server assigns one.
pub(super) fn service(observed: &ObservedProvisioner, address: Option<&str>) -> Value {
    let port = |(name, port, protocol)| json!({"name": name, "port": port, "targetPort": port, "protocol": protocol});
    let mut manifest = json!({"spec": {
        "type": "ClusterIP",
        "ports": PORTS.map(port),
        "selector": only(&observed.service, observed.names.pod_labels(Component::Server)),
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
    observed: &ObservedProvisioner,
    component: Component,
    settings: &Workload,
    overrides: Value,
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
    // The API server defaults these fields, so do not require them to be unset when no option sets
    // them.
    let chosen =
        json!({"imagePullPolicy": settings.image_pull_policy, "resources": settings.resources});
    merge(&mut container, without_nulls(chosen));
    merge(&mut container, overrides);
    volume["name"] = "share".into();

    let own_labels = observed.names.pod_labels(component);
    let selector = selector(&observed.objects(component).deployment).unwrap_or(&own_labels).clone();
    let mut labels = selector.clone();
    merge(&mut labels, own_labels);
    json!({"spec": {
        "selector": {"matchLabels": selector},
        "paused": null,
        // No rolling update: the backing claim is ReadWriteOnce, and two provisioners must not run
        // without leader election.
        "strategy": {"type": "Recreate", "rollingUpdate": null},
        "template": {
            "metadata": {"labels": labels},
            "spec": {
                "serviceAccountName": observed.names.of(component).name,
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
