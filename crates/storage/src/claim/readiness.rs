//! Whether a claim is usable, and if not, why.
//!
//! A claim's status, including any error in it, describes the last request that the resizer
//! processed. That may be older than the request in the spec.

use slipway_kubernetes::{client::Object, manage, values::Size};
use slipway_module::Verdict;

use super::{
    Claim, MIGRATE_OPTION, RelatedObjects, binding,
    stored::{
        allocation, capacity, condition, is_usable, phase, request, resize_status, volume_key,
    },
};
use crate::workloads::pod_names;

/// The gRPC codes that the kubelet treats as permanent errors.
const FINAL_NODE_ERRORS: [&str; 3] =
    ["code = InvalidArgument", "code = OutOfRange", "code = NotFound"];

/// Whether the claim is bound at its full size, so that [`readiness`] needs no related objects.
pub(super) fn is_settled(claim: &Claim) -> bool {
    is_usable(claim) && shortfall(claim).is_none()
}

pub(crate) fn readiness(claim: &Claim, related: &RelatedObjects) -> Verdict {
    let subject = claim.subject();
    if claim.is_terminating() {
        return Verdict::Pending(match related.users(&claim.key()) {
            Some(users) if !users.is_empty() => {
                format!(
                    "The {subject} is being deleted, but is still used by {}.",
                    pod_names(users)
                )
            }
            _ => manage::still_terminating(claim),
        });
    }
    match phase(claim) {
        "Bound" => match (resizing(claim, related), modifying(claim)) {
            (resizing, Some(modifying)) if resizing.is_done() => modifying,
            (resizing, _) => resizing,
        },
        "Lost" => Verdict::failed(format!(
            "The {subject} is Lost: its volume, {}, is gone or belongs to another claim. Once \
             the volume is back, with reclaim_policy: Retain, remove the claim and create it again.",
            volume_key(claim).map(|key| key.name).unwrap_or_default(),
        )),
        _ => binding::expected_binding(claim, related).verdict,
    }
}

/// The claim's capacity and its request, if the request is larger.
fn shortfall(claim: &Claim) -> Option<(Size, Size)> {
    capacity(claim).zip(request(claim)).filter(|(has, wants)| has < wants)
}

fn resizing(claim: &Claim, related: &RelatedObjects) -> Verdict {
    let Some((has, wants)) = shortfall(claim) else { return Verdict::Done };
    if let Some(warning) = related.unsatisfiable_warning(claim) {
        return Verdict::DoneWithWarning(warning);
    }
    let short = format!("The {} has {has} of the {wants} that it requests", claim.subject());
    let (status, allocated) = (resize_status(claim), allocation(claim).filter(|it| *it > has));
    let awaits_node = if let Some(status) = status {
        status.starts_with("NodeResize")
    } else {
        // Older resizers do not record an allocation, but the volume's capacity shows the disk's
        // size.
        let disk = related.volume_of(claim).and_then(|volume| volume.size());
        condition(claim, "FileSystemResizePending").is_some() && disk.is_none_or(|it| *it >= wants)
    };
    if awaits_node {
        return node_resize(claim, related, &short, allocated.filter(|it| *it < wants));
    }
    let is_current_request = allocated.is_none_or(|allocated| allocated == wants);
    let driver_error = controller_error(claim, related).filter(|_| is_current_request);
    if status == Some("ControllerResizeInfeasible") && is_current_request {
        return Verdict::failed(format!(
            "{short}, and the driver cannot grow it that far: {}. Set a smaller size above {has}.",
            driver_error.unwrap_or("it gives no reason"),
        ));
    }
    Verdict::Pending(match driver_error {
        Some(driver_error) => format!("{short}. The driver says: {driver_error}."),
        None => format!(
            "{short}: the volume has not grown yet. If this persists, check that its driver's \
             resizer is running."
        ),
    })
}

