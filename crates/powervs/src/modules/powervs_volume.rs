use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::schema::rules;

use super::managed_by_name;
use crate::{
    manage::Target,
    values::Name,
    volume::{VolumeOptions, VolumeSummary},
    wait::Wait,
};

/// Manage data volumes in IBM Power Virtual Server
///
/// Creates, grows and deletes a volume, or a list of them side by side. It refuses to shrink one.
/// `powervs_instance` attaches them.
///
/// It was checked against IBM's SDK and a stand-in, not against IBM Cloud.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::exactly_one_of(&["name", "volumes"]))]
pub(super) struct PowerVsVolume {
    /// The volume's name, or the id of one that exists.
    name: Option<Name>,
    /// Several volumes. Each takes what it omits from the options beside this list. All are planned
    /// before the first write.
    #[schemars(extend("x-inherits" = true))]
    volumes: Option<Vec<Entry>>,
    #[serde(flatten)]
    options: VolumeOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    /// The volume's name, or the id of one that exists.
    name: Name,
    #[serde(flatten)]
    options: VolumeOptions,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The volume that `name` gives. Null with `state: absent`, or with a list.
    volume: Option<VolumeSummary>,
    /// The task's volumes in their order, without the absent ones.
    volumes: Vec<VolumeSummary>,
}

impl PowerVsVolume {
    fn entries(&self) -> impl Iterator<Item = (&str, &VolumeOptions)> {
        let listed = self.volumes.iter().flatten().map(|it| (&*it.name, &it.options));
        self.name.iter().map(|name| (&**name, &self.options)).chain(listed)
    }
}

managed_by_name!(PowerVsVolume, "powervs_volume",
    entries: |task| task.entries(),
    report: |task, snapshot, changes| {
        let volumes: Vec<_> = (task.entries())
            .filter_map(|(name, it)| it.summary(&Target::of(name, it, snapshot), changes))
            .collect();
        Output { volume: volumes.first().filter(|_| task.name.is_some()).cloned(), volumes }
    }
);
