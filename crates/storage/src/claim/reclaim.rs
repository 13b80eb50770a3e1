//! A claim's `reclaim_policy`, which is a field of its volume.

use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Write},
    manage::{ObjectSettings, Plan},
};
use slipway_module::{NOT_YET_KNOWN, Step, Verdict};

use super::{
    Claim,
    binding::{self, BindingRoute},
    plan::Planner,
    stored::{is_bound, volume_key},
};
use crate::{
    class::{ClassReclaimPolicy, ClassSettings},
    volume::{self, Ownership, ReclaimPolicy, Volume},
};

impl Planner<'_> {
    /// Adds a change to `Retain` to the plan as a protection, which is applied even if the task is
    /// refused. Any other change is returned instead, since a refusal must prevent it.
    pub(super) fn reclaim(
        &self,
        claim: Option<&Claim>,
        plan: &mut Plan,
    ) -> Result<Option<Step<Write>>, String> {
        let Some(policy) = self.options.reclaim_policy.map(ReclaimPolicy::from) else {
            return Ok(None);
        };
        let (key, volumes) = (self.key, &self.related.volumes);
        if !volumes.is_known() {
            return Err(format!(
                "Cannot set the reclaim_policy of claim {key}: it is a field of the volume, which \
                 this account may not read. Grant get and patch on persistentvolumes."
            ));
        }
        if policy == ReclaimPolicy::Retain {
            for volume in self.volumes_to_protect(claim).filter(|volume| volume.erases_data()) {
                plan.protect(volume::protection(volume, key.subject::<Claim>()));
            }
        }
        let Some(claim) = claim else { return Ok(None) };
        let bound_volume = self.related.volume_of(claim);
        Ok(match bound_volume.filter(|volume| matches!(volume.ownership(), Ownership::Bound(_))) {
            Some(volume) => (policy != ReclaimPolicy::Retain && policy != volume.reclaim_policy())
                .then(|| volume::policy_change(volume, policy, key.subject::<Claim>())),
            // Updates to the claim and the volume arrive in either order. The volume may already be
            // bound, or the claim may be deleted, in which case `Delete` would erase the data
            // immediately.
            None => volume_key(claim).filter(|_| is_bound(claim)).map(|name| {
                let why = format!(
                    "The claim {key} is Bound to volume {name}, but the volume does not show the \
                     binding."
                );
                self.postponed(policy, None, Verdict::Pending(why))
            }),
        })
    }

    /// The claim's volume or, if it has none, the volumes reserved for it. A volume that the task
    /// names is included even if the claim has just been deleted.
    fn volumes_to_protect(&self, claim: Option<&Claim>) -> impl Iterator<Item = &Volume> {
        let (key, related) = (self.key, self.related);
        let given = self.options.settings.volume_name.as_deref().map(Key::global);
        let bound = claim.and_then(|claim| related.volume_of(claim));
        let candidates: Vec<&Volume> = match (bound, claim.and_then(volume_key).or(given)) {
            (Some(bound), _) => vec![bound],
            (None, Some(name)) => related.volumes.get(&name).into_iter().collect(),
            (None, None) => related
                .volume_index()
                .referring_to(key)
                .filter(|it| it.claim_uid().is_none())
                .collect(),
        };
        candidates.into_iter().filter(move |volume| volume.claim().as_ref() == Some(key))
    }

    /// Plans to set the policy once the claim is bound. `claim` is `None` if it has not been
    /// created yet.
    pub(super) fn reclaim_once_bound(&self, claim: Option<&Claim>, plan: &mut Plan) {
        let Some(policy) = self.options.reclaim_policy.map(ReclaimPolicy::from) else {
            return;
        };
        let (key, related) = (self.key, self.related);
        let settings =
            claim.map_or_else(|| self.options.settings.for_creation(), ObjectSettings::of);
        let expected_binding = claim.map_or_else(
            || binding::forecast(key, &settings, related),
            |it| binding::expected_binding(it, related),
        );
        let route = BindingRoute::of(&settings.as_created(&related.classes), related);
        let of_class = route.class.filter(|_| route.provisioner.is_some());
        let expected = match expected_binding.volume {
            // `reclaim` has already protected this volume.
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
        if expected_binding.verdict.is_done() {
            plan.needs(format!(
                "Cannot set the reclaim_policy of claim {key}: it gets its volume only when a pod \
                 uses it. Use a class that has that policy, or set it in a task that runs after \
                 the pod is created."
            ));
        }
        plan.push(self.postponed(policy, expected, expected_binding.verdict));
    }

    /// A placeholder step that waits until the volume is known. The next plan replaces it with a
    /// step for that volume.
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
