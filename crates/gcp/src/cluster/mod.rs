//! Clusters.

mod messages;
mod plan;
mod settings;
mod summary;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{State, Verdict};
use slipway_rest::Lenient;

use self::settings::ClusterSettings;
pub(crate) use self::summary::ClusterSummary;
use crate::{
    gke::{Address, BOOTSTRAP_POOL, Found, trouble},
    values::{Labels, Location, ProjectId},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct ClusterOptions {
    /// The cluster's region, or its zone. It must be given.
    pub(crate) location: Option<Location>,
    /// Whether the cluster should exist. Deleting it deletes its pools and all that runs on them.
    #[serde(default)]
    state: State,
    /// Refuse to delete the cluster. It guards this task only, and is not stored with the cluster.
    #[serde(default = "yes")]
    deletion_protection: bool,
    /// Labels to set. Those that this collection set earlier and that are missing here are
    /// removed; other people's, and GKE's own, stay.
    labels: Option<Labels>,
    #[serde(flatten)]
    settings: ClusterSettings,
    /// The project of a `network` or `subnetwork` that is given by name: the Shared VPC's host. It
    /// is the cluster's own project if omitted.
    network_project: Option<ProjectId>,
    /// The service account of the pools that GKE makes: the empty one that a cluster starts with,
    /// and those of `cluster_autoscaling`. It is read only at creation.
    node_service_account: Option<String>,
    /// Only `false` is accepted: Kubernetes 1.25 removed PodSecurityPolicy.
    pod_security_policy: Option<bool>,
}

pub(crate) fn yes() -> bool {
    true
}

pub(crate) fn assess(address: &Address, found: &Found) -> Verdict {
    let mut busy =
        [address.clone(), address.of_pool(BOOTSTRAP_POOL)].map(|it| found.rest(&it)).into_iter();
    let encryption = &found.cluster["databaseEncryption"];
    let (subject, state) = (address.subject(), encryption["currentState"].text());
    busy.find(|verdict| !verdict.is_done()).unwrap_or_else(|| match found.status(address) {
        "DEGRADED" | "ERROR" => Verdict::failed(trouble(address, &found.cluster)),
        _ if state.ends_with("_PENDING") => Verdict::Pending(format!("The Secrets of {subject} are being rewritten.")),
        _ if state.ends_with("_ERROR") => Verdict::failed(format!(
            "The Secrets of {subject} are in {state}: {}. Check the key, and GKE's right to use it.",
            encryption["lastOperationErrors"][0]["errorMessage"].text().trim_end_matches('.'),
        )),
        _ => Verdict::Done,
    })
}
