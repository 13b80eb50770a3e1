use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Key, Objects, Reader, Write},
    manage::{self, Plan, Wait},
    values::Name,
};
use slipway_module::{Changes, Failure, Module, Resource, State, Verdict, WaitPolicy};

use crate::class::{self, Class, ClassOptions, ClassSettings, ClassSummary, Guard};

/// Manage a StorageClass
///
/// Creates, changes and deletes a storage class, and can make it the cluster's only default.
///
/// A change that Kubernetes cannot make in place is refused, unless `replace` allows the module to
/// recreate the class.
#[derive(Deserialize, JsonSchema)]
pub(super) struct StorageClass {
    /// The class's name.
    name: Name,
    #[serde(flatten)]
    options: ClassOptions,
    /// Delete or replace a class of nfs-subdir-external-provisioner even if volumes depend on it.
    /// That provisioner reads a volume's class to decide what to do with the data when the volume
    /// is deleted.
    #[serde(default)]
    force: bool,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The class. If it does not exist, every field except `name` is null.
    storage_class: ClassSummary<ClassSettings>,
}

impl StorageClass {
    fn key(&self) -> Key {
        Key::global(&self.name)
    }
}

impl Module for StorageClass {
    const NAME: &'static str = "storage_class";
    const EXAMPLES: &'static str = include_str!("storage_class.yml");
}

impl Resource for StorageClass {
    type Api = Cluster;
    type Output = Output;
    type Observed = (Objects<Class>, Guard);
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Self::Observed, Failure> {
        let classes: Objects<Class> = reader.list(Filter::default())?;
        let guard = Guard::read(reader, &self.key(), &classes, &self.options, self.force)?;
        Ok((classes, guard))
    }

    fn plan(&self, (classes, guard): &Self::Observed) -> Plan {
        let mut plan = Plan::default();
        guard.plan(&self.key(), &self.options, classes, &mut plan);
        class::plan(&self.key(), &self.options, classes, &mut plan);
        plan
    }

    fn assess(&self, (classes, _): &Self::Observed) -> Vec<Verdict> {
        vec![manage::gone(classes.get(&self.key()).filter(|_| self.options.state == State::Absent))]
    }

    fn report(&self, (classes, _): &Self::Observed, changes: &Changes) -> Output {
        let ClassOptions { state, settings, .. } = &self.options;
        Output {
            storage_class: ClassSummary::after(&self.key(), classes, *state, settings, changes),
        }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
