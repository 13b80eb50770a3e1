use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use slipway_kubernetes::{
    client::{Key, Object},
    manage::ObjectSettings,
    values::{AccessModes, ClassName, Name, Size, VolumeMode},
};
use slipway_module::{Changes, State, fields::Settings};

use super::{
    Claim, ClaimOptions, ClaimSettings, Claims, RelatedObjects, readiness,
    stored::{FORMER_VOLUME, capacity, phase},
};
use crate::{
    volume::{ReclaimPolicy, Volume},
    workloads::Workload,
};

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct ClaimSummary {
    /// The claim's name.
    name: String,
    /// The claim's namespace.
    namespace: Option<String>,
    /// `Pending`, `Bound`, `Lost` or `Terminating`. Null if the claim does not exist, including a
    /// claim that check mode would create.
    phase: Option<String>,
    /// The volume that the claim is bound to or requests.
    volume_name: Option<Name>,
    /// The requested size.
    size: Option<Size>,
    /// The actual capacity. Null until the claim is bound.
    capacity: Option<Size>,
    /// The claim's storage class. An empty string means no class, and null means that none has been
    /// assigned yet.
    storage_class: Option<ClassName>,
    /// How the claim can be mounted.
    access_modes: AccessModes,
    /// Whether the claim provides a file system or a raw device.
    volume_mode: Option<VolumeMode>,
    /// Why the claim is not bound or has not reached its requested size, if that is the case.
    pub(crate) reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ClaimResult {
    #[serde(flatten)]
    summary: ClaimSummary,
    /// The reclaim policy of the claim's volume, if the task sets `reclaim_policy` and the claim
    /// has a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    reclaim_policy: Option<ReclaimPolicy>,
    /// The volume that the claim had before its latest `migrate`, `restore` or `recover`. It is
    /// kept with its data, as Released and `Retain`, until you delete it.
    #[serde(skip_serializing_if = "Option::is_none")]
    former_volume: Option<String>,
    /// Whether this claim was changed.
    changed: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ClaimInfo {
    #[serde(flatten)]
    summary: ClaimSummary,
    /// The claim's labels.
    labels: BTreeMap<String, String>,
    /// What happens to the data when the claim is deleted. Null if the claim has no volume, or the
    /// account may not read it.
    reclaim_policy: Option<ReclaimPolicy>,
    /// The names of the pods that use the claim. Null if the account may not list pods.
    pub(crate) used_by: Option<Vec<String>>,
    /// The workloads that refer to the claim, including those that are scaled down or suspended.
    /// Null if the account may not list every kind of workload.
    pub(crate) workloads: Option<Vec<Workload>>,
}

impl ClaimInfo {
    pub(crate) fn of(claim: &Claim, related: &RelatedObjects) -> Self {
        let key = claim.key();
        Self {
            summary: ClaimSummary {
                reason: readiness(claim, related).reason().map(str::to_owned),
                ..ClaimSummary::of(claim, &ClaimSettings::default())
            },
            labels: claim.metadata.labels.clone().unwrap_or_default(),
            reclaim_policy: related.volume_of(claim).map(Volume::reclaim_policy),
            used_by: (related.users(&key))
                .map(|pods| pods.iter().map(|pod| pod.name().to_owned()).collect()),
            workloads: related.controllers.as_ref().map(|all| all.referring_to(&key)),
        }
    }
}

impl Claims {
    /// The claim as stored or, in check mode, as it would be after the task.
    pub(crate) fn result(
        &self,
        key: &Key,
        options: &ClaimOptions,
        changes: &Changes,
    ) -> ClaimResult {
        let (stored, subject) = (self.existing.get(key), key.subject::<Claim>());
        let is_predicted = changes.predict(&subject);
        let staying =
            stored.filter(|it| !it.is_terminating() && !options.context.replaces_existing);
        let absent = || ClaimSummary::from_settings(key, ClaimSettings::default());
        let mut summary = match (is_predicted, options.state, staying) {
            (false, ..) => {
                stored.map_or_else(absent, |it| ClaimSummary::of(it, &ClaimSettings::default()))
            }
            (true, State::Present, Some(claim)) => {
                ClaimSummary::of(claim, &options.settings_for(claim))
            }
            (true, State::Present, None) => {
                ClaimSummary::from_settings(key, options.settings.for_creation())
            }
            (true, State::Absent, _) => absent(),
        };
        if self.must_bind && summary.phase.is_some() {
            summary.reason = self.assess(key).reason().map(str::to_owned);
        }
        let reclaim_policy = options.reclaim_policy.and_then(|wanted| match options.state {
            State::Present if is_predicted => Some(wanted.into()),
            State::Absent if is_predicted => None,
            _ => self.volume_of(key).map(Volume::reclaim_policy),
        });
        let former_volume = staying.and_then(|it| it.annotation(FORMER_VOLUME)).map(str::to_owned);
        ClaimResult { summary, reclaim_policy, former_volume, changed: changes.touch(&subject) }
    }

    /// Like `result`. `is_replaced` says whether the claim has yet to be given another volume.
    pub(crate) fn result_of_transfer(
        &self,
        key: &Key,
        options: &ClaimOptions,
        is_replaced: bool,
        changes: &Changes,
    ) -> ClaimResult {
        let mut result = self.result(key, options, changes);
        let is_predicted = is_replaced && changes.predict(&key.subject::<Claim>());
        if let Some(claim) = self.existing.get(key).filter(|_| is_predicted) {
            let mut settings = ClaimSettings::of(claim);
            result.former_volume = settings.volume_name.take().map(|name| name.to_string());
            let settings = settings.updated(&options.settings_for(claim));
            result.summary = ClaimSummary::from_settings(key, settings);
        }
        result
    }
}

impl ClaimSummary {
    /// The claim as it will be after `wanted` is applied.
    pub(crate) fn of(claim: &Claim, wanted: &ClaimSettings) -> Self {
        let phase = if claim.is_terminating() { "Terminating" } else { phase(claim) };
        let mut wanted = wanted.clone();
        // A request is never changed to a size that the claim already has.
        wanted.size.take_if(|size| Some(&*size) <= capacity(claim).as_ref());
        Self {
            phase: Some(phase.to_owned()),
            capacity: capacity(claim),
            ..Self::from_settings(&claim.key(), ClaimSettings::of(claim).updated(&wanted))
        }
    }

    /// A summary from the settings alone, for a claim that does not exist.
    fn from_settings(key: &Key, settings: ClaimSettings) -> Self {
        Self {
            name: key.name.clone(),
            namespace: key.namespace.clone(),
            phase: None,
            volume_name: settings.volume_name,
            size: settings.size,
            capacity: None,
            storage_class: settings.storage_class,
            access_modes: settings.access_modes.unwrap_or_default(),
            volume_mode: settings.volume_mode,
            reason: None,
        }
    }
}
