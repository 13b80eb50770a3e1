//! PersistentVolumeClaims.

mod binding;
mod creation;
mod data_source;
mod deletion;
mod growth;
mod plan;
mod readiness;
mod reclaim;
mod related;
mod settings;
mod stored;
mod summary;
#[cfg(test)]
mod tests;
mod volume_index;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Reader},
    manage::{Metadata, Plan},
    readiness::ClaimReadiness,
};
use slipway_module::{Failure, State, Verdict};

use crate::{class::ClassReclaimPolicy, volume::Volume};

pub(crate) use self::{
    readiness::readiness,
    related::{RelatedObjects, RequiredReads},
    settings::ClaimSettings,
    stored::{
        Claim, FORMER_VOLUME, capacity, class_name, is_bound, is_usable, provisioner, volume_key,
    },
    summary::{ClaimInfo, ClaimResult},
    volume_index::mismatch,
};

/// How refusals name the way out. A module that has the option itself rewords this.
pub(crate) const MIGRATE_OPTION: &str = "pvc's migrate: true";

/// The task's options for one claim.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct ClaimOptions {
    /// Whether the claim should exist. If the volume's reclaim policy is `Delete`, deleting the
    /// claim also deletes its data, and the module warns about it.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: ClaimSettings,
    /// Treat `size` as a minimum, and do not resize a claim that is already larger, such as one
    /// that an autoscaler has expanded.
    #[serde(default)]
    pub(crate) size_is_minimum: bool,
    /// What happens to the data when the claim is deleted. This is a field of the claim's volume,
    /// so it requires permission to patch volumes.
    ///
    /// `Retain` is applied before any other change, even with `state: absent` and even if the rest
    /// of the task is refused.
    pub(crate) reclaim_policy: Option<ClassReclaimPolicy>,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
    /// With `state: absent`, delete the claim even if pods use it, or a controller will start a pod
    /// that does. The pods and controllers are not changed, and the claim stays Terminating until
    /// the last pod is gone.
    ///
    /// Also skip two checks if the account lacks permission to make them: that the class can
    /// populate a volume from `data_source`, and that a manually created volume can be expanded.
    #[serde(default)]
    pub(crate) force: bool,
    #[serde(skip)]
    pub(crate) context: Context,
}

/// What the other steps of the plan do, for modules that manage more than the claim.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    /// Whether an earlier step provides the claim's volume.
    pub(crate) volume_is_planned: bool,
    /// Whether that step sets the volume's reclaim policy to `Retain`.
    pub(crate) volume_is_protected: bool,
    /// Whether an earlier step deletes the existing claim of this name.
    pub(crate) replaces_existing: bool,
    /// A Deployment whose pods can be expected to release the claim: its template does not use the
    /// claim, or will not after the earlier steps.
    pub(crate) former_user: Option<String>,
}

/// The observed claims, and the related objects needed to plan changes and diagnose problems.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    pub(crate) existing: Objects<Claim>,
    related: RelatedObjects,
    /// Whether the task waits for its claims to bind, and so needs to know what prevents binding.
    must_bind: bool,
}

impl Claims {
    /// If the claims are bound and already match the task, nothing else is read.
    pub(crate) fn read<'a>(
        reader: &Reader,
        wanted: impl Iterator<Item = (&'a Key, &'a ClaimOptions)> + Clone,
        must_bind: bool,
    ) -> Result<Self, Failure> {
        let existing: Objects<Claim> = reader.get_all(wanted.clone().map(|(key, _)| key))?;
        let mut reads = RequiredReads::default();
        for (key, options) in wanted {
            plan::add_required_reads(key, existing.get(key), options, must_bind, &mut reads);
        }
        let related = RelatedObjects::read(reader, reads)?;
        Ok(Self { existing, related, must_bind })
    }

    pub(crate) fn plan(&self, key: &Key, options: &ClaimOptions, plan: &mut Plan) {
        if let Err(refusal) = self.planner(key, options).plan(self.existing.get(key), plan) {
            plan.refuse(refusal);
        }
    }

    /// Whether the claim has a volume, and can become what the task wants only with another.
    pub(crate) fn needs_new_volume(&self, key: &Key, options: &ClaimOptions) -> bool {
        let claim = self.existing.get(key).filter(|it| is_usable(it));
        claim.is_some_and(|claim| self.planner(key, options).needs_new_volume(claim))
    }

    fn planner<'a>(&'a self, key: &'a Key, options: &'a ClaimOptions) -> plan::Planner<'a> {
        plan::Planner { key, options, related: &self.related, must_bind: self.must_bind }
    }

    pub(crate) fn assess(&self, key: &Key) -> Verdict {
        self.existing.get(key).map_or(Verdict::Done, |claim| readiness(claim, &self.related))
    }

    /// The claim's volume, if planning required reading it.
    pub(crate) fn volume_of(&self, key: &Key) -> Option<&Volume> {
        self.related.volume_of(self.existing.get(key)?)
    }

    /// Whether the plan would create the claim, and so needs its namespace.
    pub(crate) fn is_to_create(&self, key: &Key, options: &ClaimOptions) -> bool {
        options.state == State::Present && self.existing.get(key).is_none_or(Object::is_terminating)
    }
}

/// Lets the modules for any kind wait for a claim exactly as `pvc` does.
pub struct ClaimDiagnosis;

impl ClaimReadiness for ClaimDiagnosis {
    fn assess(reader: &Reader, keys: &[Key]) -> Result<Vec<Verdict>, Failure> {
        let existing: Objects<Claim> = reader.get_all(keys)?;
        let mut reads = RequiredReads::default();
        reads.to_explain.extend(keys.iter().filter_map(|key| existing.get(key)));
        let related = RelatedObjects::read(reader, reads)?;
        let claims = Claims { existing, related, must_bind: true };
        Ok(keys.iter().map(|key| claims.assess(key)).collect())
    }
}
