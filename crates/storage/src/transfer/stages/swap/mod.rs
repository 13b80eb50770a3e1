//! Giving a volume to a claim. A claim's volume is immutable, so the claim is created anew.
//!
//! Every volume involved has the policy `Retain` before its claim is deleted. The incoming volume
//! is reserved for one claim or the other at all times, so that no third claim can take it.

mod preparation;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Typed},
    manage::{self, ObjectSettings},
};
use slipway_module::Change;

use super::{Next, Progress, Turn, annotate, failure, patch, successor::Successor, wait, write};
use crate::{
    claim::{Claim, ClaimSettings, is_bound, volume_key},
    transfer::scene::Scene,
    volume::{REPLACED_BY, ReclaimPolicy, Volume},
    workloads::pod_names,
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::transfer) enum Incoming {
    /// The volume of this claim, which is deleted.
    From(Key),
    Volume(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::transfer) struct Swap {
    pub(in crate::transfer) claim: Key,
    pub(in crate::transfer) incoming: Incoming,
    /// The uid of the claim that has the name now.
    pub(in crate::transfer) replaces: Option<String>,
    /// The new claim, without what it gets from the old one and from its volume.
    pub(in crate::transfer) manifest: Value,
    /// The annotations that say where the volume came from.
    pub(in crate::transfer) marks: BTreeMap<String, String>,
    pub(in crate::transfer) policy: Option<ReclaimPolicy>,
    /// Whether the stopped workloads lose their claim, and so must not be started.
    pub(in crate::transfer) strands_workloads: bool,
    prepared: Option<Prepared>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Prepared {
    volume: String,
    /// The uid of the claim that the volume was last bound to.
    donor: Option<String>,
    former_volume: Option<String>,
    successor: Successor,
}

impl Swap {
    pub(in crate::transfer) fn new(claim: &Key, incoming: Incoming, manifest: Value) -> Self {
        Self {
            claim: claim.clone(),
            incoming,
            replaces: None,
            manifest,
            marks: BTreeMap::new(),
            policy: None,
            strands_workloads: false,
            prepared: None,
        }
    }

    pub(super) fn is_prepared(&self) -> bool {
        self.prepared.is_some()
    }

    /// Fills in what check mode could not know.
    pub(super) fn name_volume(&self, change: &mut Change) {
        if let Some((name, prepared)) =
            change.after.get_mut("volume_name").zip(self.prepared.as_ref())
        {
            *name = prepared.volume.as_str().into();
        }
    }

    pub(super) fn is_past_undoing(&self, scene: &Scene) -> bool {
        let Some(prepared) = &self.prepared else { return false };
        let is_deleted = |key: &Key, uid: &String| {
            scene.claims.get(key).is_none_or(|claim| claim.uid() != uid || claim.is_terminating())
        };
        let has_begun = match (&self.replaces, &self.incoming, &prepared.donor) {
            (Some(uid), ..) => is_deleted(&self.claim, uid),
            (None, Incoming::From(donor), Some(uid)) => is_deleted(donor, uid),
            _ => true,
        };
        has_begun && self.volume(prepared, scene).is_some()
    }

    /// The incoming volume, unless someone has deleted it or given it to another claim.
    fn volume<'a>(&self, prepared: &Prepared, scene: &'a Scene) -> Option<&'a Volume> {
        scene.volume(&prepared.volume).filter(|volume| {
            let is_donors =
                prepared.donor.is_some() && volume.claim_uid() == prepared.donor.as_deref();
            is_donors || volume.claim().is_none_or(|claim| claim == self.claim)
        })
    }

    /// Whether the claim is the new one, or one just like it that someone else created first.
    fn is_successor(&self, prepared: &Prepared, claim: &Claim) -> bool {
        let wanted = Claim::deserialize(&prepared.successor.manifest).unwrap_or_default();
        let essence = |claim| {
            let ClaimSettings { size, access_modes, storage_class, .. } = ClaimSettings::of(claim);
            (size, access_modes, storage_class)
        };
        let is_marked = self.marks.iter().all(|(key, value)| claim.annotation(key) == Some(value));
        Some(claim.uid()) != self.replaces.as_deref()
            && !claim.is_terminating()
            && volume_key(claim).is_some_and(|volume| volume.name == prepared.volume)
            && (is_marked || essence(claim) == essence(&wanted))
    }
}

