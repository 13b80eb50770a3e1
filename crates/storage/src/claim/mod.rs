//! PersistentVolumeClaims.

mod binding;
mod creation;
mod data_source;
mod deletion;
mod growth;
mod offers;
mod plan;
mod readiness;
mod reclaim;
mod settings;
mod stored;
mod summary;
mod surroundings;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Reader},
    manage::{Metadata, Plan},
};
use slipway_module::{Failure, State, Verdict};

use crate::{class::ClassReclaimPolicy, volume::Volume};

pub(crate) use self::{
    offers::misfit,
    readiness::readiness,
    settings::ClaimSettings,
    stored::{Claim, is_bound, volume_key},
    summary::{ClaimResult, ClaimSummary},
    surroundings::{Needs, Surroundings},
};

/// What a task asks of one claim.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct ClaimOptions {
    /// Whether the claim should exist. Deleting a claim also deletes its data if the volume's
    /// reclaim policy is `Delete`; the module warns when that is so.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: ClaimSettings,
    /// Leave a claim alone that is already larger than `size`, such as one that an autoscaler has
    /// grown.
    #[serde(default)]
    pub(crate) size_is_minimum: bool,
    /// What happens to the data when the claim is deleted. This is a field of the claim's volume,
    /// so it takes the right to patch volumes.
    ///
    /// `Retain` is set before anything else, also with `state: absent`, and even if the rest of the
    /// task is then refused.
    pub(crate) reclaim_policy: Option<ClassReclaimPolicy>,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
    /// With `state: absent`, delete the claim even though pods use it or a controller will start
    /// one that does. They are left alone, and the claim goes when the last pod does.
    ///
    /// Where the account may not check, trust that the class can fill a volume from `data_source`,
    /// or that a volume made by hand can grow.
    #[serde(default)]
    pub(crate) force: bool,
    #[serde(skip)]
    pub(crate) context: Context,
}

/// What a module that plans more than the claim knows of its other steps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    /// Whether an earlier step sees to the claim's volume.
    pub(crate) volume_is_planned: bool,
    /// Whether that step gives it the reclaim policy `Retain`.
    pub(crate) volume_is_protected: bool,
    /// Whether an earlier step deletes the claim that has this name now.
    pub(crate) replaces_namesake: bool,
    /// A Deployment that no longer uses the claim, or will not once the earlier steps are taken.
    pub(crate) vacated_by: Option<String>,
}

/// Some claims as they are, with what it takes to plan for them and to explain them.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    pub(crate) existing: Objects<Claim>,
    around: Surroundings,
    /// Whether the task waits for its claims, and so wants to know what keeps them from binding.
    must_bind: bool,
}

impl Claims {
    /// Reads nothing but the claims themselves if they are bound and as wanted.
    pub(crate) fn read<'a>(
        reader: &Reader,
        wanted: impl Iterator<Item = (&'a Key, &'a ClaimOptions)> + Clone,
        must_bind: bool,
    ) -> Result<Self, Failure> {
        let existing: Objects<Claim> = reader.get_all(wanted.clone().map(|(key, _)| key))?;
        let mut needs = Needs::default();
        for (key, options) in wanted {
            plan::note_needs(key, existing.get(key), options, must_bind, &mut needs);
        }
        let around = Surroundings::read(reader, needs)?;
        Ok(Self { existing, around, must_bind })
    }

    pub(crate) fn plan(&self, key: &Key, options: &ClaimOptions, plan: &mut Plan) {
        let planner =
            plan::Planner { key, options, around: &self.around, must_bind: self.must_bind };
        if let Err(refusal) = planner.plan(self.existing.get(key), plan) {
            plan.refuse(refusal);
        }
    }

    pub(crate) fn assess(&self, key: &Key) -> Verdict {
        self.existing.get(key).map_or(Verdict::Done, |claim| readiness(claim, &self.around))
    }

    /// The claim's volume, if the plan had reason to read it.
    pub(crate) fn volume_of(&self, key: &Key) -> Option<&Volume> {
        self.around.volume_of(self.existing.get(key)?)
    }

    /// Whether the plan would create the claim, and so needs its namespace.
    pub(crate) fn is_to_create(&self, key: &Key, options: &ClaimOptions) -> bool {
        options.state == State::Present && self.existing.get(key).is_none_or(Object::is_terminating)
    }
}
