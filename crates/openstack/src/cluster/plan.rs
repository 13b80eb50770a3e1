//! The steps that a cluster needs, or why they are refused.

use serde_json::{Value, json};
use slipway_module::{
    Change, NOT_YET_KNOWN, State, View,
    fields::{self, Difference, Settings},
};

use super::{ClusterOptions, Found, resize, settings::ClusterSettings, upgrade};
use crate::{
    Plan, Step,
    group::Bounds,
    labels::{Inherited, KUBE_TAG},
    magnum::{self, Cluster, Effect, Feature, Operation, Write, is_id, with_api_fields},
};

impl ClusterOptions {
    pub(crate) fn plan(&self, found: &Found) -> Plan {
        let mut plan = Plan::default();
        let planned = match (self.state, &found.cluster) {
            (State::Absent, None) => Ok(()),
            (State::Absent, Some(cluster)) => delete(cluster, found, &mut plan),
            (State::Present, None) => self.create(found, &mut plan),
            (State::Present, Some(cluster)) if cluster.status.is_going() => {
                plan.hold_for([cluster.idleness()]);
                self.create(found, &mut plan)
            }
            (State::Present, Some(cluster)) if cluster.status.is_dead_end() => {
                self.rebuild(cluster, found, &mut plan)
            }
            (State::Present, Some(cluster)) => self.change(cluster, found, &mut plan),
        };
        planned.unwrap_or_else(|refusal| plan.refuse(refusal));
        plan
    }

    fn create(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let name = self.name.trim();
        let refusal = |why: &str| format!("Cannot create cluster {name}: {why}.");
        self.check_creation(found).map_err(refusal)?;
        if self.node_count == Some(0) {
            found.version.allows(Feature::NO_NODES)?;
        }
        let template = self.template_name().ok_or_else(|| refusal("give its cluster_template"))?;

        let more = fields::show(&json!({
            "node_count": self.node_count,
            "labels": self.labels,
            "merge_labels": self.merge_labels.then_some(true),
            "create_timeout": self.create_timeout,
        }));
        let mut view = View::from_iter([("cluster_template".to_owned(), template.into())]);
        view.extend(
            self.settings.view().into_iter().chain(more.as_object().cloned().unwrap_or_default()),
        );
        let mut body: Value = with_api_fields(&more, &self.settings);
        (body["name"], body["cluster_template_id"]) =
            (name.into(), self.template_id(found, plan).into());
        let write = Write::CreateCluster { name: name.to_owned(), fields: body };
        plan.push(Step::new(Change::creation(format!("cluster {name}"), view), write));
        Ok(())
    }

