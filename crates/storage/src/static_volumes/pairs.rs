//! The steps for the whole `volumes` map, ordered so that no data is lost.

use std::collections::{HashMap, HashSet};

use slipway_kubernetes::{
    client::{Key, Objects, Reader},
    json::without_nulls,
    manage::{ObjectSettings, Plan, namespace::Namespaces},
    values::NamespaceName,
};
use slipway_module::{Changes, Failure, Verdict};

use super::Pair;
use crate::{
    claim::{self, Claim, ClaimResult, ClaimSettings, Claims},
    volume::{Ownership, Volume, VolumeSettings, VolumeSummary, Volumes},
};

pub(crate) struct Pairs {
    all: Vec<Pair>,
    /// The volumes of absent entries whose claim is bound to a different volume. Those claims are
    /// kept.
    claim_is_elsewhere: HashSet<Key>,
    volumes: Volumes,
    claims: Claims,
    namespaces: Namespaces,
    waits: bool,
}

impl Pairs {
    /// `namespace` is created even if no claim needs it.
    pub(crate) fn read(
        reader: &Reader,
        mut all: Vec<Pair>,
        namespace: Option<&NamespaceName>,
        waits: bool,
    ) -> Result<Self, Failure> {
        let (volumes, stored) = reader.together(|| {
            let volumes = Volumes::read(reader, all.iter().map(|it| (&it.volume.0, &it.volume.1)))?;
            Ok((volumes, reader.get_all::<Claim>(all.iter().map(|it| &it.claim.0))?))
        })?;
        let claim_is_elsewhere = mark_claim_deletions(&mut all, &stored);
        for Pair { volume, claim: (key, options), .. } in
            all.iter_mut().filter(|it| !it.is_absent())
        {
            // A bound claim keeps its settings: it may have requested less than its volume
            // provides.
            let is_staying = stored.get(key).is_some_and(claim::is_usable);
            if !is_staying || options.context.replaces_existing {
                default_from_volume(&mut options.settings, volumes.predicted(&volume.0, &volume.1));
            }
        }
        let claims = Claims::read(reader, all.iter().map(|it| (&it.claim.0, &it.claim.1)), waits)?;

        let mut namespaces = Namespaces::default();
        let new = all.iter().map(|it| &it.claim).filter(|(key, it)| claims.is_to_create(key, it));
        for name in
            new.filter_map(|(key, _)| key.namespace.as_deref()).chain(namespace.map(|it| &**it))
        {
            namespaces.need(name, true);
        }
        namespaces.read(reader)?;
        Ok(Self { all, claim_is_elsewhere, volumes, claims, namespaces, waits })
    }

    pub(crate) fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        plan.refuse_repeats(self.all.iter().map(|it| it.volume.0.subject::<Volume>()));
        plan.refuse_repeats(self.present().map(|it| it.claim.0.subject::<Claim>()));
        self.guard_shared_storage(&mut plan);
        self.warn_about_kept_claims(&mut plan);

