//! Whether a claim is usable, and if not, why.
//!
//! A claim's status tells of the request that the resizer last took up, which may be an earlier
//! one. So does an error in it.

use slipway_kubernetes::{client::Object, manage, values::Size};
use slipway_module::Verdict;

use super::{
    Claim, Surroundings, binding,
    stored::{
        allocation, capacity, condition, is_bound, phase, request, resize_status, volume_key,
    },
};
use crate::workloads::pod_names;

/// The gRPC codes after which the kubelet expects no better answer.
const FINAL_NODE_ERRORS: [&str; 3] =
    ["code = InvalidArgument", "code = OutOfRange", "code = NotFound"];

/// If so, its [`readiness`] depends on nothing but the claim itself.
pub(super) fn is_settled(claim: &Claim) -> bool {
    is_bound(claim) && !claim.is_terminating() && shortfall(claim).is_none()
}

pub(crate) fn readiness(claim: &Claim, around: &Surroundings) -> Verdict {
    let subject = claim.subject();
    if claim.is_terminating() {
        return Verdict::Pending(match around.users(&claim.key()) {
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
        "Bound" => match (resizing(claim, around), modifying(claim)) {
            (resizing, Some(modifying)) if resizing.is_done() => modifying,
            (resizing, _) => resizing,
        },
        "Lost" => Verdict::failed(format!(
            "The {subject} is Lost: its volume, {}, is gone or belongs to another claim. Once \
             the volume is back, with reclaim_policy: Retain, remove the claim and create it again.",
            volume_key(claim).map(|key| key.name).unwrap_or_default(),
        )),
        _ => binding::prospect(claim, around).verdict,
    }
}

/// What it has, and the larger size that it asks for.
fn shortfall(claim: &Claim) -> Option<(Size, Size)> {
    capacity(claim).zip(request(claim)).filter(|(has, wants)| has < wants)
}

fn resizing(claim: &Claim, around: &Surroundings) -> Verdict {
    let Some((has, wants)) = shortfall(claim) else { return Verdict::Done };
    if let Some(warning) = around.unmet_for_good(claim) {
        return Verdict::DoneWithWarning(warning);
    }
    let short = format!("The {} has {has} of the {wants} that it asks for", claim.subject());
    let (status, allocated) = (resize_status(claim), allocation(claim).filter(|it| *it > has));
    let awaits_node = if let Some(status) = status {
        status.starts_with("NodeResize")
    } else {
        // An older resizer records no allocation, but the volume shows how far the disk has got.
        let disk = around.volume_of(claim).and_then(|volume| volume.size());
        condition(claim, "FileSystemResizePending").is_some() && disk.is_none_or(|it| *it >= wants)
    };
    if awaits_node {
        return on_the_node(claim, around, &short, allocated.filter(|it| *it < wants));
    }
    let is_taken_up = allocated.is_none_or(|allocated| allocated == wants);
    let complaint = controller_error(claim, around).filter(|_| is_taken_up);
    if status == Some("ControllerResizeInfeasible") && is_taken_up {
        return Verdict::failed(format!(
            "{short}, and the driver cannot grow it that far: {}. Set a smaller size above {has}.",
            complaint.unwrap_or("it gives no reason"),
        ));
    }
    Verdict::Pending(match complaint {
        Some(complaint) => format!("{short}. The driver says: {complaint}."),
        None => format!(
            "{short}: the volume has not grown yet. If that lasts, check that its driver's resizer \
             is running."
        ),
    })
}

fn controller_error<'a>(claim: &'a Claim, around: &'a Surroundings) -> Option<&'a str> {
    // Each attempt starts with a `Resizing` event, and a failure before that is an earlier one's.
    let mut events = around.events.about(claim).rev();
    let latest =
        events.find(|it| matches!(it.reason.as_deref(), Some("Resizing" | "VolumeResizeFailed")));
    let failure = latest.filter(|it| it.reason.as_deref() == Some("VolumeResizeFailed"));
    message(claim, "ControllerResizeError").or(failure.map(manage::message_of))
}

/// The disk has grown, to `earlier` if that is less than the request, and the file system is next.
fn on_the_node(
    claim: &Claim,
    around: &Surroundings,
    short: &str,
    earlier: Option<Size>,
) -> Verdict {
    let error = message(claim, "NodeResizeError");
    let is_final = resize_status(claim) == Some("NodeResizeInfeasible")
        || error.is_some_and(|error| FINAL_NODE_ERRORS.iter().any(|code| error.contains(code)));
    if is_final {
        return Verdict::failed(format!(
            "{short}. The volume has grown, but the node cannot grow its file system: {}. Repair \
             that, or copy the data to a larger claim.",
            error.unwrap_or("it gives no reason"),
        ));
    }
    let users = around.live_users(&claim.key());
    let next = match (error, users.is_empty()) {
        (Some(error), _) => format!("the node has failed to grow its file system: {error}"),
        (None, true) => "its file system will when a pod next starts with it".to_owned(),
        (None, false) => format!(
            "not yet its file system: if the driver cannot grow one that is mounted, restart {}",
            pod_names(users.iter().copied()),
        ),
    };
    match earlier {
        Some(earlier) => Verdict::Pending(format!(
            "{short}. The resizer takes that up only after the earlier growth, to {earlier}. The \
             volume has grown that far; {next}."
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
    let is_taken_up = progress
        .is_some_and(|it| it.target_volume_attributes_class_name.as_deref() == Some(wanted));
    // The resizer leaves an earlier error in place when it starts another attempt.
    let is_fresh =
        message(claim, "ModifyingVolume").is_some_and(|it| it.ends_with("\" is in progress"));
    let error = message(claim, "ModifyVolumeError").filter(|_| is_taken_up && !is_fresh);
    let is_rejected = is_taken_up && stage == Some("Infeasible")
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

/// Without its full stop, to go inside a sentence.
fn message<'a>(claim: &'a Claim, kind: &str) -> Option<&'a str> {
    Some(condition(claim, kind)?.message.as_deref()?.trim().trim_end_matches('.'))
}
