//! The objects around a transfer.

use std::{collections::BTreeSet, rc::Rc};

use slipway_kubernetes::client::{Document, Filter, IfPermitted, Key, Object, Objects, Reader};
use slipway_module::Failure;

use super::{Target, marks::TRANSFER, users::WorkloadKind};
use crate::{
    claim::{Claim, class_name},
    class::Class,
    volume::Volume,
    workloads::{Controllers, PodView},
};

pub(super) struct Scene {
    /// The value of the label on this transfer's objects.
    pub(super) id: String,
    pub(super) claims: Objects<Claim>,
    /// A copy within a namespace can do without the volumes and the classes.
    pub(super) volumes: Objects<Volume>,
    pub(super) classes: Objects<Class>,
    pub(super) pods: Objects<PodView>,
    pub(super) controllers: Controllers,
    pub(super) deployments: Objects<Document>,
    pub(super) sets: Objects<Document>,
}

impl Scene {
    pub(super) fn read(
        reader: &Reader,
        target: &Target,
        namespaces: &BTreeSet<String>,
    ) -> Result<Self, Failure> {
        let workloads = |kind: WorkloadKind| reader.list_of_in(kind.kind(), namespaces, None);
        let (mut scene, controllers) = reader.together(|| {
            let scene = Self {
                id: target.id(),
                claims: reader.list_in(namespaces, None)?,
                volumes: reader.list(Filter::default()).if_permitted()?,
                classes: reader.list(Filter::default()).if_permitted()?,
                pods: reader.list_in(namespaces, None)?,
                controllers: Controllers::default(),
                deployments: workloads(WorkloadKind::Deployment)?,
                sets: workloads(WorkloadKind::StatefulSet)?,
            };
            Ok((scene, Controllers::read(reader, Some(namespaces))?))
        })?;
        scene.controllers = controllers.ok_or_else(|| {
            Failure::new(format!(
                "Cannot make the {}: this account may not list every kind of controller, so it is \
                 not known what uses the data. Grant list on replicasets, replicationcontrollers, \
                 daemonsets, jobs and cronjobs.",
                target.purpose,
            ))
        })?;
        Ok(scene)
    }

    pub(super) fn is_ours(&self, object: &impl Object) -> bool {
        object.label(TRANSFER) == Some(&self.id)
    }

    pub(super) fn scratch_claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| self.is_ours(*claim))
    }

    pub(super) fn movers(&self) -> impl Iterator<Item = &Rc<PodView>> {
        self.pods.shared().filter(|pod| self.is_ours(&***pod))
    }

    pub(super) fn volume(&self, name: &str) -> Option<&Volume> {
        self.volumes.get(&Key::global(name))
    }

    /// The volume that is bound to the claim, or is being bound.
    pub(super) fn volume_of(&self, claim: &Claim) -> Option<&Volume> {
        self.volumes.iter().find(|volume| volume.claim_uid() == Some(claim.uid()))
    }

    /// The claim that the volume is bound to, unless that is being deleted.
    pub(super) fn claim_of(&self, volume: &Volume) -> Option<&Claim> {
        let claim = self.claims.get(&volume.claim()?)?;
        (volume.claim_uid() == Some(claim.uid()) && !claim.is_terminating()).then_some(claim)
    }

    pub(super) fn class_of(&self, claim: &Claim) -> Option<&Class> {
        self.classes.get(&Key::global(class_name(claim)?))
    }
}
