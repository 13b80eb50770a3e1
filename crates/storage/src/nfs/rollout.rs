//! The rollout of the provisioner's Deployments.

use slipway_kubernetes::{
    client::{Object, Pod, Reader},
    manage::Slot,
    readiness::{self, Rollout},
};
use slipway_module::{Failure, Verdict};

use super::{
    advice::NfsAdvice,
    names::{COMPONENT, Component, Names},
};

pub(super) fn of(deployment: &Slot) -> Rollout<'_> {
    Rollout {
        kind: deployment.kind,
        key: deployment.key.clone(),
        generation: deployment.stored.as_ref().and_then(|stored| stored.metadata.generation),
        body: deployment.field(""),
    }
}

/// A provisioner's pods. They are unknown if they were not needed, or if the account may not list
/// them.
#[derive(Default)]
pub(super) struct Pods(readiness::Pods);

impl Pods {
    pub(super) fn read(reader: &Reader, names: &Names) -> Result<Self, Failure> {
        readiness::Pods::read(reader, names.in_namespace()).map(Self)
    }

    fn of(&self, component: Component) -> impl Iterator<Item = &Pod> {
        self.0.unfinished().filter(move |pod| pod.label(COMPONENT) == Some(component.label()))
    }

    /// A pod is deleted only after its node has unmounted its volumes.
    pub(super) fn gone(&self, component: Component) -> impl Iterator<Item = Verdict> {
        self.of(component)
            .map(|pod| Verdict::Pending(format!("The {} has not stopped yet.", pod.subject())))
    }

    pub(super) fn assess(
        &self,
        deployment: &Slot,
        component: Component,
        advice: &NfsAdvice,
    ) -> Verdict {
        let (rollout, pods) = (of(deployment), self.of(component).collect::<Vec<_>>());
        // With the Recreate strategy, old and new pods never exist at the same time.
        rollout.assess(rollout.rejection(), &pods, |_| true, &self.0.events, advice)
    }
}
