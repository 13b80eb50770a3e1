//! `pvc_copy`: one claim's files are copied to another.
//!
//! A pod mounts only claims of its own namespace. So across namespaces, a new volume is filled
//! beside the source and then given away: to the destination if that is new, and otherwise to a
//! scratch claim from which it is copied once more.

use std::collections::BTreeSet;

use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Object, Typed},
    json::from_api,
    manage::ObjectSettings,
    values::AccessMode,
};
use slipway_module::{Change, fields::Settings};

use super::manifest;
use crate::{
    claim::{Claim, ClaimOptions, ClaimSettings, capacity, is_bound},
    class::{self, Layout, OnDelete},
    transfer::{
        Goal, TransferOptions,
        design::{Designer, NewVolume, namespaces_of, require_files},
        marks::{CopyMark, TRANSFER, WAS_EMPTY},
        record::{Report, Stage, change},
        stages::{Copying, Incoming, Source, Survey, Swap, Work},
        users::Workload,
    },
};

pub(crate) struct ClaimCopy<'a> {
    pub(crate) source: &'a Key,
    pub(crate) destination: &'a Key,
    /// The destination's options, with the source's settings as defaults if it is new.
    pub(crate) wanted: &'a ClaimOptions,
    pub(crate) overwrite: bool,
    pub(crate) allow_in_use: bool,
    pub(crate) options: &'a TransferOptions,
}

impl Goal for ClaimCopy<'_> {
    fn namespaces(&self) -> BTreeSet<String> {
        namespaces_of([self.source, self.destination])
    }

    fn options(&self) -> &TransferOptions {
        self.options
    }

    fn design(&self, designer: &mut Designer<'_>) -> Result<(), String> {
        let (scene, from) = (designer.scene, self.source);
        let destination = scene.claims.get(self.destination);
        let Some(source) = scene.claims.get(from).filter(|it| is_bound(it)) else {
            let why = format!("claim {from} does not exist, or has no volume yet");
            designer.needs_before(&why, self.report(self.destination, designer));
            return Ok(());
        };
        if source.is_terminating() {
            return Err(format!(
                "claim {from} is being deleted, so no new pod can mount it. Take it back first, \
                 with pvc and recover: true"
            ));
        }
        [source].into_iter().chain(destination).try_for_each(require_files)?;
        if self.allow_in_use && !scene.can_mount_while_in_use(&[from]) {
            return Err(format!(
                "claim {from} admits no second pod. Set stop_workloads in place of allow_in_use"
            ));
        }
        if from.namespace == self.destination.namespace {
            self.copy_directly(designer);
            return Ok(());
        }
        designer.require_volumes()?;
        if self.creates_destination(destination) {
            self.copy_and_give_away(designer);
            return Ok(());
        }
        self.copy_twice(source, designer)
    }
}

