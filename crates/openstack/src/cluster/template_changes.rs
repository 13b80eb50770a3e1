//! Sorts the differences between two templates by what an upgrade does with them.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use slipway_module::{View, fields::Settings, text};

use super::{ClusterOptions, settings::ClusterSettings};
use crate::{
    labels::{Inherited, KUBE_TAG, Labels},
    magnum::{Cluster, Template, VersionSource, with_api_fields},
    template,
    upgrade::KubeVersion,
};

#[derive(Default)]
pub(super) struct TemplateChanges {
    /// Whether an upgrade would change anything in the cluster.
    pub(super) has_effect: bool,
    /// What a new cluster would get, and this one would not.
    pub(super) dropped: Vec<Dropped>,
}

pub(super) struct Dropped {
    /// Of a setting or a label.
    pub(super) name: String,
    pub(super) description: String,
}

impl TemplateChanges {
    /// `target` is the version of Kubernetes that the wanted template brings.
    pub(super) fn of(
        options: &ClusterOptions,
        cluster: &Cluster,
        wanted: &Template,
        target: Option<KubeVersion>,
    ) -> Self {
        let mut changes = Self::default();
        changes.sort_settings(options, cluster, wanted);
        changes.sort_labels(options, cluster, &wanted.labels(), target);
        changes.dropped.retain(|dropped| !options.ignores(&dropped.name));
        changes
    }

    fn sort_settings(&mut self, options: &ClusterOptions, cluster: &Cluster, wanted: &Template) {
        let copied = with_api_fields::<ClusterSettings>(&cluster.fields, &()).view();
        let after = template::cluster_settings(wanted);
        // All that is known of a hidden template is what the cluster has taken from it.
        let guess = |(name, wanted): (&String, &Value)| {
            let taken = if name == "image" {
                Some(json!(cluster.image()))
            } else {
                copied.get(name).cloned()
            };
            (name.clone(), taken.unwrap_or(wanted.clone()))
        };
        let before = cluster
            .template
            .as_ref()
            .map_or_else(|| after.iter().map(guess).collect(), template::cluster_settings);
        self.has_effect = cluster.template.is_none() && cluster.driver.upgrade.is_some();
        let given = options.settings.view();
        for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let value = |view: &View| view.get(name).cloned().unwrap_or_default();
            let (old, new) = (value(&before), value(&after));
            let has = if is_copied(name) { value(&copied) } else { old.clone() };
            if template::is_same(&old, &new) || has == new || given.contains_key(name) {
                continue;
            }
            if applies(cluster, name) {
                self.has_effect = true;
            } else {
                self.drop_change(name, name, &has, &new);
            }
        }
    }

    fn sort_labels(
        &mut self,
        options: &ClusterOptions,
        cluster: &Cluster,
        after: &Labels,
        target: Option<KubeVersion>,
    ) {
        let inherited: Inherited = with_api_fields(&cluster.fields, &());
        let (own, before) = (&inherited.labels, inherited.of_parent());
        let source = cluster.driver.upgrade.as_ref().map(|upgrade| upgrade.version_from);
        for key in before.0.keys().chain(after.0.keys()).collect::<BTreeSet<_>>() {
            if before.agree_on(key, after) {
                continue;
            }
            let new = after.get(key);
            let is_version = key == KUBE_TAG && source.is_some();
            if is_version && new.is_none_or(|tag| KubeVersion::parse(tag) == target) {
                // Where the image decides, the tag only has to tell the truth.
                self.has_effect |= new.is_some() && source != Some(VersionSource::Image);
            } else if applies(cluster, key)
                || cluster.driver.reads_template_labels && own.get(key).is_none() && !is_version
            {
                self.has_effect = true;
            } else if !own.agree_on(key, after) && options.inherits_label(key) {
                self.drop_change(
                    key,
                    &format!("the label {key}"),
                    &json!(own.get(key)),
                    &json!(new),
                );
            }
        }
    }

    fn drop_change(&mut self, name: &str, subject: &str, has: &Value, wanted: &Value) {
        let description = format!("{subject} from {} to {}", text::value(has), text::value(wanted));
        self.dropped.push(Dropped { name: name.to_owned(), description });
    }
}

/// Whether Magnum copies the setting from the template to a new cluster.
fn is_copied(name: &str) -> bool {
    ClusterSettings::FIELDS.iter().any(|field| field.name == name)
}

fn applies(cluster: &Cluster, name: &str) -> bool {
    cluster.driver.upgrade.as_ref().is_some_and(|upgrade| upgrade.applies.contains(&name))
}

impl ClusterOptions {
    fn ignores(&self, name: &str) -> bool {
        self.ignore_template_changes.iter().flatten().any(|entry| entry.trim() == name)
    }

    /// Whether a new cluster of this task would take the label from its template.
    fn inherits_label(&self, key: &str) -> bool {
        self.labels.as_ref().is_none_or(|given| {
            given.get(key).is_none() && (self.merge_labels || given.0.is_empty())
        })
    }
}
