use schemars::JsonSchema;
use serde::Serialize;
use slipway_kubernetes::{
    client::{Key, Object},
    manage::ObjectSettings,
    values::{AccessModes, ClassName, Size, VolumeMode},
};
use slipway_module::{Changes, State};

use super::{ClaimReference, ReclaimPolicy, Volume, VolumeOptions, VolumeSettings, Volumes};

#[derive(Serialize, JsonSchema)]
pub(crate) struct VolumeInfo {
    /// The volume's name.
    name: String,
    /// `Pending`, `Available`, `Bound`, `Released` or `Failed`. Null if the volume does not exist,
    /// including a volume that check mode would create.
    phase: Option<String>,
    /// The volume's capacity.
    capacity: Option<Size>,
    /// The volume's storage class. An empty string means no class.
    storage_class: Option<ClassName>,
    /// How the volume can be mounted.
    access_modes: AccessModes,
    /// Whether the volume is a file system or a raw device.
    volume_mode: Option<VolumeMode>,
    /// What happens to the data when the claim is deleted.
    reclaim_policy: Option<ReclaimPolicy>,
    /// The claim that the volume is reserved for, is bound to, or was last bound to.
    claim: Option<ClaimReference>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct VolumeSummary {
    #[serde(flatten)]
    info: VolumeInfo,
    /// Whether this volume was changed.
    changed: bool,
}

impl Volumes {
    /// The volume as stored or, in check mode, as it would be after the task.
    pub(crate) fn summary(
        &self,
        key: &Key,
        options: &VolumeOptions,
        changes: &Changes,
    ) -> VolumeSummary {
        let (stored, subject) = (self.existing.get(key), key.subject::<Volume>());
        let (volume, settings) = match (changes.predict(&subject), options.state) {
            (false, _) => (stored, stored.map(VolumeSettings::of).unwrap_or_default()),
            (true, State::Present) => (stored, self.predicted(key, options)),
            (true, State::Absent) => (None, VolumeSettings::default()),
        };
        VolumeSummary {
            info: VolumeInfo::new(key, volume, settings),
            changed: changes.touch(&subject),
        }
    }
}

impl VolumeInfo {
    pub(crate) fn of(volume: &Volume) -> Self {
        Self::new(&volume.key(), Some(volume), VolumeSettings::of(volume))
    }

    fn new(key: &Key, volume: Option<&Volume>, settings: VolumeSettings) -> Self {
        Self {
            name: key.name.clone(),
            phase: volume.map(|volume| volume.phase().to_owned()),
            capacity: settings.size,
            storage_class: settings.storage_class,
            access_modes: settings.access_modes.unwrap_or_default(),
            volume_mode: settings.volume_mode,
            reclaim_policy: settings.reclaim_policy,
            claim: settings.claim,
        }
    }
}
