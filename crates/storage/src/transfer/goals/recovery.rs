//! `recover`: a claim takes back the data of a deleted claim of its name.

use std::collections::BTreeSet;

use slipway_kubernetes::{
    client::{Key, Object},
    json::from_api,
    manage::ObjectSettings,
};
use slipway_module::{Change, fields::Settings, text};

use super::{
    manifest,
    migration::{copying, swapping},
};
use crate::{
    claim::{Claim, ClaimOptions, ClaimSettings, FORMER_VOLUME, mismatch, volume_key},
    class::{Layout, OnDelete},
    transfer::{
        Goal, TransferOptions,
        design::{Designer, NewVolume, namespaces_of},
        marks::{MOVED_FROM, RECOVERED_FROM},
        record::Stage,
        scene::Scene,
        stages::{Copying, Incoming, Source, Survey, Swap, Work},
        users::Workload,
    },
    volume::{self, REPLACED_BY, Volume},
};

pub(super) struct Recovery<'a> {
    pub(super) key: &'a Key,
    pub(super) wanted: &'a ClaimOptions,
    pub(super) options: &'a TransferOptions,
}

impl Recovery<'_> {
    /// Whether the claim has what `volume_name` chose.
    pub(super) fn is_done(&self, claim: Option<&Claim>) -> bool {
        let staying = claim.filter(|claim| !claim.is_terminating());
        staying.zip(self.named_volume()).is_some_and(|(claim, name)| {
            self.names_archive_of(claim) || volume_key(claim) == Some(Key::global(name))
        })
    }

    /// A claim that a transfer has given its volume keeps it, unless the task names another.
    pub(super) fn keeps_its_volume(&self, claim: &Claim) -> bool {
        let marks = [RECOVERED_FROM, FORMER_VOLUME, MOVED_FROM];
        let is_marked = marks.iter().any(|mark| claim.annotation(mark).is_some());
        is_marked && !claim.is_terminating() && self.named_volume().is_none()
    }

    /// Whether `volume_name` chose what the claim was recovered from, and so need not be its volume.
    pub(super) fn names_archive_of(&self, claim: &Claim) -> bool {
        self.named_volume().is_some_and(|name| claim.annotation(RECOVERED_FROM) == Some(name))
    }

    fn named_volume(&self) -> Option<&str> {
        self.wanted.settings.volume_name.as_deref()
    }

    /// The volumes of earlier claims of this name, and that of a claim that is being deleted.
    fn left_behind<'a>(&self, scene: &'a Scene) -> Vec<&'a Volume> {
        let volumes = scene.volumes.iter().filter(|it| it.claim().as_ref() == Some(self.key));
        volumes.filter(|it| scene.claim_of(it).is_none() && !it.is_terminating()).collect()
    }

    fn chosen<'a>(&self, scene: &'a Scene) -> Result<Option<&'a Volume>, String> {
        let mut volumes = self.left_behind(scene);
        volumes.retain(|volume| match self.named_volume() {
            Some(name) => volume.name() == name,
            None => volume.annotation(REPLACED_BY).is_none(),
        });
        match volumes[..] {
            [] | [_] => Ok(volumes.pop()),
            _ => Err(format!(
                "earlier claims of that name left {}. Choose one with volume_name",
                text::named("volume", volumes.into_iter().map(with_age)),
            )),
        }
    }

    fn take_volume(&self, volume: &Volume, designer: &mut Designer<'_>) -> Result<(), String> {
        let of_volume = ClaimSettings {
            size: volume.size().cloned(),
            access_modes: Some(volume.spec.access_modes.clone()),
            storage_class: from_api(Some(&volume.class_name())),
            volume_name: from_api(Some(&volume.name())),
            volume_mode: Some(volume.spec.volume_mode),
            volume_attributes_class: from_api(Some(&volume.spec.volume_attributes_class_name)),
            ..ClaimSettings::default()
        };
        let settings = of_volume.updated(&self.wanted.settings);
        if let Some(mismatch) = mismatch(&settings, volume) {
            return Err(format!(
                "its data is in {}, and {mismatch}. Omit that option, and change it in a later task",
                volume.subject(),
            ));
        }
        let workloads = self.add_stops(designer);
        self.add_swap(Incoming::Volume(volume.name().to_owned()), &settings, designer);
        designer.add_starts(&workloads);
        designer.add_waits(workloads);
        Ok(())
    }

    /// Copies the directory to a new volume. The archive stays as it is.
    fn copy_archive(&self, settings: &ClaimSettings, designer: &mut Designer<'_>) {
        let (key, volume) = (self.key, self.named_volume().map(str::to_owned));
        if volume.is_none() {
            self.refuse_namesakes(designer);
        }
        designer.need_mover(&[key]);
        let new = NewVolume { heir: key, beside: key, settings: settings.clone(), may_reuse: true };
        let scratch = designer.add_scratch(new, true);
        let source = Source::Archive { volume };
        let alone = Survey { destination: Some(scratch.clone()), ..Survey::default() };
        designer.add_unreported(Work::Survey(alone));
        designer.add_unreported(Work::Survey(Copying::new(source.clone(), &scratch).survey()));
        designer.add(copying(source, &scratch));
        let workloads = self.add_stops(designer);
        self.add_swap(Incoming::From(scratch), settings, designer);
        designer.add_starts(&workloads);
        designer.add_waits(workloads);
    }

    /// The provisioner joins namespace and name with a dash, so `a/b-c` and `a-b/c` look alike.
    fn refuse_namesakes(&self, designer: &mut Designer<'_>) {
        let namespace = self.key.namespace.as_deref().unwrap_or_default();
        let joined = format!("{namespace}-{}", self.key.name);
        for (at, _) in joined.match_indices('-').filter(|(at, _)| *at != namespace.len()) {
            let (other, name) = (&joined[..at], &joined[at + 1..]);
            let why = format!(
                "its archive has the same name as that of a claim {other}/{name} would. Set \
                 volume_name to the name of the deleted claim's volume, with which the archive's name ends"
            );
            designer.require_absent(other, why);
        }
    }

    /// Without a claim, no pod of its workloads can be running.
    fn add_stops(&self, designer: &mut Designer<'_>) -> Vec<Workload> {
        let Some(claim) = designer.scene.claims.get(self.key) else { return Vec::new() };
        designer.require_deletable(claim);
        let workloads = designer.users_to_stop(&[self.key], "");
        let scene = designer.scene;
        let others =
            scene.deleted_claims_of(&workloads).into_iter().filter(|it| it.key() != *self.key);
        for (claim, volume) in others.filter_map(|it| Some((it, scene.volume_of(it)?))) {
            if volume.erases_data() {
                designer.objections().protect(volume::protection(volume, volume.subject()));
            }
            designer.objections().warn(format!(
                "The {} was deleted too, and goes when its pods stop. Its data is kept in {}. \
                 Recover that claim as well.",
                claim.subject(),
                volume.subject(),
            ));
        }
        designer.add_stops_regardless(&workloads);
        workloads
    }

    fn add_swap(&self, incoming: Incoming, settings: &ClaimSettings, designer: &mut Designer<'_>) {
        let (key, old) = (self.key, designer.scene.claims.get(self.key));
        let origin = settings.volume_name.as_deref().or(self.named_volume()).unwrap_or("archive");
        let mut swap = Swap::new(key, incoming, manifest(settings, self.wanted));
        swap.replaces = old.map(|claim| claim.uid().to_owned());
        swap.marks.insert(RECOVERED_FROM.to_owned(), origin.to_owned());
        swap.policy = self.wanted.reclaim_policy.map(Into::into);
        if let Some(old) = old.filter(|claim| !claim.is_terminating()) {
            return designer.add(swapping(old, settings, swap));
        }
        let change = Change::creation(key.subject::<Claim>(), settings.view());
        let sentence = format!("Create claim {key} with the data of the deleted one.");
        designer.add(Stage::reported(Work::Swap(swap.into()), change, sentence));
    }
}

