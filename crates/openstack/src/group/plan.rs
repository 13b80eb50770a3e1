//! The steps that a node group needs, or why they are refused.

use serde_json::{Value, json};
use slipway_cloud::Request;
use slipway_module::{
    Change, State, Verdict,
    fields::{self, Settings},
};

use super::{Found, GroupOptions};
use crate::{
    Plan, Step,
    magnum::{self, Cluster, Effect, Feature, Group, Operation, Write, is_id, with_api_fields},
    scaling::{Bounds, autoscaling},
};

impl GroupOptions {
    pub(crate) fn plan(&self, found: &Found) -> Plan {
        let mut plan = Plan::default();
        if self.is_due(found) {
            self.steps(found, &mut plan).unwrap_or_else(|refusal| plan.refuse(refusal));
        }
        plan
    }

    fn steps(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let both = found.cluster.as_ref().zip(found.group.as_ref());
        if self.state == State::Absent {
            return both
                .map_or(Ok(()), |(cluster, group)| self.delete(cluster, group, found, plan));
        }

        if self.settings.node_labels.is_some() || self.settings.node_taints.is_some() {
            found.version.allows(Feature::NODE_MARKS)?;
        }
        match (&found.cluster, both) {
            (Some(cluster), _) if cluster.status.is_dead_end() || cluster.status.is_going() => {
                Err(format!("Cannot provide {}. {}", self.subject(), cluster.describe()))
            }
            (_, Some((cluster, group))) if !group.status.is_going() => {
                self.change(cluster, group, found, plan)
            }
            _ => self.create(found, plan),
        }
    }

    fn create(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let (subject, name) = (self.subject(), self.name.trim());
        let mut settings = self.settings.clone();
        settings.max_node_count.take_if(|max| *max == 0);
        let count = *settings.node_count.get_or_insert(settings.min_node_count.unwrap_or(1).max(1));
        let mut consequence = Verdict::Done;
        if let Some(cluster) = &found.cluster {
            // Magnum refuses a group to a cluster without an address.
            plan.hold_for([cluster.idleness()]);
            self.check_support(cluster, None, plan);
            if let Some(autoscaler) = autoscaling::autoscaler(cluster) {
                // Magnum's own default is 0. A group that is given no bounds keeps its size.
                let least = if settings.max_node_count.is_some() { 0 } else { count };
                let min =
                    settings.min_node_count.get_or_insert(least.max(autoscaler.lowest_minimum));
                consequence = autoscaling::starting_size(&subject, count, *min);
            }
        }
        self.check_bounds(count, settings.bounds())?;
        if count == 0 {
            found.version.allows(Feature::NO_NODES)?;
        }
        if is_id(name) || settings.role.as_deref() == Some("master") {
            return Err(format!(
                "Cannot create {subject}: it needs a name that is no id, and a role other than master."
            ));
        }

        // Unlike a cluster, a group takes empty labels to mean none.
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
        let write = if let Some(cluster) = &found.cluster {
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
            "The {} cannot have a node_count of {count} and be kept to {bounds}. Make node_count, \
             min_node_count and max_node_count agree.",
            self.subject(),
        ))
    }

    fn delete(
        &self,
        cluster: &Cluster,
        group: &Group,
        found: &Found,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let subject = self.subject();
        if group.is_default() {
            return Err(format!(
                "Cannot delete {subject}: a default group goes only with its cluster. Resize it instead."
            ));
        }
        if found.sent.deletion && group.status.is("DELETE_FAILED") {
            return Err(format!(
                "{} Mend the cause, and run again.",
                cluster.describe_group(group)
            ));
        }
        if !group.status.is_going() && !cluster.status.is_going() {
            let request = magnum::delete(format!("delete {subject}"), &cluster.path_of(group));
            let write = Operation::on(cluster, request, Effect::deletion_of(group));
            plan.hold_for([cluster.readiness_for_corrections()]);
            plan.push(Step::new(Change::deletion(subject), write));
        }
        Ok(())
    }
}
