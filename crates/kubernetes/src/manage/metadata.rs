//! Labels and annotations, which are shared with other people's tools.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use slipway_module::View;

use crate::{
    client::FIELD_MANAGER,
    values::{Annotations, Labels},
};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Metadata {
    /// Labels to set. Labels that this collection set earlier and that are missing here are
    /// removed. Labels that others set are kept.
    pub labels: Option<Labels>,
    /// Annotations to set. They are removed and kept by the same rules as `labels`.
    pub annotations: Option<Annotations>,
    /// Labels and annotations that the module adds for its own use, as (map, key, value).
    #[serde(skip)]
    internal_entries: Vec<(&'static str, &'static str, String)>,
}

/// The changes to the labels, or to the annotations.
pub(super) struct MapEdit {
    pub(super) option: &'static str,
    pub(super) before: View,
    pub(super) after: View,
    pub(super) patch: View,
}

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// Identifies the `nfs_provisioner` that an object belongs to.
pub const NFS_PROVISIONER_LABEL: &str = "slipway.infra/nfs-provisioner";
const MAPS: [&str; 2] = ["labels", "annotations"];

type Pairs<'a> = BTreeMap<&'a str, &'a str>;

impl Metadata {
    /// Adds the `managed-by` label, for an object that a module creates as part of
    /// something larger.
    pub fn managed_by_us(self) -> Self {
        self.labelled(MANAGED_BY, FIELD_MANAGER)
    }

    pub fn labelled(mut self, key: &'static str, value: &str) -> Self {
        self.internal_entries.push(("labels", key, value.to_owned()));
        self
    }

    pub fn annotated(mut self, key: &'static str, value: &str) -> Self {
        self.internal_entries.push(("annotations", key, value.to_owned()));
        self
    }

    /// The labels and annotations that the task gives, without the module's own.
    pub(super) fn view(&self) -> View {
        let maps = MAPS.into_iter().filter_map(|map| Some((map, self.given(map)?)));
        let filled = maps.filter(|(_, pairs)| !pairs.is_empty());
        filled.map(|(map, pairs)| (map.to_owned(), Value::from_iter(pairs))).collect()
    }

    pub fn manifest(&self) -> Value {
        MAPS.into_iter().map(|map| (map, Value::from_iter(self.wanted(map)))).collect()
    }

    pub(super) fn edits(&self, object: &ObjectMeta, reserved: &[&str]) -> Vec<MapEdit> {
        let none = BTreeMap::new();
        let edits = MAPS.into_iter().map(|option| {
            let (wanted, is_given) = (self.wanted(option), self.given(option).is_some());
            let current = if option == "labels" { &object.labels } else { &object.annotations };
            let current = current.as_ref().unwrap_or(&none);
            let to_set = wanted
                .iter()
                .filter(|(key, value)| current.get(**key).is_none_or(|has| has != **value))
                .map(|(key, value)| (*key, Value::from(*value)));
            let to_remove = current
                .keys()
                .filter(|key| !wanted.contains_key(key.as_str()))
                .filter(|key| !reserved.contains(&key.as_str()) && !is_internal_key(object, key))
                .filter(|key| is_given && owns(object, &["metadata", option, key]))
                .map(|key| (key.as_str(), Value::Null));

            let patch: View = to_set.chain(to_remove).map(|(k, v)| (k.to_owned(), v)).collect();
            let before =
                patch.keys().filter_map(|key| Some((key.clone(), (**current.get(key)?).into())));
            let after = patch.clone().into_iter().filter(|(_, value)| !value.is_null());
            MapEdit { option, before: before.collect(), after: after.collect(), patch }
        });
        edits.filter(|edit| !edit.patch.is_empty()).collect()
    }

    fn given(&self, map: &str) -> Option<Pairs<'_>> {
        match map {
            "labels" => Some(self.labels.as_ref()?.pairs().collect()),
            _ => Some(self.annotations.as_ref()?.pairs().collect()),
        }
    }

    fn wanted(&self, map: &str) -> Pairs<'_> {
        let internal_entries = self.internal_entries.iter().filter(|(its_map, ..)| *its_map == map);
        let internal_entries = internal_entries.map(|(_, key, value)| (*key, value.as_str()));
        self.given(map).into_iter().flatten().chain(internal_entries).collect()
    }
}

/// Whether a module set the key for its own use. All modules share one field manager, so
/// `managedFields` cannot distinguish such a key from one that a task gave.
fn is_internal_key(object: &ObjectMeta, key: &str) -> bool {
    let is_part = object.labels.as_ref().is_some_and(|all| all.contains_key(NFS_PROVISIONER_LABEL));
    key.starts_with("slipway.infra/") || key == MANAGED_BY && is_part
}

/// The labels and annotations that others set, as (map, key).
pub(super) fn not_ours(object: &ObjectMeta) -> Vec<(&'static str, String)> {
    let maps = [("labels", &object.labels), ("annotations", &object.annotations)];
    let keys = maps.into_iter().flat_map(|(map, pairs)| {
        pairs.iter().flat_map(BTreeMap::keys).map(move |key| (map, key.clone()))
    });
    keys.filter(|(map, key)| !owns(object, &["metadata", map, key])).collect()
}

/// Whether this collection has written to the object. Either sign is enough: the label survives a
/// backup and restore, and `managedFields` survives someone removing the label.
pub fn is_ours(object: &ObjectMeta) -> bool {
    let manager = object.labels.as_ref().and_then(|labels| labels.get(MANAGED_BY));
    manager.is_some_and(|manager| manager == FIELD_MANAGER) || owns(object, &[])
}

/// Whether this collection was the last to set a field, according to `managedFields`. This works
/// only for the paths that the client keeps when it decodes an object.
pub fn owns(object: &ObjectMeta, path: &[&str]) -> bool {
    let entries = object.managed_fields.iter().flatten();
    let ours = entries.filter(|entry| entry.manager.as_deref() == Some(FIELD_MANAGER));
    ours.filter_map(|entry| entry.fields_v1.as_ref()).any(|fields| {
        path.iter().try_fold(&fields.0, |fields, name| fields.get(format!("f:{name}"))).is_some()
    })
}
