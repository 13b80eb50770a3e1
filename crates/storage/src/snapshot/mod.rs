//! VolumeSnapshots.

mod deletion;
mod plan;
mod readiness;
mod settings;
mod source;
mod stored;
mod summary;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Reader, Typed},
    manage::Metadata,
};
use slipway_module::{Failure, State};

use self::{deletion::Dependents, settings::SnapshotSettings, source::Sources};
pub(crate) use self::{
    stored::Snapshot,
    summary::{SnapshotInfo, SnapshotResult},
};

/// The task's options for one snapshot.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct SnapshotOptions {
    /// Whether the snapshot should exist. If its deletion policy is `Delete`, deleting the snapshot
    /// also erases its data, and the module warns about it.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: SnapshotSettings,
    #[serde(flatten)]
    metadata: Metadata,
    /// With `state: absent`, delete the snapshot even if a claim is being restored from it, if it
    /// belongs to a group snapshot, or if the account may not list claims. The snapshot stays
    /// Terminating while that claim is Pending or that group exists.
    #[serde(default)]
    force: bool,
}

/// The observed snapshots, and the related objects needed to plan changes and diagnose problems.
#[derive(Debug, Default)]
pub(crate) struct Snapshots {
    /// Unknown if the cluster does not serve snapshots.
    existing: Objects<Snapshot>,
    sources: Sources,
    dependents: Dependents,
    /// Whether any of the task's snapshots has a status, which only the controller writes.
    has_seen_controller: bool,
}

impl Snapshots {
    /// For a snapshot that the controller has accepted, nothing else is read.
    pub(crate) fn read<'a>(
        reader: &Reader,
        wanted: impl Iterator<Item = (&'a Key, &'a SnapshotOptions)> + Clone,
    ) -> Result<Self, Failure> {
        if !reader.serves(Snapshot::KIND)? {
            return Ok(Self::default());
        }
        let existing: Objects<Snapshot> = reader.get_all(wanted.clone().map(|(key, _)| key))?;
        let (mut claims, mut leaving, mut has_seen_controller) = (Vec::new(), Vec::new(), false);
        for (key, options) in wanted {
            let snapshot = existing.get(key);
            has_seen_controller |= snapshot.is_some_and(|it| it.status.is_some());
            let staying =
                snapshot.filter(|it| options.state == State::Present && !it.is_terminating());
            match staying {
                Some(snapshot) if snapshot.content().is_some() => {}
                Some(snapshot) => claims.extend(snapshot.claim()),
                None => {
                    leaving.extend(snapshot);
                    claims.extend(options.claim(key).filter(|_| options.state == State::Present));
                }
            }
        }
        let sources = Sources::read(reader, &claims)?;
        let dependents = Dependents::read(reader, &leaving)?;
        Ok(Self { existing, sources, dependents, has_seen_controller })
    }
}

impl SnapshotOptions {
    fn claim(&self, snapshot: &Key) -> Option<Key> {
        Some(Key { name: self.settings.claim.as_ref()?.to_string(), ..snapshot.clone() })
    }
}
