//! What uses a claim, and which of that a transfer can stop.

use std::{collections::BTreeSet, rc::Rc};

use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::{
    client::{Document, Key, Kind, Object},
    json::items,
    manage::ObjectSettings,
    values::AccessMode,
};

use super::scene::Scene;
use crate::{
    claim::{Claim, ClaimSettings},
    workloads::{PodView, is_of_deployment, ordinal_in},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum WorkloadKind {
    Deployment,
    StatefulSet,
}

impl WorkloadKind {
    pub(super) const fn kind(self) -> Kind {
        match self {
            Self::Deployment => Kind::of::<Deployment>(),
            Self::StatefulSet => Kind::of::<StatefulSet>(),
        }
    }
}

/// A Deployment or a StatefulSet, as it was before it was stopped.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Workload {
    pub(super) kind: WorkloadKind,
    pub(super) key: Key,
    pub(super) replicas: u64,
    pub(super) ready: u64,
    /// Whether it has `whenScaled: Delete`.
    pub(super) deletes_claims: bool,
    /// The claims that its templates made for those replicas. They are listed when it is stopped.
    pub(super) own_claims: Vec<Key>,
}

impl Workload {
    pub(super) fn of(object: &Document) -> Self {
        let (spec, status) = (&object.json()["spec"], &object.json()["status"]);
        Self {
            kind: match object.kind().name {
                "Deployment" => WorkloadKind::Deployment,
                _ => WorkloadKind::StatefulSet,
            },
            key: object.key(),
            replicas: spec["replicas"].as_u64().unwrap_or(1),
            ready: status["readyReplicas"].as_u64().unwrap_or(0),
            deletes_claims: spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete",
            own_claims: Vec::new(),
        }
    }

    pub(super) fn subject(&self) -> String {
        self.kind.kind().subject(&self.key)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        (self.kind, &self.key) == (other.kind, &other.key)
    }
}

#[derive(Default)]
pub(super) struct Users<'a> {
    /// The Deployments and StatefulSets that have replicas with the claim.
    pub(super) workloads: Vec<Workload>,
    /// The other controllers, and the pods that no workload will stop.
    pub(super) others: Vec<String>,
    /// Every pod that has not finished.
    pub(super) pods: Vec<&'a Rc<PodView>>,
    /// A finished pod writes nothing, but it blocks the claim's deletion.
    pub(super) finished: Vec<&'a Rc<PodView>>,
}

impl Users<'_> {
    /// All that uses the claim and is not already stopping.
    pub(super) fn active(&self) -> Vec<String> {
        self.workloads.iter().map(Workload::subject).chain(self.others.iter().cloned()).collect()
    }
}

impl Scene {
    pub(super) fn workload(&self, workload: &Workload) -> Option<&Document> {
        match workload.kind {
            WorkloadKind::Deployment => self.deployments.get(&workload.key),
            WorkloadKind::StatefulSet => self.sets.get(&workload.key),
        }
    }

