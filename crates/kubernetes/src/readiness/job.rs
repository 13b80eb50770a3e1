//! Jobs and lone pods, which can run to an end.

use serde::Deserialize;
use slipway_module::{Failure, Verdict, text};

use super::{
    Condition, Pods,
    advice::AnyWorkload,
    pod_problem::{self, Problem},
    pods::{events_of_pods, last_rejection, phase, selected_by},
};
use crate::client::{Document, LogOptions, Object, Pod, Reader};

const LOG_LINES: u32 = 10;

/// Without a reader, the verdict rests on the Job's own status.
pub(super) fn assess(reader: Option<&Reader>, job: &Document) -> Result<Verdict, Failure> {
    let (json, subject) = (job.json(), job.subject());
    if Condition::if_true(json, "Complete").is_some() {
        return Ok(Verdict::Done);
    }
    let failure = Condition::if_true(json, "Failed");
    if failure.is_none() && json["spec"]["suspend"] == true {
        return Ok(Verdict::DoneWithNote(format!(
            "The {subject} is suspended, so it does not run."
        )));
    }
    let pods = reader.map(|it| Pods::read(it, selected_by(job))).transpose()?.unwrap_or_default();
    if let Some(failure) = failure {
        let failed = pods.all.iter().filter(|pod| phase(pod) == "Failed");
        let last = failed.max_by_key(|pod| &pod.metadata.creation_timestamp);
        let ending = reader.zip(last).map(|(reader, pod)| ending(reader, pod)).unwrap_or_default();
        let (reason, message) = (failure.reason(), failure.message());
        return Ok(Verdict::failed(format!(
            "The {subject} has failed ({reason}): {message}.{ending}"
        )));
    }
    let has_pods = json["status"]["active"].as_i64() > Some(0);
    let rejection = reader.filter(|_| !has_pods).map(|it| last_rejection(it, job)).transpose()?;
    let progress = if has_pods { "it is running" } else { "it has no running pod" };
    let problem = (rejection.flatten())
        .map(|cause| Problem::of_rejection(&cause, job.kind(), &job.key(), &AnyWorkload))
        .or_else(|| pod_problem::worst(pods.unfinished(), &pods.events, &AnyWorkload))
        .unwrap_or_else(|| Problem::slow(progress.to_owned()));
    Ok(problem.verdict(&format!("The {subject} has not completed")))
}

pub(super) fn assess_pod(reader: &Reader, object: &Document) -> Result<Verdict, Failure> {
    let (json, subject) = (object.json(), object.subject());
    if json["status"]["phase"] == "Succeeded" || Condition::if_true(json, "Ready").is_some() {
        return Ok(Verdict::Done);
    }
    let pod = Pod::deserialize(json)
        .map_err(|_| Failure::new(format!("The server's {subject} is not a valid pod.")))?;
    if phase(&pod) == "Failed" {
        return Ok(Verdict::failed(format!("The {subject} has failed.{}", ending(reader, &pod))));
    }
    let events = events_of_pods(reader, &object.key().namespace.into_iter().collect())?;
    let problem = pod_problem::of(&pod, &events, &AnyWorkload);
    let problem = problem.unwrap_or_else(|| Problem::slow("it is starting".to_owned()));
    Ok(problem.verdict(&format!("The {subject} is not ready")))
}

/// The sentences that say how a failed pod ended, with the end of its log.
fn ending(reader: &Reader, pod: &Pod) -> String {
    let failed = pod_problem::containers(pod).find_map(|container| {
        let end = container.state.as_ref()?.terminated.as_ref()?;
        (end.exit_code != 0).then_some((&container.name, end))
    });
    let Some((container, end)) = failed else {
        // An eviction, for example, ends a pod without an exit code.
        let message = pod.status.as_ref().and_then(|status| status.message.as_ref());
        return message.map(|it| format!(" Pod {}: {it}", pod.name())).unwrap_or_default();
    };
    let tail =
        LogOptions { container: Some(container), tail_lines: Some(LOG_LINES), ..<_>::default() };
    let log = match reader.log(pod.kind(), &pod.key(), tail) {
        Ok(log) if log.trim().is_empty() => "Its log is empty.".to_owned(),
        Ok(log) => format!("Its log ends: {}", log.trim().lines().collect::<Vec<_>>().join(" | ")),
        Err(error) => error.to_string(),
    };
    format!(
        " Container {container} of pod {} ended with {}, exit code {}. {}",
        pod.name(),
        end.reason.as_deref().unwrap_or("Error"),
        end.exit_code,
        text::one_line(&log),
    )
}
