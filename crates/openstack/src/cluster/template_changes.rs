//! Classifies the differences between two templates by what an upgrade does with them, and explains
//! the differences that block the upgrade.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use slipway_module::{View, fields::Settings, text};

use super::{ClusterOptions, fixed::alternative, settings::ClusterSettings};
use crate::{
    labels::{AUTOSCALING, KUBE_TAG, Labels, MAX_NODES, MIN_NODES, PUBLIC_API},
    magnum::{Cluster, Driver, Template, VersionSource, with_api_fields},
    template,
    upgrade::KubeVersion,
};

#[derive(Default)]
pub(super) struct TemplateChanges {
    /// Whether an upgrade would change anything in the cluster.
    pub(super) has_effect: bool,
    /// Changes that a new cluster would get, but that an upgrade does not apply.
    dropped: Vec<Edit>,
    /// Changes that the driver would pass on, although the setting is fixed at creation.
    harmful: Vec<Edit>,
}

struct Edit {
    /// The name of a setting or a label.
    name: String,
    description: String,
}

impl Edit {
    fn new(name: &str, subject: &str, has: &Value, wanted: &Value) -> Self {
        let description = format!("{subject} from {} to {}", text::value(has), text::value(wanted));
        Self { name: name.to_owned(), description }
    }
}

impl TemplateChanges {
    /// `target` is the Kubernetes version of the wanted template.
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

    /// Refuses the upgrade if any change is harmful or would be dropped.
    pub(super) fn check(&self, driver: &Driver) -> Result<(), String> {
        let describe = |edits: &[Edit]| text::all_of(edits.iter().map(|it| &it.description));
        if !self.harmful.is_empty() {
            return Err(format!(
                "{} would try to change {}, which can fail this and every later update. Restore \
                 the template's previous values, or make a new cluster.",
                driver.name,
                describe(&self.harmful),
            ));
        }
        if self.dropped.is_empty() {
            return Ok(());
        }
        let names = || self.dropped.iter().map(|it| it.name.as_str());
        let (cause, is_from_image) = match &driver.upgrade {
            None => {
                (format!("from Magnum 18 on {} upgrades nothing, so cannot", driver.name), false)
            }
            Some(it) => (
                format!("in an upgrade {}", driver.does_not()),
                it.version_from != VersionSource::Label,
            ),
        };
        let hint = if is_from_image && names().any(|name| name == KUBE_TAG) {
            " The version of Kubernetes is that of the image."
        } else {
            ""
        };
        Err(format!(
            "{cause} change {}.{hint} Restore the template's previous values. {} To continue \
             without the change, list {} in ignore_template_changes.",
            describe(&self.dropped),
            alternative(driver, names()),
            text::all_of(names()),
        ))
    }