impl Goal for Recovery<'_> {
    fn namespaces(&self) -> BTreeSet<String> {
        namespaces_of([self.key])
    }

    fn options(&self) -> &TransferOptions {
        self.options
    }

    fn design(&self, designer: &mut Designer<'_>) -> Result<(), String> {
        designer.require_volumes()?;
        let (scene, key) = (designer.scene, self.key);
        if scene.claims.get(key).is_some_and(|claim| self.keeps_its_volume(claim)) {
            let mut left = self.left_behind(scene);
            left.retain(|volume| volume.annotation(REPLACED_BY).is_none());
            if !left.is_empty() {
                designer.objections().warn(format!(
                    "The claim {key} keeps the volume that an earlier task gave it. To replace \
                     that with the Released {}, set volume_name.",
                    text::named("volume", left.into_iter().map(with_age)),
                ));
            }
            return Ok(());
        }
        let endangered = self.left_behind(scene).into_iter().filter(|it| it.erases_data());
        let is_wanted = |it: &&Volume| self.named_volume().is_none_or(|name| name == it.name());
        for volume in endangered.filter(is_wanted) {
            designer.objections().protect(volume::protection(volume, volume.subject()));
        }
        if let Some(volume) = self.chosen(scene)? {
            return self.take_volume(volume, designer);
        }
        let claim = scene.claims.get(key);
        let current = claim.map(ClaimSettings::of).unwrap_or_default();
        let mut settings =
            current.updated(&self.wanted.settings).for_creation().as_created(&scene.classes);
        settings.volume_name = None;
        let class =
            settings.storage_class.as_ref().and_then(|it| scene.classes.get(&Key::global(it)));
        let layout = class.and_then(|class| Layout::of_class(class, &scene.classes));
        if layout.is_some_and(|layout| layout.on_delete == OnDelete::Archive) {
            self.copy_archive(&settings, designer);
            return Ok(());
        }
        let former = self.left_behind(scene);
        let nothing = match (self.named_volume(), &former[..]) {
            (Some(name), _) => format!("volume {name} was not left by a claim of that name"),
            (None, []) => "no volume is left from a deleted claim of that name. If the data was \
                           archived on an NFS share, give that storage_class"
                .to_owned(),
            (None, _) => format!(
                "only {}, which a later volume replaced, is left. To go back to that, set volume_name",
                text::named("volume", former.into_iter().map(with_age)),
            ),
        };
        if claim.is_none() || self.named_volume().is_some() {
            return Err(format!("{nothing}. Or omit recover"));
        }
        designer.objections().warn(format!("Nothing was recovered for claim {key}: {nothing}."));
        Ok(())
    }
}

fn with_age(volume: &Volume) -> String {
    match &volume.metadata.creation_timestamp {
        Some(created) => format!("{} (created {})", volume.name(), created.0),
        None => volume.name().to_owned(),
    }
}