fn controller_error<'a>(claim: &'a Claim, related: &'a RelatedObjects) -> Option<&'a str> {
    // Each attempt starts with a `Resizing` event, so a failure before it belongs to an earlier
    // attempt.
    let mut events = related.events.about(claim).rev();
    let latest =
        events.find(|it| matches!(it.reason.as_deref(), Some("Resizing" | "VolumeResizeFailed")));
    let failure = latest.filter(|it| it.reason.as_deref() == Some("VolumeResizeFailed"));
    message(claim, "ControllerResizeError").or(failure.map(manage::message_of))
}

/// The verdict once the disk has grown and the file system has not. `earlier` is the disk's size,
/// if it grew for an earlier, smaller request.
fn node_resize(
    claim: &Claim,
    related: &RelatedObjects,
    short: &str,
    earlier: Option<Size>,
) -> Verdict {
    let error = message(claim, "NodeResizeError");
    let is_final = resize_status(claim) == Some("NodeResizeInfeasible")
        || error.is_some_and(|error| FINAL_NODE_ERRORS.iter().any(|code| error.contains(code)));
    if is_final {
        return Verdict::failed(format!(
            "{short}. The volume has grown, but the node cannot grow its file system: {}. Fix \
             that, or copy the data to a new volume with {MIGRATE_OPTION}.",
            error.unwrap_or("it gives no reason"),
        ));
    }
    let users = related.live_users(&claim.key());
    let next = match (error, users.is_empty()) {
        (Some(error), _) => format!("the node has failed to grow its file system: {error}"),
        (None, true) => "its file system will be resized when a pod next starts with it".to_owned(),
        (None, false) => format!(
            "its file system has not been resized yet: if the driver cannot resize a mounted file \
             system, restart {}",
            pod_names(users.iter().copied()),
        ),
    };
    match earlier {
        Some(earlier) => Verdict::Pending(format!(
            "{short}. The resizer starts on this request only after the earlier resize, to \
             {earlier}, has finished. The volume has grown that far; {next}."
        )),
        None if users.is_empty() => {
            Verdict::DoneWithWarning(format!("{short}. The volume has grown; {next}."))
        }
        None => Verdict::Pending(format!("{short}. The volume has grown; {next}.")),
    }
}

fn modifying(claim: &Claim) -> Option<Verdict> {
    let wanted = claim.spec.as_ref()?.volume_attributes_class_name.as_deref()?;
    let status = claim.status.as_ref()?;
    if status.current_volume_attributes_class_name.as_deref().unwrap_or_default() == wanted {
        return None;
    }
    let lacking = format!("The {} does not have volume attributes class {wanted}", claim.subject());
    let progress = status.modify_volume_status.as_ref();
    let stage = progress.map(|progress| progress.status.as_str());
    let is_current_request = progress
        .is_some_and(|it| it.target_volume_attributes_class_name.as_deref() == Some(wanted));
    // The resizer leaves an earlier error in place when it starts another attempt.
    let is_fresh =
        message(claim, "ModifyingVolume").is_some_and(|it| it.ends_with("\" is in progress"));
    let error = message(claim, "ModifyVolumeError").filter(|_| is_current_request && !is_fresh);
    let is_rejected = is_current_request && stage == Some("Infeasible")
        || error.is_some_and(|error| error.contains("code = InvalidArgument"));
    Some(if stage == Some("Pending") {
        Verdict::Pending(format!("{lacking} yet. Check that the class exists."))
    } else if is_rejected {
        let why = message(claim, "ModifyVolumeError").unwrap_or("it gives no reason");
        Verdict::failed(format!(
            "{lacking}, which the driver rejects: {why}. Choose another class."
        ))
    } else if let Some(error) = error {
        Verdict::Pending(format!("{lacking} yet. The driver says: {error}."))
    } else {
        Verdict::Pending(format!("{lacking} yet: the driver has not changed the volume."))
    })
}

/// A condition's message without the final full stop, for use inside a sentence.
fn message<'a>(claim: &'a Claim, kind: &str) -> Option<&'a str> {
    Some(condition(claim, kind)?.message.as_deref()?.trim().trim_end_matches('.'))
}
