//! What decides a claim's fate: classes, volumes, pods, controllers and events. Each is read only
//! when some claim needs it, and is simply unknown to an account that may not read it.

use std::{
    cell::OnceCell,
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use k8s_openapi::api::core::v1::Event;
use slipway_kubernetes::{
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::{Events, ObjectSettings},
};
use slipway_module::Failure;

use super::{
    Claim, ClaimSettings,
    binding::Route,
    data_source::Sources,
    offers::Offers,
    readiness::is_settled,
    stored::{class_name, is_bound, volume_key},
};
use crate::{
    class::{Class, Layout},
    volume::Volume,
    workloads::{Controllers, PodView},
};

const ABOUT_CLAIMS: &str = "involvedObject.kind=PersistentVolumeClaim";

#[derive(Default)]
pub(crate) struct Needs<'a> {
    pub(super) classes: bool,
    pub(super) features: bool,
    pub(super) volumes: BTreeSet<Key>,
    pub(super) controllers_in: BTreeSet<String>,
    pods_in: BTreeSet<String>,
    /// Claims whose [`readiness`](super::readiness) will be asked.
    pub(crate) to_explain: Vec<&'a Claim>,
    /// New claims whose [`forecast`](super::binding::forecast) will be asked.
    pub(super) to_forecast: Vec<&'a ClaimSettings>,
    /// New claims that have a data source.
    pub(super) to_fill: Vec<(&'a Key, &'a ClaimSettings)>,
}

impl Needs<'_> {
    pub(crate) fn users_of(&mut self, claim: &Key) {
        self.pods_in.extend(claim.namespace.clone());
    }
}

/// What older servers lack.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Features {
    /// Without it the server drops the field, and says nothing.
    pub(super) attributes_classes: bool,
    pub(super) lowering_a_request: bool,
}

impl Features {
    fn read(reader: &Reader) -> Result<Self, Failure> {
        const FIRST_TO_ALLOW_LOWERING: u32 = 32;
        let serves = |version| reader.discover(version, "VolumeAttributesClass");
        reader.together(|| {
            Ok(Self {
                attributes_classes: serves("storage.k8s.io/v1")?.is_some()
                    | serves("storage.k8s.io/v1beta1")?.is_some(),
                lowering_a_request: reader
                    .minor_version()?
                    .is_none_or(|it| it >= FIRST_TO_ALLOW_LOWERING),
            })
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    pub(super) classes: Objects<Class>,
    pub(super) volumes: Objects<Volume>,
    offers: OnceCell<Offers>,
    /// The pods that use each claim, if pods could be listed.
    users: Option<HashMap<Key, Vec<Rc<PodView>>>>,
    pub(super) controllers: Option<Controllers>,
    pub(super) events: Events,
    pub(super) sources: Sources,
    pub(super) features: Features,
}

impl Surroundings {
    pub(crate) fn read(reader: &Reader, mut needs: Needs<'_>) -> Result<Self, Failure> {
        let mut unsettled = std::mem::take(&mut needs.to_explain);
        unsettled.retain(|claim| !is_settled(claim));

        // Classes come first, because they say what else matters.
        let mut around = Self::default();
        if needs.classes
            || !needs.to_fill.is_empty()
            || needs
                .to_forecast
                .iter()
                .any(|it| it.volume_name.is_none() || it.storage_class.is_none())
            || unsettled.iter().any(|it| is_bound(it) || volume_key(it).is_none())
        {
            around.classes = reader.list(Filter::default()).if_permitted()?;
        }
        let mut all_volumes = !needs.to_fill.is_empty()
            || needs.to_forecast.iter().filter(|it| it.volume_name.is_none()).any(|settings| {
                Route::of(&settings.as_created(&around.classes), &around).looks_at_volumes
            });
        let mut events_in = BTreeSet::new();
        for claim in unsettled {
            needs.volumes.extend(volume_key(claim));
            if claim.is_terminating() || is_bound(claim) {
                needs.users_of(&claim.key());
            } else if volume_key(claim).is_some() {
                continue;
            } else {
                let route = Route::of(&ClaimSettings::of(claim), &around);
                all_volumes |= route.looks_at_volumes;
                if route.may_wait_for_pod {
                    needs.users_of(&claim.key());
                }
            }
            events_in.extend(claim.metadata.namespace.clone());
        }

        let (volumes, pods, events, controllers) = reader.together(|| {
            let volumes = if all_volumes {
                reader.list(Filter::default())
            } else {
                reader.get_all(&needs.volumes)
            };
            Ok((
                volumes.if_permitted()?,
                reader.list_in(&needs.pods_in, None).if_permitted()?,
                reader.list_in(&events_in, Some(ABOUT_CLAIMS)).if_permitted()?,
                Controllers::read(reader, Some(&needs.controllers_in))?,
            ))
        })?;
        (around.volumes, around.controllers) = (volumes, controllers);
        around.sources = Sources::read(reader, &needs.to_fill, &around.classes)?;
        if needs.features {
            around.features = Features::read(reader)?;
        }
        Ok(around.with(&pods, &events))
    }

    pub(super) fn with(mut self, pods: &Objects<PodView>, events: &Objects<Event>) -> Self {
        self.users = pods.is_known().then(|| {
            let mut users = HashMap::<_, Vec<_>>::new();
            for pod in pods.shared() {
                for claim in pod.claims() {
                    users.entry(claim).or_default().push(pod.clone());
                }
            }
            users
        });
        self.events = Events::new(events);
        self
    }

    pub(super) fn offers(&self) -> &Offers {
        self.offers.get_or_init(|| Offers::new(&self.volumes))
    }

    pub(super) fn class_of(&self, claim: &Claim) -> Option<&Class> {
        self.classes.get(&Key::global(class_name(claim)?))
    }

    /// Known if the claim's class is one of the NFS provisioner's.
    pub(super) fn layout_of(&self, claim: &Claim) -> Option<Layout> {
        Layout::of_class(self.class_of(claim)?, &self.classes)
    }

    /// The volume that is bound to the claim, or is being bound.
    pub(super) fn volume_of(&self, claim: &Claim) -> Option<&Volume> {
        let is_its = |it: &&Volume| {
            it.claim_uid().is_some() && it.claim_uid() == claim.metadata.uid.as_deref()
        };
        match volume_key(claim) {
            Some(key) => self.volumes.get(&key).filter(is_its),
            None => self.offers().naming(&claim.key()).find(is_its),
        }
    }

    /// The pods that refer to the claim, or `None` if that is not known. Finished pods count: they
    /// too keep a claim from going.
    pub(crate) fn users(&self, claim: &Key) -> Option<&[Rc<PodView>]> {
        Some(self.users.as_ref()?.get(claim).map_or(&[], Vec::as_slice))
    }

    /// The users that have not finished.
    pub(super) fn live_users(&self, claim: &Key) -> Vec<&Rc<PodView>> {
        self.users(claim).unwrap_or_default().iter().filter(|pod| !pod.has_finished()).collect()
    }
}
