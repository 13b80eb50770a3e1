//! The steps for a whole map, in the order that keeps data.

use std::collections::{HashMap, HashSet};

use slipway_kubernetes::{
    client::{Key, Object, Objects, Reader},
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
    /// Entries that go, by their volume, whose claim has another volume and so stays.
    moved_on: HashSet<Key>,
    volumes: Volumes,
    claims: Claims,
    namespaces: Namespaces,
    waits: bool,
}

impl Pairs {
    /// `namespace` is made even if no claim needs it.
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
        let moved_on = relate(&mut all, &stored);
        for Pair { volume, claim: (key, options), .. } in all.iter_mut().filter(|it| !it.goes()) {
            // A claim that is bound keeps what it has: it may have asked for less than its volume offers.
            let is_staying =
                stored.get(key).is_some_and(|it| claim::is_bound(it) && !it.is_terminating());
            if !is_staying || options.context.replaces_namesake {
                fit(&mut options.settings, volumes.foreseen(&volume.0, &volume.1));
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
        Ok(Self { all, moved_on, volumes, claims, namespaces, waits })
    }

    pub(crate) fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        plan.refuse_repeats(self.all.iter().map(|it| it.volume.0.subject::<Volume>()));
        plan.refuse_repeats(self.staying().map(|it| it.claim.0.subject::<Claim>()));
        self.guard_shared_storage(&mut plan);
        self.warn_of_claims_left(&mut plan);

        let plan_volume =
            |it: &Pair, plan: &mut Plan| self.volumes.plan(&it.volume.0, &it.volume.1, plan);
        let plan_claim =
            |it: &Pair, plan: &mut Plan| self.claims.plan(&it.claim.0, &it.claim.1, plan);
        stage(
            self.going().filter(|it| !self.moved_on.contains(&it.volume.0)),
            &mut plan,
            plan_claim,
        );
        stage(self.going(), &mut plan, plan_volume);
        self.namespaces.plan(&mut plan);
        stage(self.staying(), &mut plan, |pair, plan| {
            self.guard_reservation(pair, plan);
            plan_volume(pair, plan);
        });
        // A claim then binds at once, and not at the controller's next sweep.
        let staying = self.staying().filter(|_| self.waits);
        plan.hold_for(staying.map(|it| self.volumes.assess(&it.volume.0, &it.volume.1)));
        stage(self.staying(), &mut plan, |pair, plan| {
            self.check_fit(pair, plan);
            plan_claim(pair, plan);
        });
        plan
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        let volumes = self.all.iter().map(|it| self.volumes.assess(&it.volume.0, &it.volume.1));
        let own = self.all.iter().filter(|it| !self.moved_on.contains(&it.volume.0));
        volumes.chain(own.map(|it| self.claims.assess(&it.claim.0))).collect()
    }

    pub(crate) fn claim_results(&self, changes: &Changes) -> Vec<ClaimResult> {
        self.staying().map(|it| self.claims.result(&it.claim.0, &it.claim.1, changes)).collect()
    }

    pub(crate) fn volume_summaries(&self, changes: &Changes) -> Vec<VolumeSummary> {
        self.all
            .iter()
            .map(|it| self.volumes.summary(&it.volume.0, &it.volume.1, changes))
            .collect()
    }

    fn going(&self) -> impl Iterator<Item = &Pair> {
        self.all.iter().filter(|pair| pair.goes())
    }

    fn staying(&self) -> impl Iterator<Item = &Pair> {
        self.all.iter().filter(|pair| !pair.goes())
    }

    /// By the policy that the volume has when its claim is deleted.
    fn erases_data(&self, Pair { volume: (key, _), claim, .. }: &Pair) -> bool {
        !claim.1.context.volume_is_protected
            && self.volumes.existing.get(key).is_some_and(Volume::erases_data)
    }

    fn warn_of_claims_left(&self, plan: &mut Plan) {
        let wanted: HashSet<&Key> = self.staying().map(|it| &it.claim.0).collect();
        for Pair { entry, volume: (volume, _), claim: (claim, _) } in self.going() {
            if self.moved_on.contains(volume) && !wanted.contains(claim) {
                plan.warn(format!(
                    "The claim {claim} stays: its volume is not that of entry {entry}."
                ));
            }
        }
    }

    /// An entry that goes must not erase the storage of one that stays, as after a renaming.
    fn guard_shared_storage(&self, plan: &mut Plan) {
        let erased: HashMap<String, &Pair> = (self.going().filter(|pair| self.erases_data(pair)))
            .filter_map(|it| {
                Some((VolumeSettings::of(self.volumes.existing.get(&it.volume.0)?).location()?, it))
            })
            .collect();
        for Pair { entry, volume, .. } in self.staying().filter(|_| !erased.is_empty()) {
            let location = self.volumes.foreseen(&volume.0, &volume.1).location();
            if let Some((location, going)) = location.and_then(|it| erased.get_key_value(&it)) {
                plan.refuse(format!(
                    "volumes.{}: Deleting it would erase {location}, which entry {entry} uses too. \
                     Give it reclaim_policy: Retain.",
                    going.entry,
                ));
            }
        }
    }

    /// A volume that waits for a claim elsewhere may hold that namespace's data.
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

    /// The controller binds a reserved volume unchecked, and the claim would get less than it asks.
    fn check_fit(&self, Pair { volume, claim: (key, options), .. }: &Pair, plan: &mut Plan) {
        if !self.claims.is_to_create(key, options) && !options.context.replaces_namesake {
            return;
        }
        let manifest = without_nulls(self.volumes.foreseen(&volume.0, &volume.1).manifest());
        let Ok(foreseen) = serde_json::from_value::<Volume>(manifest) else { return };
        // The module cannot give a volume an attributes class, and the controller compares no class.
        let asked = ClaimSettings {
            storage_class: None,
            volume_attributes_class: None,
            ..options.settings.clone()
        };
        // A volume without a size is refused already.
        if let Some(misfit) = claim::misfit(&asked, &foreseen).filter(|_| foreseen.size().is_some())
        {
            plan.refuse(format!(
                "Cannot create claim {key} on volume {}: {misfit}. Make the two agree.",
                volume.0
            ));
        }
    }
}

/// Plans a stage, with the entry's key before each objection.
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

/// Tells each pair what the others do to its claim. Returns the volumes of the entries that go and
/// whose claim's name belongs to another volume by now.
fn relate(all: &mut [Pair], stored: &Objects<Claim>) -> HashSet<Key> {
    let (mut moved_on, mut deleted) = (HashSet::new(), HashSet::new());
    for pair in all.iter_mut().filter(|pair| pair.goes()) {
        let Some(claim) = stored.get(&pair.claim.0) else { continue };
        if claim::volume_key(claim).is_some_and(|its| its != pair.volume.0) {
            moved_on.insert(pair.volume.0.clone());
        } else {
            pair.volume.1.follows_its_claim = true;
            deleted.insert(pair.claim.0.clone());
        }
    }
    for Pair { claim: (key, options), .. } in all.iter_mut().filter(|pair| !pair.goes()) {
        options.context.replaces_namesake = deleted.contains(key);
    }
    moved_on
}

fn fit(claim: &mut ClaimSettings, volume: VolumeSettings) {
    claim.size = claim.size.take().or(volume.size);
    claim.access_modes = claim.access_modes.take().or(volume.access_modes);
    claim.storage_class = claim.storage_class.take().or(volume.storage_class);
    claim.volume_mode = claim.volume_mode.or(volume.volume_mode);
}
