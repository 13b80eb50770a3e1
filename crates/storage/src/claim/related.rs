//! The objects that affect a claim: classes, volumes, pods, controllers and events. Each kind is
//! read only if a claim needs it, and is treated as unknown if the account may not read it.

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
    binding::BindingRoute,
    data_source::Sources,
    readiness::is_settled,
    stored::{class_name, is_bound, volume_key},
    volume_index::VolumeIndex,
};
use crate::{
    class::{Class, Layout},
    volume::Volume,
    workloads::{Controllers, PodView},
};

const ABOUT_CLAIMS: &str = "involvedObject.kind=PersistentVolumeClaim";

#[derive(Default)]
pub(crate) struct RequiredReads<'a> {
    pub(super) classes: bool,
    pub(super) features: bool,
    pub(super) volumes: BTreeSet<Key>,
    pub(super) controllers_in: BTreeSet<String>,
    pods_in: BTreeSet<String>,
    /// Claims that will be passed to [`readiness`](super::readiness).
    pub(crate) to_explain: Vec<&'a Claim>,
    /// New claims that will be passed to [`forecast`](super::binding::forecast).
    pub(super) to_forecast: Vec<&'a ClaimSettings>,
    /// New claims that will get an empty volume.
    pub(super) to_start_empty: Vec<&'a ClaimSettings>,
    /// New claims that have a data source.
    pub(super) to_fill: Vec<(&'a Key, &'a ClaimSettings)>,
}

impl<'a> RequiredReads<'a> {
    /// Everything that [`ClaimInfo`](super::ClaimInfo) says about these claims.
    pub(crate) fn to_describe(claims: impl Iterator<Item = &'a Claim>) -> Self {
        let mut reads = Self::default();
        for claim in claims {
            reads.add_users_of(&claim.key());
            reads.controllers_in.extend(claim.metadata.namespace.clone());
            reads.volumes.extend(volume_key(claim));
            reads.to_explain.push(claim);
        }
        reads
    }

    pub(crate) fn add_users_of(&mut self, claim: &Key) {
        self.pods_in.extend(claim.namespace.clone());
    }
}

/// Features that older API servers lack.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Features {
    /// A server without this feature silently drops the field.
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
pub(crate) struct RelatedObjects {
    pub(super) classes: Objects<Class>,
    pub(super) volumes: Objects<Volume>,
    volume_index: OnceCell<VolumeIndex>,
    /// The pods that use each claim, if pods could be listed.
    users: Option<HashMap<Key, Vec<Rc<PodView>>>>,
    pub(super) controllers: Option<Controllers>,
    pub(super) events: Events,
    pub(super) sources: Sources,
    pub(super) features: Features,
}

impl RelatedObjects {
    pub(crate) fn read(reader: &Reader, mut reads: RequiredReads<'_>) -> Result<Self, Failure> {
        let mut unsettled = std::mem::take(&mut reads.to_explain);
        unsettled.retain(|claim| !is_settled(claim));

        // Read classes first, because they determine what else has to be read.
        let mut related = Self::default();
        if reads.classes
            || !reads.to_fill.is_empty()
            || !reads.to_start_empty.is_empty()
            || reads
                .to_forecast
                .iter()
                .any(|it| it.volume_name.is_none() || it.storage_class.is_none())
            || unsettled.iter().any(|it| is_bound(it) || volume_key(it).is_none())
        {
            related.classes = reader.list(Filter::default()).if_permitted()?;
        }
        let mut all_volumes = !reads.to_fill.is_empty()
            || reads.to_start_empty.iter().any(|settings| related.class_retains(settings))
            || reads.to_forecast.iter().filter(|it| it.volume_name.is_none()).any(|settings| {
                BindingRoute::of(&settings.as_created(&related.classes), &related).looks_at_volumes
            });
        let mut events_in = BTreeSet::new();
        for claim in unsettled {
            reads.volumes.extend(volume_key(claim));
            if claim.is_terminating() || is_bound(claim) {
                reads.add_users_of(&claim.key());
            } else if volume_key(claim).is_some() {
                continue;
            } else {
                let route = BindingRoute::of(&ClaimSettings::of(claim), &related);
                all_volumes |= route.looks_at_volumes;
                if route.may_wait_for_pod {
                    reads.add_users_of(&claim.key());
                }
            }
            events_in.extend(claim.metadata.namespace.clone());
        }

        let (volumes, pods, events, controllers) = reader.together(|| {
            let volumes = if all_volumes {
                reader.list(Filter::default())
            } else {
                reader.get_all(&reads.volumes)
            };
            Ok((
                volumes.if_permitted()?,
                reader.list_in(&reads.pods_in, None).if_permitted()?,
                reader.list_in(&events_in, Some(ABOUT_CLAIMS)).if_permitted()?,
                Controllers::read(reader, Some(&reads.controllers_in))?,
            ))
        })?;
        (related.volumes, related.controllers) = (volumes, controllers);
        related.sources = Sources::read(reader, &reads.to_fill, &related.classes)?;
        if reads.features {
            related.features = Features::read(reader)?;
        }
        Ok(related.with(&pods, &events))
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

    pub(super) fn volume_index(&self) -> &VolumeIndex {
        self.volume_index.get_or_init(|| VolumeIndex::new(&self.volumes))
    }

    pub(super) fn class_of(&self, claim: &Claim) -> Option<&Class> {
        self.classes.get(&Key::global(class_name(claim)?))
    }

    /// Whether a new claim's class keeps the volumes of deleted claims.
    pub(super) fn class_retains(&self, new: &ClaimSettings) -> bool {
        let class = BindingRoute::of(&new.as_created(&self.classes), self).class;
        class.is_some_and(|class| class.reclaim_policy.as_deref() == Some("Retain"))
    }

    /// The directory layout, if the claim's class belongs to the NFS provisioner.
    pub(super) fn layout_of(&self, claim: &Claim) -> Option<Layout> {
        Layout::of_class(self.class_of(claim)?, &self.classes)
    }

    /// The volume that is bound to the claim, or is being bound.
    pub(crate) fn volume_of(&self, claim: &Claim) -> Option<&Volume> {
        let belongs_to_claim = |it: &&Volume| {
            it.claim_uid().is_some() && it.claim_uid() == claim.metadata.uid.as_deref()
        };
        match volume_key(claim) {
            Some(key) => self.volumes.get(&key).filter(belongs_to_claim),
            None => self.volume_index().referring_to(&claim.key()).find(belongs_to_claim),
        }
    }

    pub(crate) fn knows_pods(&self) -> bool {
        self.users.is_some()
    }

    pub(crate) fn knows_workloads(&self) -> bool {
        self.controllers.is_some()
    }

    /// The pods that refer to the claim, or `None` if pods could not be listed. Finished pods are
    /// included, because they also block the claim's deletion.
    pub(crate) fn users(&self, claim: &Key) -> Option<&[Rc<PodView>]> {
        Some(self.users.as_ref()?.get(claim).map_or(&[], Vec::as_slice))
    }

    /// The pods that refer to the claim and have not finished.
    pub(super) fn live_users(&self, claim: &Key) -> Vec<&Rc<PodView>> {
        self.users(claim).unwrap_or_default().iter().filter(|pod| !pod.has_finished()).collect()
    }
}
