//! Plans the steps for a node group, or refuses the task.

use serde_json::{Value, json};
use slipway_cloud::Request;
use slipway_module::{
    Change, State, Verdict,
    fields::{self, Settings},
};

use super::{GroupOptions, ObservedGroup};
use crate::{
    Plan, Step,
    magnum::{self, Cluster, Effect, Feature, Group, Operation, Write, is_id, with_api_fields},
    scaling::{Bounds, autoscaling},
};

impl GroupOptions {
    pub(crate) fn plan(&self, observed: &ObservedGroup) -> Plan {
        let mut plan = Plan::default();
        if self.should_act(observed) {
            self.steps(observed, &mut plan).unwrap_or_else(|refusal| plan.refuse(refusal));
        }
        plan
    }

    fn steps(&self, observed: &ObservedGroup, plan: &mut Plan) -> Result<(), String> {
        let both = observed.cluster.as_ref().zip(observed.group.as_ref());
        if self.state == State::Absent {
            return both
                .map_or(Ok(()), |(cluster, group)| self.delete(cluster, group, observed, plan));
        }

        if self.settings.node_labels.is_some() || self.settings.node_taints.is_some() {
            observed.version.allows(Feature::NODE_LABELS_AND_TAINTS)?;
        }
        match (&observed.cluster, both) {
            (Some(cluster), _)
                if cluster.status.is_unrecoverable() || cluster.status.is_deleting_or_deleted() =>
            {
                Err(format!("Cannot create or update {}. {}", self.subject(), cluster.describe()))
            }
            (_, Some((cluster, group))) if !group.status.is_deleting_or_deleted() => {
                self.change(cluster, group, observed, plan)
            }
            _ => self.create(observed, plan),
        }
    }

    fn create(&self, observed: &ObservedGroup, plan: &mut Plan) -> Result<(), String> {
        let (subject, name) = (self.subject(), self.name.trim());
        let mut settings = self.settings.clone();
        settings.max_node_count.take_if(|max| *max == 0);
        let count = *settings.node_count.get_or_insert(settings.min_node_count.unwrap_or(1).max(1));
        let mut consequence = Verdict::Done;
        if let Some(cluster) = &observed.cluster {
            // Magnum refuses to add a group to a cluster that has no API address yet.
            plan.hold_for([cluster.idle_verdict()]);
            self.check_support(cluster, None, plan);
            if let Some(autoscaler) = autoscaling::autoscaler(cluster) {
                // Magnum's default minimum is 0. If the task gives no bounds, use the count as the
                // minimum so that the group keeps its size.
                let least = if settings.max_node_count.is_some() { 0 } else { count };
                let min =
                    settings.min_node_count.get_or_insert(least.max(autoscaler.lowest_minimum));
                consequence = autoscaling::starting_size(&subject, count, *min);
            }
        }
        self.check_bounds(count, settings.bounds())?;
        if count == 0 {
            observed.version.allows(Feature::NO_NODES)?;
        }
        if is_id(name) || settings.role.as_deref() == Some("master") {
            return Err(format!(
                "Cannot create {subject}: its name must not be a UUID, and its role must not be \
                 master."
            ));
        }

        // Empty labels would give a group no labels, whereas a cluster would inherit. Omit them.
        let labels = self.labels.as_ref().filter(|labels| !labels.0.is_empty());
        let more = fields::show(
            &json!({"labels": labels, "merge_labels": self.merge_labels.then_some(true)}),
        );
        let view = settings.view().into_iter().chain(more.as_object().cloned().unwrap_or_default());
        let mut body: Value = with_api_fields(&more, &settings);
        body["name"] = name.into();
        let request = |id: &str| {
            Request::post(format!("create {subject}"), format!("v1/clusters/{id}/nodegroups"), body)
        };
        let write = if let Some(cluster) = &observed.cluster {
            Operation::on(cluster, request(&cluster.uuid), Effect::new_group(name))
        } else {
            plan.needs(format!(
                "There is no cluster {}: create it, or correct cluster.",
                self.cluster.trim()
            ));
            Write::Now(request(""))
        };
        plan.push(
            Step::new(Change::creation(subject, view.collect()), write)
                .with_consequence(consequence),
        );
        Ok(())
    }

    pub(super) fn check_bounds(&self, count: u32, bounds: Bounds) -> Result<(), String> {
        if bounds.admit(count) {
            return Ok(());
        }
        Err(format!(
            "The {} cannot have a node_count of {count} when its bounds require {bounds}. Make \
             node_count, min_node_count and max_node_count agree.",
            self.subject(),
        ))
    }

    fn delete(
        &self,
        cluster: &Cluster,
        group: &Group,
        observed: &ObservedGroup,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let subject = self.subject();
        if group.is_default() {
            return Err(format!(
                "Cannot delete {subject}: a default group goes only with its cluster. Resize it instead."
            ));
        }
        if observed.sent.deletion && group.status.is("DELETE_FAILED") {
            return Err(format!("{} Fix the cause, and run again.", cluster.describe_group(group)));
        }
        if !group.status.is_deleting_or_deleted() && !cluster.status.is_deleting_or_deleted() {
            let request = magnum::delete(format!("delete {subject}"), &cluster.path_of(group));
            let write = Operation::on(cluster, request, Effect::deletion_of(group));
            plan.hold_for([cluster.readiness_for_corrections()]);
            plan.push(Step::new(Change::deletion(subject), write));
        }
        Ok(())
    }
}
