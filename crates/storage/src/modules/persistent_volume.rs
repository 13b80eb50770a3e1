use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Key, Reader, Write},
    manage::{Plan, Wait},
    values::Name,
};
use slipway_module::{
    Changes, Failure, Listable, Module, OneOrList, Resource, Verdict, WaitPolicy,
};

use crate::volume::{Volume, VolumeOptions, VolumeSummary, Volumes};

/// Manage PersistentVolumes
///
/// Makes existing storage available to Kubernetes as one volume or a list of volumes, each
/// optionally reserved for a claim. Waits until each volume is Available, Bound or deleted.
///
/// The module refuses to shrink a Bound volume, change its class, give it to another claim or
/// delete it, although the API server would allow these. A volume's source cannot be changed.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PersistentVolume {
    #[serde(flatten)]
    volumes: OneOrList<VolumeOptions>,
    #[serde(flatten)]
    wait: Wait,
}

impl Listable for VolumeOptions {
    type Name = Name;

    const LIST: &'static str = "volumes";
    const ABOUT_NAME: &'static str = "The volume's name.";
    const ABOUT_LIST: &'static str = "A list of volumes. An entry inherits each option that it \
        omits from the task. Dictionaries and lists are not merged.\n\nThe whole list is checked \
        before the first write. If one entry is refused, no volume is changed, except that \
        `reclaim_policy: Retain` is still applied.";
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The volume, if `name` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    persistent_volume: Option<VolumeSummary>,
    /// The volumes in the order given, if `volumes` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    volumes: Option<Vec<VolumeSummary>>,
}

pub(super) struct Observed {
    /// One for each entry.
    keys: Vec<Key>,
    volumes: Volumes,
}

impl PersistentVolume {
    fn keyed<'a>(
        &'a self,
        keys: &'a [Key],
    ) -> impl Iterator<Item = (&'a Key, &'a VolumeOptions)> + Clone {
        keys.iter().zip(self.volumes.options())
    }
}

impl Module for PersistentVolume {
    const NAME: &'static str = "persistent_volume";
    const EXAMPLES: &'static str = include_str!("persistent_volume.yml");
}

impl Resource for PersistentVolume {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let keys: Vec<Key> = self.volumes.iter().map(|(name, _)| Key::global(name)).collect();
        let volumes = Volumes::read(reader, self.keyed(&keys))?;
        Ok(Observed { keys, volumes })
    }

    fn plan(&self, Observed { keys, volumes }: &Observed) -> Plan {
        let mut plan = Plan::default();
        plan.refuse_repeats(keys.iter().map(Key::subject::<Volume>));
        for (key, options) in self.keyed(keys) {
            volumes.plan(key, options, &mut plan);
        }
        plan
    }

    fn assess(&self, Observed { keys, volumes }: &Observed) -> Vec<Verdict> {
        self.keyed(keys).map(|(key, options)| volumes.assess(key, options)).collect()
    }

    fn report(&self, Observed { keys, volumes }: &Observed, changes: &Changes) -> Output {
        let summaries =
            self.keyed(keys).map(|(key, options)| volumes.summary(key, options, changes));
        let (persistent_volume, volumes) = self.volumes.either(summaries);
        Output { persistent_volume, volumes }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
