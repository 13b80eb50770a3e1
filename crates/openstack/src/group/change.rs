//! The steps that change a node group that exists.

use serde_json::{Value, json};
use slipway_module::{
    Change,
    fields::{Difference, Settings},
};

use super::{Found, GroupOptions, settings::GroupSettings};
use crate::{
    Plan, Step,
    labels::{Inherited, KUBE_TAG},
    magnum::{self, Cluster, Effect, Group, Operation, json_patch, with_api_fields},
    scaling::{self, Bounds, Move, Resizer, autoscaling},
    upgrade::has_reached,
};

impl GroupOptions {
    pub(super) fn change(
        &self,
        cluster: &Cluster,
        group: &Group,
        found: &Found,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let (has_failed, shrinks) =
            (cluster.has_failed_at(group), group.shrinks_to(self.settings.node_count));
        let is_beyond_repair = group.status.is_dead_end()
            && !group.is_default()
            && !(shrinks && group.status.is("CREATE_FAILED"));
        if has_failed && (is_beyond_repair || found.sent.work && !shrinks) {
            return Err(self.failure(cluster, group));
        }
        self.check_support(cluster, Some(group), plan);
        self.check_fixed_fields(cluster, group, plan)?;

        let mut edits = self.edits(cluster, group, found)?;
        // Magnum drops a patch of a group that was never complete, and a resize changes that status.
        let starts_with_patch =
            edits.first().is_some_and(|it| !it.change.after.contains_key("node_count"));
        let needs_retry = starts_with_patch && group.status.is("CREATE_FAILED")
            || has_failed && edits.is_empty() && self.settings.node_count.is_some();
        if needs_retry {
            edits.insert(
                0,
                Resizer { cluster, group, version: found.version }.retry(self.subject())?,
            );
        } else if has_failed && edits.is_empty() && !self.corrections_only {
            return Err(self.failure(cluster, group));
        }

        let would_be_dropped = starts_with_patch && group.status.is("CREATE_IN_PROGRESS");
        let is_correction = (has_failed || self.asks_for_fewer(group)) && !would_be_dropped;
        plan.hold_for([if is_correction {
            cluster.readiness_for_corrections()
        } else {
            cluster.idleness()
        }]);
        for step in edits {
            plan.push(step);
            plan.next_stage();
        }
        plan.hold_for([cluster.idleness()]);
        let upgrade = self.upgrade(cluster, group, found, plan)?;
        plan.extend(upgrade);
        Ok(())
    }

    fn failure(&self, cluster: &Cluster, group: &Group) -> String {
        let cure = if group.status.is_dead_end() && !group.is_default() {
            "remove the group with state: absent".to_owned()
        } else {
            scaling::retry_advice(self.settings.node_count, group.node_count())
        };
        format!("{} Mend the cause, and {cure}.", cluster.describe())
    }

    fn check_fixed_fields(
        &self,
        cluster: &Cluster,
        group: &Group,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let (subject, driver) = (self.subject(), cluster.driver);
        let mut differences = GroupSettings::of(group).differences(&self.settings);
        if let Some(labels) = &self.labels {
            let mut stored: Inherited = with_api_fields(&group.fields, &());
            // With Heat a group has a version of its own, which it shares only once upgraded.
            let shares_version = driver.is_cluster_api != Some(false) || !stored.is_own(KUBE_TAG);
            stored.accept_tag(labels, |tag| shares_version && has_reached(cluster, tag));
            // Its cluster's labels may have moved, whatever its own status.
            differences.extend(stored.difference(labels, self.merge_labels, false));
        }
        // Where the driver ignores the group's image, the stored one means nothing.
        differences.retain(|it| it.field != "image" || !driver.ignores_in_groups("image"));
        let is_yet_to_come = driver.upgrades_groups_with_cluster()
            && self.settings.image.as_deref() != cluster.image();
        for image in differences.extract_if(.., |it| it.field == "image" && is_yet_to_come) {
            plan.needs(format!(
                "Cannot change {subject}, {image}: a group's image changes only with its cluster's. \
                 Upgrade the cluster to a template with that image, or make a new group."
            ));
        }
        Difference::immutable(&differences).map_or(Ok(()), |changes| {
            Err(format!(
                "Cannot change {subject}, {changes}: that is fixed when a group is created. Make a \
                 new group, and remove this one in a later run."
            ))
        })
    }

    /// In an order that keeps the count within its bounds.
    fn edits(&self, cluster: &Cluster, group: &Group, found: &Found) -> Result<Vec<Step>, String> {
        let mut now = GroupSettings::of(group);
        let target = now.updated(&self.settings);
        let (mut count, bounds) = (target.node_count.unwrap_or_default(), target.bounds());
        if self.settings.node_count.is_none()
            && autoscaling::autoscaler(cluster).is_some()
            && bounds != Bounds::of(group)
        {
            // The stored count means nothing then, but Magnum wants it within the bounds.
            count = bounds.nearest_to(count);
        }
        // Magnum itself lets the label min_node_count put the default workers out of bounds.
        if (count, bounds) != (group.node_count(), Bounds::of(group)) {
            self.check_bounds(count, bounds)?;
        }
        if count != group.node_count() {
            autoscaling::check_resize(cluster, group, bounds)?;
        }

        let mut steps = Vec::new();
        let moves = scaling::moves((group.node_count(), Bounds::of(group)), (count, bounds));
        for edit in moves.into_iter().map(Some).chain([None]) {
            let mut next = now.clone();
            match edit {
                Some(Move::Resize(count)) => next.node_count = Some(count),
                Some(Move::Bound(Bounds { min, max })) => {
                    (next.min_node_count, next.max_node_count) = (Some(min), Some(max));
                }
                None => {
                    next.node_labels.clone_from(&target.node_labels);
                    next.node_taints.clone_from(&target.node_taints);
                }
            }
            let differences = now.differences(&next);
            let write = match edit {
                _ if differences.is_empty() => continue,
                Some(Move::Resize(count)) => {
                    Resizer { cluster, group, version: found.version }.to(count, &found.unwanted)?
                }
                _ => self.patch(cluster, group, &now, &next),
            };
            steps.push(Step::new(Change::update(self.subject(), &differences), write));
            now = next;
        }
        Ok(steps)
    }

    fn patch(
        &self,
        cluster: &Cluster,
        group: &Group,
        now: &GroupSettings,
        next: &GroupSettings,
    ) -> magnum::Write {
        // To Magnum a maximum of 0 is no limit, but to the Cluster API drivers it is 0.
        let [before, mut after] = [now, next].map(|settings| {
            let mut fields = json!(settings);
            fields["max_node_count"] = json!(settings.max_node_count.filter(|max| *max > 0));
            fields
        });
        let action = format!("change {}", self.subject());
        let request = magnum::patch(action, &cluster.path_of(group), json_patch(&before, &after));
        if let Value::Object(fields) = &mut after {
            fields.retain(|field, value| before[field] != *value);
        }
        Operation::on(cluster, request, Effect::on(group, after))
    }
}
