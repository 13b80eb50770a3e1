//! Taking over a storage class and its volumes from another installation, such as the Helm chart's.
//!
//! A provisioner deletes only volumes that were created under its own name, so the name must not
//! change.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Write},
    manage::ObjectSettings,
};
use slipway_module::{
    Change, Step,
    fields::{Difference, Settings},
    text,
};

use super::{names::ADOPTED_CLASS, observed::ObservedProvisioner};
use crate::{
    class::{self, Class, ClassSettings, Layout},
    volume::Volume,
};

fn helm_release(class: &Class) -> Option<&str> {
    // A template that Helm 2 or Argo CD rendered has only the chart's own labels.
    let labelled = class.label("release").filter(|_| class.label("heritage").is_some());
    class.annotation("meta.helm.sh/release-name").or(labelled)
}

/// Refuses to recreate the class for this provisioner if that would orphan another provisioner's
/// volumes.
pub(super) fn refusal(
    observed: &ObservedProvisioner,
    key: &Key,
    volumes: &Objects<Volume>,
) -> Option<String> {
    let (ours, class) = (&observed.names.provisioner, observed.classes.get(key));
    let advice = |theirs: &str| {
        format!(
            "To take over, set name: {theirs}, with the same server and path; docs/nfs.md has the \
             steps. Or give this provisioner another storage_class_name."
        )
    };
    if class.is_some_and(|class| {
        class.provisioner == *ours || Layout::of_class(class, &observed.classes).is_none()
    }) {
        return None;
    }
    if let Some((class, release)) = class.zip(class.and_then(helm_release)) {
        return Some(format!(
            "The storage class {key} belongs to Helm release {release}, and only a provisioner of \
             the same name can manage that release's volumes. {}",
            advice(&class.provisioner),
        ));
    }
    let orphans: Vec<&Volume> = (volumes.iter())
        .filter(|it| it.class_name() == key.name && it.spec.nfs.is_some() && it.erases_data())
        .filter(|it| it.provisioner().is_some_and(|maker| maker != ours))
        .collect();
    let makers: BTreeSet<&str> = orphans.iter().filter_map(|volume| volume.provisioner()).collect();
    let theirs = makers.first()?;
    Some(format!(
        "Cannot give storage class {key} to provisioner {ours}: that would orphan {}, created by \
         {}. {}",
        text::named("volume", orphans.iter().map(|volume| volume.name())),
        text::all_of(&makers),
        advice(theirs),
    ))
}

/// The saved settings of a Helm release's class. `helm uninstall` deletes the class even after a
/// takeover, and the next run recreates it from this record.
#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    settings: ClassSettings,
}

/// The record to store, if the class still belongs to a Helm release.
pub(super) fn record(
    observed: &ObservedProvisioner,
    key: &Key,
    wanted: &ClassSettings,
) -> Option<String> {
    let class = observed.classes.get(key).filter(|class| helm_release(class).is_some())?;
    let ClassSettings {
        provisioner, parameters, reclaim_policy, volume_binding_mode, default, ..
    } = ClassSettings::of(class).updated(wanted);
    let settings = ClassSettings {
        provisioner,
        parameters,
        reclaim_policy,
        volume_binding_mode,
        default,
        ..<_>::default()
    };
    Some(json!(Record { name: key.name.clone(), settings }).to_string())
}

fn recorded(observed: &ObservedProvisioner, key: &Key) -> Option<ClassSettings> {
    let text = observed.cluster_binding.stored.as_ref()?.annotation(ADOPTED_CLASS)?;
    serde_json::from_str(text).ok().filter(|it: &Record| it.name == key.name).map(|it| it.settings)
}

/// The saved settings of a class that was deleted together with its Helm release.
pub(super) fn former_class(observed: &ObservedProvisioner, key: &Key) -> Option<ClassSettings> {
    let mut settings = recorded(observed, key).filter(|_| observed.classes.lacks(key))?;
    // Someone may have chosen another default since.
    settings.default.take_if(|is| !*is || observed.classes.iter().any(class::is_default));
    Some(settings)
}

/// Removes the record once the class does not belong to a release, since it would become stale.
pub(super) fn record_removal(observed: &ObservedProvisioner, key: &Key) -> Option<Step<Write>> {
    let is_helms = observed.classes.get(key).and_then(helm_release).is_some();
    let binding = observed
        .cluster_binding
        .stored
        .as_deref()
        .filter(|_| !is_helms && recorded(observed, key).is_some())?;
    let difference = Difference::in_place("takeover", "begun".into(), "ended".into());
    let patch = json!({"metadata": {"annotations": {ADOPTED_CLASS: null}}});
    Some(Step::new(Change::update(binding.subject(), &[difference]), Write::patch(binding, patch)))
}
