//! What decides a claim's fate: classes, volumes, pods and events. Each is read only when some
//! claim needs it, and is simply unknown to an account that may not read it.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use k8s_openapi::api::core::v1::{Event, Pod};
use slipway_module::{Failure, text};

use super::{Claim, binding::Route, capacity, class_name, is_bound, request, volume_key};
use crate::{
    class::Class,
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::Events,
    volume::Volume,
};

const ABOUT_CLAIMS: &str = "involvedObject.kind=PersistentVolumeClaim";

#[derive(Default)]
pub(crate) struct Needs<'a> {
    pub(super) classes: bool,
    pub(super) volumes: BTreeSet<Key>,
    pods_in: BTreeSet<String>,
    /// Claims whose [`readiness`](super::readiness) will be asked.
    pub(crate) to_explain: Vec<&'a Claim>,
}

impl Needs<'_> {
    pub(crate) fn users_of(&mut self, claim: &Claim) {
        self.pods_in.extend(claim.metadata.namespace.clone());
    }
}

#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    pub(super) classes: Objects<Class>,
    pub(super) volumes: Objects<Volume>,
    /// The pods that use each claim, if pods could be listed.
    users: Option<HashMap<Key, Vec<Rc<Pod>>>>,
    pub(super) events: Events,
}

impl Surroundings {
    pub(crate) fn read(reader: &Reader, mut needs: Needs<'_>) -> Result<Self, Failure> {
        let mut unsettled = std::mem::take(&mut needs.to_explain);
        unsettled.retain(|claim| {
            claim.is_terminating() || !is_bound(claim) || capacity(claim) < request(claim)
        });

        // Classes come first, because they say what else matters.
        let mut around = Self::default();
        if needs.classes || unsettled.iter().any(|c| is_bound(c) || volume_key(c).is_none()) {
            around.classes = reader.list(Filter::default()).if_permitted()?;
        }
        let (mut all_volumes, mut events_in) = (false, BTreeSet::new());
        for claim in unsettled {
            if claim.is_terminating() || is_bound(claim) {
                needs.users_of(claim);
            } else if let Some(volume) = volume_key(claim) {
                needs.volumes.insert(volume);
                continue;
            } else {
                let route = Route::of(claim, &around);
                all_volumes |= route.looks_at_volumes;
                if route.may_wait_for_pod {
                    needs.users_of(claim);
                }
            }
            events_in.extend(claim.metadata.namespace.clone());
        }

        let (volumes, pods, events) = reader.together(|| {
            let volumes = if all_volumes {
                reader.list(Filter::default())
            } else {
                reader.get_all(&needs.volumes)
            };
            Ok((
                volumes.if_permitted()?,
                reader.list_in(&needs.pods_in, None).if_permitted()?,
                reader.list_in(&events_in, Some(ABOUT_CLAIMS)).if_permitted()?,
            ))
        })?;
        around.volumes = volumes;
        Ok(around.with(&pods, &events))
    }

    pub(super) fn with(mut self, pods: &Objects<Pod>, events: &Objects<Event>) -> Self {
        self.users = pods.is_known().then(|| {
            let mut users = HashMap::<_, Vec<_>>::new();
            for pod in pods.shared() {
                for claim in claims_of(pod) {
                    users.entry(claim).or_default().push(pod.clone());
                }
            }
            users
        });
        self.events = Events::new(events);
        self
    }

    pub(super) fn class_of(&self, claim: &Claim) -> Option<&Class> {
        self.classes.get(&Key::global(class_name(claim)?))
    }

    /// Why the claim cannot grow, if its class is known to rule that out.
    pub(super) fn obstacle_to_growth(&self, claim: &Claim) -> Option<String> {
        match (class_name(claim).unwrap_or_default(), self.class_of(claim)) {
            ("", _) => Some("it has no storage class, so nothing can expand its volume".to_owned()),
            (name, None) if self.classes.is_known() => {
                Some(format!("its storage class, {name}, does not exist"))
            }
            (name, Some(class)) if class.allow_volume_expansion != Some(true) => {
                Some(format!("its storage class, {name}, does not have allow_volume_expansion"))
            }
            _ => None,
        }
    }

    /// The pods that refer to the claim, or `None` if that is not known. Finished pods count: they
    /// too keep a claim from going.
    pub(crate) fn users(&self, claim: &Claim) -> Option<&[Rc<Pod>]> {
        Some(self.users.as_ref()?.get(&claim.key()).map_or(&[], Vec::as_slice))
    }

    /// The users that have not finished.
    pub(super) fn live_users(&self, claim: &Claim) -> Vec<&Rc<Pod>> {
        let is_live = |pod: &&Rc<Pod>| {
            let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
            !matches!(phase, Some("Succeeded" | "Failed"))
        };
        self.users(claim).unwrap_or_default().iter().filter(is_live).collect()
    }
}

/// `pod a`, or `pods a and b`.
pub(super) fn pod_names<'a>(pods: impl IntoIterator<Item = &'a Rc<Pod>>) -> String {
    text::named("pod", pods.into_iter().map(|pod| pod.name()))
}

fn claims_of(pod: &Pod) -> BTreeSet<Key> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    let names = volumes.filter_map(|volume| match &volume.persistent_volume_claim {
        Some(source) => Some(source.claim_name.clone()),
        None => volume.ephemeral.as_ref().map(|_| format!("{}-{}", pod.name(), volume.name)),
    });
    names.map(|name| Key { namespace: pod.metadata.namespace.clone(), name }).collect()
}
