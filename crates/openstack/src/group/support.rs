//! Refuses node group options that the cluster's driver would store but not apply.

use serde_json::{Value, json};
use slipway_module::fields::Settings;

use super::{GroupOptions, settings::GroupSettings};
use crate::{
    Plan,
    labels::KUBE_TAG,
    magnum::{Cluster, Group},
    scaling::autoscaling,
    upgrade::has_reached,
};

impl GroupOptions {
    /// `group` is `None` for a new group. A value that an existing group already stores causes only
    /// a warning, since nothing would be written.
    pub(super) fn check_support(&self, cluster: &Cluster, group: Option<&Group>, plan: &mut Plan) {
        let stored = group.map(GroupSettings::of);
        let differences = stored.as_ref().map(|stored| stored.differences(&self.settings));
        let is_written = |options: &[&str]| {
            differences.as_ref().is_none_or(|all| all.iter().any(|it| options.contains(&it.field)))
        };
        let subject = self.subject();

        for option in self.ignored_options(cluster) {
            let why = format!("{} apply a node group's {option}", cluster.driver.does_not());
            let advice = match option {
                "image" => {
                    "All nodes have the image of the cluster's template: upgrade the cluster to a \
                     template with the image that you want, or leave the option out"
                }
                "node_labels" | "node_taints" => "Set them in Kubernetes, and leave the option out",
                _ => "The nodes use the cluster's setting, so leave the option out",
            };
            if !is_written(&[option]) {
                plan.warn(format!("In {subject}, {option} has no effect: {why}. {advice}."));
            } else if option == "image" {
                plan.needs(format!("Cannot create or update {subject}: {why}. {advice}."));
            } else {
                plan.refuse(format!("Cannot create or update {subject}: {why}. {advice}."));
            }
        }

        let bounds = (self.settings.min_node_count, self.settings.max_node_count);
        match autoscaling::bounds_problem(cluster, group, bounds) {
            Some(why) if is_written(&["min_node_count", "max_node_count"]) => {
                plan.refuse(format!("Cannot create or update {subject}: {why}."));
            }
            Some(why) => plan.warn(format!("The bounds of {subject} have no effect: {why}.")),
            None => {}
        }
    }

    /// The options that the driver ignores and that differ from what the nodes get anyway.
    fn ignored_options(&self, cluster: &Cluster) -> Vec<&'static str> {
        let given = self.settings.view();
        let asks_for_more = |option: &&str| {
            let usual = match *option {
                "labels" => return self.has_own_labels(cluster),
                "image" => json!(cluster.image()),
                "node_labels" => json!({}),
                "node_taints" => json!([]),
                other => cluster.fields[other].clone(),
            };
            given.get(*option).is_some_and(|value: &Value| *value != usual)
        };
        cluster.driver.ignored_in_groups.iter().copied().filter(asks_for_more).collect()
    }

    fn has_own_labels(&self, cluster: &Cluster) -> bool {
        let (given, usual) = (self.labels.clone().unwrap_or_default(), cluster.labels_in_effect());
        given.0.iter().any(|(key, value)| {
            !(given.agree_on(key, &usual) || key == KUBE_TAG && has_reached(cluster, value))
        })
    }
}