    fn sort_settings(&mut self, options: &ClusterOptions, cluster: &Cluster, wanted: &Template) {
        let copied = with_api_fields::<ClusterSettings>(&cluster.fields, &()).view();
        let after = template::cluster_settings(wanted);
        let before = cluster.template.as_ref().map(template::cluster_settings).unwrap_or_default();
        let given = options.settings.view();
        for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let value = |view: &View| view.get(name).cloned().unwrap_or_default();
            let (old, new) = (value(&before), value(&after));
            let has = if is_copied(name) { value(&copied) } else { old.clone() };
            // Only a template that does not exist yet lacks network_driver. The cloud will choose
            // it.
            let is_undecided = name == "network_driver" && new.is_null();
            if is_undecided
                || template::is_same(&old, &new)
                || has == new
                || given.contains_key(name)
            {
                continue;
            }
            let edit = Edit::new(name, name, &has, &new);
            match &cluster.driver.upgrade {
                Some(upgrade) if upgrade.applies.contains(&&**name) => self.has_effect = true,
                Some(upgrade) if upgrade.breaks_on.contains(&&**name) => self.harmful.push(edit),
                _ => self.dropped.push(edit),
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
        let (own, has) = (cluster.labels(), cluster.labels_in_effect());
        let applied = cluster.driver.upgrade.as_ref().map_or(&[][..], |upgrade| upgrade.applies);
        let before = cluster.template.as_ref().map(Template::labels).unwrap_or_default();
        let source = cluster.driver.version_source();
        for key in before.0.keys().chain(after.0.keys()).collect::<BTreeSet<_>>() {
            if before.agree_on(key, after) {
                continue;
            }
            let new = after.get(key);
            let is_version = key == KUBE_TAG && source.is_some();
            let edit =
                Edit::new(key, &format!("the label {key}"), &json!(has.get(key)), &json!(new));
            let is_inherited = cluster.driver.reads_template_labels && own.get(key).is_none();
            if is_version && new.is_none_or(|tag| KubeVersion::parse(tag) == target) {
                // If the version comes from the image, the tag has no effect and only has to match.
                self.has_effect |= new.is_some() && source != Some(VersionSource::Image);
            } else if is_inherited && is_harmful_label(key, &has, after) {
                self.harmful.push(edit);
            } else if applied.contains(&&**key) || is_inherited && !is_version {
                self.has_effect = true;
            } else if !own.agree_on(key, after) && options.inherits_label(key) {
                self.dropped.push(edit);
            }
        }
    }
}

/// Whether changing the label would break the cluster: the API server's address cannot change, and
/// an autoscaler rejects the groups' default bounds.
fn is_harmful_label(key: &str, before: &Labels, after: &Labels) -> bool {
    let flags = |key, default| [before, after].map(|labels| labels.flag(key).unwrap_or(default));
    match key {
        PUBLIC_API => matches!(flags(key, true), [true, false] | [false, true]),
        AUTOSCALING => flags(key, false) == [false, true],
        MIN_NODES | MAX_NODES => before.flag(AUTOSCALING) == Some(true),
        _ => false,
    }
}

/// Whether Magnum copies the setting from the template to a new cluster.
fn is_copied(name: &str) -> bool {
    ClusterSettings::FIELDS.iter().any(|field| field.name == name)
}

impl ClusterOptions {
    /// Warns about the template's settings that earlier upgrades did not apply to the cluster.
    pub(super) fn unapplied_changes(&self, cluster: &Cluster, wanted: &Template) -> Option<String> {
        let copied = with_api_fields::<ClusterSettings>(&cluster.fields, &()).view();
        let (settings, labels) = (template::cluster_settings(wanted), wanted.labels());
        let (given, has) = (self.settings.view(), cluster.labels_in_effect());
        let of_settings = settings.iter().filter(|(name, value)| {
            is_copied(name) && !given.contains_key(*name) && copied.get(*name) != Some(value)
        });
        let of_labels = labels.0.keys().filter(|key| {
            *key != KUBE_TAG && self.inherits_label(key) && !has.agree_on(key, &labels)
        });
        let names = of_settings.map(|(name, _)| name).chain(of_labels);
        let names: Vec<_> = names.map(String::as_str).filter(|name| !self.ignores(name)).collect();
        (cluster.is_older_than_its_template() && !names.is_empty()).then(|| {
            format!(
                "The {} does not have its template's {}, which no upgrade applies. {} To silence \
                 this warning, list those names in ignore_template_changes.",
                cluster.subject(),
                text::all_of(&names),
                alternative(cluster.driver, names.iter().copied()),
            )
        })
    }

    fn ignores(&self, name: &str) -> bool {
        self.ignore_template_changes.iter().flatten().any(|entry| entry.trim() == name)
    }

    /// Whether a cluster created by this task would inherit the label from its template.
    fn inherits_label(&self, key: &str) -> bool {
        self.labels.as_ref().is_none_or(|given| {
            given.get(key).is_none() && (self.merge_labels || given.0.is_empty())
        })
    }
}
