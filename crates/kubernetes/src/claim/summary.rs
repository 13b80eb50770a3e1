use schemars::JsonSchema;
use serde::Serialize;
use slipway_module::fields::Settings;

use super::{Claim, ClaimSettings, capacity, phase};
use crate::{
    client::{Key, Object},
    manage::Managed,
    values::{AccessModes, ClassName, Name, Size, VolumeMode},
};

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct ClaimSummary {
    /// The claim's name.
    name: String,
    /// The claim's namespace.
    namespace: Option<String>,
    /// `Pending`, `Bound`, `Lost` or `Terminating`. Null if the claim does not exist, or in check
    /// mode does not exist yet.
    pub(super) phase: Option<String>,
    /// The volume that it is bound to, or asks for.
    volume_name: Option<Name>,
    /// The storage that it requests.
    size: Option<Size>,
    /// The storage that it has. Null until it is bound.
    capacity: Option<Size>,
    /// Its storage class. An empty string is no class, and null one not assigned yet.
    storage_class: Option<ClassName>,
    /// How it can be mounted.
    access_modes: AccessModes,
    /// Whether it is a file system or a raw device.
    volume_mode: Option<VolumeMode>,
    /// Why it is not bound or not yet at its size, if so.
    pub(crate) reason: Option<String>,
}

impl ClaimSummary {
    pub(crate) fn of(claim: &Claim, wanted: &ClaimSettings) -> Self {
        let phase = if claim.is_terminating() { "Terminating" } else { phase(claim) };
        let mut settings = ClaimSettings::of(claim);
        let mut wanted = wanted.clone();
        // The one case in which a task leaves the request below the size that it gives.
        wanted.size.take_if(|size| Some(&*size) <= capacity(claim).as_ref());
        settings = settings.updated(&wanted);
        Self {
            phase: Some(phase.to_owned()),
            capacity: capacity(claim),
            ..Self::foreseen(&claim.key(), settings)
        }
    }

    /// A claim that does not exist, with what is known of it beforehand.
    pub(super) fn foreseen(key: &Key, settings: ClaimSettings) -> Self {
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
