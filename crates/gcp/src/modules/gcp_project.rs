use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    google::{Google, Reader, Write},
    project::{Found, ProjectOptions, ProjectSummary},
    wait::Wait,
};

/// Make a Google Cloud project ready for GKE
///
/// Creates the project, and sets its folder, billing account, labels and APIs. It can attach the
/// project to a Shared VPC, with the roles that GKE needs there. APIs and roles are only ever added,
/// and a project is never deleted.
///
/// It was verified against Google's published schema, not against Google Cloud.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GcpProject {
    #[serde(flatten)]
    options: ProjectOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The project.
    project: ProjectSummary,
}

impl Module for GcpProject {
    const NAME: &'static str = "gcp_project";
    const EXAMPLES: &'static str = include_str!("gcp_project.yml");
}

impl Resource for GcpProject {
    type Api = Google;
    type Output = Output;
    type Observed = Found;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Found, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, found: &Found) -> Plan {
        self.options.plan(found)
    }

    fn assess(&self, found: &Found) -> Vec<Verdict> {
        vec![found.work.assess()]
    }

    fn report(&self, found: &Found, _: &Changes) -> Output {
        Output { project: self.options.summary(found) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
