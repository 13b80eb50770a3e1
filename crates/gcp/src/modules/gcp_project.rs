use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    google::{Google, Reader, Write},
    project::{ObservedProject, ProjectOptions, ProjectSummary},
    wait::Wait,
};

/// Make a Google Cloud project ready for GKE
///
/// Creates the project, and sets its folder, billing account, labels and APIs. It can also attach
/// the project to a Shared VPC, and grant the roles that GKE needs there. APIs and roles are only
/// ever added, and a project is never deleted.
///
/// The module was verified against Google's published schema, not against Google Cloud.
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
    type Observed = ObservedProject;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<ObservedProject, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, observed: &ObservedProject) -> Plan {
        self.options.plan(observed)
    }

    fn assess(&self, observed: &ObservedProject) -> Vec<Verdict> {
        vec![observed.own_operation.assess()]
    }

    fn report(&self, observed: &ObservedProject, _: &Changes) -> Output {
        Output { project: self.options.summary(observed) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
