use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, IfPermitted, Key, Object, Objects, Reader, Typed, Write},
    manage::{self, Plan, Wait},
    values::Name,
};
use slipway_module::{Changes, Failure, Module, Resource, State, Verdict, WaitPolicy, text};

use crate::{
    class::ClassSummary,
    snapshot::Snapshot,
    snapshot_class::{
        self, NOT_INSTALLED, SnapshotClass, SnapshotClassOptions, SnapshotClassSettings,
    },
};

/// Manage a VolumeSnapshotClass
///
/// Creates, changes and deletes a snapshot class, and can make it its driver's only default.
///
/// A change applies only to snapshots that are taken afterwards. The cluster needs the snapshot
/// CRDs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct VolumeSnapshotClass {
    /// The class's name.
    name: Name,
    #[serde(flatten)]
    options: SnapshotClassOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The class. If it does not exist, every field except `name` is null.
    volume_snapshot_class: ClassSummary<SnapshotClassSettings>,
}

#[derive(Default)]
pub(super) struct Observed {
    /// Unknown if the cluster does not serve snapshot classes.
    classes: Objects<SnapshotClass>,
    /// Read only if the class is to be deleted.
    snapshots: Objects<Snapshot>,
}

impl VolumeSnapshotClass {
    fn key(&self) -> Key {
        Key::global(&self.name)
    }

    fn to_delete<'a>(&self, classes: &'a Objects<SnapshotClass>) -> Option<&'a SnapshotClass> {
        classes.get(&self.key()).filter(|_| self.options.state == State::Absent)
    }
}

impl Module for VolumeSnapshotClass {
    const NAME: &'static str = "volume_snapshot_class";
    const EXAMPLES: &'static str = include_str!("volume_snapshot_class.yml");
}

impl Resource for VolumeSnapshotClass {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let mut observed = Observed::default();
        if reader.serves(SnapshotClass::KIND)? {
            observed.classes = reader.list(Filter::default())?;
        }
        if self.to_delete(&observed.classes).is_some_and(|class| !class.is_terminating()) {
            observed.snapshots = reader.list(Filter::default()).if_permitted()?;
        }
        Ok(observed)
    }

    fn plan(&self, Observed { classes, snapshots }: &Observed) -> Plan {
        let (key, mut plan) = (self.key(), Plan::default());
        if !classes.is_known() && self.options.state == State::Present {
            plan.needs(format!("Cannot create snapshot class {key}: {NOT_INSTALLED}."));
        }
        let needs_class = |it: &&Snapshot| !it.is_ready() && it.class_name() == Some(&key.name);
        let unfinished: Vec<Key> = snapshots.iter().filter(needs_class).map(Object::key).collect();
        if !unfinished.is_empty() {
            plan.warn(format!(
                "Without snapshot class {key}, {} cannot become ready.",
                text::named("snapshot", unfinished),
            ));
        }
        snapshot_class::plan(&key, &self.options, classes, &mut plan);
        plan
    }

    fn assess(&self, Observed { classes, .. }: &Observed) -> Vec<Verdict> {
        vec![manage::gone(self.to_delete(classes))]
    }

    fn report(&self, Observed { classes, .. }: &Observed, changes: &Changes) -> Output {
        let SnapshotClassOptions { state, settings, .. } = &self.options;
        let summary = ClassSummary::after(&self.key(), classes, *state, settings, changes);
        Output { volume_snapshot_class: summary }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
