//! The steps that a cluster needs, or why they are refused.

use std::time::Duration;

use serde_json::json;
use slipway_cloud::{Duplicate, Namesake, Ranking};
use slipway_module::{Change, State, fields::Difference, text};

use super::{ClusterOptions, Found, privacy};
use crate::{
    Plan, Step,
    magnum::{self, Cluster, Effect, Feature, Operation},
    scaling::{self, Bounds, Resizer, Unwanted, autoscaling},
};

/// capi-helm gives Helm five minutes. A driver that seems to take longer has been interrupted, and
/// will create nothing more.
const LONGEST_INSTALL: Duration = Duration::from_mins(6);

impl ClusterOptions {
    pub(crate) fn plan(&self, found: &Found) -> Plan {
        let mut plan = Plan::default();
        if let Some(step) = withdrawal(found) {
            plan.push(step);
            return plan;
        }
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

    fn rebuild(&self, cluster: &Cluster, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let never_ran = cluster.status.is("CREATE_FAILED");
        if !(never_ran && self.recreate_failed) || found.sent.work {
            let cure = match (never_ran, self.recreate_failed) {
                (true, false) => "Mend the cause, and set recreate_failed: true to build it again.",
                (true, true) => "Mend the cause, and run again.",
                (false, _) => {
                    "Magnum can now only delete it: mend the cause, and use state: absent."
                }
            };
            return Err(format!("{} {cure}", cluster.describe()));
        }
        delete(cluster, found, plan)?;
        plan.next_stage();
        self.create(found, plan)
    }

    fn change(&self, cluster: &Cluster, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let shrinks = found.workers.as_ref().is_some_and(|it| it.shrinks_to(self.node_count));
        if cluster.has_failed() && found.sent.work && !shrinks {
            return Err(self.failure(cluster));
        }
        self.check_fixed_fields(cluster, found)?;
        let mut resize = self.resize_workers(cluster, found)?;
        let later = [self.resize_masters(cluster, found)?, self.upgrade(cluster, found, plan)?];

        // A shrink goes first so that no node is upgraded only to be removed. After a failure
        // Magnum takes nothing but a resize.
        let mut first = resize.take_if(|_| shrinks || cluster.has_failed());
        if cluster.has_failed() && is_failed_by_extras(cluster) && !shrinks {
            plan.needs(self.failure(cluster));
        } else if cluster.has_failed() && first.is_none() {
            let is_asked_for = self.node_count.is_some() || later.iter().any(Option::is_some);
            let workers = found.workers.as_ref().filter(|_| is_asked_for);
            let group = workers.ok_or_else(|| self.failure(cluster))?;
            first =
                Some(Resizer { cluster, group, version: found.version }.retry(cluster.subject())?);
        }
        plan.hold_for([cluster.readiness_for_corrections()]);
        plan.extend(first);
        plan.hold_for([cluster.idleness()]);
        for step in later.into_iter().chain([resize]).flatten() {
            plan.next_stage();
            plan.push(step);
        }
        plan.warnings.extend(privacy::warning(cluster));
        plan.warnings.extend(cluster.failed_extra_groups().map(|it| cluster.describe_group(it)));
        Ok(())
    }

    fn failure(&self, cluster: &Cluster) -> String {
        let count = cluster.default_workers().map_or(1, magnum::Group::node_count);
        let cure = if is_failed_by_extras(cluster) {
            let groups =
                text::named("node group", cluster.failed_extra_groups().map(|it| &it.name));
            format!("correct or remove {groups} with magnum_node_group")
        } else {
            scaling::retry_advice(self.node_count, count)
        };
        format!("{} Mend the cause, and {cure}.", cluster.describe())
    }

    fn resize_workers(&self, cluster: &Cluster, found: &Found) -> Result<Option<Step>, String> {
        let wanted = found.workers.as_ref().zip(self.node_count);
        let Some((group, count)) = wanted.filter(|(it, count)| it.node_count() != *count) else {
            return Ok(None);
        };
        let bounds = Bounds::of(group);
        if !bounds.admit(count) {
            return Err(format!(
                "Cannot resize {} to {count}: its node group {} is kept to {bounds}. Change that with \
                 magnum_node_group.",
                cluster.subject(),
                group.name,
            ));
        }
        autoscaling::check_resize(cluster, group, bounds)?;
        let resizer = Resizer { cluster, group, version: found.version };
        resize_step(resizer, "node_count", count, &found.unwanted).map(Some)
    }

    fn resize_masters(&self, cluster: &Cluster, found: &Found) -> Result<Option<Step>, String> {
        let wanted = self.settings.master_count.filter(|it| cluster.fields["master_count"] != *it);
        let Some(count) = wanted else { return Ok(None) };
        found.version.allows(Feature::MASTERS)?;
        let step = found.masters.as_ref().map(|group| {
            let resizer = Resizer { cluster, group, version: found.version };
            resize_step(resizer, "master_count", count, &Unwanted::default())
        });
        step.transpose()
    }
}

/// Whether only extra groups have failed, which a resize of the default workers would not mend.
fn is_failed_by_extras(cluster: &Cluster) -> bool {
    cluster.failed_extra_groups().next().is_some()
        && !cluster.groups.iter().any(|group| group.is_default() && group.status.is_failure())
}

fn resize_step(
    resizer: Resizer<'_>,
    option: &'static str,
    count: u32,
    unwanted: &Unwanted,
) -> Result<Step, String> {
    let difference = Difference::in_place(option, json!(resizer.group.node_count()), json!(count));
    Ok(Step::new(
        Change::update(resizer.cluster.subject(), &[difference]),
        resizer.to(count, unwanted)?,
    ))
}

fn delete(cluster: &Cluster, found: &Found, plan: &mut Plan) -> Result<(), String> {
    if found.sent.deletion && cluster.status.is("DELETE_FAILED") {
        return Err(format!("{} Mend the cause, and run again.", cluster.describe()));
    }
    plan.extend((!cluster.status.is_going()).then(|| deletion(cluster, cluster.subject())));
    Ok(())
}

fn deletion(cluster: &Cluster, subject: String) -> Step {
    let request =
        magnum::delete(format!("delete {subject}"), &format!("clusters/{}", cluster.uuid));
    let why = format!(
        "The driver is still starting on {subject}. Deleting it now could leave servers behind."
    );
    let step =
        Step::new(Change::deletion(subject), Operation::on(cluster, request, Effect::Deletion));
    if cluster.is_being_installed() { step.delayed(LONGEST_INSTALL, why) } else { step }
}

fn withdrawal(found: &Found) -> Option<Step> {
    let (oldest, own) = found.cluster.as_ref().zip(found.duplicate.as_ref())?;
    let namesakes = [oldest, own].map(|it| Namesake {
        id: &it.uuid,
        is_own: it.uuid == own.uuid,
        is_leaving: it.status.is_going(),
    });
    let duplicate = Duplicate::among(namesakes, Ranking::OldestFirst)?;
    Some(duplicate.withdrawal(&oldest.subject(), deletion(own, format!("cluster {}", own.uuid))))
}
