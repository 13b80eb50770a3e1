//! Checks for resizing a bound claim. The API server accepts some requests that no driver can ever
//! satisfy, and a request cannot be lowered back to the claim's capacity.

use slipway_kubernetes::{
    client::Object,
    manage::{self, Plan},
    values::Size,
};

use super::{
    Claim, MIGRATE_OPTION, RelatedObjects,
    plan::Planner,
    stored::{self, allocation, capacity, class_name, condition, resize_status},
};
use crate::class;

impl RelatedObjects {
    /// Why the claim's volume cannot be expanded to `size`, even if its class allows expansion.
    pub(super) fn why_not_expandable(&self, claim: &Claim, size: &Size) -> Option<String> {
        if let Some(volume) = self.volume_of(claim) {
            let source = volume.non_expandable_source(size)?;
            return Some(format!("no driver can expand {}, of kind {source}", volume.subject()));
        }
        let is_nfs = self.layout_of(claim).is_some();
        let provisioner =
            stored::provisioner(claim).filter(|it| is_nfs || !class::may_be_csi(it))?;
        Some(format!("its provisioner, {provisioner}, cannot expand a volume"))
    }

    /// The warning for a claim whose request is above its capacity and can never be satisfied.
    pub(super) fn unsatisfiable_warning(&self, claim: &Claim) -> Option<String> {
        let (has, wants) =
            capacity(claim).zip(stored::request(claim)).filter(|(has, wants)| has < wants)?;
        Some(format!(
            "The {} has {has} of the {wants} that it requests, and will not get more: {}. It works \
             as it is, but Kubernetes does not allow the request to be reverted. \
             To get that size, copy the data with {MIGRATE_OPTION}.",
            claim.subject(),
            self.why_not_expandable(claim, &wants)?,
        ))
    }
}

impl Planner<'_> {
    /// Whether to change the claim's request from `requested` to `size`. `Err` is a refusal.
    pub(super) fn should_resize(
        &self,
        claim: &Claim,
        requested: &Size,
        size: &Size,
        plan: &mut Plan,
    ) -> Result<bool, String> {
        let (key, capacity) = (self.key, capacity(claim).unwrap_or_else(|| requested.clone()));
        let change = format!("claim {key}, size from {requested} to {size}");
        if size > requested {
            return match self.obstacle_to_growth(claim, size) {
                None => Ok(true),
                Some(_) if *size <= capacity => {
                    plan.warn(format!(
                        "The claim {key} keeps its request for {requested}, which cannot be \
                         raised. Its volume already gives it {capacity}."
                    ));
                    Ok(false)
                }
                Some(Obstacle::Class(why)) => {
                    plan.needs(format!("Cannot grow {change}: {why}."));
                    Ok(true)
                }
                Some(Obstacle::Other(why)) => Err(format!("Cannot grow {change}: {why}.")),
            };
        }
        if let Some(warning) =
            self.related.unsatisfiable_warning(claim).filter(|_| *size >= capacity)
        {
            plan.warn(warning);
            return Ok(false);
        }
        if *size <= capacity {
            return Err(format!(
                "Cannot shrink {change}: a claim can only grow. Set size to {requested}, or set \
                 size_is_minimum, or copy the data to a smaller volume with {MIGRATE_OPTION}."
            ));
        }
        match self.obstacle_to_lowering(claim, size, requested) {
            None => Ok(true),
            Some(why) => Err(format!("Cannot lower {change}: {why}.")),
        }
    }

    /// Whether the claim's own volume will never have this size, or the claim never request it.
    pub(super) fn cannot_reach(&self, claim: &Claim, size: &Size) -> bool {
        let Some(requested) = stored::request(claim) else { return false };
        if *size == requested {
            return self.related.unsatisfiable_warning(claim).is_some()
                || resize_status(claim).is_some_and(|status| status.ends_with("Infeasible"));
        }
        let mut trial = Plan::default();
        self.should_resize(claim, &requested, size, &mut trial).is_err()
            || !trial.missing.is_empty()
    }

    fn obstacle_to_growth(&self, claim: &Claim, size: &Size) -> Option<Obstacle> {
        let related = self.related;
        let name = class_name(claim).unwrap_or_default();
        if name.is_empty() {
            let why = format!(
                "it has no storage class, so nothing can expand its volume. Keep its size, or copy the data with {MIGRATE_OPTION}"
            );
            return Some(Obstacle::Other(why));
        }
        if let Some(why) = related.why_not_expandable(claim, size) {
            return Some(Obstacle::Other(format!(
                "{why}. Keep its size, which NFS and host paths do not enforce, or copy the data with {MIGRATE_OPTION}"
            )));
        }
        let is_unknown = !related.volumes.is_known() && stored::provisioner(claim).is_none();
        match related.class_of(claim) {
            None if related.classes.is_known() => Some(Obstacle::Class(format!(
                "its storage class, {name}, does not exist. Create it again with \
                 allow_volume_expansion if its driver can expand a volume, or copy the data with {MIGRATE_OPTION}"
            ))),
            Some(class) if class.allow_volume_expansion != Some(true) => {
                Some(Obstacle::Class(format!(
                    "its storage class, {name}, does not have allow_volume_expansion. Set that if its \
                 driver can expand a volume, or copy the data with {MIGRATE_OPTION}"
                )))
            }
            _ if is_unknown && !self.options.force => Some(Obstacle::Other(
                "its volume was made by hand, and this account may not read it to see whether a \
                 driver can expand it. Grant get on persistentvolumes, or set force"
                    .to_owned(),
            )),
            _ => None,
        }
    }

    /// A pending resize can be lowered only if the disk has not already grown beyond the new size.
    fn obstacle_to_lowering(&self, claim: &Claim, size: &Size, requested: &Size) -> Option<String> {
        let (status, allocated) = (resize_status(claim), allocation(claim));
        let beyond = allocated.as_ref().filter(|allocated| *allocated > size);
        let volume = self.related.volume_of(claim);
        let disk = match volume.and_then(|volume| volume.size()) {
            Some(disk) if disk > size => Some(disk),
            _ if status.is_some_and(|it| it.starts_with("NodeResize")) => beyond,
            None if status.is_none() && condition(claim, "FileSystemResizePending").is_some() => {
                Some(requested)
            }
            _ => None,
        };
        if let Some(disk) = disk {
            return Some(format!(
                "its disk has already grown to {disk}. Set size to at least that"
            ));
        }
        if !self.related.features.lowering_a_request && status.is_none() && allocated.is_none() {
            return Some(format!("that needs Kubernetes 1.32. Set size to {requested}"));
        }
        let is_rejected = status == Some("ControllerResizeInfeasible")
            || condition(claim, "ControllerResizeError").is_some();
        if let Some(allocated) =
            beyond.filter(|_| status == Some("ControllerResizeInProgress") && !is_rejected)
        {
            return Some(format!(
                "the driver may be growing its disk to {allocated} right now. Set size to that \
                 value"
            ));
        }
        let is_ours = manage::owns(&claim.metadata, &["spec", "resources", "requests", "storage"]);
        (!is_ours && status != Some("ControllerResizeInfeasible")).then(|| {
            format!("someone else is growing it. Set size to {requested}, or set size_is_minimum")
        })
    }
}

enum Obstacle {
    /// A problem with the class, which an earlier task of the play may fix.
    Class(String),
    Other(String),
}
