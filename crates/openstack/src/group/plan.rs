//! The steps that a node group needs, or why they are refused.

use serde_json::{Value, json};
use slipway_module::{
    Change, State,
    fields::{self, Difference, Settings},
};
use slipway_rest::Request;

use super::{
    Bounds, Found, GroupOptions,
    bounds::{self, Move},
    settings::GroupSettings,
};
use crate::{
    Plan, Step,
    cluster::{resize, upgrade},
    labels::Inherited,
    magnum::{
        self, Cluster, Effect, Feature, Group, Operation, Write, is_id, json_patch, with_api_fields,
    },
};

impl GroupOptions {
    pub(crate) fn plan(&self, found: &Found) -> Plan {
        let mut plan = Plan::default();
        self.steps(found, &mut plan).unwrap_or_else(|refusal| plan.refuse(refusal));
        plan
    }

    fn steps(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        // Magnum refuses a group to a cluster without an address, and drops a resize of a busy one.
        plan.hold_for(found.cluster.iter().map(Cluster::idleness));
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
                Err(format!("Cannot provide {}. {}", self.subject(), cluster.trouble()))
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
        self.check_bounds(count, Bounds::given(&settings))?;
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
            Operation::on(
                cluster,
                request(&cluster.uuid),
                Effect::Group(name.to_owned(), json!({})),
            )
        } else {
            plan.needs(format!(
                "There is no cluster {}: create it, or correct cluster.",
                self.cluster.trim()
            ));
            Write::Now(request(""))
        };
        plan.push(Step::new(Change::creation(subject, view.collect()), write));
        Ok(())
    }

    fn change(
        &self,
        cluster: &Cluster,
        group: &Group,
        found: &Found,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let subject = self.subject();
        let current = GroupSettings::of(group);
        let target = current.updated(&self.settings);
        let mut differences = current.differences(&self.settings);
        if let Some(labels) = &self.labels {
            let inherited: Inherited = with_api_fields(&group.fields, &());
            // Its cluster's labels may have moved, whatever its own status.
            differences.extend(inherited.difference(labels, self.merge_labels, false));
        }
        let cannot_go_on = group.status.is_dead_end() || found.has_built || differences.is_empty();
        if group.status.is_failure() && cannot_go_on {
            let cure = if group.status.is_dead_end() {
                "remove it with state: absent"
            } else {
                "resize it"
            };
            return Err(format!("{} Mend the cause, and {cure}.", group.trouble(&subject)));
        }
        if let Some(changes) = Difference::immutable(&differences) {
            return Err(format!(
                "Cannot change {subject}, {changes}: that is fixed when a group is created. Make a \
                 new group, and then remove this one."
            ));
        }
        let goal = (target.node_count.unwrap_or_default(), Bounds::given(&target));
        self.check_bounds(goal.0, goal.1)?;

        let mut editor = Editor { options: self, cluster, group, found, now: current, plan };
        editor.edit(|next| next.image.clone_from(&target.image))?;
        editor.edit(|next| {
            (next.node_labels, next.node_taints) =
                (target.node_labels.clone(), target.node_taints.clone());
        })?;
        for step in bounds::moves((group.node_count(), Bounds::of(group)), goal) {
            editor.edit(|next| match step {
                Move::Resize(count) => next.node_count = Some(count),
                Move::Bound(Bounds { min, max }) => {
                    (next.min_node_count, next.max_node_count) = (Some(min), Some(max));
                }
            })?;
        }
        Ok(())
    }

    fn check_bounds(&self, count: u32, bounds: Bounds) -> Result<(), String> {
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
        if found.has_deleted && group.status.is_failure() && cluster.idleness().is_done() {
            return Err(format!("{} Mend the cause, and run again.", group.trouble(&subject)));
        }
        if !group.status.is_going() && !cluster.status.is_going() {
            let request = magnum::delete(format!("delete {subject}"), &path(cluster, group));
            plan.push(Step::new(
                Change::deletion(subject),
                Operation::on(cluster, request, Effect::Work),
            ));
        }
        Ok(())
    }
}

/// Adds a stage for each edit, with the request that such an edit takes.
struct Editor<'a> {
    options: &'a GroupOptions,
    cluster: &'a Cluster,
    group: &'a Group,
    found: &'a Found,
    now: GroupSettings,
    plan: &'a mut Plan,
}

impl Editor<'_> {
    fn edit(&mut self, edit: impl FnOnce(&mut GroupSettings)) -> Result<(), String> {
        let Self { options, cluster, group, found, .. } = *self;
        let subject = options.subject();
        let mut next = self.now.clone();
        edit(&mut next);
        let differences = self.now.differences(&next);
        let write = match differences.first() {
            None => return Ok(()),
            Some(Difference { field: "node_count", .. }) => {
                let count = next.node_count.unwrap_or_default();
                resize(cluster, group, count, options.nodes_to_remove.as_ref(), found.version)?
            }
            Some(change @ Difference { field: "image", .. }) => {
                if next.image != found.template_image || group.is_default() {
                    self.plan.needs(format!(
                        "Cannot change {subject}, {change}: a group can move only to the image of \
                         its cluster's template. Upgrade the cluster to a template with that image."
                    ));
                }
                upgrade(
                    cluster,
                    Some(group),
                    &cluster.template_id,
                    options.max_batch_size,
                    found.version,
                )?
            }
            Some(_) => {
                let (before, mut after) = (json!(self.now), json!(next));
                let request = magnum::patch(
                    format!("change {subject}"),
                    &path(cluster, group),
                    json_patch(&before, &after),
                );
                after
                    .as_object_mut()
                    .into_iter()
                    .for_each(|fields| fields.retain(|field, value| before[field] != *value));
                Operation::on(cluster, request, Effect::Group(group.name.clone(), after))
            }
        };
        self.plan.push(Step::new(Change::update(subject, &differences), write));
        self.plan.next_stage();
        self.now = next;
        Ok(())
    }
}

fn path(cluster: &Cluster, group: &Group) -> String {
    format!("clusters/{}/nodegroups/{}", cluster.uuid, group.uuid)
}
