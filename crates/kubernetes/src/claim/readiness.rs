//! Whether a claim is usable, and if not, why.

use k8s_openapi::api::core::v1::PersistentVolumeClaimCondition;
use slipway_module::Verdict;

use super::{
    Claim, Surroundings, binding, capacity, phase, request, resize_is_infeasible, resize_status,
    surroundings::pod_names, volume_key,
};
use crate::{client::Object, manage};

pub(crate) fn readiness(claim: &Claim, around: &Surroundings) -> Verdict {
    let subject = claim.subject();
    if claim.is_terminating() {
        return Verdict::Pending(match around.users(claim) {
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
        "Bound" => resizing(claim, around).or_else(|| modifying(claim)).unwrap_or(Verdict::Done),
        "Lost" => Verdict::failed(format!(
            "The {subject} is Lost: its volume, {}, is gone or belongs to another claim. Once \
             the volume is back, remove the claim and create it again, which touches no data.",
            volume_key(claim).map(|key| key.name).unwrap_or_default(),
        )),
        _ => binding::prospects(claim, around),
    }
}

fn resizing(claim: &Claim, around: &Surroundings) -> Option<Verdict> {
    let (has, wants) = capacity(claim).zip(request(claim)).filter(|(has, wants)| has < wants)?;
    let short = format!("The {} has {has} of the {wants} that it asks for", claim.subject());
    let complaint = ["ControllerResizeError", "NodeResizeError"]
        .into_iter()
        .find_map(|kind| condition(claim, kind)?.message.as_deref())
        .or_else(|| around.events.last_said(claim, "VolumeResizeFailed"));
    let awaits_node = condition(claim, "FileSystemResizePending").is_some()
        || resize_status(claim) == Some("NodeResizePending");
    let users = around.live_users(claim);

    Some(if resize_is_infeasible(claim) {
        Verdict::failed(format!(
            "{short}, and the driver cannot grow it that far: {}. Set a smaller size above {has}.",
            complaint.unwrap_or("it gives no reason"),
        ))
    } else if let Some(complaint) = complaint.filter(|_| !awaits_node) {
        Verdict::Pending(format!("{short}. The driver says: {complaint}."))
    } else if awaits_node && users.is_empty() {
        Verdict::DoneWithWarning(format!(
            "{short}. The volume has grown; its file system will when a pod next starts with it."
        ))
    } else if awaits_node {
        Verdict::Pending(format!(
            "{short}. The volume has grown, but not yet its file system: if the driver cannot \
             grow one that is mounted, restart {}.",
            pod_names(users),
        ))
    } else if let Some(obstacle) = around.obstacle_to_growth(claim) {
        Verdict::DoneWithWarning(format!("{short}, and will not get more: {obstacle}."))
    } else {
        Verdict::Pending(format!(
            "{short}: the volume has not grown yet. If that lasts, check that it has a driver that \
             can expand it; NFS and host paths have none."
        ))
    })
}

fn modifying(claim: &Claim) -> Option<Verdict> {
    let wanted = claim.spec.as_ref()?.volume_attributes_class_name.as_deref()?;
    let status = claim.status.as_ref()?;
    if status.current_volume_attributes_class_name.as_deref().unwrap_or_default() == wanted {
        return None;
    }
    let lacking = format!("The {} does not have volume attributes class {wanted}", claim.subject());
    let progress = status
        .modify_volume_status
        .as_ref()
        .filter(|progress| progress.target_volume_attributes_class_name.as_deref() == Some(wanted));
    Some(match progress.map(|progress| progress.status.as_str()) {
        Some("Infeasible") => Verdict::failed(format!(
            "{lacking}: the driver rejects its parameters. Choose another class."
        )),
        Some("Pending") => Verdict::Pending(format!("{lacking} yet. Check that the class exists.")),
        _ => Verdict::Pending(format!("{lacking} yet: the driver has not changed the volume.")),
    })
}

fn condition<'a>(claim: &'a Claim, kind: &str) -> Option<&'a PersistentVolumeClaimCondition> {
    let conditions = claim.status.as_ref()?.conditions.as_ref()?;
    conditions.iter().find(|condition| condition.type_ == kind && condition.status == "True")
}
