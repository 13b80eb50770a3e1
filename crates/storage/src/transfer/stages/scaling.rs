//! Stopping a workload, and starting it again.

use std::{slice, time::Duration};

use serde_json::json;
use slipway_kubernetes::{
    client::{Document, Object},
    manage,
};
use slipway_module::Verdict;

use super::{Next, Progress, Turn, Work, afresh, patching, write};
use crate::transfer::{
    record::{Phase, Stage, change},
    users::{Workload, is_made_by},
};

const STARTUP_GRACE: Duration = Duration::from_mins(10);

impl Stage {
    pub(in crate::transfer) fn starting(workload: &Workload) -> Self {
        let (subject, replicas) = (workload.subject(), workload.replicas);
        let sentence = format!("Start {subject} again.");
        let change = change(subject, "replicas", 0.into(), replicas.into());
        Self::reported(Work::Start(workload.clone()), change, sentence)
    }
}

impl Turn<'_> {
    pub(super) fn stop(&mut self, workload: &Workload) -> Progress {
        let Some(object) = self.scene.workload(workload) else { return Ok(()) };
        let now = Workload::of(object);
        if now.replicas == 0 {
            return Ok(());
        }
        if !self.record.stopped.iter().any(|it| it.is(workload)) {
            let staying = self.scene.claims_of(workload).filter(|claim| !claim.is_terminating());
            let own_claims = staying.map(Object::key).filter(|it| is_made_by(object, it)).collect();
            self.record.stopped.push(Workload { own_claims, ..now });
            return Err(Next::Save);
        }
        let scene = self.scene;
        for claim in scene.deleted_claims_of(slice::from_ref(workload)) {
            scene.volume_of(claim).map_or(Ok(()), |volume| self.retain(volume))?;
        }
        let mut spec = json!({"replicas": 0});
        if now.deletes_claims {
            // A GitOps tool may put the policy back while the pods stop.
            self.retain_volumes_of(object)?;
            spec["persistentVolumeClaimRetentionPolicy"] = json!({"whenScaled": "Retain"});
        }
        write(afresh(patching(object, "replicas", json!({"spec": spec}))))
    }

    /// Protects the data of all the claims that a StatefulSet's templates made.
    pub(super) fn retain_volumes_of(&mut self, set: &Document) -> Progress {
        let scene = self.scene;
        let claims = scene.claims.iter().filter(|claim| is_made_by(set, &claim.key()));
        claims.filter_map(|claim| scene.volume_of(claim)).try_for_each(|volume| self.retain(volume))
    }

    pub(super) fn start(&mut self, workload: &Workload) -> Progress {
        let stopped = self.record.stopped.iter().find(|it| it.is(workload));
        if let Some((before, object)) = stopped.zip(self.scene.workload(workload)) {
            let now = Workload::of(object);
            if let Some(claim) = self.scene.lost_claim(before).filter(|_| now.replicas == 0) {
                if self.record.phase != Phase::WindingBack {
                    return Err(self.deleted(claim));
                }
                self.record.stopped.retain(|it| !it.is(workload));
                return Ok(());
            }
            // If someone has scaled it meanwhile, their number stands.
            let mut spec =
                json!({"replicas": if now.replicas == 0 { before.replicas } else { now.replicas }});
            let lacks_policy = before.deletes_claims && !now.deletes_claims;
            if lacks_policy {
                spec["persistentVolumeClaimRetentionPolicy"] = json!({"whenScaled": "Delete"});
            }
            if now.replicas == 0 || lacks_policy {
                return write(afresh(patching(object, "replicas", json!({"spec": spec}))));
            }
        }
        self.record.stopped.retain(|it| !it.is(workload));
        Ok(())
    }

    /// A StatefulSet stops its last pod first, but not if that and another are not ready.
    pub(super) fn end_stuck_pod(&self) -> Progress {
        for set in self.record.stopped.iter().filter_map(|it| self.scene.sets.get(&it.key)) {
            let has_seen_it =
                set.json()["status"]["observedGeneration"].as_i64() >= set.metadata().generation;
            let pods = self.scene.pods.iter();
            let own = pods.filter(|pod| pod.controller().is_some_and(|it| it.uid == set.uid()));
            if let Some(last) = own.max_by_key(|pod| (pod.name().len(), pod.name()))
                && Workload::of(set).replicas == 0
                && has_seen_it
                && !last.is_ready()
                && !last.is_terminating()
            {
                return write(manage::delete(last));
            }
        }
        Ok(())
    }

    /// Waits for as many ready pods as it had, so an app that was already broken is not awaited.
    pub(super) fn await_ready(&self, before: &Workload) -> Progress {
        let Some(now) = self.scene.workload(before).map(Workload::of) else { return Ok(()) };
        let expected = before.ready.min(now.replicas);
        if now.ready >= expected {
            return Ok(());
        }
        let why = format!(
            "The data is in place and the {} was started again, but {} of its {expected} pods are \
             ready. See its pods' events and logs.",
            now.subject(),
            now.ready,
        );
        Err(Next::Wait(Verdict::Failed { why, grace: STARTUP_GRACE }))
    }
}
