use schemars::JsonSchema;
use serde::Serialize;
use slipway_kubernetes::{
    client::{Key, Object},
    values::Size,
};
use slipway_module::{Changes, State};

use super::{Snapshot, SnapshotOptions, Snapshots};

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct SnapshotInfo {
    /// The snapshot's name.
    name: String,
    /// The snapshot's namespace.
    namespace: Option<String>,
    /// The claim that the snapshot is of. Null for a snapshot that was imported.
    claim: Option<String>,
    /// The snapshot's class. Null until the controller has assigned the default.
    snapshot_class: Option<String>,
    /// Whether a claim can be restored from the snapshot.
    ready_to_use: bool,
    /// The moment whose data the snapshot holds. Null until it has been taken.
    creation_time: Option<String>,
    /// The smallest size of a claim that is restored from the snapshot.
    restore_size: Option<Size>,
    /// The name of the VolumeSnapshotContent.
    content: Option<String>,
    /// The latest error, while the snapshot is not ready.
    error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct SnapshotResult {
    #[serde(flatten)]
    info: SnapshotInfo,
    /// Whether this snapshot was changed.
    changed: bool,
}

impl SnapshotInfo {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        Self {
            claim: snapshot.claim().map(|claim| claim.name),
            snapshot_class: snapshot.class_name().map(str::to_owned),
            ready_to_use: snapshot.is_ready() && !snapshot.is_terminating(),
            creation_time: snapshot.creation_time().map(str::to_owned),
            restore_size: snapshot.restore_size(),
            content: snapshot.content().map(|content| content.name),
            error: snapshot.error().filter(|_| !snapshot.is_ready()).map(str::to_owned),
            ..Self::absent(&snapshot.key())
        }
    }

    fn absent(key: &Key) -> Self {
        Self { name: key.name.clone(), namespace: key.namespace.clone(), ..Self::default() }
    }
}

impl Snapshots {
    /// The snapshot as stored or, in check mode, as it would be after the task.
    pub(crate) fn result(
        &self,
        key: &Key,
        options: &SnapshotOptions,
        changes: &Changes,
    ) -> SnapshotResult {
        let subject = key.subject::<Snapshot>();
        let (is_predicted, is_present) =
            (changes.predict(&subject), options.state == State::Present);
        let stored = self.existing.get(key);
        let left = stored.filter(|it| !is_predicted || is_present && !it.is_terminating());
        let mut info = left.map_or_else(|| SnapshotInfo::absent(key), SnapshotInfo::of);
        if is_predicted && is_present {
            let wanted = &options.settings;
            info.claim = wanted.claim.as_deref().map(str::to_owned).or(info.claim);
            info.snapshot_class =
                wanted.snapshot_class.as_deref().map(str::to_owned).or(info.snapshot_class);
        }
        SnapshotResult { info, changed: changes.touch(&subject) }
    }
}
