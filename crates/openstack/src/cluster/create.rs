//! The step that creates a cluster.

use std::time::Duration;

use serde_json::{Value, json};
use slipway_module::{
    Change, NOT_YET_KNOWN, Verdict, View,
    fields::{self, Settings},
};

use super::{ClusterOptions, ObservedCluster, privacy};
use crate::{
    Plan, Step,
    labels::{AUTOSCALING, Labels, MIN_NODES, PUBLIC_API},
    magnum::{Driver, Feature, Template, Write, is_id, with_api_fields},
    scaling::autoscaling,
};

/// A cluster is not listed until the conductor has started on it. A cluster that an interrupted run
/// requested appears within this time, unless the conductor has a backlog.
const UNLISTED_TIME: Duration = Duration::from_secs(2);

impl ClusterOptions {
    pub(super) fn create(&self, observed: &ObservedCluster, plan: &mut Plan) -> Result<(), String> {
        let subject = format!("cluster {}", self.name.trim());
        let refusal = |why: &str| format!("Cannot create {subject}: {why}.");
        self.check_creation(observed).map_err(refusal)?;
        if self.node_count == Some(0) {
            observed.version.allows(Feature::NO_NODES)?;
        }
        let template = observed
            .template_name
            .as_deref()
            .ok_or_else(|| refusal("give its cluster_template"))?;
        let (node_count, consequence) =
            self.first_size(observed, &subject).map_err(|why| refusal(&why))?;
        let (labels, merge_labels) = self.labels_to_send(observed);

        let more = fields::show(&json!({
            "node_count": node_count,
            "labels": labels,
            "merge_labels": merge_labels.then_some(true),
            "create_timeout": self.create_timeout,
        }));
        let mut view = View::from_iter([("cluster_template".to_owned(), template.into())]);
        view.extend(
            self.settings.view().into_iter().chain(more.as_object().cloned().unwrap_or_default()),
        );
        let name = self.name.trim();
        let mut body: Value = with_api_fields(&more, &self.settings);
        (body["name"], body["cluster_template_id"]) =
            (name.into(), observed.template_id(plan).into());
        let write = Write::CreateCluster { name: name.to_owned(), fields: body };
        let why = format!("Checking that no other run has just asked for {subject}.");
        let step = Step::new(Change::creation(subject, view), write).delayed(UNLISTED_TIME, why);
        plan.push(step.with_consequence(consequence));
        Ok(())
    }

    /// Refuses early what the cloud would reject, so that check mode fails too and a rebuild does
    /// not start.
    fn check_creation(&self, observed: &ObservedCluster) -> Result<(), &'static str> {
        let name = self.name.trim();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let masters = self.settings.master_count.unwrap_or(1);
        let has_balancer = self.settings.master_lb_enabled.or(observed.flag("master_lb_enabled"));
        if is_id(name) {
            Err("that is an id, and a new cluster needs a name")
        } else if !name.starts_with(|c: char| c.is_ascii_alphabetic())
            || !name.chars().all(is_plain)
        {
            Err("a name starts with a letter, and has only letters, digits, '_', '.' and '-'")
        } else if masters.is_multiple_of(2) {
            Err("master_count must be odd")
        } else if masters > 1 && has_balancer == Some(false) {
            Err("a master_count above 1 needs master_lb_enabled")
        } else if observed.is_restricted {
            Err("Magnum has to make credentials for it, which Keystone refuses to a restricted \
                 application credential. Sign in with a password, or with an unrestricted one")
        } else {
            Ok(())
        }
    }

    /// The `node_count` to send. With an autoscaler, it must be within the bounds that the labels
    /// set.
    fn first_size(
        &self,
        observed: &ObservedCluster,
        subject: &str,
    ) -> Result<(Option<u32>, Verdict), String> {
        let driver =
            observed.template.as_ref().and_then(Driver::of_template).filter(|it| it.is_known());
        let merges = self.merge_labels || driver.is_some_and(|it| it.reads_template_labels);
        let labels = self.labels_over_template(observed, merges);
        if labels.flag(AUTOSCALING) != Some(true) {
            return Ok((self.node_count, Verdict::Done));
        }
        let min = labels.number(MIN_NODES).unwrap_or(0);
        let count = self.node_count.unwrap_or(min.max(1));
        match driver.and_then(|driver| Some((driver.name, driver.autoscaler?))) {
            Some((driver, autoscaler)) if min < autoscaler.lowest_minimum => Err(format!(
                "with {AUTOSCALING}, {driver} needs the label {MIN_NODES}, of at least {}",
                autoscaler.lowest_minimum,
            )),
            _ if count < min => Err(format!("node_count is below the label {MIN_NODES}, {min}")),
            Some(_) => Ok((Some(count), autoscaling::starting_size(subject, count, min))),
            None => Ok((Some(count), Verdict::Done)),
        }
    }

    /// The values to send as `labels` and `merge_labels`.
    pub(super) fn labels_to_send(&self, observed: &ObservedCluster) -> (Option<Labels>, bool) {
        let is_floating =
            self.settings.floating_ip_enabled.or(observed.flag("floating_ip_enabled"));
        if !privacy::needs_label(
            is_floating,
            &self.labels_over_template(observed, self.merge_labels),
        ) {
            return (self.labels.clone(), self.merge_labels);
        }
        let mut labels = self.labels.clone().unwrap_or_default();
        let merges = self.merge_labels || labels.0.is_empty();
        labels.0.insert(PUBLIC_API.to_owned(), "false".to_owned());
        (Some(labels), merges)
    }

    fn labels_over_template(&self, observed: &ObservedCluster, merges: bool) -> Labels {
        let given = self.labels.clone().unwrap_or_default();
        let inherited = observed.template.as_ref().filter(|_| merges || given.0.is_empty());
        given.over(inherited.map(Template::labels).unwrap_or_default())
    }
}

impl ObservedCluster {
    pub(super) fn template_id(&self, plan: &mut Plan) -> &str {
        match (&self.template, self.template_name.as_deref().unwrap_or_default()) {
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

    /// A boolean field of the task's template.
    fn flag(&self, field: &str) -> Option<bool> {
        self.template.as_ref()?.fields[field].as_bool()
    }
}
