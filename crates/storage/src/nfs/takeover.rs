//! Taking over a storage class and its volumes from another installation, such as the Helm chart's.
//!
//! A provisioner disposes only of volumes that were made under its own name, so the name must stay.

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

use super::{found::Found, names::ADOPTED_CLASS};
use crate::{
    class::{self, Class, ClassSettings, Layout},
    volume::Volume,
};

fn helm_release(class: &Class) -> Option<&str> {
    // A template that Helm 2 or Argo CD rendered has only the chart's own labels.
    let labelled = class.label("release").filter(|_| class.label("heritage").is_some());
    class.annotation("meta.helm.sh/release-name").or(labelled)
}

/// Why the class, made anew under this provisioner's name, would orphan another's volumes.
pub(super) fn refusal(found: &Found, key: &Key, volumes: &Objects<Volume>) -> Option<String> {
    let (ours, class) = (&found.names.provisioner, found.classes.get(key));
    let advice = |theirs: &str| {
        format!(
            "To take over, set name: {theirs}, with the same server and path; docs/nfs.md has the \
             steps. Or give this provisioner another storage_class_name."
        )
    };
    if class.is_some_and(|class| {
        class.provisioner == *ours || Layout::of_class(class, &found.classes).is_none()
    }) {
        return None;
    }
    if let Some((class, release)) = class.zip(class.and_then(helm_release)) {
        return Some(format!(
            "The storage class {key} belongs to Helm release {release}, and only a provisioner of \
             the same name can look after that release's volumes. {}",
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
        "Cannot give storage class {key} to provisioner {ours}: that would orphan {}, made by {}. {}",
        text::named("volume", orphans.iter().map(|volume| volume.name())),
        text::all_of(&makers),
        advice(theirs),
    ))
}

/// The settings of a Helm release's class. `helm uninstall` deletes the class even after a takeover, and the
/// next run makes it again from this.
#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    settings: ClassSettings,
}

/// The record to keep, if the class is still a release's.
pub(super) fn record(found: &Found, key: &Key, wanted: &ClassSettings) -> Option<String> {
    let class = found.classes.get(key).filter(|class| helm_release(class).is_some())?;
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

fn recorded(found: &Found, key: &Key) -> Option<ClassSettings> {
    let text = found.cluster_binding.stored.as_ref()?.annotation(ADOPTED_CLASS)?;
    serde_json::from_str(text).ok().filter(|it: &Record| it.name == key.name).map(|it| it.settings)
}

/// The settings of a class that has gone with its release.
pub(super) fn former_class(found: &Found, key: &Key) -> Option<ClassSettings> {
    let mut settings = recorded(found, key).filter(|_| found.classes.lacks(key))?;
    // Someone may have chosen another default since.
    settings.default.take_if(|is| !*is || found.classes.iter().any(class::is_default));
    Some(settings)
}

/// Once the class is no longer a release's, the record would only go stale.
pub(super) fn forgetting(found: &Found, key: &Key) -> Option<Step<Write>> {
    let is_helms = found.classes.get(key).and_then(helm_release).is_some();
    let binding = found
        .cluster_binding
        .stored
        .as_deref()
        .filter(|_| !is_helms && recorded(found, key).is_some())?;
    let difference = Difference::in_place("takeover", "begun".into(), "ended".into());
    let patch = json!({"metadata": {"annotations": {ADOPTED_CLASS: null}}});
    Some(Step::new(Change::update(binding.subject(), &[difference]), Write::patch(binding, patch)))
}
