//! The stages that stop and start workloads, and the users of a claim that rule a transfer out.

use slipway_kubernetes::client::{Key, Object};
use slipway_module::text;

use super::Designer;
use crate::{
    claim::Claim,
    transfer::{
        record::{Stage, change},
        stages::Work,
        users::Workload,
    },
    workloads::pod_names,
};

/// Controllers remove these soon after a snapshot or a clone of the claim is ready.
const TEMPORARY_FINALIZERS: [&str; 2] = [
    "snapshot.storage.kubernetes.io/pvc-as-source-protection",
    "provisioner.storage.kubernetes.io/cloning-protection",
];

impl Designer<'_> {
    /// Checks that the claims can be taken from their pods, and returns the workloads to stop.
    pub(in crate::transfer) fn users_to_stop(
        &mut self,
        claims: &[&Key],
        other_remedy: &str,
    ) -> Vec<Workload> {
        let beside = |it: &&Workload| claims.iter().any(|key| key.namespace == it.key.namespace);
        let mut workloads: Vec<Workload> = self.stopped.iter().filter(beside).cloned().collect();
        for claim in claims {
            let users = self.scene.users(claim);
            if !users.others.is_empty() {
                self.needs(&format!(
                    "claim {claim} is used by {}. Only Deployments and StatefulSets can be \
                     stopped for you. Stop or suspend the rest first{other_remedy}",
                    text::all_of(&users.others),
                ));
            } else if !users.workloads.is_empty() && !self.options.stop_workloads {
                self.needs(&format!(
                    "claim {claim} is used by {}. Set stop_workloads: true to have that stopped \
                     meanwhile{other_remedy}",
                    text::all_of(users.active()),
                ));
            }
            for workload in users.workloads {
                if !workloads.iter().any(|it| it.is(&workload)) {
                    workloads.push(workload);
                }
            }
        }
        workloads
    }

    /// Objects to what would keep the claim Terminating for good, and waits for what is temporary.
    pub(in crate::transfer) fn require_deletable(&mut self, claim: &Claim) {
        let (key, finalizers) = (claim.key(), claim.metadata.finalizers.iter().flatten());
        let (temporary, lasting): (Vec<_>, Vec<_>) = finalizers
            .filter(|it| *it != "kubernetes.io/pvc-protection")
            .partition(|it| TEMPORARY_FINALIZERS.contains(&it.as_str()));
        self.design.delays.extend(temporary.iter().map(|finalizer| {
            format!("A snapshot or a clone of claim {key} is being made ({finalizer}).")
        }));
        let finished = self.scene.users(&key).finished;
        if let Some(finalizer) = lasting.first() {
            self.needs(&format!(
                "the finalizer {finalizer} would hold claim {key}. Run again once it is gone"
            ));
        } else if !finished.is_empty() {
            let pods = pod_names(finished);
            self.needs(&format!("the finished {pods} would hold claim {key}. Delete that first"));
        }
    }

    /// Refuses if a workload's pods are all that keeps a deleted claim, and its data, from going.
    pub(in crate::transfer) fn add_stops(&mut self, workloads: &[Workload]) {
        let held = self.scene.deleted_claims_of(workloads);
        if !held.is_empty() {
            self.needs(&format!(
                "{} is being deleted, and would go when its pods stop. Take it back first, with \
                 pvc and recover: true",
                text::named("claim", held.iter().map(|claim| claim.key())),
            ));
        }
        self.add_stops_regardless(workloads);
    }

    pub(in crate::transfer) fn add_stops_regardless(&mut self, workloads: &[Workload]) {
        for workload in workloads {
            let (subject, replicas) = (workload.subject(), workload.replicas);
            if workload.deletes_claims && !self.scene.volumes.is_known() {
                self.needs(&format!(
                    "{subject} deletes its claims when it is scaled down, and this account cannot \
                     protect their volumes. Set its whenScaled to Retain, or bind the role \
                     slipway-swap-volumes"
                ));
            }
            let sentence = format!("Stop {subject}.");
            let change = change(subject, "replicas", replicas.into(), 0.into());
            self.add(Stage::reported(Work::Stop(workload.clone()), change, sentence));
        }
    }

    pub(in crate::transfer) fn add_starts(&mut self, workloads: &[Workload]) {
        self.design.stages.extend(workloads.iter().map(Stage::starting));
    }

    pub(in crate::transfer) fn add_waits(&mut self, workloads: Vec<Workload>) {
        self.design
            .stages
            .extend(workloads.into_iter().map(Work::AwaitReady).map(Stage::unreported));
    }
}
