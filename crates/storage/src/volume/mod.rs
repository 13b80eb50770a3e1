//! PersistentVolumes.

mod plan;
mod settings;
mod source;
mod stored;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim as Claim;
use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::{self, Metadata, ObjectSettings, Plan},
};
use slipway_module::{Failure, State, Verdict, fields::Settings};

pub(crate) use self::{
    plan::{policy_change, protection},
    settings::{ClaimReference, ReclaimPolicy, VolumeSettings},
    stored::{LEGACY_CLASS_ANNOTATION, Ownership, REPLACED_BY, Volume},
    summary::{VolumeInfo, VolumeSummary},
};

/// The task's options for one volume.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct VolumeOptions {
    /// Whether the volume should exist. A Bound volume is never deleted. If `claim` is given, a
    /// volume that belongs to a different claim is not deleted either.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: VolumeSettings,
    /// Make a Released volume available to `claim`, with the data that its previous claim left on
    /// it.
    #[serde(default)]
    pub(crate) rebind: bool,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
    /// Whether an earlier step of the same plan deletes the volume's claim.
    #[serde(skip)]
    pub(crate) claim_is_deleted_first: bool,
}

impl VolumeOptions {
    /// Whether the plan depends on knowing if the volume's claim is being deleted.
    fn depends_on_release(&self, volume: &Volume) -> bool {
        let starts_erasing = self.settings.erases_data() && !volume.erases_data();
        self.rebind || self.state == State::Absent || volume.is_terminating() || starts_erasing
    }
}

/// The observed volumes, and the related objects needed to plan changes.
#[derive(Debug, Default)]
pub(crate) struct Volumes {
    pub(crate) existing: Objects<Volume>,
    /// The claims of the Bound volumes for which `depends_on_release` is true.
    claims: Objects<Claim>,
    /// For each new CSI volume with a duplicate handle, the existing or new volume that has the
    /// same one.
    duplicates: HashMap<Key, Duplicate>,
    /// The namespace for a `claim` that does not set one.
    namespace: String,
}

impl Volumes {
    pub(crate) fn read<'a>(
        reader: &Reader,
        wanted: impl Iterator<Item = (&'a Key, &'a VolumeOptions)> + Clone,
    ) -> Result<Self, Failure> {
        let existing: Objects<Volume> = reader.get_all(wanted.clone().map(|(key, _)| key))?;
        let bound_claims: Vec<Key> = (wanted.clone())
            .filter_map(|(key, options)| {
                existing.get(key).filter(|it| options.depends_on_release(it))
            })
            .filter_map(|volume| match volume.ownership() {
                Ownership::Bound(claim) => Some(claim),
                _ => None,
            })
            .collect();
        Ok(Self {
            claims: reader.get_all(&bound_claims).if_permitted()?,
            duplicates: duplicate_handles(reader, &existing, wanted)?,
            namespace: reader.namespace().to_owned(),
            existing,
        })
    }

    pub(crate) fn plan(&self, key: &Key, options: &VolumeOptions, plan: &mut Plan) {
        let planner = plan::Planner { key, options, wanted: self.wanted(options), volumes: self };
        match planner.step(self.existing.get(key), plan) {
            Ok(step) => plan.extend(step),
            Err(refusal) => plan.refuse(refusal),
        }
    }

    pub(crate) fn assess(&self, key: &Key, options: &VolumeOptions) -> Verdict {
        let Some(volume) = self.existing.get(key).filter(|_| options.state == State::Present)
        else {
            return manage::gone(self.existing.get(key));
        };
        match (volume.ownership(), volume.phase()) {
            (Ownership::Released(claim), phase) if volume.erases_data() => {
                Verdict::DoneWithWarning(format!(
                    "The volume {key} is {phase}: its claim {claim} was deleted, and its reclaim \
                     policy erases the data. Set reclaim_policy: Retain to keep what is left."
                ))
            }
            (Ownership::Released(claim), phase) => Verdict::DoneWithWarning(format!(
                "The volume {key} is {phase}: it holds the data of the deleted claim {claim}, and \
                 no claim can bind to it until you set claim and rebind."
            )),
            (_, "Available" | "Bound") => Verdict::Done,
            (_, phase) => Verdict::Pending(format!(
                "The volume {key} is {phase}: the controller has not made it Available yet."
            )),
        }
    }

    /// The volume's settings after the task's steps are applied.
    pub(crate) fn predicted(&self, key: &Key, options: &VolumeOptions) -> VolumeSettings {
        match self.existing.get(key).filter(|volume| !volume.is_terminating()) {
            Some(volume) => VolumeSettings::of(volume).updated(&self.wanted(options)),
            None => self.wanted(options).for_creation().with_server_defaults(),
        }
    }

    /// The task's settings, with the namespace of its `claim` filled in.
    fn wanted(&self, options: &VolumeOptions) -> VolumeSettings {
        let mut settings = options.settings.clone();
        if let Some(claim) = &mut settings.claim {
            claim.default_to(&self.namespace);
        }
        settings
    }
}

#[derive(Debug)]
enum Duplicate {
    OfExisting(Key),
    OfNew(Key),
}

fn duplicate_handles<'a>(
    reader: &Reader,
    existing: &Objects<Volume>,
    wanted: impl Iterator<Item = (&'a Key, &'a VolumeOptions)>,
) -> Result<HashMap<Key, Duplicate>, Failure> {
    let (mut new, mut to_delete) = (Vec::new(), HashMap::new());
    for (key, options) in wanted {
        match options.state {
            State::Present if existing.get(key).is_none() => {
                new.extend(options.settings.handle().map(|handle| (key, handle)));
            }
            State::Present => {}
            State::Absent => to_delete.extend([(key, options.settings.reclaim_policy)]),
        }
    }
    if new.is_empty() {
        return Ok(HashMap::new());
    }
    let all: Objects<Volume> = reader.list(Filter::default()).if_permitted()?;
    // A volume that is being deleted conflicts only if its deletion erases the disk.
    let conflicting = all.iter().filter(|volume| match to_delete.get(&volume.key()) {
        Some(policy) => volume.erases_data() && *policy != Some(ReclaimPolicy::Retain),
        None => volume.erases_data() || !volume.is_terminating(),
    });
    let mut owners: HashMap<(&str, &str), Key> = conflicting
        .filter_map(|it| {
            it.spec.csi.as_ref().map(|csi| ((&*csi.driver, &*csi.volume_handle), it.key()))
        })
        .collect();
    let duplicates = new.into_iter().filter_map(|(key, handle)| {
        let owner = owners.entry(handle).or_insert_with(|| key.clone());
        let of = if all.get(owner).is_some() { Duplicate::OfExisting } else { Duplicate::OfNew };
        (owner != key).then(|| (key.clone(), of(owner.clone())))
    });
    Ok(duplicates.collect())
}
