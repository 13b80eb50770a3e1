//! Plans the steps for a cluster, or refuses the task.

use std::time::Duration;

use serde_json::json;
use slipway_cloud::{Duplicate, Ranking, SameNamed};
use slipway_module::{Change, State, fields::Difference, text};

use super::{ClusterOptions, ObservedCluster, privacy};
use crate::{
    Plan, Step,
    magnum::{self, Cluster, Effect, Feature, Operation},
    scaling::{self, Bounds, NodesToRemove, Resizer, autoscaling},
};

/// How long a delete waits for the driver to install the cluster. capi-helm gives Helm five
/// minutes, so a driver that seems to take longer was interrupted and will create nothing more.
const LONGEST_INSTALL: Duration = Duration::from_mins(6);

impl ClusterOptions {
    pub(crate) fn plan(&self, observed: &ObservedCluster) -> Plan {
        let mut plan = Plan::default();
        if let Some(step) = withdrawal(observed) {
            plan.push(step);
            return plan;
        }
        let planned = match (self.state, &observed.cluster) {
            (State::Absent, None) => Ok(()),
            (State::Absent, Some(cluster)) => delete(cluster, observed, &mut plan),
            (State::Present, None) => self.create(observed, &mut plan),
            (State::Present, Some(cluster)) if cluster.status.is_deleting_or_deleted() => {
                plan.hold_for([cluster.idle_verdict()]);
                self.create(observed, &mut plan)
            }
            (State::Present, Some(cluster)) if cluster.status.is_unrecoverable() => {
                self.rebuild(cluster, observed, &mut plan)
            }
            (State::Present, Some(cluster)) => self.change(cluster, observed, &mut plan),
        };
        planned.unwrap_or_else(|refusal| plan.refuse(refusal));
        plan
    }

    fn rebuild(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let never_ran = cluster.status.is("CREATE_FAILED");
        if !(never_ran && self.recreate_failed) || observed.sent.work {
            let advice = match (never_ran, self.recreate_failed) {
                (true, false) => "Fix the cause, and set recreate_failed: true to build it again.",
                (true, true) => "Fix the cause, and run again.",
                (false, _) => {
                    "Magnum accepts only a delete in this state. Fix the cause, and use state: \
                     absent."
                }
            };
            return Err(format!("{} {advice}", cluster.describe()));
        }
        delete(cluster, observed, plan)?;
        plan.next_stage();
        self.create(observed, plan)
    }

    fn change(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let shrinks = observed.workers.as_ref().is_some_and(|it| it.shrinks_to(self.node_count));
        if cluster.has_failed() && observed.sent.work && !shrinks {
            return Err(self.failure(cluster));
        }
        self.check_fixed_fields(cluster, observed)?;
        let mut resize = self.resize_workers(cluster, observed)?;
        let later =
            [self.resize_masters(cluster, observed)?, self.upgrade(cluster, observed, plan)?];

        // A shrink comes first so that no node is upgraded only to be removed. After a failure, any
        // resize comes first, because Magnum accepts nothing else.
        let mut first = resize.take_if(|_| shrinks || cluster.has_failed());
        if cluster.has_failed() && is_failed_by_extras(cluster) && !shrinks {
            plan.needs(self.failure(cluster));
        } else if cluster.has_failed() && first.is_none() {
            let is_asked_for = self.node_count.is_some() || later.iter().any(Option::is_some);
            let workers = observed.workers.as_ref().filter(|_| is_asked_for);
            let group = workers.ok_or_else(|| self.failure(cluster))?;
            first = Some(
                Resizer { cluster, group, version: observed.version }.retry(cluster.subject())?,
            );
        }
        plan.hold_for([cluster.readiness_for_corrections()]);
        plan.extend(first);
        plan.hold_for([cluster.idle_verdict()]);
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
        let advice = if is_failed_by_extras(cluster) {
            let groups =
                text::named("node group", cluster.failed_extra_groups().map(|it| &it.name));
            format!("correct or remove {groups} with magnum_node_group")
        } else {
            scaling::retry_advice(self.node_count, count)
        };
        format!("{} Fix the cause, and {advice}.", cluster.describe())
    }

    fn resize_workers(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
    ) -> Result<Option<Step>, String> {
        let wanted = observed.workers.as_ref().zip(self.node_count);
        let Some((group, count)) = wanted.filter(|(it, count)| it.node_count() != *count) else {
            return Ok(None);
        };
        let bounds = Bounds::of(group);
        if !bounds.admit(count) {
            return Err(format!(
                "Cannot resize {} to {count}: its node group {} must have {bounds}. Change its \
                 bounds with magnum_node_group.",
                cluster.subject(),
                group.name,
            ));
        }
        autoscaling::check_resize(cluster, group, bounds)?;
        let resizer = Resizer { cluster, group, version: observed.version };
        resize_step(resizer, "node_count", count, &observed.to_remove).map(Some)
    }

    fn resize_masters(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
    ) -> Result<Option<Step>, String> {
        let wanted = self.settings.master_count.filter(|it| cluster.fields["master_count"] != *it);
        let Some(count) = wanted else { return Ok(None) };
        observed.version.allows(Feature::MASTERS)?;
        let step = observed.masters.as_ref().map(|group| {
            let resizer = Resizer { cluster, group, version: observed.version };
            resize_step(resizer, "master_count", count, &NodesToRemove::default())
        });
        step.transpose()
    }
}

/// Whether only extra groups have failed. A resize of the default workers would not fix those.
fn is_failed_by_extras(cluster: &Cluster) -> bool {
    cluster.failed_extra_groups().next().is_some()
        && !cluster.groups.iter().any(|group| group.is_default() && group.status.is_failure())
}

fn resize_step(
    resizer: Resizer<'_>,
    option: &'static str,
    count: u32,
    to_remove: &NodesToRemove,
) -> Result<Step, String> {
    let difference = Difference::in_place(option, json!(resizer.group.node_count()), json!(count));
    Ok(Step::new(
        Change::update(resizer.cluster.subject(), &[difference]),
        resizer.to(count, to_remove)?,
    ))
}

fn delete(cluster: &Cluster, observed: &ObservedCluster, plan: &mut Plan) -> Result<(), String> {
    if observed.sent.deletion && cluster.status.is("DELETE_FAILED") {
        return Err(format!("{} Fix the cause, and run again.", cluster.describe()));
    }
    plan.extend(
        (!cluster.status.is_deleting_or_deleted()).then(|| deletion(cluster, cluster.subject())),
    );
    Ok(())
}

fn deletion(cluster: &Cluster, subject: String) -> Step {
    let request =
        magnum::delete(format!("delete {subject}"), &format!("clusters/{}", cluster.uuid));
    let why = format!(
        "The driver is still installing {subject}. Deleting it now could leave servers behind."
    );
    let step =
        Step::new(Change::deletion(subject), Operation::on(cluster, request, Effect::Deletion));
    if cluster.is_being_installed() { step.delayed(LONGEST_INSTALL, why) } else { step }
}

fn withdrawal(observed: &ObservedCluster) -> Option<Step> {
    let (oldest, own) = observed.cluster.as_ref().zip(observed.duplicate.as_ref())?;
    let same_named = [oldest, own].map(|it| SameNamed {
        id: &it.uuid,
        is_own: it.uuid == own.uuid,
        is_leaving: it.status.is_deleting_or_deleted(),
    });
    let duplicate = Duplicate::among(same_named, Ranking::OldestFirst)?;
    Some(duplicate.withdrawal(&oldest.subject(), deletion(own, format!("cluster {}", own.uuid))))
}
