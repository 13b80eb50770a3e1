use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Key, Reader, Write},
    manage::{Plan, Wait},
    values::{Name, NamespaceName},
};
use slipway_module::{
    Changes, Failure, Listable, Module, OneOrList, Resource, Verdict, WaitPolicy,
};

use crate::snapshot::{Snapshot, SnapshotOptions, SnapshotResult, Snapshots};

/// Manage VolumeSnapshots
///
/// Takes and deletes one snapshot or a list of snapshots. Waits until each is ready to use, or
/// deleted. A snapshot that exists is never taken again, so give each new one a new name.
///
/// A snapshot that cannot be taken, such as one of a volume without a CSI driver, is refused before
/// anything is written. The cluster needs the snapshot CRDs and the snapshot controller.
#[derive(Deserialize, JsonSchema)]
pub(super) struct VolumeSnapshot {
    #[serde(flatten)]
    snapshots: OneOrList<Options>,
    #[serde(flatten)]
    wait: Wait,
}

impl Listable for Options {
    type Name = Name;

    const LIST: &'static str = "snapshots";
    const ABOUT_NAME: &'static str = "The snapshot's name.";
    const ABOUT_LIST: &'static str = "A list of snapshots. An entry inherits each option that it \
        omits from the task. Dictionaries are not merged.\n\nThe whole list is checked before the \
        first write. The snapshots are requested together, but are not of exactly the same moment.";
}

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The namespace of the snapshot and its claim. Defaults to the namespace of the kubeconfig's
    /// context.
    namespace: Option<NamespaceName>,
    #[serde(flatten)]
    snapshot: SnapshotOptions,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The snapshot, if `name` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    volume_snapshot: Option<SnapshotResult>,
    /// The snapshots in the order given, if `snapshots` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshots: Option<Vec<SnapshotResult>>,
}

pub(super) struct Observed {
    /// One for each entry.
    keys: Vec<Key>,
    snapshots: Snapshots,
}

impl VolumeSnapshot {
    fn keyed<'a>(
        &'a self,
        keys: &'a [Key],
    ) -> impl Iterator<Item = (&'a Key, &'a SnapshotOptions)> + Clone {
        keys.iter().zip(self.snapshots.options().map(|options| &options.snapshot))
    }
}

impl Module for VolumeSnapshot {
    const NAME: &'static str = "volume_snapshot";
    const EXAMPLES: &'static str = include_str!("volume_snapshot.yml");
}

impl Resource for VolumeSnapshot {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let key = |(name, options): (&Name, &Options)| {
            Key::within(options.namespace.as_deref().unwrap_or(reader.namespace()), name)
        };
        let keys: Vec<Key> = self.snapshots.iter().map(key).collect();
        Ok(Observed { snapshots: Snapshots::read(reader, self.keyed(&keys))?, keys })
    }

    fn plan(&self, Observed { keys, snapshots }: &Observed) -> Plan {
        let mut plan = Plan::default();
        plan.refuse_repeats(keys.iter().map(Key::subject::<Snapshot>));
        for (key, options) in self.keyed(keys) {
            snapshots.plan(key, options, &mut plan);
        }
        plan
    }

    fn assess(&self, Observed { keys, snapshots }: &Observed) -> Vec<Verdict> {
        self.keyed(keys).map(|(key, options)| snapshots.assess(key, options)).collect()
    }

    fn report(&self, Observed { keys, snapshots }: &Observed, changes: &Changes) -> Output {
        let results = self.keyed(keys).map(|(key, it)| snapshots.result(key, it, changes));
        let (volume_snapshot, snapshots) = self.snapshots.either(results);
        Output { volume_snapshot, snapshots }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
