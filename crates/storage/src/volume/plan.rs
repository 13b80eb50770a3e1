//! The step that one volume needs, or why it is refused. The API server checks little here: it
//! allows shrinking a Bound volume, changing its class and removing its claim reference.

use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Write},
    json::to_api,
    manage::{self, Edit, Plan},
};
use slipway_module::{Change, State, Step, Verdict, fields::Difference, text};

use super::{
    ClaimReference, Duplicate, LEGACY_CLASS_ANNOTATION, Ownership, ReclaimPolicy, Volume,
    VolumeOptions, VolumeSettings, Volumes,
};

type Planned = Result<Option<Step<Write>>, String>;
type VolumeEdit<'a> = Edit<'a, VolumeSettings>;

/// A step that changes the reclaim policy. The diff lists it under `subject`, which may be the
/// volume's claim.
pub(crate) fn policy_change(
    volume: &Volume,
    policy: ReclaimPolicy,
    subject: String,
) -> Step<Write> {
    let difference =
        Difference::in_place("reclaim_policy", json!(volume.reclaim_policy()), json!(policy));
    let patch = json!({"spec": {"persistentVolumeReclaimPolicy": policy}});
    Step::new(Change::update(subject, &[difference]), Write::patch(volume, patch))
}

/// The step that sets the policy to `Retain`, for [`Plan::protect`].
pub(crate) fn protection(volume: &Volume, subject: String) -> Step<Write> {
    let step = policy_change(volume, ReclaimPolicy::Retain, subject);
    let Ownership::Released(claim) = volume.ownership() else { return step };
    step.with_consequence(Verdict::DoneWithWarning(format!(
        "The claim {claim} was deleted before {} had reclaim_policy Retain, so the data may \
         already be partly erased. Check the data.",
        volume.subject(),
    )))
}

pub(super) struct Planner<'a> {
    pub(super) key: &'a Key,
    pub(super) options: &'a VolumeOptions,
    pub(super) wanted: VolumeSettings,
    pub(super) volumes: &'a Volumes,
}

