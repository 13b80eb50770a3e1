//! Plans an upgrade, and checks whether the cluster's operators are ready.

use std::{rc::Rc, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Dynamic, Object, Objects, Write},
    manage::Plan,
    values::Release,
};
use slipway_module::{Change, Step, Verdict, fields::Difference, text as words};

use super::{condition, explanation, items, pools::Pools, registry::Registry, text};

/// How long the cluster may take to fetch a new channel's updates, or a release.
const FETCH_GRACE: Duration = Duration::from_mins(5);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Wanted {
    /// The minimum version, such as `4.20.3`. An older cluster is upgraded to it, if the channel
    /// recommends that version. A newer cluster is left unchanged.
    version: Option<Release>,
    /// The update channel, such as `stable-4.20`.
    channel: Option<String>,
    /// Whether to upgrade even if the image registry is on `emptyDir`, and so loses its images.
    #[serde(default)]
    ephemeral_registry: bool,
}

pub(crate) struct Observed {
    pub(crate) cluster: Rc<Dynamic>,
    pub(crate) operators: Objects<Dynamic>,
    pub(crate) pools: Pools,
    pub(crate) registry: Registry,
}

impl Observed {
    /// The newest history entry: the version that the cluster runs, or is upgrading to.
    fn latest(&self) -> &Value {
        &self.cluster.body["status"]["history"][0]
    }

    fn is_settled(&self) -> bool {
        self.latest()["state"] == "Completed"
    }

    fn progress(&self) -> Verdict {
        let failing = condition(&self.cluster, "Failing");
        let said = if failing["status"] == "True" {
            failing
        } else {
            condition(&self.cluster, "Progressing")
        };
        Verdict::Pending(format!("The cluster's version is not complete: {}.", explanation(said)))
    }

    pub(crate) fn available(&self) -> Vec<String> {
        let updates = items(&self.cluster.body["status"]["availableUpdates"]);
        updates.iter().map(|it| text(&it["version"]).to_owned()).collect()
    }
}

impl Wanted {
    pub(crate) fn guards_registry(&self) -> bool {
        self.version.is_some() && !self.ephemeral_registry
    }

    pub(crate) fn plan(&self, observed: &Observed) -> Plan {
        let (mut plan, cluster) = (Plan::default(), &*observed.cluster);
        let step = |field, current: &Value, wanted: &str, spec: Value| {
            let difference = Difference::in_place(field, current.clone(), json!(wanted));
            Step::new(
                Change::update(cluster.subject(), &[difference]),
                Write::patch(cluster, json!({"spec": spec})),
            )
        };
        let (spec, status) = (&cluster.body["spec"], &cluster.body["status"]);
        if let Some(channel) = self.channel().filter(|it| spec["channel"] != *it) {
            plan.push(step("channel", &spec["channel"], channel, json!({"channel": channel})));
            plan.next_stage();
        }
        let Some(version) = self
            .pending_version(observed)
            .filter(|it| sort_key(text(&spec["desiredUpdate"]["version"])) < sort_key(it))
        else {
            return plan;
        };

        plan.refusals.extend(observed.registry.reason_not_to_upgrade());
        let current = &observed.latest()["version"];
        let refusal = |why: String| {
            format!(
                "Cannot upgrade the cluster from {} to {version}: {why}.",
                words::value(current)
            )
        };
        let update = items(&status["availableUpdates"]).iter().find(|it| it["version"] == version);
        let upgradeable = condition(cluster, "Upgradeable");
        if !observed.is_settled() {
            plan.hold_for([observed.progress()]);
        } else if upgradeable["status"] == "False"
            && sort_key(text(current)).get(..2) != sort_key(version).get(..2)
        {
            plan.refuse(refusal(explanation(upgradeable).to_owned()));
        } else if update.is_none() {
            let offered = words::all_or_none(observed.available());
            let why = refusal(format!(
                "its channel recommends {offered}. Choose from those, or give another channel"
            ));
            // The recommendations may still be those of the previous channel.
            if self.channel.is_some() {
                plan.hold_for([Verdict::Failed { why, grace: FETCH_GRACE }]);
            } else {
                plan.refuse(why);
            }
        }
        let image = update.map(|it| &it["image"]);
        let desired =
            json!({"version": version, "image": image, "force": false, "architecture": null});
        plan.push(step("version", current, version, json!({"desiredUpdate": desired})));
        plan
    }

    pub(crate) fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        let accepted = condition(&observed.cluster, "ReleaseAccepted");
        if self.pending_version(observed).is_some() && accepted["status"] == "False" {
            let why =
                format!("The cluster does not accept the release: {}.", explanation(accepted));
            return vec![Verdict::Failed { why, grace: FETCH_GRACE }];
        }
        if self.pending_version(observed).is_some() || !observed.is_settled() {
            return vec![observed.progress()];
        }
        observed.operators.iter().map(readiness).chain(observed.pools.assess()).collect()
    }

    pub(crate) fn outcome(&self, observed: &Observed) -> (String, Option<String>) {
        let version = self.pending_version(observed).unwrap_or(text(&observed.latest()["version"]));
        let channel = self.channel().or(observed.cluster.body["spec"]["channel"].as_str());
        (version.to_owned(), channel.map(str::to_owned))
    }

    fn channel(&self) -> Option<&str> {
        self.channel.as_deref().map(str::trim)
    }

    /// The wanted version, unless the cluster has already started upgrading to it or to a later
    /// one.
    fn pending_version(&self, observed: &Observed) -> Option<&str> {
        self.version
            .as_deref()
            .filter(|it| sort_key(text(&observed.latest()["version"])) < sort_key(it))
    }
}

fn readiness(operator: &Dynamic) -> Verdict {
    let troubles = [
        ("Available", false, "not available"),
        ("Degraded", true, "degraded"),
        ("Progressing", true, "progressing"),
    ];
    let mut conditions =
        troubles.map(|(kind, is_bad, what)| (condition(operator, kind), is_bad, what)).into_iter();
    conditions.find(|(it, is_bad, _)| (it["status"] == "True") == *is_bad).map_or(
        Verdict::Done,
        |(it, _, what)| {
            Verdict::Pending(format!("The {} is {what}: {}.", operator.subject(), explanation(it)))
        },
    )
}

/// Returns a key for ordering versions. A pre-release such as `4.20.0-rc.1` sorts before its
/// release.
fn sort_key(version: &str) -> Vec<u64> {
    let (release, candidate) = version.split_once('-').unwrap_or((version, ""));
    let parts = |text: &str| text.split('.').filter_map(|it| it.parse().ok()).collect::<Vec<u64>>();
    let rank = match candidate {
        _ if version.is_empty() => 0,
        "" => 3,
        _ if candidate.starts_with("rc") => 2,
        _ => 1,
    };
    [parts(release), vec![rank], parts(candidate)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_order() {
        let versions =
            ["", "4.9.0", "4.20.0-ec.5", "4.20.0-rc.2", "4.20.0-rc.10", "4.20.0", "4.20.10"];
        assert!(versions.map(sort_key).is_sorted_by(|a, b| a < b));
    }
}