impl Turn<'_> {
    pub(super) fn swap(&mut self, swap: &mut Swap) -> Progress {
        self.await_former_movers()?;
        let Some(prepared) = &swap.prepared else { return self.prepare(swap) };
        let Some(volume) = swap.volume(prepared, self.scene) else {
            return Err(failure(format!(
                "During the {}, volume {} was deleted or given to another claim.",
                self.target.purpose, prepared.volume,
            )));
        };
        let occupant = self.scene.claims.get(&swap.claim);
        if let Some(claim) = occupant.filter(|claim| swap.is_successor(prepared, claim)) {
            return self.complete(swap, prepared, claim, volume);
        }
        self.retain(volume)?;
        let has_begun = swap.is_past_undoing(self.scene);
        if let Some(claim) = occupant.filter(|claim| !claim.is_terminating()) {
            return match (Some(claim.uid()) == swap.replaces.as_deref(), has_begun) {
                (true, _) => self.release(claim),
                (false, true) => self.displace(claim, volume),
                (false, false) => Err(self.recreated(&swap.claim)),
            };
        }
        if let Incoming::From(key) = &swap.incoming
            && let Some(donor) = self.scene.claims.get(key)
            && Some(donor.uid()) == prepared.donor.as_deref()
        {
            return if donor.is_terminating() {
                self.await_gone(donor, volume)
            } else {
                self.release(donor)
            };
        }
        // The sooner it is reserved, the likelier a claim that someone else creates gets the data.
        let is_occupants = occupant.is_some_and(|it| volume.claim_uid() == Some(it.uid()));
        if !is_occupants && (volume.claim_uid().is_some() || volume.claim().is_none()) {
            return reserve(volume, &swap.claim);
        }
        match occupant {
            Some(claim) => self.await_gone(claim, volume),
            None => prepared.successor.create::<Claim, _>(Claim::KIND, &swap.claim),
        }
    }

    /// Deletes a claim, and keeps its volume.
    fn release(&mut self, claim: &Claim) -> Progress {
        self.await_unused(&claim.key())?;
        if let Some(volume) = self.scene.volume_of(claim) {
            self.retain(volume)?;
        }
        write(manage::delete(claim))
    }

    /// Deletes a claim that someone created while the name was free, and keeps its volume.
    fn displace(&mut self, claim: &Claim, incoming: &Volume) -> Progress {
        let (key, volume) = (claim.key(), self.scene.volume_of(claim));
        let own_volume = volume.filter(|it| it.name() != incoming.name());
        if let Some(volume) = own_volume {
            self.retain(volume)?;
            annotate(volume, REPLACED_BY, incoming.name())?;
        }
        self.stop_again()?;
        let users = self.scene.users(&key);
        if !users.pods.is_empty() {
            self.await_unused(&key)?;
        }
        let kept = own_volume.map(|it| format!(" What it held is kept in {}.", it.subject()));
        self.warnings.push(format!(
            "Something created claim {key} during the {}, and that claim was replaced.{}",
            self.target.purpose,
            kept.unwrap_or_default(),
        ));
        write(manage::delete(claim))
    }

    fn await_gone(&mut self, claim: &Claim, incoming: &Volume) -> Progress {
        self.stop_again()?;
        let users = self.scene.users(&claim.key());
        let holders = [users.pods, users.finished].concat();
        if holders.is_empty() {
            return wait(manage::still_terminating(claim));
        }
        let (subject, pods) = (claim.subject(), pod_names(holders));
        if let Some(volume) = self.scene.volume_of(claim).filter(|it| it.name() != incoming.name())
        {
            self.warnings.push(format!(
                "The {subject} was used by {pods} while it was being replaced. What was written \
                 then is in {}.",
                volume.subject(),
            ));
        }
        wait(format!("The {subject} is being deleted, but is still used by {pods}. Remove that."))
    }

    /// Something may have scaled a workload up again, which would keep the swap from ending.
    fn stop_again(&mut self) -> Progress {
        self.record.stopped.clone().iter().try_for_each(|workload| self.stop(workload))
    }

    fn complete(
        &mut self,
        swap: &Swap,
        prepared: &Prepared,
        claim: &Claim,
        volume: &Volume,
    ) -> Progress {
        if !is_bound(claim) || volume.claim_uid() != Some(claim.uid()) {
            return wait(format!(
                "The {} is not bound to {} yet.",
                claim.subject(),
                volume.subject()
            ));
        }
        swap.marks.iter().try_for_each(|(key, value)| annotate(claim, key, value))?;
        prepared.successor.restore_managers(claim)?;
        let former = prepared.former_volume.as_ref();
        if let Some(former) = former.and_then(|name| self.scene.volume(name)) {
            annotate(former, REPLACED_BY, volume.name())?;
        }
        // A claim whose data was retained stays so, whatever its new class says.
        let policies = &mut self.record.policies;
        let was_retained = former.is_some_and(|name| policies.remove(name).is_none());
        if let Some(policy) = swap.policy.or(was_retained.then_some(ReclaimPolicy::Retain)) {
            policies.insert(volume.name().to_owned(), policy);
        }
        if swap.strands_workloads {
            self.record.stopped.clear();
        }
        Ok(())
    }

    fn recreated(&self, claim: &Key) -> Next {
        failure(format!(
            "Someone else created claim {claim} during the {}. Nothing was replaced.",
            self.target.purpose,
        ))
    }
}

/// Reserves the volume for a claim that does not exist yet.
pub(super) fn reserve<T>(volume: &Volume, claim: &Key) -> Progress<T> {
    // With the first annotation, the controller may remove the reservation.
    let annotations = json!({"pv.kubernetes.io/bound-by-controller": null, REPLACED_BY: null});
    let reference = json!({"namespace": claim.namespace, "name": claim.name, "uid": null, "resourceVersion": null});
    let change = json!({"metadata": {"annotations": annotations}, "spec": {"claimRef": reference}});
    patch(volume, "claim", change)
}
