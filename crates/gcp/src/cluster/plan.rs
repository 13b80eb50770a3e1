//! Plans the steps for a cluster, or refuses the task.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::{
    Change,
    fields::{Difference, Settings},
};

use super::{
    ClusterOptions,
    messages::{self, Context, PARTS},
    settings::{ClusterSettings, Provisioning},
};
use crate::{
    Plan, Step,
    gke::{self, Address, BOOTSTRAP_POOL, ObservedCluster, describe_problem},
    labels::{self, Relabelling},
    values::{is_internal, version},
};

impl ClusterOptions {
    pub(crate) fn steps(
        &self,
        address: &Address,
        observed: &ObservedCluster,
        will_wait: bool,
        plan: &mut Plan,
    ) -> Result<Vec<Step>, String> {
        let subject = address.subject();
        let status = observed.status(address);
        let is_gone = observed.is_gone(address);
        if self.is_absent() {
            return match (is_gone, self.deletion_protection) {
                (true, _) => Ok(Vec::new()),
                (false, false) => Ok(vec![address.deletion()]),
                (false, true) => Err(format!(
                    "Cannot delete {subject}: deletion_protection is on. To delete it, with its \
                     pools and everything that runs on them, set deletion_protection: false."
                )),
            };
        }
        if self.pod_security_policy == Some(true) {
            return Err(format!(
                "Cannot turn pod_security_policy on for {subject}: Kubernetes 1.25 removed \
                 PodSecurityPolicy. Set it to false, and label namespaces for Pod Security admission."
            ));
        }
        if status == "ERROR" {
            return Err(format!(
                "{} Fix the cause. If its creation failed, delete it with state: absent, and run \
                 again.",
                describe_problem(address, &observed.cluster),
            ));
        }

        let mut steps = match () {
            () if observed.is_creating(address) => Vec::new(),
            () if is_gone => vec![self.creation(address)?],
            () => self.updates(address, &observed.cluster)?,
        };
        if steps
            .iter()
            .any(|it| it.change.after.get("release_channel") == Some(&json!("UNSPECIFIED")))
        {
            plan.warn(format!(
                "GKE may refuse {subject}: new customers must have a release_channel, and all \
                 others from June 2027."
            ));
        }
        let bootstrap = address.of_pool(BOOTSTRAP_POOL);
        // With `wait: false`, the next run deletes the bootstrap pool of a cluster that is still
        // being created.
        let is_ready = !is_gone && status != "PROVISIONING" && !observed.is_creating(address);
        if (is_gone || !observed.is_gone(&bootstrap)) && (will_wait || is_ready) {
            steps.push(bootstrap.deletion());
        }
        Ok(steps)
    }

    fn creation(&self, address: &Address) -> Result<Step, String> {
        let refusal = |why: String| format!("Cannot create {}: {why}.", address.subject());
        let nothing = ClusterSettings::default();
        let given = self.settings.or(self.creation_defaults.as_ref().unwrap_or(&nothing));
        let wanted = self.wanted(given, address, &nothing).map_err(refusal)?;
        if let Some(range) = &wanted.master_range {
            if wanted.private_nodes != Some(true) {
                return Err(refusal("master_range needs private_nodes: true".to_owned()));
            } else if !range.ends_with("/28") {
                return Err(refusal(format!("master_range must be a /28, and is {range}")));
            }
        }
        let mut given = wanted.view();
        let mut labels = Value::Null;
        if let Some(Relabelling { difference, all }) = self.relabelling(&Value::Null) {
            given.insert("labels".to_owned(), difference.wanted);
            labels = all;
        }
        let account = self.node_service_account.as_deref();
        let fixed = messages::fixed(&address.cluster, &wanted, account);
        let provisions = wanted.cluster_autoscaling.as_ref().is_some_and(|it| it.enabled);
        let context =
            Context { project: address.project.clone(), wanted, cluster: Value::Null, labels };
        let mut body = gke::creation_body(fixed, PARTS, &given, &context);
        if let Some(account) = account.filter(|_| provisions) {
            body["autoscaling"]["autoprovisioningNodePoolDefaults"] =
                json!({"serviceAccount": account});
        }
        Ok(Step::new(
            Change::creation(address.subject(), given),
            address.creation(json!({"cluster": body})),
        ))
    }

