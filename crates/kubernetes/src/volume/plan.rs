//! The step that one volume needs, or why it is refused. The server guards little here: it lets a
//! Bound volume shrink, change its class and lose its claim.

use serde_json::json;
use slipway_module::{State, Step, fields::Difference, text};

use super::{Tenure, Volume, VolumeOptions, VolumeSettings, phase};
use crate::{
    claim::Claim,
    class::LEGACY_CLASS_ANNOTATION,
    client::{Key, Object, Objects, Write},
    manage::{self, Edit, Plan},
};

type Planned = Result<Option<Step<Write>>, String>;
type VolumeEdit<'a> = Edit<'a, VolumeSettings>;

pub(super) struct Planner<'a> {
    pub(super) key: &'a Key,
    pub(super) options: &'a VolumeOptions,
    pub(super) wanted: VolumeSettings,
    pub(super) claims: &'a Objects<Claim>,
}

impl Planner<'_> {
    /// `plan` takes the warnings.
    pub(super) fn step(&self, volume: Option<&Volume>, plan: &mut Plan) -> Planned {
        match (self.options.state, volume) {
            (State::Present, None) => self.create().map(Some),
            (State::Present, Some(volume)) if volume.is_terminating() => self.succeed(volume),
            (State::Present, Some(volume)) => self.change(volume, plan),
            (State::Absent, Some(volume)) => self.delete(volume, plan),
            (State::Absent, None) => Ok(None),
        }
    }

    fn create(&self) -> Result<Step<Write>, String> {
        let key = self.key;
        let settings = self.wanted.clone().for_creation();
        settings.check().map_err(|problem| format!("Cannot create volume {key}: {problem}."))?;
        Ok(manage::create(key, &settings, &self.options.metadata))
    }

    fn succeed(&self, doomed: &Volume) -> Planned {
        let (tenure, lagging) = self.tenure(doomed);
        if let Tenure::Bound(claim) = tenure {
            return Err(format!(
                "The volume {} is being deleted (Terminating), which cannot be undone, and is held \
                 only by claim {claim}. Check its reclaim policy, then remove the claim and run \
                 again.",
                self.key,
            ));
        }
        Ok(Some(held_if(lagging, self.create()?).held(manage::still_terminating(doomed))))
    }

    fn change(&self, volume: &Volume, plan: &mut Plan) -> Planned {
        let key = self.key;
        let mut edit = Edit::new(volume, &self.wanted, &self.options.metadata);
        if let Some(changes) = Difference::immutable(&edit.differences) {
            return Err(format!(
                "Cannot change volume {key}, {changes}: that is fixed when a volume is created. \
                 Make a new volume, or remove this one with state: absent once it is not Bound."
            ));
        }
        edit.target
            .check_values()
            .map_err(|problem| format!("Cannot change volume {key}: {problem}."))?;
        if edit.difference("storage_class").is_some() {
            edit.amend(json!({"metadata": {"annotations": {LEGACY_CLASS_ANNOTATION: null}}}));
        }

        let (tenure, lagging) = self.tenure(volume);
        match tenure {
            Tenure::Free | Tenure::Reserved(_) => {}
            Tenure::Bound(claim) => self.guard_bound(&edit, &claim, plan)?,
            Tenure::Released(claim) => self.guard_released(&mut edit, &claim)?,
        }
        Ok(edit.in_place().map(|step| held_if(lagging, step)))
    }

    fn guard_bound(
        &self,
        edit: &VolumeEdit<'_>,
        claim: &Key,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let key = self.key;
        let breaks_the_binding = |field: &str| match field {
            "size" => edit.target.size < edit.current.size,
            _ => matches!(field, "access_modes" | "storage_class" | "claim"),
        };
        let refused: Vec<_> =
            edit.differences.iter().filter(|d| breaks_the_binding(d.field)).collect();
        if !refused.is_empty() {
            return Err(format!(
                "Cannot change volume {key}, {}: it is Bound to claim {claim}. Leave that as it \
                 is, or remove the claim first.",
                text::all_of(refused),
            ));
        }
        if edit.target.erases_data() && !edit.current.erases_data() {
            plan.warn(format!("From now on the data of volume {key} goes with claim {claim}."));
        }
        Ok(())
    }

    fn guard_released(&self, edit: &mut VolumeEdit<'_>, former: &Key) -> Result<(), String> {
        let key = self.key;
        let rebinds = self.options.rebind && self.wanted.claim.is_some();
        if !rebinds && (self.options.rebind || self.wanted.claim.is_some()) {
            return Err(format!(
                "The volume {key} is Released: it holds the data of the deleted claim {former}. To \
                 give it to a claim with that data, set both claim and rebind: true."
            ));
        }
        if edit.target.erases_data() && (rebinds || !edit.current.erases_data()) {
            return Err(format!(
                "Cannot change volume {key}: it is Released, so any reclaim_policy but Retain \
                 erases its data at once. Set reclaim_policy: Retain until it is Bound again."
            ));
        }
        if rebinds {
            edit.show("phase", phase(edit.object).into(), "Available".into());
            edit.amend(json!({
                // With this annotation the controller would feel free to drop the reservation.
                "metadata": {"annotations": {"pv.kubernetes.io/bound-by-controller": null}},
                "spec": {"claimRef": {"uid": null, "resourceVersion": null}},
            }));
        }
        Ok(())
    }

    fn delete(&self, volume: &Volume, plan: &mut Plan) -> Planned {
        let key = self.key;
        let (tenure, lagging) = self.tenure(volume);
        if let Tenure::Bound(claim) = tenure {
            return Err(format!(
                "Cannot delete volume {key}: it is Bound to claim {claim}. Remove the claim first."
            ));
        }
        if volume.is_terminating() {
            return Ok(None);
        }
        if <VolumeSettings as manage::Managed>::of(volume).erases_data() {
            plan.warn(format!(
                "The data may go with volume {key}: its reclaim policy is not Retain."
            ));
        }
        Ok(Some(held_if(lagging, manage::delete(volume))))
    }

    /// For a while after its claim is deleted a volume still says Bound. It then counts as
    /// Released, and the second value says what to wait for before writing to it.
    fn tenure(&self, volume: &Volume) -> (Tenure, Option<String>) {
        let tenure = Tenure::of(volume);
        let Tenure::Bound(claim) = &tenure else { return (tenure, None) };
        if !self.options.awaits_release(volume) {
            return (tenure, None);
        }
        let why = match self.claims.get(claim) {
            Some(claim) if claim.is_terminating() => manage::still_terminating(claim),
            None if self.claims.is_known() => {
                format!("The controller has yet to release volume {}.", self.key)
            }
            _ => return (tenure, None),
        };
        (Tenure::Released(claim.clone()), Some(why))
    }
}

fn held_if(why: Option<String>, step: Step<Write>) -> Step<Write> {
    why.into_iter().fold(step, Step::held)
}
