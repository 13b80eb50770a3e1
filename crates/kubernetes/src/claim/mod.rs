//! PersistentVolumeClaims.

mod binding;
mod plan;
mod readiness;
mod settings;
mod summary;
mod surroundings;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, State, Verdict};

pub(crate) use self::{
    readiness::readiness,
    settings::ClaimSettings,
    summary::ClaimSummary,
    surroundings::{Needs, Surroundings},
};
use crate::{
    client::{Key, Object, Objects, Reader},
    manage::{Metadata, Plan},
    values::Size,
};

pub(crate) type Claim = PersistentVolumeClaim;

/// What a task asks of one claim.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct ClaimOptions {
    /// Whether the claim should exist. Deleting a claim also deletes its data if the volume's
    /// reclaim policy is `Delete`; the module warns when that is so.
    #[serde(default)]
    pub(crate) state: State,
    #[serde(flatten)]
    pub(crate) settings: ClaimSettings,
    #[serde(flatten)]
    pub(crate) metadata: Metadata,
    /// With `state: absent`, delete the claim even though pods use it. The pods are left alone,
    /// and the claim goes when the last of them does.
    #[serde(default)]
    pub(crate) force: bool,
    /// Whether any pod that still uses the claim is known to be on its way out.
    #[serde(skip)]
    pub(crate) is_vacated: bool,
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
            plan::note_needs(existing.get(key), options, must_bind, &mut needs);
            if must_bind && options.state == State::Present {
                needs.to_explain.extend(existing.get(key));
            }
        }
        let around = Surroundings::read(reader, needs)?;
        Ok(Self { existing, around, must_bind })
    }

    pub(crate) fn plan(&self, key: &Key, options: &ClaimOptions, plan: &mut Plan) {
        let planner =
            plan::Planner { key, options, around: &self.around, must_bind: self.must_bind };
        match planner.step(self.existing.get(key), plan) {
            Ok(step) => plan.extend(step),
            Err(refusal) => plan.refuse(refusal),
        }
    }

    pub(crate) fn assess(&self, key: &Key) -> Verdict {
        self.existing.get(key).map_or(Verdict::Done, |claim| readiness(claim, &self.around))
    }

    /// The pods that use the claim, if they were read.
    pub(crate) fn users(&self, key: &Key) -> Option<&[Rc<Pod>]> {
        self.around.users(self.existing.get(key)?)
    }

    /// Whether the plan would create the claim, and so needs its namespace.
    pub(crate) fn is_to_create(&self, key: &Key, options: &ClaimOptions) -> bool {
        options.state == State::Present && self.existing.get(key).is_none_or(Object::is_terminating)
    }

    pub(crate) fn summary(&self, key: &Key, options: &ClaimOptions) -> ClaimSummary {
        let claim = self.existing.get(key);
        let mut summary = match (options.state, claim) {
            (State::Present, Some(claim)) if !claim.is_terminating() => {
                ClaimSummary::of(claim, &options.settings)
            }
            (State::Present, _) => ClaimSummary::foreseen(key, options.settings.for_creation()),
            (State::Absent, Some(claim)) if claim.is_terminating() => {
                ClaimSummary::of(claim, &ClaimSettings::default())
            }
            (State::Absent, _) => ClaimSummary::foreseen(key, ClaimSettings::default()),
        };
        if self.must_bind && summary.phase.is_some() {
            summary.reason = self.assess(key).reason().map(str::to_owned);
        }
        summary
    }
}

fn phase(claim: &Claim) -> &str {
    claim.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or("Pending")
}

fn is_bound(claim: &Claim) -> bool {
    phase(claim) == "Bound"
}

fn request(claim: &Claim) -> Option<Size> {
    Size::stored(claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref()?.get("storage")?)
}

fn capacity(claim: &Claim) -> Option<Size> {
    Size::stored(claim.status.as_ref()?.capacity.as_ref()?.get("storage")?)
}

fn volume_key(claim: &Claim) -> Option<Key> {
    claim.spec.as_ref()?.volume_name.as_deref().filter(|name| !name.is_empty()).map(Key::global)
}

/// `None` until a default class is assigned; `""` for no class.
fn class_name(claim: &Claim) -> Option<&str> {
    let legacy = claim.annotation(crate::class::LEGACY_CLASS_ANNOTATION);
    legacy.or(claim.spec.as_ref()?.storage_class_name.as_deref())
}

/// The driver's word on a resize under way, such as `NodeResizePending`.
fn resize_status(claim: &Claim) -> Option<&str> {
    claim.status.as_ref()?.allocated_resource_statuses.as_ref()?.get("storage").map(String::as_str)
}

fn resize_is_infeasible(claim: &Claim) -> bool {
    resize_status(claim).is_some_and(|status| status.ends_with("Infeasible"))
}
