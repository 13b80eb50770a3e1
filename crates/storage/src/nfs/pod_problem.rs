//! Diagnoses why a pod is not running, how to fix it, and how long to wait before failing.

use std::time::Duration;

use k8s_openapi::{
    api::core::v1::{ContainerStatus, Pod, PodCondition},
    apimachinery::pkg::apis::meta::v1::Time,
};
use slipway_kubernetes::{
    client::{Key, Object},
    manage::Events,
};

use super::{names::Component, options::defaults};

/// How long to wait on a failure that is often transient. The kubelet retries at least once in this
/// time.
const GRACE: Duration = Duration::from_secs(15);
const MAX_RESTARTS: i32 = 3;
/// How long after a pod's creation mount failures are normal. Nodes need time to route to a new
/// server, and to get a new namespace's CA certificate.
const STARTUP_PERIOD: Duration = Duration::from_secs(45);

/// Fragments of registry and runtime errors that mean that retrying the pull will not help.
const FINAL_PULL_ERRORS: [&str; 5] =
    ["not found", "manifest unknown", "no match for platform", "schema 1", "manifest.v1+"];

/// NFS errors from `mount`: a fragment of the message, whether the error is permanent, and the fix.
const NFS_ERRORS: [(&str, bool, &str); 6] = [
    ("no such file or directory", true, "Check the path: `showmount -e` lists a server's exports"),
    ("access denied", true, "Export that path to the nodes' addresses"),
    (
        "failed to resolve",
        false,
        "The node resolves the name without the cluster's DNS, so use an address",
    ),
    ("helper program", true, "Install the NFS client, nfs-common or nfs-utils, on the nodes"),
    ("incorrect mount option", true, "Check mount_options"),
    ("not supported", true, "Set an NFS version that the server supports in mount_options"),
];

/// The context needed to suggest a fix.
pub(super) struct Advice {
    pub(super) component: Component,
    /// Whether the server runs in the cluster.
    pub(super) server_is_own: bool,
    /// The command that labels the namespace.
    pub(super) labelling: String,
}

impl Advice {
    pub(super) fn on_rejection(&self, cause: &str, deployment: &Key) -> String {
        let fix = if cause.contains("PodSecurity") {
            return format!("Label the namespace, and run again: {}", self.labelling);
        } else if cause.contains("security context constraint") {
            "Check that the SCCs hostmount-anyuid and privileged are as OpenShift ships them"
        } else if cause.contains("quota") {
            "Set resources and server_resources to fit the namespace's quota"
        } else {
            "Fix the cause of the rejection"
        };
        // The controller backs off for up to 17 minutes.
        format!(
            "{fix}. To retry immediately: kubectl rollout restart --namespace {} deployment/{}",
            deployment.namespace.as_deref().unwrap_or_default(),
            deployment.name,
        )
    }

    fn on_image(&self) -> String {
        let (option, usual) = match self.component {
            Component::Server => ("server_image", defaults::server_image()),
            _ => ("image", defaults::image()),
        };
        format!(
            "Check {option}, image_pull_policy and image_pull_secrets. If the task omits the \
             image, the deployed one is kept; a new installation gets {usual}"
        )
    }
}

pub(super) struct Problem {
    pub(super) what: String,
    /// How long to tolerate the problem before the task fails. `None` if the pod is only slow.
    pub(super) grace: Option<Duration>,
}

pub(super) fn of(pod: &Pod, events: &Events, advice: &Advice) -> Option<Problem> {
    let containers =
        pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    let mut unready = containers.filter(|container| !container.ready);
    let Problem { what, grace } = unscheduled(pod)
        .or_else(|| unready.find_map(|container| not_running(pod, container, events, advice)))
        .or_else(|| unmounted(pod, events, advice))
        .or_else(|| slow(pod, events))?;
    Some(Problem { what: format!("pod {} {what}", pod.name()), grace })
}

/// Not treated as a failure: a claim may still bind, or an autoscaler may add a node.
fn unscheduled(pod: &Pod) -> Option<Problem> {
    let scheduled =
        condition(pod, "PodScheduled").filter(|scheduled| scheduled.status == "False")?;
    let why = scheduled.message.as_deref().unwrap_or_default();
    let why = why.split(" preemption: ").next().unwrap_or(why).trim_end_matches(['.', ',']);
    Some(Problem { what: format!("cannot be scheduled: {why}"), grace: None })
}

