//! A claim's `reclaim_policy`, which is a field of its volume.

use serde_json::json;
use slipway_module::{NOT_YET_KNOWN, Step};

use super::{
    Claim,
    binding::{self, Route},
    plan::{Planned, Planner},
    stored::volume_key,
};
use crate::{
    class::{ClassReclaimPolicy, ClassSettings},
    client::{Key, Write},
    manage::{Managed, Plan},
    volume::{self, ReclaimPolicy, Volume},
};

impl Planner<'_> {
    /// Plans a change to `Retain` as a protection. A change to `Delete` is returned, since it must
    /// not be made if the task is refused.
    pub(super) fn reclaim(
        &self,
        claim: Option<&Claim>,
        plan: &mut Plan,
    ) -> Result<Option<Step<Write>>, String> {
        let Some(policy) = self.options.reclaim_policy.map(ReclaimPolicy::from) else {
            return Ok(None);
        };
        let (key, volumes) = (self.key, &self.around.volumes);
        if !volumes.is_known() {
            return Err(format!(
                "Cannot set the reclaim_policy of claim {key}: it is a field of the volume, which \
                 this account may not read. Grant get and patch on persistentvolumes."
            ));
        }
        let bound = claim.and_then(|claim| self.around.volume_of(claim));
        if policy != ReclaimPolicy::Retain {
            let differing = bound.filter(|volume| volume.reclaim_policy() != policy);
            return Ok(
                differing.map(|it| volume::policy_change(it, policy, key.subject::<Claim>()))
            );
        }
        // It may be reserved for the claim, or the claim may have gone a moment ago.
        let given = self.options.settings.volume_name.as_deref().map(Key::global);
        let named = claim.and_then(volume_key).or(given).and_then(|name| volumes.get(&name));
        let its = bound.or(named.filter(|volume| volume.claim().as_ref() == Some(key)));
        if let Some(volume) = its.filter(|volume| volume.erases_data()) {
            plan.protect(volume::protection(volume, key.subject::<Claim>()));
        }
        Ok(None)
    }

    /// For a claim without a volume, which is `None` if it is yet to be created.
    pub(super) fn reclaim_once_bound(&self, claim: Option<&Claim>, plan: &mut Plan) -> Planned {
        let Some(policy) = self.options.reclaim_policy.map(ReclaimPolicy::from) else {
            return Ok(());
        };
        let (key, around) = (self.key, self.around);
        let settings = claim.map_or_else(|| self.options.settings.for_creation(), Managed::of);
        let prospect = claim.map_or_else(
            || binding::forecast(key, &settings, around),
            |it| binding::prospect(it, around),
        );
        let route = Route::of(&settings.as_created(&around.classes), around);
        let of_class = route.class.filter(|_| route.provisioner.is_some());
        let expected = match prospect.volume {
            // `reclaim` has seen to it.
            Some(volume) if volume.claim().is_some() && policy == ReclaimPolicy::Retain => {
                return Ok(());
            }
            Some(volume) => Some(volume.reclaim_policy()),
            None => of_class
                .and_then(|it| ClassSettings::of(it).reclaim_policy)
                .map(ReclaimPolicy::from),
        };
        if expected == Some(policy) {
            return Ok(());
        }
        if prospect.verdict.is_done() {
            plan.needs(format!(
                "Cannot set the reclaim_policy of claim {key}: it gets its volume only when a pod \
                 uses it. Use a class that has that policy, or set it in a task after the pod's."
            ));
        }
        // The step is held until there is a volume, and is then planned again for that one.
        let mut step = volume::policy_change(&Volume::default(), policy, key.subject::<Claim>());
        step.change.before["reclaim_policy"] =
            expected.map_or(NOT_YET_KNOWN.into(), |it| json!(it));
        step.held_by.push(prospect.verdict);
        plan.push(step);
        Ok(())
    }
}

impl From<ClassReclaimPolicy> for ReclaimPolicy {
    fn from(policy: ClassReclaimPolicy) -> Self {
        match policy {
            ClassReclaimPolicy::Delete => Self::Delete,
            ClassReclaimPolicy::Retain => Self::Retain,
        }
    }
}
