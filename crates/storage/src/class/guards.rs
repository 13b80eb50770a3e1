//! Safety checks in `storage_class` for classes of nfs-subdir-external-provisioner. Existing
//! volumes depend on such a class, because the provisioner reads it when it deletes a volume.

use slipway_kubernetes::{
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::{NFS_PROVISIONER_LABEL, ObjectSettings, Plan},
};
use slipway_module::{Failure, State, fields::Settings, text};

use super::{Class, ClassOptions, ClassSettings, Layout, replacement::is_backup};
use crate::volume::Volume;

pub(crate) struct Guard {
    /// How the task would affect the class's volumes, and all volumes in the cluster.
    impact: Option<(&'static str, Objects<Volume>)>,
}

impl Guard {
    pub(crate) fn read(
        reader: &Reader,
        key: &Key,
        classes: &Objects<Class>,
        options: &ClassOptions,
        force: bool,
    ) -> Result<Self, Failure> {
        let class = classes
            .get(key)
            .filter(|it| !force && !it.is_terminating() && Layout::of_class(it, classes).is_some());
        let impact = class.and_then(|class| impact(class, options));
        let volumes = impact.map(|_| reader.list(Filter::default()).if_permitted()).transpose()?;
        Ok(Self { impact: impact.zip(volumes) })
    }

    pub(crate) fn plan(
        &self,
        key: &Key,
        options: &ClassOptions,
        classes: &Objects<Class>,
        plan: &mut Plan,
    ) {
        let class = classes.get(key);
        if options.state == State::Present {
            check_layout(class, &options.settings, classes, plan);
        }
        let Some(((impact, volumes), class)) = self.impact.as_ref().zip(class) else { return };
        let refusal = |volumes: &str| {
            format!("Cannot change or delete storage class {key}: that would {impact} {volumes}")
        };
        if !volumes.is_known() {
            return plan.refuse(format!(
                "{}, and this account may not list volumes. Grant list on persistentvolumes, or \
                 set force.",
                refusal("any volume of that class"),
            ));
        }
        let depends = |volume: &&Volume| {
            volume.class_name() == key.name
                && volume.provisioner() == Some(&class.provisioner)
                && volume.erases_data()
        };
        let dependents: Vec<&str> = volumes.iter().filter(depends).map(Object::name).collect();
        if !dependents.is_empty() {
            plan.needs(format!(
                "{}. Give them reclaim_policy: Retain, so that they do not depend on the class, or \
                 set force.",
                refusal(&text::named("volume", dependents)),
            ));
        }
    }
}

fn impact(class: &Class, options: &ClassOptions) -> Option<&'static str> {
    let current = ClassSettings::of(class);
    let target = current.updated(&options.settings);
    let on_delete =
        |settings: &ClassSettings| settings.parameters.as_ref().map(|it| Layout::of(it).on_delete);
    if options.state == State::Absent
        || options.replace && target.provisioner != current.provisioner
    {
        Some("strand")
    } else {
        let changes_disposal = options.replace && on_delete(&target) != on_delete(&current);
        changes_disposal.then_some("change what a deletion does to the data of")
    }
}

/// Applies `nfs_provisioner`'s layout rules to any class of a provisioner that Slipway deployed.
fn check_layout(
    class: Option<&Class>,
    wanted: &ClassSettings,
    classes: &Objects<Class>,
    plan: &mut Plan,
) {
    let provisioner = wanted.provisioner.as_deref().or(class.map(|class| &*class.provisioner));
    let is_ours = classes.iter().filter(|it| !is_backup(it)).any(|other| {
        other.label(NFS_PROVISIONER_LABEL).is_some() && Some(&*other.provisioner) == provisioner
    });
    if let Some(parameters) = wanted.parameters.as_ref().filter(|_| is_ours) {
        let former = class.and_then(|class| class.parameters.as_ref()).map(Layout::of);
        Layout::of(parameters).check(former.as_ref(), plan);
    }
}
