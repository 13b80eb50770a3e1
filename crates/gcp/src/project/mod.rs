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
    google::{self, Host, OwnOperation, Reader},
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
    /// The name that the Google Cloud console shows.
    display_name: Option<String>,
    /// The project's parent: a folder number, `folders/NUMBER` or `organizations/NUMBER`. Changing
    /// it moves the project, which then inherits the new parent's roles and policies.
    #[schemars(extend("x-aliases" = ["folder", "parent"]))]
    folder_id: Option<Parent>,
    /// The billing account that pays for the project, such as `012345-6789AB-CDEF01`.
    #[schemars(extend("x-aliases" = ["billing_account"]))]
    billing_account_id: Option<BillingAccount>,
    /// Labels to set. A label that this collection set earlier is removed if it is missing here.
    /// Labels that Google or anyone else set are kept.
    labels: Option<Labels>,
    /// APIs to enable, such as `container.googleapis.com` or just `container`. The module never
    /// disables an API.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["apis"]))]
    services: Vec<ApiName>,
    /// The host project of a Shared VPC to attach the project to. This also enables the Compute and
    /// GKE APIs, and adds the roles that GKE's service agents need to the host's IAM policy.
    vpc_host_project: Option<ProjectId>,
}

/// The project's current state. Only the parts that the task's options refer to are read.
#[derive(Debug, Default)]
pub(crate) struct ObservedProject {
    pub(crate) own_operation: OwnOperation,
    /// Null if the project does not exist or the caller cannot see it.
    project: Value,
    billing_account: Option<String>,
    services: BTreeSet<String>,
    host: Option<String>,
    host_policy: Value,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ProjectSummary {
    /// The project's id.
    id: String,
    /// The project's number.
    number: String,
    /// The project's folder or organization, if it has one.
    parent: Option<String>,
    /// GKE's service agent, which needs permission to use any `database_encryption_key`.
    gke_service_agent: String,
}

impl ProjectOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<ObservedProject, Failure> {
        let (name, path) = (&self.name, self.path());
        let of = |what: &str| format!("read {what}project {name}");
        let mut observed = ObservedProject {
            own_operation: reader.own_operation(&path)?,
            ..ObservedProject::default()
        };
        if let Some(host) = &self.vpc_host_project {
            observed.host_policy = reader.policy(host)?;
        }
        observed.project = reader.project(name)?;
        if observed.project["state"] != "ACTIVE" {
            return Ok(observed);
        }
        if self.billing_account_id.is_some() {
            let billing: Value =
                reader.get(Host::Billing, of("the billing of "), &format!("{path}/billingInfo"))?;
            observed.billing_account = last_segment(&billing["billingAccountName"]);
        }
        if !self.services().is_empty() {
            let query = format!("{path}/services?filter=state:ENABLED&pageSize=200");
            let services =
                reader.list(Host::ServiceUsage, of("the APIs of "), &query, "services")?;
            observed.services =
                services.iter().filter_map(|it| last_segment(&it["name"])).collect();
        }
        if self.vpc_host_project.is_some() && observed.services.contains(COMPUTE) {
            observed.host = match reader.get::<Value>(
                Host::Compute,
                of("the Shared VPC of "),
                &format!("{path}/getXpnHost"),
            ) {
                // The Compute API has only just been enabled, so the project has no host yet.
                Err(error) if google::reason(&error) == "SERVICE_DISABLED" => None,
                host => host?["name"].if_set(),
            };
        }
        Ok(observed)
    }

    pub(crate) fn summary(&self, observed: &ObservedProject) -> ProjectSummary {
        let known = |value: Option<String>| value.unwrap_or_else(|| NOT_YET_KNOWN.to_owned());
        ProjectSummary {
            id: self.name.to_string(),
            number: known(observed.number()),
            parent: self
                .folder_id
                .as_ref()
                .map(Parent::path)
                .or(observed.project["parent"].if_set()),
            gke_service_agent: known(observed.number().as_deref().map(grants::gke_agent)),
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

impl ObservedProject {
    fn number(&self) -> Option<String> {
        last_segment(&self.project["name"])
    }
}

fn last_segment(name: &Value) -> Option<String> {
    name.text().rsplit_once('/').map(|(_, last)| last.to_owned())
}
