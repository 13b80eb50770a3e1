//! Projects.

mod grants;
mod plan;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_cloud::Lenient;
use slipway_module::{Failure, NOT_YET_KNOWN, State};

use crate::{
    google::{self, Host, Reader, Work},
    values::{ApiName, BillingAccount, Labels, Parent, ProjectId},
};

const COMPUTE: &str = "compute.googleapis.com";
const CONTAINER: &str = "container.googleapis.com";

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct ProjectOptions {
    /// The project's id. The connection's `project` is not used.
    #[schemars(extend("x-aliases" = ["id", "project_id"]))]
    name: ProjectId,
    /// Only `present` is accepted: this module never deletes a project.
    #[serde(default)]
    state: State,
    /// The name that the console shows.
    display_name: Option<String>,
    /// Its folder, as a number or `folders/NUMBER`, or `organizations/NUMBER`. Another one moves the
    /// project, which then inherits that folder's roles and policies.
    #[schemars(extend("x-aliases" = ["folder", "parent"]))]
    folder_id: Option<Parent>,
    /// The billing account that pays for it, such as `012345-6789AB-CDEF01`.
    #[schemars(extend("x-aliases" = ["billing_account"]))]
    billing_account_id: Option<BillingAccount>,
    /// Labels to set. Those that this collection set earlier and that are missing here are
    /// removed; other people's, and Google's own, stay.
    labels: Option<Labels>,
    /// APIs to enable, such as `container.googleapis.com` or just `container`. None is ever disabled.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["apis"]))]
    services: Vec<ApiName>,
    /// The host project of a Shared VPC to attach it to. That enables the Compute and GKE APIs, and
    /// adds the roles that GKE's service agents need to the host's IAM policy.
    vpc_host_project: Option<ProjectId>,
}

/// Only what the task's options are about is read.
#[derive(Debug, Default)]
pub(crate) struct Found {
    pub(crate) work: Work,
    /// Null if there is none that the caller can see.
    project: Value,
    billing_account: Option<String>,
    services: BTreeSet<String>,
    host: Option<String>,
    host_policy: Value,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ProjectSummary {
    /// Its id.
    id: String,
    /// Its number.
    number: String,
    /// Its folder or organization, if it has one.
    parent: Option<String>,
    /// GKE's service agent, which needs the right to use a `database_encryption_key`.
    gke_service_agent: String,
}

impl ProjectOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<Found, Failure> {
        let (name, path) = (&self.name, self.path());
        let of = |what: &str| format!("read {what}project {name}");
        let mut found = Found { work: reader.work(&path)?, ..Found::default() };
        if let Some(host) = &self.vpc_host_project {
            found.host_policy = reader.policy(host)?;
        }
        found.project = reader.project(name)?;
        if found.project["state"] != "ACTIVE" {
            return Ok(found);
        }
        if self.billing_account_id.is_some() {
            let billing: Value =
                reader.get(Host::Billing, of("the billing of "), &format!("{path}/billingInfo"))?;
            found.billing_account = last_segment(&billing["billingAccountName"]);
        }
        if !self.services().is_empty() {
            let query = format!("{path}/services?filter=state:ENABLED&pageSize=200");
            let services =
                reader.list(Host::ServiceUsage, of("the APIs of "), &query, "services")?;
            found.services = services.iter().filter_map(|it| last_segment(&it["name"])).collect();
        }
        if self.vpc_host_project.is_some() && found.services.contains(COMPUTE) {
            found.host = match reader.get::<Value>(
                Host::Compute,
                of("the Shared VPC of "),
                &format!("{path}/getXpnHost"),
            ) {
                // It has just been enabled, so the project has no host.
                Err(error) if google::reason(&error) == "SERVICE_DISABLED" => None,
                host => host?["name"].if_set(),
            };
        }
        Ok(found)
    }

    pub(crate) fn summary(&self, found: &Found) -> ProjectSummary {
        let known = |value: Option<String>| value.unwrap_or_else(|| NOT_YET_KNOWN.to_owned());
        ProjectSummary {
            id: self.name.to_string(),
            number: known(found.number()),
            parent: self.folder_id.as_ref().map(Parent::path).or(found.project["parent"].if_set()),
            gke_service_agent: known(found.number().as_deref().map(grants::gke_agent)),
        }
    }

    fn path(&self) -> String {
        format!("projects/{}", self.name)
    }

    fn services(&self) -> BTreeSet<String> {
        let implied =
            self.vpc_host_project.iter().flat_map(|_| [COMPUTE, CONTAINER].map(String::from));
        self.services.iter().map(ApiName::in_full).chain(implied).collect()
    }
}

impl Found {
    fn number(&self) -> Option<String> {
        last_segment(&self.project["name"])
    }
}

fn last_segment(name: &Value) -> Option<String> {
    name.text().rsplit_once('/').map(|(_, last)| last.to_owned())
}