    /// This transfer's own movers do not count.
    pub(super) fn users(&self, claim: &Key) -> Users<'_> {
        let mut users = Users::default();
        for controller in self.controllers.of_claim(claim) {
            let Key { name, .. } = &controller.key;
            match self.scaler(controller.kind, name, claim) {
                Some(it) if it.name() == name => users.workloads.push(Workload::of(it)),
                // A ReplicaSet that its Deployment is about to scale down.
                Some(_) => {}
                None => users.others.push(format!("{} {}", controller.kind, controller.key)),
            }
        }
        let pods = self.pods.shared().filter(|pod| !self.is_ours(&***pod));
        for pod in pods.filter(|pod| pod.claims().contains(claim)) {
            let scaler = pod.controller().and_then(|it| self.scaler(&it.kind, &it.name, claim));
            if pod.has_finished() && !pod.is_terminating() {
                users.finished.push(pod);
                continue;
            }
            if scaler.is_none() && !pod.is_terminating() {
                users.others.push(pod.subject());
            }
            users.pods.push(pod);
        }
        users
    }

    /// The Deployment or StatefulSet that is, or that owns, a controller in the claim's namespace.
    fn scaler(&self, kind: &str, name: &str, claim: &Key) -> Option<&Document> {
        let beside = |it: &&Document| it.metadata().namespace == claim.namespace;
        let mut deployments = self.deployments.iter().filter(beside);
        let mut sets = self.sets.iter().filter(beside);
        (deployments.find(|it| is_of_deployment(kind, name, it.name())))
            .or_else(|| sets.find(|it| kind == "StatefulSet" && it.name() == name))
    }

    /// The pod spec of a workload that refers to the claim, even if it is scaled to zero.
    pub(super) fn pod_template_for(&self, claim: &Key) -> Option<&Value> {
        let mut workloads = self.sets.iter().chain(self.deployments.iter());
        let user = workloads.find(|it| {
            let pod = &it.json()["spec"]["template"]["spec"];
            let names_it = |it: &Value| it["persistentVolumeClaim"]["claimName"] == claim.name;
            it.metadata().namespace == claim.namespace
                && items(&pod["volumes"]).iter().any(names_it)
                || is_made_by(it, claim)
        });
        Some(&user?.json()["spec"]["template"]["spec"])
    }

    /// The nodes on which a mover must run to mount these claims beside their pods.
    pub(super) fn nodes_holding<'a>(
        &self,
        claims: impl IntoIterator<Item = &'a Key>,
    ) -> BTreeSet<&str> {
        let shared = [AccessMode::ReadWriteMany, AccessMode::ReadOnlyMany];
        let exclusive = claims.into_iter().filter(|key| !self.has_mode(key, &shared));
        let pods = exclusive.flat_map(|key| self.users(key).pods);
        pods.filter_map(|pod| pod.spec.node_name.as_deref()).collect()
    }

    /// A node on which one of the claim's pods runs.
    pub(super) fn node_of(&self, claim: &Key) -> Option<&str> {
        self.users(claim).pods.into_iter().find_map(|pod| pod.spec.node_name.as_deref())
    }

    /// The claims with which the workload has pods, or will start some.
    pub(super) fn claims_of(&self, workload: &Workload) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| {
            let mut controllers = self.controllers.of_claim(&claim.key()).into_iter();
            controllers.any(|it| it.kind == workload.kind.kind().name && it.key == workload.key)
        })
    }

    pub(super) fn deleted_claims_of(&self, workloads: &[Workload]) -> Vec<&Claim> {
        let claims = workloads.iter().flat_map(|workload| self.claims_of(workload));
        claims.filter(|claim| claim.is_terminating()).collect()
    }

    /// A claim that was deleted while the workload was stopped, and that it would create empty.
    pub(super) fn lost_claim<'a>(&self, stopped: &'a Workload) -> Option<&'a Key> {
        stopped
            .own_claims
            .iter()
            .find(|key| self.claims.get(key).is_none_or(Object::is_terminating))
    }

    /// Whether one pod can mount all of these claims while their own pods run.
    pub(super) fn can_mount_while_in_use(&self, claims: &[&Key]) -> bool {
        let is_taken = |key: &&Key| {
            self.has_mode(key, &[AccessMode::ReadWriteOncePod]) && !self.users(key).pods.is_empty()
        };
        !claims.iter().any(is_taken) && self.nodes_holding(claims.iter().copied()).len() <= 1
    }

    fn has_mode(&self, claim: &Key, modes: &[AccessMode]) -> bool {
        let has = self.claims.get(claim).and_then(|it| ClaimSettings::of(it).access_modes);
        has.is_some_and(|has| modes.iter().any(|mode| has.contains(mode)))
    }
}

/// Whether the claim belongs to one of a StatefulSet's templates.
pub(super) fn is_made_by(set: &Document, claim: &Key) -> bool {
    let templates = items(&set.json()["spec"]["volumeClaimTemplates"]).iter();
    let mut names = templates.filter_map(|template| template["metadata"]["name"].as_str());
    names.any(|template| ordinal_in(&set.key(), template, claim).is_some())
}