fn not_running(
    pod: &Pod,
    container: &ContainerStatus,
    events: &Events,
    advice: &Advice,
) -> Option<Problem> {
    let waiting = container.state.as_ref().and_then(|state| state.waiting.as_ref());
    let reason = waiting.and_then(|waiting| waiting.reason.as_deref()).unwrap_or_default();
    let message = waiting.and_then(|waiting| waiting.message.as_deref()).unwrap_or_default();
    let latest = events.about(pod).next_back().and_then(|event| event.reason.as_deref());
    match reason {
        // The status keeps showing the error while the next attempt is in progress.
        "ErrImagePull" | "ImagePullBackOff" if latest == Some("Pulling") => None,
        "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName" => {
            // A back-off's own message may not say what went wrong.
            let failures = events.messages(pod, "Failed");
            let cause = failures.into_iter().find(|said| said.starts_with("Failed to pull image"));
            let cause = cause.unwrap_or(message);
            let is_final = !matches!(reason, "ErrImagePull" | "ImagePullBackOff")
                || FINAL_PULL_ERRORS.iter().any(|error| cause.to_lowercase().contains(error));
            let image = &container.image;
            let what =
                format!("cannot get image {image} ({reason}): {cause}. {}", advice.on_image());
            Some(failing(what, is_final))
        }
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
            Some(failing(format!("cannot start its container ({reason}): {message}"), false))
        }
        _ => crashing(pod, container, reason),
    }
}

/// A crash loop passes through several container states, and must be reported as the same problem
/// in all of them.
fn crashing(pod: &Pod, container: &ContainerStatus, reason: &str) -> Option<Problem> {
    let states = [&container.state, &container.last_state];
    let ending = states.into_iter().find_map(|state| state.as_ref()?.terminated.as_ref());
    let is_running = container.state.as_ref().is_some_and(|state| state.running.is_some());
    if is_running || ending.is_none() && reason != "CrashLoopBackOff" {
        return None;
    }
    let how = ending.map(|ending| {
        let reason = ending.reason.as_deref().unwrap_or("Error");
        let words =
            ending.message.as_deref().and_then(fatal_line).map(|words| format!(": {words}"));
        format!(", last with {reason}, exit code {}{}", ending.exit_code, words.unwrap_or_default())
    });
    let what = format!(
        "keeps crashing (CrashLoopBackOff){}. See: kubectl logs --previous --namespace {} {}",
        how.unwrap_or_default(),
        pod.metadata.namespace.as_deref().unwrap_or_default(),
        pod.name(),
    );
    Some(failing(what, container.restart_count >= MAX_RESTARTS))
}

/// The provisioner prints stack traces after its fatal line, `F1225 20:15:20 ...`, so prefer that
/// line to the last one.
fn fatal_line(log: &str) -> Option<&str> {
    let is_fatal =
        |line: &&str| line.strip_prefix('F').is_some_and(|rest| rest.starts_with(char::is_numeric));
    log.lines().find(is_fatal).or_else(|| log.trim().lines().last())
}

/// `FailedMount` events remain after the mount succeeds. A pod that has reached sandbox creation
/// has mounted its volumes, so its events are ignored.
fn unmounted(pod: &Pod, events: &Events, advice: &Advice) -> Option<Problem> {
    let got_further = condition(pod, "PodReadyToStartContainers")
        .is_some_and(|c| c.status == "True")
        || ["FailedCreatePodSandBox", "Pulling", "Pulled"]
            .iter()
            .any(|reason| events.last_message(pod, reason).is_some());
    let failures = events.messages(pod, "FailedMount");
    let specific = failures.iter().find(|failure| failure.starts_with("MountVolume"));
    let failure = specific.or(failures.first()).filter(|_| !got_further)?;
    let output = failure.rsplit("Output:").next().unwrap_or(failure);
    let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_share = advice.component == Component::Provisioner && failure.contains("Output:");
    let (is_final, fix) = match NFS_ERRORS
        .iter()
        .find(|(said, ..)| output.to_lowercase().contains(said))
    {
        _ if !is_share => (false, "Check that node, and the storage behind the volume"),
        Some((_, is_final, fix)) => (*is_final, *fix),
        None if advice.server_is_own => {
            (false, "Check that allowed_clients and the network policies allow that node")
        }
        None => (false, "Check that the server is up, and that the nodes can reach its port 2049"),
    };
    let settled =
        pod.metadata.creation_timestamp.as_ref().map(|created| Time(created.0 + STARTUP_PERIOD));
    let is_early = events.last_message_since(pod, "FailedMount", settled.as_ref()).is_none();
    if is_early && !is_final && (advice.server_is_own || failure.contains("kube-api-access")) {
        return Some(Problem { what: "is waiting for its volumes".to_owned(), grace: None });
    }
    let what = format!("cannot mount its volume (FailedMount): {output}. {fix}");
    // A disk that is still attached to another node times out for minutes, and then mounts.
    let only_timed_out = specific.is_none() && failure.contains("timed out waiting");
    Some(if only_timed_out { Problem { what, grace: None } } else { failing(what, is_final) })
}

