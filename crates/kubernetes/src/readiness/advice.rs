//! What differs between the callers of the diagnosis: the fix to suggest, and how soon to give up.

use std::time::Duration;

use crate::client::{Key, Kind};

/// Long enough for a new service account or role binding to reach the API server's admission
/// plugins.
pub const REJECTION_GRACE: Duration = Duration::from_secs(5);

pub trait Advice {
    /// The fix for pods that admission rejects, and how long to tolerate that.
    fn on_rejection(&self, cause: &str, kind: Kind, key: &Key) -> (String, Option<Duration>);

    fn on_image(&self) -> String;

    /// `output` is what `mount` printed, if the kubelet got as far as running it.
    fn on_mount(&self, output: Option<&str>) -> MountAdvice;

    /// How long to tolerate a failure that is often transient. `None` means until the timeout.
    fn grace(&self) -> Option<Duration>;

    /// Whether a crash loop counts as permanent after this many restarts.
    fn has_crashed_for_good(&self, restarts: i32) -> bool;
}

pub struct MountAdvice {
    pub fix: &'static str,
    pub is_final: bool,
    /// Whether the failure is expected while the pod is new.
    pub is_normal_at_first: bool,
}

impl Default for MountAdvice {
    fn default() -> Self {
        let fix = "Check that node, and the storage behind the volume";
        Self { fix, is_final: false, is_normal_at_first: false }
    }
}

/// Adds the command that makes a controller retry, since it backs off for up to 17 minutes.
pub fn with_retry_command(fix: &str, kind: Kind, key: &Key) -> String {
    if !matches!(kind.name, "Deployment" | "DaemonSet" | "StatefulSet") {
        return fix.to_owned();
    }
    format!(
        "{fix}. To retry immediately: kubectl rollout restart --namespace {} {}/{}",
        key.namespace.as_deref().unwrap_or_default(),
        kind.name.to_lowercase(),
        key.name,
    )
}

/// For a workload that Slipway knows nothing about. It is patient, because an app may well crash
/// until its database is up.
pub(super) struct AnyWorkload;

impl Advice for AnyWorkload {
    fn on_rejection(&self, cause: &str, kind: Kind, key: &Key) -> (String, Option<Duration>) {
        let (fix, grace) = if cause.contains("exceeded quota") {
            // A rolling update frees quota as its old pods stop.
            ("Lower the pods' requests, or raise the quota", None)
        } else if cause.contains("PodSecurity") {
            (
                "Change the pod template, or the namespace's Pod Security label",
                Some(REJECTION_GRACE),
            )
        } else if cause.contains("failed calling webhook") {
            ("Check that the webhook's server is running", None)
        } else {
            ("Fix the cause of the rejection", Some(REJECTION_GRACE))
        };
        (with_retry_command(fix, kind, key), grace)
    }

    fn on_image(&self) -> String {
        "Check the image's name and tag, and imagePullSecrets. If it has been pushed since, delete \
         the pod to retry immediately"
            .to_owned()
    }

    fn on_mount(&self, _: Option<&str>) -> MountAdvice {
        MountAdvice::default()
    }

    fn grace(&self) -> Option<Duration> {
        None
    }

    fn has_crashed_for_good(&self, _: i32) -> bool {
        false
    }
}
