//! Whether a snapshot is ready to use, and if not, whether waiting will help.
//!
//! The controller and the driver's sidecar retry after every error, at intervals that grow to five
//! minutes. So the error in a status may be one whose cause has since been removed.

use std::time::Duration;

use slipway_kubernetes::client::{Key, Object};
use slipway_module::{State, Verdict};

use super::{Snapshot, SnapshotOptions, Snapshots};

/// Fragments of the controller's errors about the claim or the class.
const SOURCE_ERRORS: &[&str] = &[
    "cannot find default snapshot class",
    "default snapshot classes were found",
    "Failed to get snapshot class",
    "failed to retrieve PVC",
    "cannot get claim from snapshot",
    "because it is being deleted",
];
/// Fragments of the errors that mean that the volume cannot have snapshots.
const UNSUPPORTED_ERRORS: &[&str] =
    &["non-CSI volumes", "cannot find CSI PersistentVolumeSource", "code = Unimplemented"];
/// Fragments of the other errors that no retry can fix. A timeout or an exceeded quota may pass.
const FINAL_ERRORS: &[&str] = &[
    "code = InvalidArgument",
    "code = NotFound",
    "code = AlreadyExists",
    "found unknown parameter key",
    "secrets specified",
    "VolumeSnapshotContent is missing",
    "is bound to a different snapshot",
    "is not bound to the VolumeSnapshot correctly",
];
/// Long enough for a few retries.
const FINAL_ERROR_GRACE: Duration = Duration::from_secs(10);
/// Long enough for the controller to restart and win its leader election.
const CONTROLLER_GRACE: Duration = Duration::from_mins(1);
/// A snapshot that is taken after the task has failed does not hold the data of the task's time.
const STILL_RETRIED: &str =
    "Until the snapshot is removed with state: absent, it may still be taken at any later time.";

impl Snapshots {
    pub(crate) fn assess(&self, key: &Key, options: &SnapshotOptions) -> Verdict {
        match self.existing.get(key) {
            None => Verdict::Done,
            Some(snapshot) if options.state == State::Absent || snapshot.is_terminating() => {
                Verdict::Pending(self.dependents.why_left(snapshot))
            }
            // A ready snapshot also gets an error if its class is deleted, but remains usable.
            Some(snapshot) if snapshot.is_ready() => Verdict::Done,
            Some(snapshot) => self.why_not_ready(snapshot),
        }
    }

    fn why_not_ready(&self, snapshot: &Snapshot) -> Verdict {
        let subject = snapshot.subject();
        let pending = |why: &str| Verdict::Pending(format!("The {subject} is not ready: {why}."));
        let failed = |why: &str, grace| {
            let outlook = if snapshot.creation_time().is_none() { STILL_RETRIED } else { "" };
            let why = format!("The {subject} cannot become ready: {why}. {outlook}");
            Verdict::Failed { why: why.trim_end().to_owned(), grace }
        };
        let unaccepted = snapshot.claim().filter(|_| snapshot.content().is_none());
        if let Some(claim) = &unaccepted
            && let Err(obstacle) = self.sources.check(claim, snapshot.class_name())
        {
            return failed(&obstacle.why, FINAL_ERROR_GRACE);
        }
        if snapshot.status.is_none() {
            let why = "the snapshot controller has not given it a status. Check that the \
                controller is installed and running";
            return if self.has_seen_controller {
                pending(why)
            } else {
                failed(why, CONTROLLER_GRACE)
            };
        }
        let Some(error) = snapshot.error() else {
            return pending(&match snapshot.creation_time() {
                Some(time) => format!("it was taken at {time}, and the driver is still storing it"),
                None => "the driver has not taken it yet. If this persists, check that the \
                    driver runs a csi-snapshotter sidecar. If it has none, use pvc_copy instead"
                    .to_owned(),
            });
        };
        let says = |fragments: &[&str]| fragments.iter().any(|it| error.contains(it));
        if says(SOURCE_ERRORS) && unaccepted.is_some() && self.sources.are_known() {
            pending(&format!(
                "the cause of its last error is gone, and the controller retries within five \
                 minutes. That error was: {error}"
            ))
        } else if says(UNSUPPORTED_ERRORS) {
            let why = format!("{error}. Copy the files to another claim with pvc_copy instead");
            failed(&why, FINAL_ERROR_GRACE)
        } else if says(SOURCE_ERRORS) || says(FINAL_ERRORS) {
            failed(error, FINAL_ERROR_GRACE)
        } else {
            pending(&format!("it is being retried after this error: {error}"))
        }
    }
}