fn slow(pod: &Pod, events: &Events) -> Option<Problem> {
    let latest = events.about(pod).last().map(slipway_kubernetes::manage::message_of)?;
    let is_ready = condition(pod, "Ready").is_some_and(|ready| ready.status == "True");
    (!is_ready).then(|| Problem { what: format!("is not ready yet ({latest})"), grace: None })
}

fn failing(what: String, is_final: bool) -> Problem {
    Problem { what, grace: Some(if is_final { Duration::ZERO } else { GRACE }) }
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use slipway_kubernetes::testing::objects;

    /// The problem of a pod whose container is waiting, given these events.
    fn after(component: Component, waiting: &str, events: &[(&str, &str)]) -> Problem {
        let container = json!({"name": "a", "image": "a", "imageID": "", "ready": false,
            "restartCount": 0, "state": {"waiting": {"reason": waiting}}});
        let pod = json!({"metadata": {"name": "a", "uid": "1", "creationTimestamp": "2025-12-31T23:59:16Z"}, "status": {"containerStatuses": [container]}});
        let events = events.iter().enumerate().map(|(second, (reason, message))| -> Value {
            json!({"metadata": {"name": format!("a.{second}")}, "involvedObject": {"uid": "1"},
                "reason": reason, "message": message, "lastTimestamp": format!("2026-01-01T00:00:0{second}Z")})
        });
        let events = Events::new(&objects(events.map(|event| from_value(event).unwrap())));
        of(
            &from_value(pod).unwrap(),
            &events,
            &Advice { component, server_is_own: true, labelling: String::new() },
        )
        .unwrap()
    }

    #[test]
    fn a_pull_that_is_being_tried_again_is_only_slow() {
        let (failed, pulling) =
            (("Failed", "Failed to pull image: timeout"), ("Pulling", "Pulling"));
        let grace = |events| after(Component::Provisioner, "ImagePullBackOff", events).grace;
        let (again, over) = ([failed, pulling], [pulling, failed]);
        assert_eq!((grace(&again), grace(&over)), (None, Some(GRACE)));
    }

    #[test]
    fn only_a_share_gets_advice_about_nfs() {
        let failed = ("FailedMount", "MountVolume.SetUp failed. Output: no such file or directory");
        let share = after(Component::Provisioner, "ContainerCreating", &[failed]);
        assert_eq!((share.what.contains("showmount"), share.grace), (true, Some(Duration::ZERO)));
        let disk = after(Component::Server, "ContainerCreating", &[failed, failed]);
        assert_eq!((disk.what.contains("showmount"), disk.grace), (false, Some(GRACE)));
    }

    #[test]
    fn a_new_server_gets_time_before_a_failed_mount_is_a_fault() {
        let refused = ("FailedMount", "MountVolume.SetUp failed. Output: Connection refused");
        let early = after(Component::Provisioner, "ContainerCreating", &[refused]);
        assert_eq!((&*early.what, early.grace), ("pod a is waiting for its volumes", None));
        let late = after(Component::Provisioner, "ContainerCreating", &[refused, refused]);
        assert_eq!((late.what.contains("allowed_clients"), late.grace), (true, Some(GRACE)));
    }

    #[test]
    fn a_failed_mount_is_over_once_the_sandbox_is_tried() {
        let events =
            [("FailedMount", "MountVolume failed"), ("FailedCreatePodSandBox", "no address")];
        let problem = after(Component::Provisioner, "ContainerCreating", &events);
        assert_eq!(problem.what, "pod a is not ready yet (no address)");
    }
}
