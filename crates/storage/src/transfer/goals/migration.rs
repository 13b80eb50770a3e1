//! `migrate` and `restore`: a claim gets a new volume, and keeps its name.

use std::collections::BTreeSet;

use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Object},
    manage::ObjectSettings,
    values::Size,
};
use slipway_module::{
    Change, NOT_YET_KNOWN,
    fields::{Difference, Settings},
};

use crate::{
    claim::{Claim, ClaimOptions, ClaimSettings, capacity, volume_key},
    transfer::{
        Goal, TransferOptions,
        design::{Designer, NewVolume, namespaces_of, require_files},
        record::{Stage, change},
        stages::{Copying, Incoming, Source, Survey, Swap, Work},
    },
};

pub(crate) struct Migration<'a> {
    /// It is bound.
    pub(crate) claim: &'a Claim,
    pub(crate) wanted: &'a ClaimOptions,
    /// Whether the new volume is made from the task's `data_source`, and not filled by a copy.
    pub(crate) is_restore: bool,
    pub(crate) options: &'a TransferOptions,
}

impl Goal for Migration<'_> {
    fn namespaces(&self) -> BTreeSet<String> {
        namespaces_of([&self.claim.key()])
    }

    fn options(&self) -> &TransferOptions {
        self.options
    }

    fn design(&self, designer: &mut Designer<'_>) -> Result<(), String> {
        design_all(std::slice::from_ref(self), None, designer)
    }
}

/// The workloads stop once for all the claims. `last` runs before they start again.
pub(super) fn design_all(
    migrations: &[Migration<'_>],
    last: Option<Stage>,
    designer: &mut Designer<'_>,
) -> Result<(), String> {
    let keys: Vec<Key> = migrations.iter().map(|it| it.claim.key()).collect();
    let keys: Vec<&Key> = keys.iter().collect();
    let workloads = designer.users_to_stop(&keys, "");
    // A ReadWriteOncePod claim can be looked at only once its pod is gone.
    let stops_first = (migrations.iter().zip(&keys))
        .any(|(it, key)| !it.is_restore && !designer.scene.can_mount_while_in_use(&[key]));
    if stops_first {
        designer.add_stops(&workloads);
    }
    let scratch_claims: Vec<Key> =
        migrations.iter().map(|it| it.add_new_volume(designer)).collect::<Result<_, _>>()?;
    if !stops_first {
        designer.add_stops(&workloads);
    }
    for (migration, scratch) in migrations.iter().zip(&scratch_claims) {
        if !migration.is_restore {
            designer.add(copying(Source::Claim(migration.claim.key()), scratch));
        }
    }
    for (migration, scratch) in migrations.iter().zip(scratch_claims) {
        designer.add(migration.swap(scratch));
    }
    if let Some(stage) = last {
        designer.add(stage);
    }
    designer.add_starts(&workloads);
    designer.add_waits(workloads);
    Ok(())
}

pub(super) fn copying(source: Source, scratch: &Key) -> Stage {
    let origin = source.subject();
    let sentence = format!("Copy the files of {origin} to the new volume, and verify them.");
    let change = change(scratch.subject::<Claim>(), "files", json!(null), json!(origin));
    Stage::reported(Work::Copy(Copying::new(source, scratch)), change, sentence)
}

impl Migration<'_> {
    /// The claim's settings afterwards, without a volume that the task does not name.
    pub(crate) fn settings(&self) -> ClaimSettings {
        let (current, wanted) =
            (ClaimSettings::of(self.claim), self.wanted.settings_for(self.claim));
        let mut new = current.updated(&wanted);
        new.volume_name = wanted.volume_name;
        if new.storage_class != current.storage_class {
            // It belongs to the old class's driver.
            new.volume_attributes_class = wanted.volume_attributes_class;
        }
        new
    }

    /// Adds the stages that make and check the new volume, and returns its scratch claim.
    fn add_new_volume(&self, designer: &mut Designer<'_>) -> Result<Key, String> {
        let (key, current, new) =
            (self.claim.key(), ClaimSettings::of(self.claim), self.settings());
        designer.require_volumes()?;
        designer.require_deletable(self.claim);
        if let Some(volume) =
            new.volume_name.as_ref().filter(|_| new.volume_name == current.volume_name)
        {
            return Err(format!(
                "volume_name is {volume}, the volume that would be replaced. Name the new volume, \
                 or omit the option"
            ));
        }
        if new.volume_mode != current.volume_mode {
            return Err(
                "files cannot be turned into a block device, or back. Omit volume_mode".into()
            );
        }
        let changes = current.changes(&new);
        if !self.is_restore {
            require_files(self.claim)?;
            if changes.data_source.is_some() {
                return Err("its data_source differs. Set restore: true to replace the data, or \
                            omit data_source"
                    .to_owned());
            }
        }
        designer.need_mover(&[&key]);
        let source = Source::Claim(key.clone());
        if !self.is_restore && new.size < capacity(self.claim) {
            let most_bytes = new.size.as_ref().map(Size::bytes);
            if let Some(bytes) =
                most_bytes.filter(|_| !designer.scene.can_mount_while_in_use(&[&key]))
            {
                designer.require_fit(&key, bytes);
            }
            let survey = Survey { source: Some(source.clone()), most_bytes, ..Survey::default() };
            designer.add_unreported(Work::Survey(survey));
        }
        // The source may have changed since an earlier attempt: a snapshot can be taken again.
        let may_reuse = !self.is_restore;
        let settings = ClaimSettings {
            selector: self.wanted.settings.selector.clone(),
            data_source: changes.data_source,
            ..new
        };
        let new = NewVolume { heir: &key, beside: &key, settings, may_reuse };
        let scratch = designer.add_scratch(new, true);
        designer.add_unreported(if self.is_restore {
            Work::Bind { claim: scratch.clone(), heir: key }
        } else {
            Work::Survey(Copying::new(source, &scratch).survey())
        });
        Ok(scratch)
    }

    fn swap(&self, scratch: Key) -> Stage {
        let (key, new) = (self.claim.key(), self.settings());
        let mut swap = Swap::new(&key, Incoming::From(scratch), new.manifest());
        swap.replaces = Some(self.claim.uid().to_owned());
        swap.policy = self.wanted.reclaim_policy.map(Into::into);
        swapping(self.claim, &new, swap)
    }
}

/// The stage that replaces a claim with one that has the settings `new`.
pub(super) fn swapping(old: &Claim, new: &ClaimSettings, swap: Swap) -> Stage {
    let (current, subject) = (ClaimSettings::of(old), old.subject());
    let mut differences = current.differences(new);
    if new.volume_name.is_none() {
        let former = json!(current.volume_name);
        differences.push(Difference::in_place("volume_name", former, NOT_YET_KNOWN.into()));
    }
    let volume =
        new.volume_name.as_ref().map_or("the new volume".into(), |it| format!("volume {it}"));
    let kept = volume_key(old).map(|former| format!(", and keep its former volume, {former}"));
    let sentence = format!("Give {volume} to {subject}{}.", kept.unwrap_or_default());
    Stage::reported(Work::Swap(swap.into()), Change::update(subject, &differences), sentence)
}