    /// What Magnum would reject, so that check mode rejects it too, and a rebuild does not start.
    fn check_creation(&self, found: &Found) -> Result<(), &'static str> {
        let name = self.name.trim();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let masters = self.settings.master_count.unwrap_or(1);
        let by_template = found
            .template
            .as_ref()
            .and_then(|template| template.fields["master_lb_enabled"].as_bool());
        if is_id(name) {
            Err("that is an id, and a new cluster needs a name")
        } else if !name.starts_with(|c: char| c.is_ascii_alphabetic())
            || !name.chars().all(is_plain)
        {
            Err("a name starts with a letter, and has only letters, digits, '_', '.' and '-'")
        } else if masters.is_multiple_of(2) {
            Err("master_count must be odd")
        } else if masters > 1 && self.settings.master_lb_enabled.or(by_template) == Some(false) {
            Err("a master_count above 1 needs master_lb_enabled")
        } else {
            Ok(())
        }
    }

    fn template_id<'a>(&self, found: &'a Found, plan: &mut Plan) -> &'a str {
        match (&found.template, self.template_name().unwrap_or_default()) {
            (Some(template), _) => return &template.uuid,
            (None, NOT_YET_KNOWN) => {
                plan.needs("The cluster's template does not exist yet.".to_owned());
            }
            (None, name) => plan.needs(format!(
                "There is no cluster template {name}: create it, or correct cluster_template."
            )),
        }
        NOT_YET_KNOWN
    }

    fn rebuild(&self, cluster: &Cluster, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let never_ran = cluster.status.is("CREATE_FAILED");
        if !(never_ran && self.recreate_failed) || found.has_built {
            let cure = match (never_ran, self.recreate_failed) {
                (true, false) => "Mend the cause, and set recreate_failed: true to build it again.",
                (true, true) => "Mend the cause, and run again.",
                (false, _) => {
                    "Magnum can now only delete it: mend the cause, and use state: absent."
                }
            };
            return Err(format!("{} {cure}", cluster.trouble()));
        }
        delete(cluster, found, plan)?;
        plan.next_stage();
        self.create(found, plan)
    }

    fn change(&self, cluster: &Cluster, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let has_failed = cluster.status.is_failure();
        let failure = || {
            format!(
                "{} Mend the cause. Magnum clears the status after the next resize that succeeds.",
                cluster.trouble(),
            )
        };
        if has_failed && found.has_built {
            return Err(failure());
        }
        self.check_fixed_fields(cluster, found)?;

        let resize = self.resize(cluster, found)?;
        let upgrade = self.upgrade(cluster, found, plan)?;
        if has_failed
            && resize.is_none()
            && (upgrade.is_none() || cluster.status.is("UPDATE_FAILED"))
        {
            return Err(failure());
        }
        // No node is upgraded only to be removed, or added only to be upgraded.
        let shrinks = found
            .workers
            .as_ref()
            .is_some_and(|workers| Some(workers.node_count()) > self.node_count);
        let steps = if shrinks || has_failed { [resize, upgrade] } else { [upgrade, resize] };
        // Magnum accepts a resize of a busy cluster, and then drops it.
        plan.hold_for([cluster.idleness()]);
        for step in steps.into_iter().flatten() {
            plan.push(step);
            plan.next_stage();
        }
        Ok(())
    }

    fn check_fixed_fields(&self, cluster: &Cluster, found: &Found) -> Result<(), String> {
        let current: ClusterSettings = with_api_fields(&cluster.fields, &());
        let mut differences = current.differences(&self.settings);
        if let Some(mut labels) = self.labels.clone() {
            let inherited: Inherited = with_api_fields(&cluster.fields, &());
            // The upgrade is what changes that label.
            let coming =
                found.template.as_ref().filter(|template| template.uuid != cluster.template_id);
            if coming.is_some_and(|template| {
                template.fields["labels"][KUBE_TAG].as_str() == labels.get(KUBE_TAG)
            }) && let Some((wanted, has)) =
                labels.0.get_mut(KUBE_TAG).zip(inherited.labels.get(KUBE_TAG))
            {
                has.clone_into(wanted);
            }
            differences.extend(inherited.difference(
                &labels,
                self.merge_labels,
                cluster.status.is_pristine(),
            ));
        }
        Difference::immutable(&differences).map_or(Ok(()), |changes| {
            Err(format!(
                "Cannot change {}, {changes}: that is fixed when a cluster is created. Make a new \
                 cluster, or leave the option out.",
                cluster.subject(),
            ))
        })
    }

    fn resize(&self, cluster: &Cluster, found: &Found) -> Result<Option<Step>, String> {
        let Some((workers, count)) = found.workers.as_ref().zip(self.node_count) else {
            return Ok(None);
        };
        let bounds = Bounds::of(workers);
        if !bounds.admit(count) {
            return Err(format!(
                "Cannot resize {} to {count}: its node group {} is kept to {bounds}. Change that with \
                 magnum_node_group.",
                cluster.subject(),
                workers.name,
            ));
        }
        let write = resize(cluster, workers, count, self.nodes_to_remove.as_ref(), found.version)?;
        Ok(Some(Step::new(
            change(cluster, "node_count", workers.node_count().into(), count.into()),
            write,
        )))
    }

    fn upgrade(
        &self,
        cluster: &Cluster,
        found: &Found,
        plan: &mut Plan,
    ) -> Result<Option<Step>, String> {
        let current = cluster.template_id.as_str();
        // A template that has been hidden is in no list, and its id is all there is to go by.
        let Some(wanted) = self.template_name().filter(|name| !name.eq_ignore_ascii_case(current))
        else {
            return Ok(None);
        };
        let id = self.template_id(found, plan);
        if id == current {
            return Ok(None);
        }
        let is_by_name = !is_id(wanted) && wanted != NOT_YET_KNOWN;
        let before = found.current_template.as_deref().filter(|_| is_by_name).unwrap_or(current);
        let write = upgrade(cluster, None, id, self.max_batch_size, found.version)?;
        Ok(Some(Step::new(
            change(cluster, "cluster_template", before.into(), wanted.into()),
            write,
        )))
    }
}

fn change(cluster: &Cluster, field: &'static str, current: Value, wanted: Value) -> Change {
    Change::update(cluster.subject(), &[Difference { field, current, wanted, in_place: true }])
}

fn delete(cluster: &Cluster, found: &Found, plan: &mut Plan) -> Result<(), String> {
    if found.has_deleted && cluster.status.is("DELETE_FAILED") {
        return Err(format!("{} Mend the cause, and run again.", cluster.trouble()));
    }
    if !cluster.status.is_going() {
        let request = magnum::delete(
            format!("delete {}", cluster.subject()),
            &format!("clusters/{}", cluster.uuid),
        );
        let write = Operation::on(cluster, request, Effect::Deletion);
        plan.push(Step::new(Change::deletion(cluster.subject()), write));
    }
    Ok(())
}
