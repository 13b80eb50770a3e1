//! A mover's pod as it is in the cluster: its progress, its findings, or why it failed.

use std::{rc::Rc, time::Duration};

use k8s_openapi::api::core::v1::ContainerState;
use slipway_kubernetes::{
    client::{
        Filter, IfPermitted, Key, Kind, LogOptions, Object, Objects, Pod, Reader, field_equals,
    },
    manage::Events,
    readiness::{Advice, MountAdvice, pod_problem},
};
use slipway_module::{Failure, Verdict};

use super::{CONTAINER, Findings};

/// The workloads may be stopped meanwhile, so a mover that cannot start is not awaited for long.
/// This leaves time for an autoscaler to add a node.
const GRACE: Duration = Duration::from_mins(5);
const LAST_LINES: usize = 5;

pub(in crate::transfer) struct Mover {
    pod: Rc<Pod>,
    events: Events,
    /// The last line of its log, if the account may read that.
    progress: Option<String>,
}

impl Mover {
    pub(in crate::transfer) fn read(reader: &Reader, key: &Key) -> Result<Option<Self>, Failure> {
        let pods: Objects<Pod> = reader.get_all([key])?;
        let Some(pod) = pods.get_shared(key) else { return Ok(None) };
        let fields = Some(field_equals("involvedObject.uid", pod.uid()));
        let about_it = Filter { namespace: key.namespace.clone(), fields, ..Filter::default() };
        let events = Events::new(&reader.list(about_it).if_permitted()?);
        let mut mover = Self { pod, events, progress: None };
        if mover.state().is_some_and(|state| state.running.is_some()) {
            let tail =
                LogOptions { container: Some(CONTAINER), tail_lines: Some(1), ..<_>::default() };
            let line = reader.log(mover.pod.kind(), key, tail).unwrap_or_default();
            mover.progress = Some(line.trim().to_owned()).filter(|line| !line.is_empty());
        }
        Ok(Some(mover))
    }

    /// `doing` says what it is for, such as `copies claim a to claim b`.
    pub(in crate::transfer) fn findings(&self, doing: &str) -> Result<Findings, Verdict> {
        let lead = format!("The {}, which {doing},", self.pod.subject());
        let status = self.pod.status.as_ref();
        if self.pod.is_terminating() {
            return Err(Verdict::Pending(format!("{lead} was deleted, and starts again.")));
        }
        if let Some(ending) = self.state().and_then(|state| state.terminated.as_ref()) {
            let said = ending.message.as_deref().unwrap_or_default();
            let findings = serde_json::from_str(said).ok().filter(|_| ending.exit_code == 0);
            return findings.ok_or_else(|| {
                let lines: Vec<&str> = said.trim().lines().collect();
                let last = lines[lines.len().saturating_sub(LAST_LINES)..].join(" | ");
                let output =
                    if last.is_empty() { last } else { format!(" Its last lines: {last}") };
                let (code, reason) =
                    (ending.exit_code, ending.reason.as_deref().unwrap_or("Error"));
                Verdict::failed(format!("{lead} failed with exit code {code} ({reason}).{output}"))
            });
        }
        if status.and_then(|it| it.phase.as_deref()) == Some("Failed") {
            let why = status.and_then(|it| it.message.as_deref()).unwrap_or("It gives no reason.");
            return Err(Verdict::failed(format!("{lead} was ended by its node. {why}")));
        }
        if self.state().is_some_and(|state| state.running.is_some()) {
            let progress = self.progress.as_deref().unwrap_or("It is running");
            return Err(Verdict::Pending(format!("{progress} ({} {doing}).", self.pod.subject())));
        }
        let problem = pod_problem::of(&self.pod, &self.events, &ForMover);
        let is_placed = self.pod.spec.node_name.is_some();
        let grace = problem.as_ref().and_then(|it| it.grace).or((!is_placed).then_some(GRACE));
        let what = problem.map(|it| format!(": {}", it.what)).unwrap_or_default();
        let why = format!("{lead} has not started{what}.");
        Err(match grace {
            Some(grace) => Verdict::Failed { why, grace },
            None => Verdict::Pending(why),
        })
    }

    fn state(&self) -> Option<&ContainerState> {
        let containers = self.pod.status.as_ref()?.container_statuses.as_ref()?;
        containers.iter().find(|container| container.name == CONTAINER)?.state.as_ref()
    }
}

struct ForMover;

impl Advice for ForMover {
    fn on_rejection(&self, _: &str, _: Kind, _: &Key) -> (String, Option<Duration>) {
        (String::new(), Some(Duration::ZERO))
    }

    fn on_image(&self) -> String {
        "Set image to one that the nodes can pull, and that has python3".to_owned()
    }

    fn on_mount(&self, _: Option<&str>) -> MountAdvice {
        MountAdvice::default()
    }

    fn grace(&self) -> Option<Duration> {
        Some(Duration::from_mins(1))
    }

    fn has_crashed_for_good(&self, _: i32) -> bool {
        true
    }
}