        let plan_volume =
            |it: &Pair, plan: &mut Plan| self.volumes.plan(&it.volume.0, &it.volume.1, plan);
        let plan_claim =
            |it: &Pair, plan: &mut Plan| self.claims.plan(&it.claim.0, &it.claim.1, plan);
        stage(
            self.absent().filter(|it| !self.claim_is_elsewhere.contains(&it.volume.0)),
            &mut plan,
            plan_claim,
        );
        stage(self.absent(), &mut plan, plan_volume);
        self.namespaces.plan(&mut plan);
        stage(self.present(), &mut plan, |pair, plan| {
            self.guard_reservation(pair, plan);
            plan_volume(pair, plan);
        });
        // Wait until the volumes are Available, so that each claim binds immediately instead of at
        // the controller's next sync.
        let present = self.present().filter(|_| self.waits);
        plan.hold_for(present.map(|it| self.volumes.assess(&it.volume.0, &it.volume.1)));
        stage(self.present(), &mut plan, |pair, plan| {
            self.check_fit(pair, plan);
            plan_claim(pair, plan);
        });
        plan
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        let volumes = self.all.iter().map(|it| self.volumes.assess(&it.volume.0, &it.volume.1));
        let own = self.all.iter().filter(|it| !self.claim_is_elsewhere.contains(&it.volume.0));
        volumes.chain(own.map(|it| self.claims.assess(&it.claim.0))).collect()
    }

    pub(crate) fn claim_results(&self, changes: &Changes) -> Vec<ClaimResult> {
        self.present().map(|it| self.claims.result(&it.claim.0, &it.claim.1, changes)).collect()
    }

    pub(crate) fn volume_summaries(&self, changes: &Changes) -> Vec<VolumeSummary> {
        self.all
            .iter()
            .map(|it| self.volumes.summary(&it.volume.0, &it.volume.1, changes))
            .collect()
    }

    fn absent(&self) -> impl Iterator<Item = &Pair> {
        self.all.iter().filter(|pair| pair.is_absent())
    }

    fn present(&self) -> impl Iterator<Item = &Pair> {
        self.all.iter().filter(|pair| !pair.is_absent())
    }

    /// Whether deleting the claim erases the data, given the policy that the volume has by then.
    fn erases_data(&self, Pair { volume: (key, _), claim, .. }: &Pair) -> bool {
        !claim.1.context.volume_is_protected
            && self.volumes.existing.get(key).is_some_and(Volume::erases_data)
    }

    fn warn_about_kept_claims(&self, plan: &mut Plan) {
        let wanted: HashSet<&Key> = self.present().map(|it| &it.claim.0).collect();
        for Pair { entry, volume: (volume, _), claim: (claim, _) } in self.absent() {
            if self.claim_is_elsewhere.contains(volume) && !wanted.contains(claim) {
                plan.warn(format!(
                    "The claim {claim} stays: its volume is not that of entry {entry}."
                ));
            }
        }
    }

    /// Refuses to erase an absent entry's storage if a present entry uses it too, which happens
    /// when an entry is renamed.
    fn guard_shared_storage(&self, plan: &mut Plan) {
        let erased: HashMap<String, &Pair> = (self.absent().filter(|pair| self.erases_data(pair)))
            .filter_map(|it| {
                Some((VolumeSettings::of(self.volumes.existing.get(&it.volume.0)?).location()?, it))
            })
            .collect();
        for Pair { entry, volume, .. } in self.present().filter(|_| !erased.is_empty()) {
            let location = self.volumes.predicted(&volume.0, &volume.1).location();
            if let Some((location, absent)) = location.and_then(|it| erased.get_key_value(&it)) {
                plan.refuse(format!(
                    "volumes.{}: Deleting it would erase {location}, which entry {entry} uses too. \
                     Give it reclaim_policy: Retain.",
                    absent.entry,
                ));
            }
        }
    }

    /// A volume that is reserved for a claim in another namespace may hold that namespace's data.
    fn guard_reservation(
        &self,
        Pair { volume: (key, options), claim, .. }: &Pair,
        plan: &mut Plan,
    ) {
        if let Some(Ownership::Reserved(other)) =
            self.volumes.existing.get(key).map(Volume::ownership)
            && other.namespace != claim.0.namespace
            && !options.rebind
        {
            plan.refuse(format!(
                "The volume {key} is reserved for claim {other}, so it may be someone else's. Give \
                 this one another name, or set rebind: true to take it."
            ));
        }
    }

    /// The controller binds a reserved volume without checks, so the claim could get less than it
    /// requests.
    fn check_fit(&self, Pair { volume, claim: (key, options), .. }: &Pair, plan: &mut Plan) {
        if !self.claims.is_to_create(key, options) && !options.context.replaces_existing {
            return;
        }
        let manifest = without_nulls(self.volumes.predicted(&volume.0, &volume.1).manifest());
        let Ok(predicted) = serde_json::from_value::<Volume>(manifest) else { return };
        // Skip both classes: the module cannot set a volume's attributes class, and the controller
        // does not compare the storage class of a reserved volume.
        let asked = ClaimSettings {
            storage_class: None,
            volume_attributes_class: None,
            ..options.settings.clone()
        };
        // The volume's planner already refuses a volume without a size.
        if let Some(mismatch) =
            claim::mismatch(&asked, &predicted).filter(|_| predicted.size().is_some())
        {
            plan.refuse(format!(
                "Cannot create claim {key} on volume {}: {mismatch}. Change the claim or the \
                 volume so that they match.",
                volume.0
            ));
        }
    }
}

/// Plans one stage, and prefixes each refusal with the entry's key.
fn stage<'a>(
    pairs: impl Iterator<Item = &'a Pair>,
    plan: &mut Plan,
    planner: impl Fn(&Pair, &mut Plan),
) {
    for pair in pairs {
        plan.reword(|why| format!("volumes.{}: {why}", pair.entry), |plan| planner(pair, plan));
    }
    plan.next_stage();
}

/// Records in each pair whether the plan deletes the existing claim. Returns the volumes of absent
/// entries whose claim is bound to a different volume.
fn mark_claim_deletions(all: &mut [Pair], stored: &Objects<Claim>) -> HashSet<Key> {
    let (mut claim_is_elsewhere, mut deleted) = (HashSet::new(), HashSet::new());
    for pair in all.iter_mut().filter(|pair| pair.is_absent()) {
        let Some(claim) = stored.get(&pair.claim.0) else { continue };
        if claim::volume_key(claim).is_some_and(|its| its != pair.volume.0) {
            claim_is_elsewhere.insert(pair.volume.0.clone());
        } else {
            pair.volume.1.claim_is_deleted_first = true;
            deleted.insert(pair.claim.0.clone());
        }
    }
    for Pair { claim: (key, options), .. } in all.iter_mut().filter(|pair| !pair.is_absent()) {
        options.context.replaces_existing = deleted.contains(key);
    }
    claim_is_elsewhere
}

fn default_from_volume(claim: &mut ClaimSettings, volume: VolumeSettings) {
    claim.size = claim.size.take().or(volume.size);
    claim.access_modes = claim.access_modes.take().or(volume.access_modes);
    claim.storage_class = claim.storage_class.take().or(volume.storage_class);
    claim.volume_mode = claim.volume_mode.or(volume.volume_mode);
}
