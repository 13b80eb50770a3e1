use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::schema::rules;

use super::managed_by_name;
use crate::{
    instance::{InstanceOptions, InstanceSummary},
    manage::Target,
    values::Name,
    wait::Wait,
};

/// Manage instances in IBM Power Virtual Server
///
/// Creates, resizes, starts, stops and deletes an instance, or a list of them side by side, and
/// attaches volumes. An instance is never replaced in order to change it, is stopped for a resize
/// only with `allow_restart`, and leaves its data volumes behind when it is deleted.
///
/// It was checked against IBM's SDK and a stand-in, not against IBM Cloud.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::exactly_one_of(&["name", "instances"]))]
pub(super) struct PowerVsInstance {
    /// The instance's name, or the id of one that exists.
    name: Option<Name>,
    /// Several instances. Each takes what it omits from the options beside this list. All are planned
    /// before the first write.
    #[schemars(extend("x-inherits" = true))]
    instances: Option<Vec<Entry>>,
    #[serde(flatten)]
    options: InstanceOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    /// The instance's name, or the id of one that exists.
    name: Name,
    #[serde(flatten)]
    options: InstanceOptions,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The instance that `name` gives. Null with `state: absent`, or with a list.
    instance: Option<InstanceSummary>,
    /// The task's instances in their order, without the absent ones.
    instances: Vec<InstanceSummary>,
}

impl PowerVsInstance {
    fn entries(&self) -> impl Iterator<Item = (&str, &InstanceOptions)> {
        let listed = self.instances.iter().flatten().map(|it| (&*it.name, &it.options));
        self.name.iter().map(|name| (&**name, &self.options)).chain(listed)
    }
}

managed_by_name!(PowerVsInstance, "powervs_instance",
    entries: |task| task.entries(),
    report: |task, snapshot, changes| {
        let instances: Vec<_> = (task.entries())
            .filter_map(|(name, it)| it.summary(&Target::of(name, it, snapshot), changes))
            .collect();
        Output { instance: instances.first().filter(|_| task.name.is_some()).cloned(), instances }
    }
);
