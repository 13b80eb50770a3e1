//! Finds, by dry runs, a form of the mover's pod that the namespace admits.

use std::time::Duration;

use http::StatusCode;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Pod, Reader, Submission, Typed, Verb},
    json::{items, without_nulls},
};
use slipway_module::{Failure, merge};

use super::{CONTAINER, Job};
use crate::transfer::TransferOptions;

/// The Python project's own image, which is built for amd64, arm64, ppc64le and s390x.
const IMAGE: &str = "docker.io/library/python:3.13.7-slim-bookworm";
const NOBODY: u32 = 65534;
/// How long a new namespace may take to get its default service account.
const ACCOUNT_DELAY: Duration = Duration::from_secs(10);

/// The pod's spec, or the server's refusal. `workload` is the spec of a pod that uses the data, or
/// null.
pub(in crate::transfer) fn admitted(
    reader: &Reader,
    namespace: &str,
    workload: &Value,
    options: &TransferOptions,
) -> Result<Result<Value, String>, Failure> {
    let base = base(workload, options.image.as_deref().unwrap_or(IMAGE));
    let mut refusal = String::new();
    for is_root in [true, false] {
        let mut spec = base.clone();
        if !is_root {
            let assigns_user = reader.serves_group("security.openshift.io")?;
            restrict(&mut spec, workload, assigns_user);
        }
        let mut answer = try_creating(reader, namespace, &spec)?;
        // A quota may insist on these. Otherwise they are left to the namespace's defaults.
        if answer.as_ref().is_err_and(|why| why.contains("must specify")) {
            spec["containers"][0]["resources"] = json!({
                "requests": {"cpu": "100m", "memory": "128Mi"},
                "limits": {"cpu": "1", "memory": "512Mi"},
            });
            answer = try_creating(reader, namespace, &spec)?;
        }
        match answer {
            Ok(()) => return Ok(Ok(without_nulls(spec))),
            Err(why) => refusal = why,
        }
    }
    Ok(Err(refusal))
}

/// It runs as root, which alone can keep every owner. It has no `fsGroup`, for which the kubelet
/// would change the files' groups and modes.
fn base(workload: &Value, image: &str) -> Value {
    json!({
        "restartPolicy": "Never",
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "nodeSelector": workload["nodeSelector"],
        "affinity": {"nodeAffinity": workload["affinity"]["nodeAffinity"]},
        "tolerations": workload["tolerations"],
        "imagePullSecrets": workload["imagePullSecrets"],
        // With another label, the runtime would relabel the volume and shut the workload out.
        "securityContext": {"seLinuxOptions": setting(workload, "seLinuxOptions"), "runAsUser": 0},
        "containers": [{
            "name": CONTAINER,
            "image": image,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true},
        }],
    })
}

/// Makes it run as the workload's user, within the limits of the `restricted` standard.
fn restrict(spec: &mut Value, workload: &Value, assigns_user: bool) {
    let user = setting(workload, "runAsUser").as_u64().filter(|user| *user != 0);
    let group = &workload["securityContext"]["fsGroup"];
    let identity = json!({
        "runAsNonRoot": true,
        "runAsUser": user.or((!assigns_user).then_some(NOBODY.into())),
        "runAsGroup": setting(workload, "runAsGroup"),
        "fsGroup": group,
        "fsGroupChangePolicy": "OnRootMismatch",
        "supplementalGroups": workload["securityContext"]["supplementalGroups"],
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    merge(&mut spec["securityContext"], identity);
    spec["containers"][0]["securityContext"]["capabilities"] = json!({"drop": ["ALL"]});
}

/// A field of the security context, from the first container that mounts anything, or else the pod.
fn setting<'a>(workload: &'a Value, field: &str) -> &'a Value {
    let mut containers = items(&workload["containers"]).iter();
    let container = containers.find(|it| !items(&it["volumeMounts"]).is_empty());
    let own = container.and_then(|it| it["securityContext"].get(field));
    own.unwrap_or(&workload["securityContext"][field])
}

fn try_creating(
    reader: &Reader,
    namespace: &str,
    spec: &Value,
) -> Result<Result<(), String>, Failure> {
    let key = Key::within(namespace, "slipway-mover");
    let mut pod = Job::default().manifest(spec, "trial");
    merge(&mut pod, json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": key.name}}));
    let creation = Submission::new(0, Pod::KIND, key, Verb::Create, without_nulls(pod));
    match reader.dry_run(&[&creation])?.into_iter().find_map(Result::err) {
        Some(refusal) if refusal.message.contains("error looking up service account") => {
            reader.forget();
            Err(Failure::unsettled(refusal.message, ACCOUNT_DELAY))
        }
        // An earlier step creates a namespace that is missing.
        Some(refusal) if refusal.code != Some(StatusCode::NOT_FOUND) => Ok(Err(refusal.message)),
        _ => Ok(Ok(())),
    }
}
