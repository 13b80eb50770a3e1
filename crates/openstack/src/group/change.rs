//! Plans the changes to an existing node group.

use serde_json::{Value, json};
use slipway_module::{
    Change,
    fields::{Difference, Settings},
};

use super::{GroupOptions, ObservedGroup, settings::GroupSettings};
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
        observed: &ObservedGroup,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let (has_failed, shrinks) =
            (cluster.has_group_failed(group), group.shrinks_to(self.settings.node_count));
        let is_beyond_repair = group.status.is_unrecoverable()
            && !group.is_default()
            && !(shrinks && group.status.is("CREATE_FAILED"));
        if has_failed && (is_beyond_repair || observed.sent.work && !shrinks) {
            return Err(self.failure(cluster, group));
        }
        self.check_support(cluster, Some(group), plan);
        self.check_fixed_fields(cluster, group, plan)?;

        let mut edits = self.edits(cluster, group, observed)?;
        // Magnum drops a patch to a group whose creation never completed. A resize changes that
        // status, so send one first.
        let starts_with_patch =
            edits.first().is_some_and(|it| !it.change.after.contains_key("node_count"));
        let needs_retry = starts_with_patch && group.status.is("CREATE_FAILED")
            || has_failed && edits.is_empty() && self.settings.node_count.is_some();
        if needs_retry {
            edits.insert(
                0,
                Resizer { cluster, group, version: observed.version }.retry(self.subject())?,
            );
        } else if has_failed && edits.is_empty() && !self.corrections_only {
            return Err(self.failure(cluster, group));
        }

        let would_be_dropped = starts_with_patch && group.status.is("CREATE_IN_PROGRESS");
        let is_correction = (has_failed || self.asks_for_fewer(group)) && !would_be_dropped;
        plan.hold_for([if is_correction {
            cluster.readiness_for_corrections()
        } else {
            cluster.idle_verdict()
        }]);
        for step in edits {
            plan.push(step);
            plan.next_stage();
        }
        plan.hold_for([cluster.idle_verdict()]);
        let upgrade = self.upgrade(cluster, group, observed, plan)?;
        plan.extend(upgrade);
        Ok(())
    }

    fn failure(&self, cluster: &Cluster, group: &Group) -> String {
        let advice = if group.status.is_unrecoverable() && !group.is_default() {
            "remove the group with state: absent".to_owned()
        } else {
            scaling::retry_advice(self.settings.node_count, group.node_count())
        };
        format!("{} Fix the cause, and {advice}.", cluster.describe())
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
            // With Heat, a group has its own version and gets the cluster's only when it is
            // upgraded.
            let shares_version = driver.is_cluster_api != Some(false) || !stored.is_own(KUBE_TAG);
            stored.accept_tag(labels, |tag| shares_version && has_reached(cluster, tag));
            // The cluster's labels may have changed whatever the group's status is, so never treat
            // the group as pristine.
            differences.extend(stored.difference(labels, self.merge_labels, false));
        }
        // If the driver ignores the group's image, the stored image is meaningless.
        differences.retain(|it| it.field != "image" || !driver.ignores_in_groups("image"));
        let needs_cluster_upgrade = driver.upgrades_groups_with_cluster()
            && self.settings.image.as_deref() != cluster.image();
        for image in differences.extract_if(.., |it| it.field == "image" && needs_cluster_upgrade) {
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

    /// The update steps, in an order that keeps the count within its bounds.
    fn edits(
        &self,
        cluster: &Cluster,
        group: &Group,
        observed: &ObservedGroup,
    ) -> Result<Vec<Step>, String> {
        let mut now = GroupSettings::of(group);
        let target = now.updated(&self.settings);
        let (mut count, bounds) = (target.node_count.unwrap_or_default(), target.bounds());
        if self.settings.node_count.is_none()
            && autoscaling::autoscaler(cluster).is_some()
            && bounds != Bounds::of(group)
        {
            // With an autoscaler the stored count has no effect, but Magnum requires it to be
            // within the bounds.
            count = bounds.nearest_to(count);
        }
        // Check only if something changes: Magnum itself lets the label min_node_count put the
        // default workers out of bounds.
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
                Some(Move::Resize(count)) => Resizer { cluster, group, version: observed.version }
                    .to(count, &observed.to_remove)?,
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
        // Magnum treats a maximum of 0 as no limit, but the Cluster API drivers take it literally.
        // Clear the field instead.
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