impl ClaimCopy<'_> {
    pub(crate) fn is_done(&self, destination: Option<&Claim>) -> bool {
        let mark = destination.filter(|it| !it.is_terminating()).and_then(CopyMark::of);
        !self.overwrite && mark.is_some_and(|mark| mark.source == self.source.to_string())
    }

    /// If not, the claim must be created before the transfer starts.
    pub(crate) fn creates_destination(&self, existing: Option<&Claim>) -> bool {
        let ClaimSettings { volume_name, selector, .. } = &self.wanted.settings;
        let takes_any_volume = volume_name.is_none() && selector.is_none();
        existing.is_none()
            && self.source.namespace != self.destination.namespace
            && takes_any_volume
    }

    fn copy_directly(&self, designer: &mut Designer<'_>) {
        let mut workloads = self.users_of_source(designer);
        for workload in designer.users_to_stop(&[self.destination], "") {
            if !workloads.iter().any(|it| it.is(&workload)) {
                workloads.push(workload);
            }
        }
        designer.need_mover(&[self.source, self.destination]);
        let copy = Copying { overwrite: self.overwrite, ..self.copying_to(self.destination) };
        add_copy(copy, &workloads, designer);
        designer.add(self.marking(self.destination, designer));
        designer.add_starts(&workloads);
        designer.add_waits(workloads);
    }

    fn copy_and_give_away(&self, designer: &mut Designer<'_>) {
        let (key, settings) = (self.destination, self.wanted.settings.for_creation());
        let new = NewVolume {
            heir: key,
            beside: self.source,
            settings: settings.clone(),
            may_reuse: true,
        };
        let scratch = designer.add_scratch(new, true);
        let workloads = self.users_of_source(designer);
        designer.need_mover(&[self.source]);
        add_copy(self.copying_to(&scratch), &workloads, designer);
        designer.add(self.marking(&scratch, designer));
        designer.add_starts(&workloads);

        let manifest = manifest(&settings, self.wanted);
        designer.try_creation(Claim::KIND, key, manifest.clone());
        let mut swap = Swap::new(key, Incoming::From(scratch), manifest);
        swap.policy = self.wanted.reclaim_policy.map(Into::into);
        let change = Change::creation(key.subject::<Claim>(), settings.view());
        let sentence = format!("Give the new volume to claim {key}.");
        designer.add(Stage::reported(Work::Swap(swap.into()), change, sentence));
        designer.add_waits(workloads);
    }

    fn copy_twice(&self, source: &Claim, designer: &mut Designer<'_>) -> Result<(), String> {
        let (key, settings) = (self.destination, self.in_between(source, designer)?);
        let new = NewVolume {
            heir: key,
            beside: self.source,
            settings: settings.clone(),
            may_reuse: true,
        };
        let outgoing = designer.add_scratch(new, false);
        let incoming = Key { name: outgoing.name.clone(), ..key.clone() };
        let (of_source, of_destination) =
            (self.users_of_source(designer), designer.users_to_stop(&[key], ""));
        designer.need_mover(&[self.source]);
        designer.need_mover(&[key]);

        let first = self.copying_to(&outgoing);
        let can_look_first =
            [self.source, key].map(|it| designer.scene.can_mount_while_in_use(&[it]));
        if can_look_first[0] {
            designer.add_unreported(Work::Survey(first.survey()));
        }
        if can_look_first[1] {
            let (destination, overwrite) = (Some(key.clone()), self.overwrite);
            designer.add_unreported(Work::Survey(Survey {
                destination,
                overwrite,
                ..Survey::default()
            }));
        }
        designer.add_stops(&of_source);
        if !can_look_first[0] {
            designer.add_unreported(Work::Survey(first.survey()));
        }
        designer.add_unreported(Work::Copy(first));
        designer.add_starts(&of_source);

        let mut manifest = settings.manifest();
        manifest["metadata"]["labels"] = json!({TRANSFER: designer.scene.id});
        designer.try_creation(Claim::KIND, &incoming, manifest.clone());
        let mut swap = Swap::new(&incoming, Incoming::From(outgoing), manifest);
        swap.marks.insert(WAS_EMPTY.to_owned(), "true".to_owned());
        designer.add_unreported(Work::Swap(swap.into()));

        let second = Copying::new(Source::Claim(incoming.clone()), key);
        designer.add_stops(&of_destination);
        designer.add_unreported(Work::Copy(Copying { overwrite: self.overwrite, ..second }));
        designer.add(self.marking(key, designer));
        designer.add_starts(&of_destination);
        designer.add_unreported(Work::Discard(incoming));
        designer.add_waits([of_source, of_destination].concat());
        Ok(())
    }

    /// The settings of the volume that carries the files from one namespace to the other.
    fn in_between(&self, source: &Claim, designer: &Designer<'_>) -> Result<ClaimSettings, String> {
        let scene = designer.scene;
        let of_destination = scene.claims.get(self.destination).and_then(|it| scene.class_of(it));
        let default =
            class::assigned(&scene.classes).and_then(|it| scene.classes.get(&Key::global(&it)));
        let classes = [scene.class_of(source), of_destination, default].into_iter().flatten();
        let class =
            classes.filter(|class| class::provisioner(class).is_some()).min_by_key(|class| {
                // An NFS provisioner would keep a directory for each run.
                Layout::of_class(class, &scene.classes)
                    .is_some_and(|it| it.on_delete != OnDelete::Delete)
            });
        let class = class.ok_or(
            "between namespaces, the files travel in a new volume, and neither the claims' classes \
             nor the default class can make one. Copy within the namespace, and then move the copy \
             with pvc and moved_from",
        )?;
        Ok(ClaimSettings {
            size: capacity(source),
            access_modes: Some([AccessMode::ReadWriteOnce].into()),
            storage_class: from_api(Some(&class.name())),
            ..ClaimSettings::default()
        })
    }

    fn users_of_source(&self, designer: &mut Designer<'_>) -> Vec<Workload> {
        if self.allow_in_use {
            return Vec::new();
        }
        designer
            .users_to_stop(&[self.source], ", or set allow_in_use to copy files that may change")
    }

    fn copying_to(&self, claim: &Key) -> Copying {
        let copy = Copying::new(Source::Claim(self.source.clone()), claim);
        Copying { allow_in_use: self.allow_in_use, ..copy }
    }

    fn marking(&self, claim: &Key, designer: &Designer<'_>) -> Stage {
        let work = Work::Mark { claim: claim.clone(), source: self.source.clone() };
        Stage { work, report: Some(self.report(claim, designer)) }
    }

    fn report(&self, claim: &Key, designer: &Designer<'_>) -> Report {
        let (source, destination) = (self.source, self.destination);
        let holds_files = designer.scene.claims.get(destination).is_some() && self.overwrite;
        let before = json!(holds_files.then_some("its own"));
        let after = json!(source.subject::<Claim>());
        let change = change(claim.subject::<Claim>(), "files", before, after);
        let erasing = if holds_files { " All of its other files are removed." } else { "" };
        let sentence =
            format!("Copy the files of claim {source} to claim {claim}, and verify them.{erasing}");
        Report { change, sentence }
    }
}

/// The workloads keep running during the survey, if the claims allow that.
fn add_copy(copy: Copying, workloads: &[Workload], designer: &mut Designer<'_>) {
    let survey = copy.survey();
    if designer.scene.can_mount_while_in_use(&survey.claims()) {
        designer.add_unreported(Work::Survey(survey));
        designer.add_stops(workloads);
    } else {
        designer.add_stops(workloads);
        designer.add_unreported(Work::Survey(survey));
    }
    designer.add_unreported(Work::Copy(copy));
}
