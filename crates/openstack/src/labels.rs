//! Magnum's labels, which are settings for its driver.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_module::fields::Difference;

pub(crate) const KUBE_TAG: &str = "kube_tag";
pub(crate) const PUBLIC_API: &str = "master_lb_floating_ip_enabled";
pub(crate) const AUTOSCALING: &str = "auto_scaling_enabled";
/// The autoscaler's bounds for the default workers.
pub(crate) const MIN_NODES: &str = "min_node_count";
pub(crate) const MAX_NODES: &str = "max_node_count";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Labels(pub(crate) BTreeMap<String, String>);

/// Booleans compare case-insensitively, because Magnum stores them as Python prints them.
fn same(current: &str, wanted: &str) -> bool {
    let is_boolean = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(wanted));
    current == wanted || is_boolean && current.eq_ignore_ascii_case(wanted)
}

impl Labels {
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        slipway_module::boolean(&self.get(key)?.into())
    }

    pub(crate) fn number(&self, key: &str) -> Option<u32> {
        self.get(key)?.trim().parse().ok()
    }

    /// Whether both sets lack the label, or both have equivalent values for it.
    pub(crate) fn agree_on(&self, key: &str, other: &Self) -> bool {
        other.get(key).map_or(self.get(key).is_none(), |value| self.has(key, value))
    }

    pub(crate) fn over(self, mut base: Self) -> Self {
        base.0.extend(self.0);
        base
    }

    fn has(&self, key: &str, value: &str) -> bool {
        self.get(key).is_some_and(|current| same(current, value))
    }
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && other.0.iter().all(|(key, value)| self.has(key, value))
    }
}

impl JsonSchema for Labels {
    fn schema_name() -> Cow<'static, str> {
        "Labels".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "additionalProperties": {"type": "string"}, "x-colon-pairs": true})
    }
}

/// The labels of a cluster or a node group, and how they differ from the current labels of its
/// parent: a cluster's template, or a group's cluster.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Inherited {
    pub(crate) labels: Labels,
    labels_added: Labels,
    labels_overridden: Labels,
    labels_skipped: Labels,
}

impl Inherited {
    /// Whether the parent lacks the label, or has a different value for it.
    pub(crate) fn is_own(&self, key: &str) -> bool {
        self.labels_added.get(key).or(self.labels_overridden.get(key)).is_some()
    }

    /// Replaces the stored `kube_tag` with the given one, if `is_accurate` accepts it. Only Heat
    /// stores the new tag after an upgrade, so the stored tag may be long out of date.
    pub(crate) fn accept_tag(&mut self, given: &Labels, is_accurate: impl Fn(&str) -> bool) {
        if let Some(tag) = given.get(KUBE_TAG).filter(|tag| is_accurate(tag)) {
            self.labels.0.insert(KUBE_TAG.to_owned(), tag.to_owned());
        }
    }

    /// How these labels differ from those that a create with `given` would produce. `is_pristine`
    /// means that there has been no upgrade. After an upgrade, labels inherited from the old parent
    /// cannot be distinguished from labels that the task gave.
    pub(crate) fn difference(
        &self,
        given: &Labels,
        merges: bool,
        is_pristine: bool,
    ) -> Option<Difference> {
        let inherits = merges || given.0.is_empty();

        let unmet = given.0.iter().filter(|(key, value)| !self.labels.has(key, value));
        let skipped = self.labels_skipped.0.iter().filter(|_| inherits && is_pristine);
        let skipped = skipped.filter(|(key, _)| given.get(key).is_none());
        let wanted: BTreeMap<_, _> = unmet.chain(skipped).collect();

        let is_extra =
            |key: &str| given.get(key).is_none() && self.is_own(key) && (is_pristine || !inherits);
        let current =
            self.labels.0.iter().filter(|(key, _)| wanted.contains_key(key) || is_extra(key));
        let current: BTreeMap<_, _> = current.collect();
        (!current.is_empty() || !wanted.is_empty()).then(|| Difference {
            field: "labels",
            current: json!(current),
            wanted: json!(wanted),
            in_place: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};

    use super::*;

    /// Compares `given` with a cluster that has the labels `own`, on a template that has a tag and
    /// a runtime.
    fn differs(own: &Value, given: Value, merges: bool, is_pristine: bool) -> Option<String> {
        let template = json!({"kube_tag": "v2", "runtime": "containerd"});
        let pick = |from: &Value, keep: &dyn Fn(&str) -> bool| -> Value {
            from.as_object().unwrap().clone().into_iter().filter(|(key, _)| keep(key)).collect()
        };
        let inherited: Inherited = from_value(json!({
            "labels": own,
            "labels_added": pick(own, &|key| template[key].is_null()),
            "labels_overridden": pick(&template, &|key| !own[key].is_null() && own[key] != template[key]),
            "labels_skipped": pick(&template, &|key| own[key].is_null()),
        }))
        .unwrap();
        inherited
            .difference(&from_value(given).unwrap(), merges, is_pristine)
            .map(|d| d.to_string())
    }

    #[test]
    fn merged_labels_compare_as_they_took_effect() {
        let own = json!({"kube_tag": "v2", "runtime": "containerd", "heal": "True"});
        assert_eq!(differs(&own, json!({"heal": "true"}), true, true), None);
        let changed = differs(&own, json!({"heal": "false"}), true, true);
        assert_eq!(changed.unwrap(), "labels from {heal: True} to {heal: false}");
        let dropped = differs(&own, json!({"kube_tag": "v2"}), true, true);
        assert_eq!(dropped.unwrap(), "labels from {heal: True} to {}");
        let unmerged = differs(&json!({"heal": "true"}), json!({"heal": "true"}), true, true);
        assert_eq!(unmerged.unwrap(), "labels from {} to {kube_tag: v2, runtime: containerd}");
    }

    #[test]
    fn labels_left_over_from_an_upgrade_are_not_a_difference() {
        let own = json!({"kube_tag": "v2", "of_the_old_template": "1", "heal": "true"});
        assert_eq!(differs(&own, json!({"heal": "true"}), true, false), None);
        assert!(differs(&own, json!({"heal": "false"}), true, false).is_some());
    }
}
