//! Creating a claim. Most of its fields cannot be corrected afterwards, so they are checked first.

use slipway_kubernetes::{
    client::{Key, Object, Write},
    manage::{self, ObjectSettings, Plan},
};
use slipway_module::{Step, Verdict, fields::Settings, text};

use super::{
    Claim, ClaimSettings, binding, misfit,
    plan::{Planned, Planner},
};
use crate::{volume::Ownership, workloads::pod_names};

impl Planner<'_> {
    pub(super) fn creation(&self, plan: &mut Plan) -> Result<Step<Write>, String> {
        let key = self.key;
        let settings = self.options.settings.for_creation();
        settings.check().map_err(|problem| format!("Cannot create claim {key}: {problem}."))?;
        self.check_attributes_class()?;
        self.check_can_be_filled(&settings, plan)?;
        if !self.options.context.volume_is_planned {
            self.check_can_bind(&settings, plan);
        }
        Ok(manage::create(key, &settings, &self.options.metadata))
    }

    /// A task that does not wait may leave it to a later one to make the volume.
    fn check_can_bind(&self, settings: &ClaimSettings, plan: &mut Plan) {
        let named = settings
            .volume_name
            .as_deref()
            .and_then(|it| self.around.volumes.get(&Key::global(it)));
        if let Some(volume) =
            named.filter(|it| it.ownership() == Ownership::Reserved(self.key.clone()))
        {
            // The controller would bind the two unchecked, and the claim get less than it asks.
            if let Some(misfit) =
                misfit(&ClaimSettings { storage_class: None, ..settings.clone() }, volume)
            {
                let (key, volume) = (self.key, volume.subject());
                plan.needs(format!(
                    "Cannot create claim {key} on {volume}: {misfit}. Make the two agree."
                ));
            }
        } else if self.must_bind
            && let Verdict::Failed { why, .. } =
                binding::forecast(self.key, settings, self.around).verdict
        {
            plan.needs(why);
        }
    }

    /// A claim that is being deleted still looks present, but no new pod can use it.
    pub(super) fn succeed(&self, doomed: &Claim, plan: &mut Plan) -> Planned {
        let users = self.around.users(self.key).unwrap_or_default();
        let holders: Vec<_> = users.iter().filter(|pod| pod.is_scheduled()).collect();
        if holders.iter().any(|pod| !self.is_leaving(pod)) {
            return Err(format!(
                "The claim {} is being deleted (Terminating), which cannot be undone, and is held \
                 only by {}. {}",
                self.key,
                pod_names(holders),
                self.advice_to_keep_data(doomed),
            ));
        }
        let creation = self.creation(plan)?;
        plan.push(creation.held(manage::still_terminating(doomed)));
        self.reclaim_once_bound(None, plan);
        Ok(())
    }

    /// Deletes a claim of ours that never bound, and creates it as the task now describes it.
    pub(super) fn remake(&self, claim: &Claim, changes: &str, plan: &mut Plan) -> Planned {
        let refusal = |why: String| {
            format!(
                "Cannot change claim {}, {changes}, without making it anew, and {why}.",
                self.key
            )
        };
        let users = self.around.users(self.key).unwrap_or_default();
        if users.iter().any(|pod| pod.is_scheduled()) {
            return Err(refusal(format!(
                "it is used by {}. Remove the pods first",
                pod_names(users)
            )));
        }
        // Deleted in the middle of binding, it would release a volume that may hold data.
        if let Some(volume) = binding::prospect(claim, self.around).volume {
            return Err(refusal(format!(
                "it is about to be bound to {}. Run again once it is",
                volume.subject()
            )));
        }
        let wanted = &self.options.settings;
        let new =
            ClaimSettings::unset().updated(&wanted.for_creation().as_created(&self.around.classes));
        let mut lost = new.differences(&ClaimSettings::of(claim).updated(wanted));
        // Whether that class was the default is not known, and the new claim is given the default.
        lost.retain(|it| it.field != "storage_class" || self.around.classes.is_known());
        if !lost.is_empty() {
            let options = text::all_of(lost.iter().map(|it| it.field));
            return Err(refusal(format!(
                "the task does not give its {options}. Give that too, or remove the claim with \
                 state: absent"
            )));
        }
        let creation = self.creation(plan)?;
        plan.queue(&[], [manage::delete(claim), creation]);
        self.reclaim_once_bound(None, plan);
        Ok(())
    }
}