    fn updates(&self, address: &Address, cluster: &Value) -> Result<Vec<Step>, String> {
        let refusal = |why: String| format!("Cannot change {}, {why}.", address.subject());
        let current = ClusterSettings::read(cluster);
        let wanted = self.wanted(self.settings.clone(), address, &current).map_err(refusal)?;
        let mut differences = current.differences(&wanted);
        if cluster["status"] == "PROVISIONING" {
            // GKE fills in some fields during creation. Compare missing fields only after it
            // finishes.
            differences.retain(|it| it.in_place || !it.current.is_null());
        }
        check(&differences, cluster).map_err(refusal)?;

        let (difference, labels) =
            self.relabelling(&cluster["resourceLabels"]).map(|it| (it.difference, it.all)).unzip();
        differences.extend(difference);
        let context = Context {
            project: address.project.clone(),
            wanted: current.updated(&wanted),
            cluster: cluster.clone(),
            labels: labels.unwrap_or_default(),
        };
        Ok(gke::updates(address, PARTS, &differences, &context, |it, message| {
            it.request(cluster, &message)
        }))
    }

    /// Converts the given settings to GKE's spelling, or returns why GKE would refuse them.
    fn wanted(
        &self,
        given: ClusterSettings,
        address: &Address,
        current: &ClusterSettings,
    ) -> Result<ClusterSettings, String> {
        let project = self.network_project.as_ref().unwrap_or(&address.project);
        let in_full = |given: &Option<String>, collection: &str| {
            given.as_ref().map(|given| match given.find("projects/") {
                Some(start) => given[start..].to_owned(),
                None => format!("projects/{project}/{collection}/{given}"),
            })
        };
        check_accepted_by_gke(current, &current.updated(&given))?;
        let provisioning = given
            .cluster_autoscaling
            .as_ref()
            .map(|it| it.over(current.cluster_autoscaling.as_ref()));
        for (resource, least, most) in
            provisioning.iter().filter(|it| it.enabled).flat_map(Provisioning::limits)
        {
            if most.is_none() || most < least {
                return Err(format!(
                    "cluster_autoscaling needs a {resource}_max, no lower than its {resource}_min"
                ));
            }
        }
        Ok(ClusterSettings {
            network: in_full(&given.network, "global/networks"),
            subnetwork: in_full(
                &given.subnetwork,
                &format!("regions/{}/subnetworks", address.location.region()),
            ),
            cluster_autoscaling: provisioning,
            ..given
        })
    }

    fn relabelling(&self, current: &Value) -> Option<Relabelling> {
        labels::change("labels", current, self.labels.as_ref()?.pairs())
    }
}

/// Refuses settings that the API reference allows but GKE rejects. Values that the cluster already
/// has are not checked.
fn check_accepted_by_gke(current: &ClusterSettings, next: &ClusterSettings) -> Result<(), String> {
    if next.cloudrun_config == Some(true) && current.cloudrun_config != Some(true) {
        return Err("GKE has retired the Cloud Run add-on. Leave cloudrun_config out".to_owned());
    }
    let public_beside_private = |settings: &ClusterSettings| -> BTreeSet<String> {
        let is_private = settings.private_endpoint == Some(true);
        let ranges = settings.master_authorized_ranges.iter().flat_map(BTreeMap::values);
        ranges.filter(|range| is_private && !is_internal(range)).cloned().collect()
    };
    match public_beside_private(next).difference(&public_beside_private(current)).next() {
        None => Ok(()),
        Some(range) => Err(format!(
            "{range} is public, and a private endpoint admits only internal ranges. Give \
             master_authorized_ranges without it, or set private_endpoint: false"
        )),
    }
}

fn check(differences: &[Difference], cluster: &Value) -> Result<(), String> {
    const MAKE_ANOTHER: &str = "Make a new cluster, or leave the option out";
    if let Some(changes) = Difference::immutable(differences) {
        return Err(format!("{changes}: GKE cannot change that. {MAKE_ANOTHER}"));
    }
    let dns = &cluster["networkConfig"]["dnsConfig"];
    let has_cluster_scope =
        dns["clusterDns"] == "CLOUD_DNS" && dns["clusterDnsScope"] != "VPC_SCOPE";
    for difference @ Difference { field, current, wanted, .. } in differences {
        if *field == "dns_domain" && has_cluster_scope {
            return Err(format!(
                "{difference}: its Cloud DNS has cluster scope, and a scope cannot be switched. {MAKE_ANOTHER}"
            ));
        }
        if *field == "version"
            && let Some(between) = version::skipped(current.text(), wanted.text())
        {
            return Err(format!(
                "{difference}: GKE upgrades one minor version at a time. Go to \"{between}\" first"
            ));
        }
    }
    Ok(())
}
