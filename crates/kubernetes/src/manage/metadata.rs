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
pub(crate) struct Metadata {
    /// Labels to set. Those that this collection set earlier and that are missing here are
    /// removed; other people's stay.
    pub(crate) labels: Option<Labels>,
    /// Annotations to set, kept in the same way as `labels`.
    pub(crate) annotations: Option<Annotations>,
}

/// The keys of one map that change.
pub(super) struct MapEdit {
    pub(super) option: &'static str,
    pub(super) before: View,
    pub(super) after: View,
    pub(super) patch: View,
}

type Pairs<'a> = BTreeMap<&'a str, &'a str>;

impl Metadata {
    /// The maps that have something in them.
    pub(super) fn view(&self) -> View {
        let maps = self.maps().filter(|(_, pairs)| !pairs.is_empty());
        maps.map(|(option, pairs)| (option.to_owned(), Value::from_iter(pairs))).collect()
    }

    pub(super) fn edits(&self, object: &ObjectMeta, reserved: &[&str]) -> Vec<MapEdit> {
        let none = BTreeMap::new();
        let edits = self.maps().map(|(option, wanted)| {
            let current = if option == "labels" { &object.labels } else { &object.annotations };
            let current = current.as_ref().unwrap_or(&none);
            let to_set = wanted
                .iter()
                .filter(|(key, value)| current.get(**key).is_none_or(|has| has != **value))
                .map(|(key, value)| (*key, Value::from(*value)));
            let to_remove = current
                .keys()
                .filter(|key| {
                    !wanted.contains_key(key.as_str()) && !reserved.contains(&key.as_str())
                })
                .filter(|key| owns(object, &["metadata", option, key]))
                .map(|key| (key.as_str(), Value::Null));

            let patch: View = to_set.chain(to_remove).map(|(k, v)| (k.to_owned(), v)).collect();
            let before =
                patch.keys().filter_map(|key| Some((key.clone(), (**current.get(key)?).into())));
            let after = patch.clone().into_iter().filter(|(_, value)| !value.is_null());
            MapEdit { option, before: before.collect(), after: after.collect(), patch }
        });
        edits.filter(|edit| !edit.patch.is_empty()).collect()
    }

    fn maps(&self) -> impl Iterator<Item = (&'static str, Pairs<'_>)> {
        let labels = self.labels.iter().map(|map| ("labels", map.pairs().collect()));
        labels.chain(self.annotations.iter().map(|map| ("annotations", map.pairs().collect())))
    }
}

/// Other people's labels and annotations, by map and key.
pub(super) fn not_ours(object: &ObjectMeta) -> Vec<(&'static str, String)> {
    let maps = [("labels", &object.labels), ("annotations", &object.annotations)];
    let keys = maps.into_iter().flat_map(|(map, pairs)| {
        pairs.iter().flat_map(BTreeMap::keys).map(move |key| (map, key.clone()))
    });
    keys.filter(|(map, key)| !owns(object, &["metadata", map, key])).collect()
}

/// Whether this collection was the last to set a field, by the server's own record.
pub(crate) fn owns(object: &ObjectMeta, path: &[&str]) -> bool {
    let entries = object.managed_fields.iter().flatten();
    let ours = entries.filter(|entry| entry.manager.as_deref() == Some(FIELD_MANAGER));
    ours.filter_map(|entry| entry.fields_v1.as_ref()).any(|fields| {
        path.iter().try_fold(&fields.0, |fields, name| fields.get(format!("f:{name}"))).is_some()
    })
}
