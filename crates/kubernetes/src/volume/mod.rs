//! PersistentVolumes.

mod plan;
mod settings;
mod source;
#[cfg(test)]
mod tests;

use k8s_openapi::api::core::v1::PersistentVolume;
use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, State, Verdict};

pub(crate) use self::settings::{ClaimReference, ReclaimPolicy, VolumeSettings};
use crate::{
    claim::Claim,
    client::{IfPermitted, Key, Object, Objects, Reader},
    manage::{self, Metadata, Plan},
};

pub(crate) type Volume = PersistentVolume;

/// What a task asks of one volume.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct VolumeOptions {
    /// Whether the volume should exist. A Bound volume is never deleted.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: VolumeSettings,
    /// Free a Released volume for `claim`, with the data that its last claim left on it.
    #[serde(default)]
    pub(crate) rebind: bool,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
}

impl VolumeOptions {
    /// Whether the task can only go on once the volume's claim has gone.
    fn awaits_release(&self, volume: &Volume) -> bool {
        self.rebind || self.state == State::Absent || volume.is_terminating()
    }
}

/// Whose a volume is. This goes by its reference to a claim, which the phase lags behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Tenure {
    Free,
    Reserved(Key),
    Bound(Key),
    /// Its claim is gone, and the data is still there.
    Released(Key),
}

impl Tenure {
    pub(crate) fn of(volume: &Volume) -> Self {
        let Some(claim) = volume.spec.as_ref().and_then(|spec| spec.claim_ref.as_ref()) else {
            return Self::Free;
        };
        let key = Key {
            namespace: claim.namespace.clone(),
            name: claim.name.clone().unwrap_or_default(),
        };
        match (claim.uid.as_deref(), phase(volume)) {
            (None | Some(""), _) => Self::Reserved(key),
            (_, "Released" | "Failed") => Self::Released(key),
            _ => Self::Bound(key),
        }
    }
}

pub(crate) fn phase(volume: &Volume) -> &str {
    volume.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or("Pending")
}

/// Some volumes as they are.
#[derive(Debug, Default)]
pub(crate) struct Volumes {
    pub(crate) existing: Objects<Volume>,
    /// The claims of the Bound volumes that are to be deleted, rebound or made anew.
    claims: Objects<Claim>,
    /// Where a `claim` without a namespace is.
    namespace: String,
}

impl Volumes {
    pub(crate) fn read<'a>(
        reader: &Reader,
        wanted: impl Iterator<Item = (&'a Key, &'a VolumeOptions)> + Clone,
    ) -> Result<Self, Failure> {
        let existing: Objects<Volume> = reader.get_all(wanted.clone().map(|(key, _)| key))?;
        let tenants: Vec<Key> = wanted
            .filter_map(|(key, options)| existing.get(key).filter(|it| options.awaits_release(it)))
            .filter_map(|volume| match Tenure::of(volume) {
                Tenure::Bound(claim) => Some(claim),
                _ => None,
            })
            .collect();
        let claims = reader.get_all(&tenants).if_permitted()?;
        Ok(Self { existing, claims, namespace: reader.namespace().to_owned() })
    }

    /// The task's settings, with the namespace of its `claim` filled in.
    pub(crate) fn wanted(&self, options: &VolumeOptions) -> VolumeSettings {
        let mut settings = options.settings.clone();
        if let Some(claim) = &mut settings.claim {
            claim.default_to(&self.namespace);
        }
        settings
    }

    pub(crate) fn plan(&self, key: &Key, options: &VolumeOptions, plan: &mut Plan) {
        let planner =
            plan::Planner { key, options, wanted: self.wanted(options), claims: &self.claims };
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
        match (Tenure::of(volume), phase(volume)) {
            (Tenure::Released(claim), phase) => Verdict::DoneWithWarning(format!(
                "The {} is {phase}: it holds the data of the deleted claim {claim}, and no claim \
                 can bind to it until it is freed with claim and rebind.",
                volume.subject(),
            )),
            (_, "Available" | "Bound") => Verdict::Done,
            (_, phase) => Verdict::Pending(format!(
                "The volume {key} is {phase}: the controller has yet to make it Available."
            )),
        }
    }
}
