//! Diagnoses why a pod is not running, how to fix it, and how long to wait before failing.

use std::time::Duration;

use k8s_openapi::{
    api::core::v1::{ContainerStatus, PodCondition},
    apimachinery::pkg::apis::meta::v1::Time,
};
use slipway_module::Verdict;

use super::{Advice, MountAdvice};
use crate::{
    client::{Key, Kind, Object, Pod},
    manage::{Events, message_of},
};

/// How long after a pod's creation mount failures are normal. Nodes need time to route to a new
/// server, and to get a new namespace's CA certificate.
const STARTUP_PERIOD: Duration = Duration::from_secs(45);

/// Fragments of registry and runtime errors that mean that retrying the pull will not help.
const FINAL_PULL_ERRORS: [&str; 5] =
    ["not found", "manifest unknown", "no match for platform", "schema 1", "manifest.v1+"];

pub struct Problem {
    pub what: String,
    /// How long to tolerate the problem before the task fails. `None` if the pod is only slow.
    pub grace: Option<Duration>,
}

impl Problem {
    pub(super) fn slow(what: String) -> Self {
        Self { what, grace: None }
    }

    pub(super) fn of_rejection(cause: &str, kind: Kind, key: &Key, advice: &dyn Advice) -> Self {
        let (fix, grace) = advice.on_rejection(cause, kind, key);
        Self { what: format!("its pod was rejected: {cause}. {fix}"), grace }
    }

    /// `lead` is the start of the sentence, and names the object.
    pub(super) fn verdict(self, lead: &str) -> Verdict {
        let why = format!("{lead}: {}.", self.what);
        match self.grace {
            Some(grace) => Verdict::Failed { why, grace },
            None => Verdict::Pending(why),
        }
    }
}

/// The problem with the shortest grace period.
pub(super) fn worst<'a>(
    pods: impl Iterator<Item = &'a Pod>,
    events: &Events,
    advice: &dyn Advice,
) -> Option<Problem> {
    let problems = pods.filter_map(|pod| of(pod, events, advice));
    problems.min_by_key(|problem| problem.grace.unwrap_or(Duration::MAX))
}

pub fn of(pod: &Pod, events: &Events, advice: &dyn Advice) -> Option<Problem> {
    let mut unready = containers(pod).filter(|container| !container.ready);
    let Problem { what, grace } = unscheduled(pod)
        .or_else(|| unready.find_map(|container| not_running(pod, container, events, advice)))
        .or_else(|| unmounted(pod, events, advice))
        .or_else(|| slow(pod, events))?;
    Some(Problem { what: format!("pod {} {what}", pod.name()), grace })
}

/// In the order in which they start.
pub(super) fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    let lists =
        pod.status.iter().flat_map(|it| [&it.init_container_statuses, &it.container_statuses]);
    lists.flatten().flatten()
}

/// Not treated as a failure: a claim may still bind, or an autoscaler may add a node.
fn unscheduled(pod: &Pod) -> Option<Problem> {
    let scheduled =
        condition(pod, "PodScheduled").filter(|scheduled| scheduled.status == "False")?;
    let why = scheduled.message.as_deref().unwrap_or_default();
    let why = why.split(" preemption: ").next().unwrap_or(why).trim_end_matches(['.', ',']);
    Some(Problem::slow(format!("cannot be scheduled: {why}")))
}

fn not_running(
    pod: &Pod,
    container: &ContainerStatus,
    events: &Events,
    advice: &dyn Advice,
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
            if is_of_former_image(pod, container, cause) {
                return None;
            }
            let is_final = !matches!(reason, "ErrImagePull" | "ImagePullBackOff")
                || FINAL_PULL_ERRORS.iter().any(|error| cause.to_lowercase().contains(error));
            let image = &container.image;
            let what =
                format!("cannot get image {image} ({reason}): {cause}. {}", advice.on_image());
            Some(failing(what, is_final, advice))
        }
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => Some(
            failing(format!("cannot start its container ({reason}): {message}"), false, advice),
        ),
        _ => crashing(pod, container, reason, advice),
    }
}

/// Right after a pod's image is changed, its status and events still describe the former one.
fn is_of_former_image(pod: &Pod, status: &ContainerStatus, cause: &str) -> bool {
    let mut specs = pod.spec.containers.iter().chain(&pod.spec.init_containers);
    let wanted = specs.find(|it| it.name == status.name).and_then(|it| it.image.as_deref());
    wanted.is_some_and(|image| image != status.image && !cause.contains(&format!("\"{image}\"")))
}

/// A crash loop passes through several container states, and must be reported as the same problem
/// in all of them.
fn crashing(
    pod: &Pod,
    container: &ContainerStatus,
    reason: &str,
    advice: &dyn Advice,
) -> Option<Problem> {
    let states = [&container.state, &container.last_state];
    let ending = states.into_iter().find_map(|state| state.as_ref()?.terminated.as_ref());
    let is_running = container.state.as_ref().is_some_and(|state| state.running.is_some());
    let has_completed = container.restart_count == 0 && ending.is_some_and(|it| it.exit_code == 0);
    if is_running || has_completed || ending.is_none() && reason != "CrashLoopBackOff" {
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
    Some(failing(what, advice.has_crashed_for_good(container.restart_count), advice))
}

/// A program that uses klog prints stack traces after its fatal line, `F1225 20:15:20 ...`, so prefer that
/// line to the last one.
fn fatal_line(log: &str) -> Option<&str> {
    let is_fatal =
        |line: &&str| line.strip_prefix('F').is_some_and(|rest| rest.starts_with(char::is_numeric));
    log.lines().find(is_fatal).or_else(|| log.trim().lines().last())
}

/// `FailedMount` events remain after the mount succeeds. A pod that has reached sandbox creation
/// has mounted its volumes, so its events are ignored.
fn unmounted(pod: &Pod, events: &Events, advice: &dyn Advice) -> Option<Problem> {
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
    let MountAdvice { fix, is_final, is_normal_at_first } =
        advice.on_mount(failure.contains("Output:").then_some(&output));
    let settled =
        pod.metadata.creation_timestamp.as_ref().map(|created| Time(created.0 + STARTUP_PERIOD));
    let is_early = events.last_message_since(pod, "FailedMount", settled.as_ref()).is_none();
    if is_early && !is_final && (is_normal_at_first || failure.contains("kube-api-access")) {
        return Some(Problem::slow("is waiting for its volumes".to_owned()));
    }
    let what = format!("cannot mount its volume (FailedMount): {output}. {fix}");
    // A disk that is still attached to another node times out for minutes, and then mounts.
    let only_timed_out = specific.is_none() && failure.contains("timed out waiting");
    Some(if only_timed_out { Problem::slow(what) } else { failing(what, is_final, advice) })
}

fn slow(pod: &Pod, events: &Events) -> Option<Problem> {
    let latest = events.about(pod).last().map(message_of)?;
    let is_ready = condition(pod, "Ready").is_some_and(|ready| ready.status == "True");
    (!is_ready).then(|| Problem::slow(format!("is not ready yet ({latest})")))
}

fn failing(what: String, is_final: bool, advice: &dyn Advice) -> Problem {
    Problem { what, grace: if is_final { Some(Duration::ZERO) } else { advice.grace() } }
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
}
