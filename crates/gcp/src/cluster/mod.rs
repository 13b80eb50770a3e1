//! Clusters.

mod messages;
mod plan;
mod settings;
mod summary;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_cloud::Lenient;
use slipway_module::{Listable, State, Verdict};

use self::settings::ClusterSettings;
pub(crate) use self::summary::ClusterSummary;
use crate::{
    gke::{Address, BOOTSTRAP_POOL, Found, trouble},
    values::{Labels, Location, Name, ProjectId},
};

impl Listable for ClusterOptions {
    type Name = Name;

    const LIST: &'static str = "clusters";
    const ABOUT_NAME: &'static str = "The cluster's name.";
    const ABOUT_LIST: &'static str = "Several clusters. An option that an entry omits comes from the task. \
        The whole list is planned before the first write.";
    const CONNECTION_OPTIONS: &'static [&'static str] = &["project"];
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct ClusterOptions {
    /// Its project, in place of the task's.
    #[schemars(extend("x-aliases" = ["project_id"]))]
    pub(crate) project: Option<ProjectId>,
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
    /// Settings for a cluster that is being created, where the task does not give them. They never
    /// change a cluster that exists.
    creation_defaults: Option<ClusterSettings>,
    /// The project of a `network` or `subnetwork` that is given by name: the Shared VPC's host. It
    /// is the cluster's own project if omitted.
    network_project: Option<ProjectId>,
    /// The service account of the pools that GKE makes: the empty one that a cluster starts with,
    /// and those of `cluster_autoscaling`. It is read only at creation.
    node_service_account: Option<String>,
    /// Only `false` is accepted: Kubernetes 1.25 removed PodSecurityPolicy.
    pod_security_policy: Option<bool>,
}

impl ClusterOptions {
    pub(crate) fn is_absent(&self) -> bool {
        self.state == State::Absent
    }

    /// The APIs that these options need, besides GKE's and Compute's.
    pub(crate) fn extra_services(&self) -> impl Iterator<Item = &'static str> {
        let ClusterSettings { dns_domain, enable_binary_authorization, .. } = &self.settings;
        let needs = [
            ("dns", dns_domain.is_some()),
            ("binaryauthorization", *enable_binary_authorization == Some(true)),
        ];
        needs.into_iter().filter(|(_, is_needed)| *is_needed).map(|(service, _)| service)
    }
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
