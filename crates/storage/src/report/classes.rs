//! Default classes that are missing or ambiguous.

use std::collections::BTreeSet;

use slipway_kubernetes::client::{Object, Objects};
use slipway_module::text;

use super::{Finding, FindingKind, Inventory};
use crate::{
    class::{self, Class},
    snapshot_class::{self, SnapshotClass},
};

pub(super) fn findings(inventory: &Inventory) -> impl Iterator<Item = Finding> {
    let classes = &inventory.snapshot_classes;
    let drivers: BTreeSet<&str> = classes.iter().map(|class| class.driver.as_str()).collect();
    let of_drivers = drivers.into_iter().filter_map(|driver| of_snapshots(classes, driver));
    of_storage(&inventory.classes).into_iter().chain(of_drivers)
}

fn of_storage(classes: &Objects<Class>) -> Option<Finding> {
    let defaults: Vec<&str> =
        classes.iter().filter(|it| class::is_default(it)).map(Object::name).collect();
    let problem = match class::assigned(classes) {
        None if classes.is_known() => {
            "No class is the default, so a claim that names none gets no new volume".to_owned()
        }
        Some(newest) if defaults.len() > 1 => format!(
            "Classes {} are each a default, and a claim that names none gets the newest, {newest}",
            text::all_of(defaults),
        ),
        _ => return None,
    };
    let advice = format!("{problem}. Choose one with storage_class and default: true.");
    Some(FindingKind::DefaultClass.about_several("storage classes".to_owned(), &advice))
}

fn of_snapshots(classes: &Objects<SnapshotClass>, driver: &str) -> Option<Finding> {
    let defaults = snapshot_class::defaults_of(classes, driver);
    (defaults.len() > 1).then(|| {
        let advice = format!(
            "Classes {} are each a default, so a snapshot that names none fails. Choose one with \
             volume_snapshot_class and default: true.",
            text::all_of(defaults.iter().map(|class| class.name())),
        );
        FindingKind::DefaultClass.about_several(format!("snapshot classes of {driver}"), &advice)
    })
}
