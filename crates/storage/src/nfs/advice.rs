//! The fixes to suggest when a pod of the provisioner or its server does not run.

use std::time::Duration;

use slipway_kubernetes::{
    client::{Key, Kind},
    readiness::{Advice, MountAdvice, REJECTION_GRACE, with_retry_command},
};

use super::{names::Component, options::defaults};

/// The kubelet retries at least once in this time.
const GRACE: Duration = Duration::from_secs(15);
const MAX_RESTARTS: i32 = 3;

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

pub(super) struct NfsAdvice {
    pub(super) component: Component,
    /// Whether the server runs in the cluster.
    pub(super) server_is_own: bool,
    /// The command that labels the namespace.
    pub(super) labelling: String,
}

impl Advice for NfsAdvice {
    fn on_rejection(&self, cause: &str, kind: Kind, key: &Key) -> (String, Option<Duration>) {
        let retrying = |fix| with_retry_command(fix, kind, key);
        let fix = if cause.contains("PodSecurity") {
            format!("Label the namespace, and run again: {}", self.labelling)
        } else if cause.contains("security context constraint") {
            retrying(
                "Check that the SCCs hostmount-anyuid and privileged are as OpenShift ships them",
            )
        } else if cause.contains("quota") {
            retrying("Set resources and server_resources to fit the namespace's quota")
        } else {
            retrying("Fix the cause of the rejection")
        };
        (fix, Some(REJECTION_GRACE))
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

    fn on_mount(&self, output: Option<&str>) -> MountAdvice {
        let general = MountAdvice { is_normal_at_first: self.server_is_own, ..Default::default() };
        let Some(output) = output.filter(|_| self.component == Component::Provisioner) else {
            return general;
        };
        let known = NFS_ERRORS.iter().find(|(said, ..)| output.to_lowercase().contains(said));
        let (is_final, fix) = match known {
            Some((_, is_final, fix)) => (*is_final, *fix),
            None if self.server_is_own => {
                (false, "Check that allowed_clients and the network policies allow that node")
            }
            None => {
                (false, "Check that the server is up, and that the nodes can reach its port 2049")
            }
        };
        MountAdvice { fix, is_final, ..general }
    }

    fn grace(&self) -> Option<Duration> {
        Some(GRACE)
    }

    fn has_crashed_for_good(&self, restarts: i32) -> bool {
        restarts >= MAX_RESTARTS
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use slipway_kubernetes::{
        manage::Events,
        readiness::pod_problem::{Problem, of},
        testing::objects,
    };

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
            &NfsAdvice { component, server_is_own: true, labelling: String::new() },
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
