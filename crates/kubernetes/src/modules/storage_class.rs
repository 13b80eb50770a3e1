use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{
    Changes, Failure, Module, Patience, Resource, State, Verdict, fields::Settings,
};

use crate::{
    class::{self, Class, ClassOptions, ClassSettings},
    client::{Cluster, Filter, Key, Objects, Reader, Write},
    manage::{self, Managed, Plan, Wait},
    values::Name,
};

/// Manage a StorageClass
///
/// Creates, changes and deletes a storage class, and can make it the cluster's only default.
///
/// A change that Kubernetes cannot make in place is refused, unless `replace` permits creating the
/// class anew.
#[derive(Deserialize, JsonSchema)]
pub(super) struct StorageClass {
    /// The class's name.
    name: Name,
    #[serde(flatten)]
    options: ClassOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The class. With `state: absent`, all but its name is null.
    storage_class: Reported,
}

#[derive(Serialize, JsonSchema)]
struct Reported {
    /// The class's name.
    name: Name,
    #[serde(flatten)]
    settings: ClassSettings,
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
    type Observed = Objects<Class>;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Objects<Class>, Failure> {
        Ok(reader.list(Filter::default())?)
    }

    fn plan(&self, classes: &Objects<Class>) -> Plan {
        let mut plan = Plan::default();
        class::plan(&self.key(), &self.options, classes, &mut plan);
        plan
    }

    fn assess(&self, classes: &Objects<Class>) -> Vec<Verdict> {
        vec![manage::gone(classes.get(&self.key()).filter(|_| self.options.state == State::Absent))]
    }

    fn report(&self, classes: &Objects<Class>, _: &Changes) -> Output {
        let blank = Class::default();
        let settings = match self.options.state {
            State::Present => ClassSettings::of(classes.get(&self.key()).unwrap_or(&blank))
                .updated(&self.options.settings),
            State::Absent => ClassSettings::default(),
        };
        Output { storage_class: Reported { name: self.name.clone(), settings } }
    }

    fn patience(&self) -> Patience {
        self.wait.into()
    }
}