impl Planner<'_> {
    /// Returns the volume's step. A change to `Retain`, and preconditions that an earlier task
    /// could satisfy, are added to `plan` directly.
    pub(super) fn step(&self, volume: Option<&Volume>, plan: &mut Plan) -> Planned {
        let is_present = self.options.state == State::Present;
        let Some(mut volume) = volume else {
            return is_present.then(|| self.create(plan)).transpose();
        };
        if !is_present {
            self.check_owner(volume)?;
        }
        let protected;
        if self.wanted.reclaim_policy == Some(ReclaimPolicy::Retain) && volume.erases_data() {
            plan.protect(protection(volume, volume.subject()));
            protected = volume.with_policy(ReclaimPolicy::Retain);
            volume = &protected;
        }
        if !is_present {
            Ok(self.delete(volume, plan))
        } else if volume.is_terminating() {
            self.recreate_after_deletion(volume, plan)
        } else {
            self.change(volume, plan)
        }
    }

    fn create(&self, plan: &mut Plan) -> Result<Step<Write>, String> {
        let key = self.key;
        let settings = self.wanted.clone().for_creation();
        settings.check().map_err(|problem| format!("Cannot create volume {key}: {problem}."))?;
        let clash = |other: &Key| {
            format!(
                "Cannot create volume {key}: volume {other} has the same csi volume_handle, so \
                 Kubernetes would treat them as the same volume, and erasing either would erase \
                 both."
            )
        };
        match self.volumes.duplicates.get(key) {
            Some(Duplicate::OfNew(other)) => {
                return Err(clash(other) + " Give each a handle of its own.");
            }
            Some(Duplicate::OfExisting(other)) => plan.needs(
                clash(other)
                    + " Give each a handle of its own. If it is the same disk, use that volume, or \
                       first remove it with reclaim_policy: Retain.",
            ),
            None => {}
        }
        Ok(manage::create(key, &settings, &self.options.metadata))
    }

    fn recreate_after_deletion(&self, terminating: &Volume, plan: &mut Plan) -> Planned {
        let (ownership, lagging) = self.ownership(terminating);
        if let Ownership::Bound(claim) = ownership {
            return Err(format!(
                "The volume {} is being deleted (Terminating), which cannot be undone, and is held \
                 only by claim {claim}. {}, and run again.",
                self.key,
                advice_to_release(terminating),
            ));
        }
        Ok(Some(held_if(lagging, self.create(plan)?).held(manage::still_terminating(terminating))))
    }

    fn change(&self, volume: &Volume, plan: &mut Plan) -> Planned {
        let key = self.key;
        let mut wanted = self.wanted.clone();
        let added_secret = wanted.take_added_expand_secret(volume);
        let mut edit = Edit::new(volume, &wanted, &self.options.metadata);
        if let Some(changes) = Difference::immutable(&edit.differences) {
            return Err(format!(
                "Cannot change volume {key}, {changes}: that is fixed when a volume is created. \
                 Create a new volume, or remove this one with state: absent and reclaim_policy: \
                 Retain, which keeps its data, and then create it again."
            ));
        }
        edit.target
            .check_values()
            .map_err(|problem| format!("Cannot change volume {key}: {problem}."))?;
        if edit.difference("storage_class").is_some() {
            edit.amend(json!({"metadata": {"annotations": {LEGACY_CLASS_ANNOTATION: null}}}));
        }
        if let Some(secret) = added_secret {
            edit.amend(json!({"spec": {"csi": {"controllerExpandSecretRef": to_api(&secret)}}}));
            edit.show("csi.controller_expand_secret_ref", Value::Null, json!(secret));
        }

        let (ownership, lagging) = self.ownership(volume);
        let mut consequence = Verdict::Done;
        match ownership {
            Ownership::Free | Ownership::Reserved(_) => {}
            Ownership::Bound(claim)
                if self.options.rebind && edit.difference("claim").is_some() =>
            {
                plan.needs(self.still_bound(&edit, &claim).unwrap_or_default());
                self.guard_released(&mut edit, &claim)?;
            }
            Ownership::Bound(claim) => {
                self.still_bound(&edit, &claim).map_or(Ok(()), Err)?;
                if edit.target.erases_data() && !volume.erases_data() {
                    let warning = format!(
                        "From now on the data of volume {key} is erased when claim {claim} is \
                         deleted."
                    );
                    consequence = Verdict::DoneWithWarning(warning);
                }
            }
            Ownership::Released(claim) => self.guard_released(&mut edit, &claim)?,
        }
        Ok(edit.in_place().map(|step| held_if(lagging, step).with_consequence(consequence)))
    }

    /// The refusal message, if the edit would break the binding.
    fn still_bound(&self, edit: &VolumeEdit<'_>, claim: &Key) -> Option<String> {
        let breaks_the_binding = |field: &str| match field {
            "size" => edit.target.size < edit.current.size,
            _ => matches!(field, "access_modes" | "storage_class" | "claim"),
        };
        let refused: Vec<_> =
            edit.differences.iter().filter(|d| breaks_the_binding(d.field)).collect();
        (!refused.is_empty()).then(|| {
            format!(
                "Cannot change volume {}, {}: it is Bound to claim {claim}. {}, or do not make \
                 this change.",
                self.key,
                text::all_of(refused),
                advice_to_release(edit.object),
            )
        })
    }

    fn guard_released(&self, edit: &mut VolumeEdit<'_>, former: &Key) -> Result<(), String> {
        let key = self.key;
        let rebinds = self.options.rebind && self.wanted.claim.is_some();
        if edit.target.erases_data() && (self.options.rebind || !edit.current.erases_data()) {
            return Err(format!(
                "Cannot change volume {key}: once its claim {former} is gone, any reclaim_policy \
                 other than Retain erases its data immediately. Set reclaim_policy: Retain until \
                 it is Bound again."
            ));
        }
        if !rebinds && (self.options.rebind || self.wanted.claim.is_some()) {
            let policy =
                if edit.target.erases_data() { ", with reclaim_policy: Retain" } else { "" };
            return Err(format!(
                "The volume {key} is Released: it holds the data of the deleted claim {former}. To \
                 give it to a claim with that data, set both claim and rebind: true{policy}."
            ));
        }
        if rebinds {
            edit.show("phase", "Released".into(), "Available".into());
            edit.amend(json!({
                // With this annotation, the controller may remove the reservation.
                "metadata": {"annotations": {"pv.kubernetes.io/bound-by-controller": null}},
                "spec": {"claimRef": {"uid": null, "resourceVersion": null}},
            }));
        }
        Ok(())
    }

    /// Volumes are cluster-scoped, so two teams may pick the same name.
    fn check_owner(&self, volume: &Volume) -> Result<(), String> {
        match volume.claim().zip(self.wanted.claim.as_ref().map(ClaimReference::key)) {
            Some((its, named)) if its != named => Err(format!(
                "Cannot delete volume {}: it is {} claim {its}, not {named}, so it may be someone \
                 else's. To delete it anyway, set claim to that claim.",
                self.key,
                match volume.ownership() {
                    Ownership::Bound(_) => "Bound to",
                    Ownership::Released(_) => "Released, with the data of",
                    _ => "reserved for",
                },
            )),
            _ => Ok(()),
        }
    }

    fn delete(&self, volume: &Volume, plan: &mut Plan) -> Option<Step<Write>> {
        let key = self.key;
        let (ownership, lagging) = self.ownership(volume);
        if let Ownership::Bound(claim) = ownership {
            let advice = advice_to_release(volume);
            plan.needs(format!(
                "Cannot delete volume {key}: it is Bound to claim {claim}. {advice}."
            ));
        }
        let consequence = if volume.erases_data() {
            Verdict::DoneWithWarning(format!(
                "The data may be erased when volume {key} is deleted: its reclaim policy is not \
                 Retain."
            ))
        } else if self.wanted.erases_data() {
            Verdict::DoneWithWarning(format!(
                "The data of volume {key} is not erased: its reclaim policy is Retain."
            ))
        } else {
            Verdict::Done
        };
        let step = || held_if(lagging, manage::delete(volume)).with_consequence(consequence);
        (!volume.is_terminating()).then(step)
    }

    /// A volume's phase stays Bound for a while after its claim is deleted. This treats such a
    /// volume as Released, and also returns what to wait for before writing to it.
    fn ownership(&self, volume: &Volume) -> (Ownership, Option<String>) {
        let ownership = volume.ownership();
        let Ownership::Bound(claim) = &ownership else { return (ownership, None) };
        if !self.options.depends_on_release(volume) {
            return (ownership, None);
        }
        let claims = &self.volumes.claims;
        let why =
            match claims.get(claim).filter(|it| it.metadata.uid.as_deref() == volume.claim_uid()) {
                Some(claim) if claim.is_terminating() => format!(
                    "The volume {} stays Bound until its claim is gone, which requires stopping \
                     any pod that uses it. {}",
                    self.key,
                    manage::still_terminating(claim)
                ),
                Some(_) if !self.options.claim_is_deleted_first => return (ownership, None),
                None if !claims.is_known() => return (ownership, None),
                _ => format!("The controller has not released volume {} yet.", self.key),
            };
        (Ownership::Released(claim.clone()), Some(why))
    }
}

fn advice_to_release(volume: &Volume) -> &'static str {
    if volume.erases_data() {
        "Remove the claim first, with reclaim_policy: Retain to keep the data"
    } else {
        "Remove the claim first"
    }
}

fn held_if(why: Option<String>, step: Step<Write>) -> Step<Write> {
    why.into_iter().fold(step, Step::held)
}
