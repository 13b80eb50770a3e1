//! Creating a claim. Most of its fields are immutable, so they are validated first.

use slipway_kubernetes::{
    client::{Key, Object, Write},
    manage::{self, ObjectSettings, Plan},
};
use slipway_module::{Step, Verdict, fields::Settings, text};

use super::{
    Claim, ClaimSettings, binding, mismatch,
    plan::{Planned, Planner},
};
use crate::{
    volume::{Ownership, REPLACED_BY},
    workloads::pod_names,
};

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
        let creation = manage::create(key, &settings, &self.options.metadata);
        Ok(creation.with_consequence(self.forgotten_data(&settings)))
    }

    /// Warns if the new claim starts empty, although a claim of its name has left data.
    fn forgotten_data(&self, settings: &ClaimSettings) -> Verdict {
        if !self.options.starts_empty() || !self.related.class_retains(settings) {
            return Verdict::Done;
        }
        let left = self.related.volume_index().referring_to(self.key).filter(|volume| {
            matches!(volume.ownership(), Ownership::Released(_))
                && volume.annotation(REPLACED_BY).is_none()
        });
        match left.map(Object::name).collect::<Vec<_>>()[..] {
            [] => Verdict::Done,
            ref names => Verdict::DoneWithWarning(format!(
                "The new claim {} is empty. The data of a deleted claim of that name is still in \
                 the Released {}. To take it back, run pvc with recover: true.",
                self.key,
                text::named("volume", names),
            )),
        }
    }

    /// If the task does not wait, the volume may be missing: a later task can create it.
    fn check_can_bind(&self, settings: &ClaimSettings, plan: &mut Plan) {
        let named = settings
            .volume_name
            .as_deref()
            .and_then(|it| self.related.volumes.get(&Key::global(it)));
        if let Some(volume) =
            named.filter(|it| it.ownership() == Ownership::Reserved(self.key.clone()))
        {
            // The controller binds a reserved volume without checks, so the claim could get less
            // than it requests.
            if let Some(mismatch) =
                mismatch(&ClaimSettings { storage_class: None, ..settings.clone() }, volume)
            {
                let (key, volume) = (self.key, volume.subject());
                plan.needs(format!(
                    "Cannot create claim {key} on {volume}: {mismatch}. Change the claim or the \
                     volume so that they match."
                ));
            }
        } else if self.must_bind
            && let Verdict::Failed { why, .. } =
                binding::forecast(self.key, settings, self.related).verdict
        {
            plan.needs(why);
        }
    }

    /// Creates the claim again once the Terminating one is gone. A Terminating claim still looks
    /// present, but no new pod can use it.
    pub(super) fn recreate_after_deletion(&self, terminating: &Claim, plan: &mut Plan) -> Planned {
        let users = self.related.users(self.key).unwrap_or_default();
        let holders: Vec<_> = users.iter().filter(|pod| pod.is_scheduled()).collect();
        if holders.iter().any(|pod| !self.is_stopping(pod)) {
            return Err(format!(
                "The claim {} is being deleted (Terminating), which cannot be undone, and is held \
                 only by {}. {}",
                self.key,
                pod_names(holders),
                self.advice_to_keep_data(terminating),
            ));
        }
        let creation = self.creation(plan)?;
        plan.push(creation.held(manage::still_terminating(terminating)));
        self.reclaim_once_bound(None, plan);
        Ok(())
    }

    /// Deletes a claim that Slipway created and that never bound, and creates it again with the
    /// task's settings.
    pub(super) fn recreate(&self, claim: &Claim, changes: &str, plan: &mut Plan) -> Planned {
        let refusal = |why: String| {
            format!(
                "Cannot change claim {}, {changes}, without recreating it, and {why}.",
                self.key
            )
        };
        let users = self.related.users(self.key).unwrap_or_default();
        if users.iter().any(|pod| pod.is_scheduled()) {
            return Err(refusal(format!(
                "it is used by {}. Remove the pods first",
                pod_names(users)
            )));
        }
        // Deleting the claim while it is being bound would release a volume that may hold data.
        if let Some(volume) = binding::expected_binding(claim, self.related).volume {
            return Err(refusal(format!(
                "it is about to be bound to {}. Run the task again once it is bound",
                volume.subject()
            )));
        }
        let wanted = &self.options.settings;
        let new = ClaimSettings::unset()
            .updated(&wanted.for_creation().as_created(&self.related.classes));
        let mut lost = new.differences(&ClaimSettings::of(claim).updated(wanted));
        // If classes cannot be read, the old class may have been the default, which the new claim
        // gets too.
        lost.retain(|it| it.field != "storage_class" || self.related.classes.is_known());
        if !lost.is_empty() {
            let options = text::all_of(lost.iter().map(|it| it.field));
            return Err(refusal(format!(
                "the task does not set its {options}. Add that to the task, or remove the claim \
                 with state: absent"
            )));
        }
        let creation = self.creation(plan)?;
        plan.queue(&[], [manage::delete(claim), creation]);
        self.reclaim_once_bound(None, plan);
        Ok(())
    }
}
