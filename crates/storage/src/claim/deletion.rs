//! Deleting a claim: what still uses it, and what happens to its data.

use std::path::Path;

use slipway_kubernetes::{
    client::Object,
    manage::{self, Plan},
};
use slipway_module::{Verdict, text};

use super::{
    Claim,
    plan::{Planned, Planner},
    stored::{is_bound, volume_key},
};
use crate::{
    class::{ClassReclaimPolicy, Layout, OnDelete},
    volume::Volume,
    workloads::{Controllers, PodView, is_of_deployment, pod_names},
};

impl Planner<'_> {
    pub(super) fn delete(&self, claim: Option<&Claim>, plan: &mut Plan) -> Planned {
        let key = self.key;
        if let Some((named, bound_volume)) =
            self.options.settings.volume_name.as_ref().zip(claim.and_then(volume_key))
            && **named != bound_volume.name
        {
            return Err(format!(
                "Cannot delete claim {key}: its volume is {bound_volume}, not {named}, so it may \
                 be someone else's. To delete it anyway, set volume_name to that volume."
            ));
        }
        let erasure = self.reclaim(claim, plan)?;
        let Some(claim) = claim else { return Ok(()) };
        let mut stopping = None;
        if !self.options.force {
            self.guard_nested_directory(claim)?;
            stopping = self.guard_users(claim, plan)?;
        }
        let deletion = (!claim.is_terminating())
            .then(|| manage::delete(claim).with_consequence(self.data_outcome(claim)));
        plan.queue(stopping.as_slice(), erasure.into_iter().chain(deletion));
        Ok(())
    }

    /// The NFS provisioner looks for a directory only at the top of its share.
    fn guard_nested_directory(&self, claim: &Claim) -> Planned {
        let is_erased = self.related.volume_of(claim).is_some_and(|it| self.will_erase(it));
        let layout = self.related.layout_of(claim).filter(|_| is_erased && !claim.is_terminating());
        match layout.filter(Layout::may_delete_wrong_directory) {
            None => Ok(()),
            Some(Layout { path_pattern, .. }) => Err(format!(
                "Cannot delete claim {}: its class has the nested pathPattern {path_pattern}, and \
                 the provisioner would delete or archive the top-level directory that is named \
                 like the last part of the path, which may be someone else's. Add reclaim_policy: \
                 Retain, and remove the directory yourself. Or set force.",
                self.key,
            )),
        }
    }

    /// Refuses to delete a claim that is in use. If its pods are stopping and no controller will
    /// restart them, returns a verdict to wait on instead.
    fn guard_users(&self, claim: &Claim, plan: &mut Plan) -> Result<Option<Verdict>, String> {
        let key = self.key;
        let unknown = |kinds| {
            format!(
                "Cannot delete claim {key}: this account may not list {kinds} in its namespace, so \
                 it is not known whether any of them uses the claim. Grant list on {kinds}, or set \
                 force."
            )
        };
        let users = self.related.users(key).ok_or_else(|| unknown("pods"))?;
        let is_held = users.iter().any(|pod| !self.is_stopping(pod));
        if claim.is_terminating() {
            if is_held {
                plan.needs(format!(
                    "The claim {key} is being deleted (Terminating), and is held by {}. {}",
                    pod_names(users),
                    self.advice_to_keep_data(claim),
                ));
            }
            return Ok(None);
        }
        let controllers = self.related.controllers.as_ref().map(|all| all.of_claim(key));
        let mut starters: Vec<String> = (controllers.iter().flatten())
            .filter(|it| !self.is_former_user(it.kind, &it.key.name))
            .map(|it| format!("{} {}", it.kind, it.key.name))
            .collect();
        // A custom resource does not show whether its operator will restart the pod, so assume that
        // it will.
        let owners = users.iter().filter_map(|pod| pod.controller());
        starters.extend(
            owners
                .filter(|it| !Controllers::covers(it))
                .map(|it| format!("{} {}", it.kind, it.name)),
        );

        let using = (!users.is_empty()).then(|| format!("it is used by {}", pod_names(users)));
        if !starters.is_empty() {
            let scaling = if controllers.iter().flatten().any(|it| it.deletes_claims) {
                "Its persistentVolumeClaimRetentionPolicy deletes its other claims too, so first \
                 set that to Retain. Then scale it to zero"
            } else {
                "Scale that to zero"
            };
            plan.needs(format!(
                "Cannot delete claim {key}: {}{} would start a pod with it again. {scaling} \
                 or delete it, and let its pods stop. Or set force.",
                using.map(|using| using + ", and ").unwrap_or_default(),
                text::all_of(starters),
            ));
        } else if let Some(using) = using.filter(|_| is_held) {
            plan.needs(format!(
                "Cannot delete claim {key}: {using}. Remove the pods first, or set force to have \
                 the claim deleted once they are gone."
            ));
        } else if controllers.is_none() {
            return Err(unknown(
                "statefulsets, deployments, replicasets, replicationcontrollers, daemonsets, jobs and cronjobs",
            ));
        }
        let stopping = || format!("The claim {key} is in use until {} stops.", pod_names(users));
        Ok((!users.is_empty()).then(stopping).map(Verdict::Pending))
    }

    pub(super) fn is_stopping(&self, pod: &PodView) -> bool {
        pod.is_terminating()
            || pod.controller().is_some_and(|owner| self.is_former_user(&owner.kind, &owner.name))
    }

    fn is_former_user(&self, kind: &str, name: &str) -> bool {
        let former_user = self.options.context.former_user.as_deref();
        former_user.is_some_and(|deployment| is_of_deployment(kind, name, deployment))
    }

    /// Advice on saving the data of a Terminating claim that only its pods still hold.
    pub(super) fn advice_to_keep_data(&self, terminating: &Claim) -> String {
        let Some(name) = volume_key(terminating) else {
            return "Remove the pods, and run again.".to_owned();
        };
        let rebinding =
            "To keep the volume and give it to a new claim, run pvc with recover: true.";
        if self.related.volume_of(terminating).is_none_or(|volume| self.will_erase(volume)) {
            let data_outcome =
                match self.related.layout_of(terminating).map(|layout| layout.on_delete) {
                    Some(OnDelete::Archive) => "Its directory is archived",
                    Some(OnDelete::Retain) => "Its directory is left without a volume",
                    _ => "Its data is erased",
                };
            format!(
                "{data_outcome} when they stop, unless volume {name} has reclaim_policy: Retain. \
                 To keep the data, set that first. {rebinding}"
            )
        } else {
            format!("Its data stays in volume {name}. {rebinding}")
        }
    }

    fn will_erase(&self, volume: &Volume) -> bool {
        let left_as_it_is = volume.erases_data() && !self.options.context.volume_is_protected;
        self.options.reclaim_policy.map_or(left_as_it_is, |it| it == ClassReclaimPolicy::Delete)
    }

    fn data_outcome(&self, claim: &Claim) -> Verdict {
        let key = self.key;
        let Some(name) = volume_key(claim).filter(|_| is_bound(claim)) else {
            return Verdict::Done;
        };
        let Some(volume) = self.related.volume_of(claim) else {
            return if self.related.volumes.is_known() {
                Verdict::Done
            } else {
                Verdict::DoneWithWarning(format!(
                    "The data may be erased when claim {key} is deleted: this account may not read \
                     the reclaim policy of volume {name}."
                ))
            };
        };
        if !self.will_erase(volume) {
            return Verdict::DoneWithNote(format!(
                "The data of claim {key} stays in volume {name}, whose reclaim policy is Retain."
            ));
        }
        let layout = self
            .related
            .layout_of(claim)
            .filter(|it| volume.provisioner().is_some() && !it.may_delete_wrong_directory());
        match layout.map(|it| it.on_delete).zip(volume.spec.nfs.as_ref()) {
            Some((OnDelete::Retain, nfs)) => Verdict::DoneWithNote(format!(
                "The data of claim {key} stays in {}:{}.",
                nfs.server, nfs.path,
            )),
            Some((OnDelete::Archive, nfs)) => {
                let directory = Path::new(&nfs.path);
                let archive =
                    format!("archived-{}", directory.file_name().unwrap_or_default().display());
                Verdict::DoneWithWarning(format!(
                    "The provisioner archives the data of claim {key}, as {}:{}.",
                    nfs.server,
                    directory.with_file_name(archive).display(),
                ))
            }
            _ => Verdict::DoneWithWarning(format!(
                "The data goes with claim {key}: the reclaim policy of volume {name} is not Retain."
            )),
        }
    }
}
