//! A claim's `reclaim_policy`, which is a field of its volume.

use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Write},
    manage::{ObjectSettings, Plan},
};
use slipway_module::{NOT_YET_KNOWN, Step, Verdict};

use super::{
    Claim,
    binding::{self, Route},
    plan::Planner,
    stored::{is_bound, volume_key},
};
use crate::{
    class::{ClassReclaimPolicy, ClassSettings},
    volume::{self, Ownership, ReclaimPolicy, Volume},
};

impl Planner<'_> {
    /// Plans a change to `Retain` as a protection. Any other step is returned, since it must not
    /// be taken if the task is refused.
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
        if policy == ReclaimPolicy::Retain {
            for volume in self.volumes_meant(claim).filter(|volume| volume.erases_data()) {
                plan.protect(volume::protection(volume, key.subject::<Claim>()));
            }
        }
        let Some(claim) = claim else { return Ok(None) };
        let its = self.around.volume_of(claim);
        Ok(match its.filter(|volume| matches!(volume.ownership(), Ownership::Bound(_))) {
            Some(volume) => (policy != ReclaimPolicy::Retain && policy != volume.reclaim_policy())
                .then(|| volume::policy_change(volume, policy, key.subject::<Claim>())),
            // News of the two arrives in either order: the volume may be bound by now, or the
            // claim gone, in which case `Delete` would erase the data at once.
            None => volume_key(claim).filter(|_| is_bound(claim)).map(|name| {
                let why =
                    format!("The claim {key} is Bound to volume {name}, which does not say so.");
                self.postponed(policy, None, Verdict::Pending(why))
            }),
        })
    }

    /// The claim's volume, or else those that are reserved for it. A volume that the task names
    /// counts even if the claim went a moment ago.
    fn volumes_meant(&self, claim: Option<&Claim>) -> impl Iterator<Item = &Volume> {
        let (key, around) = (self.key, self.around);
        let given = self.options.settings.volume_name.as_deref().map(Key::global);
        let bound = claim.and_then(|claim| around.volume_of(claim));
        let meant: Vec<&Volume> = match (bound, claim.and_then(volume_key).or(given)) {
            (Some(bound), _) => vec![bound],
            (None, Some(name)) => around.volumes.get(&name).into_iter().collect(),
            (None, None) => {
                around.offers().naming(key).filter(|it| it.claim_uid().is_none()).collect()
            }
        };
        meant.into_iter().filter(move |volume| volume.claim().as_ref() == Some(key))
    }

    /// For a claim without a volume, which is `None` if it is yet to be created.
    pub(super) fn reclaim_once_bound(&self, claim: Option<&Claim>, plan: &mut Plan) {
        let Some(policy) = self.options.reclaim_policy.map(ReclaimPolicy::from) else {
            return;
        };
        let (key, around) = (self.key, self.around);
        let settings =
            claim.map_or_else(|| self.options.settings.for_creation(), ObjectSettings::of);
        let prospect = claim.map_or_else(
            || binding::forecast(key, &settings, around),
            |it| binding::prospect(it, around),
        );
        let route = Route::of(&settings.as_created(&around.classes), around);
        let of_class = route.class.filter(|_| route.provisioner.is_some());
        let expected = match prospect.volume {
            // `reclaim` has seen to it.
            Some(volume) if volume.claim().is_some() && policy == ReclaimPolicy::Retain => {
                return;
            }
            Some(volume) => Some(volume.reclaim_policy()),
            None => of_class
                .and_then(|it| ClassSettings::of(it).reclaim_policy)
                .map(ReclaimPolicy::from),
        };
        if expected == Some(policy) {
            return;
        }
        if prospect.verdict.is_done() {
            plan.needs(format!(
                "Cannot set the reclaim_policy of claim {key}: it gets its volume only when a pod \
                 uses it. Use a class that has that policy, or set it in a task after the pod's."
            ));
        }
        plan.push(self.postponed(policy, expected, prospect.verdict));
    }

    /// A step that is held until the volume is known, and is then planned again for that one.
    fn postponed(
        &self,
        policy: ReclaimPolicy,
        expected: Option<ReclaimPolicy>,
        until: Verdict,
    ) -> Step<Write> {
        let mut step =
            volume::policy_change(&Volume::default(), policy, self.key.subject::<Claim>());
        step.change.before["reclaim_policy"] =
            expected.map_or(NOT_YET_KNOWN.into(), |it| json!(it));
        step.held_by.push(until);
        step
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
