use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, Module, NoApi, Query};

use crate::{
    bastion::{Bastion, BastionOptions, Stored, System},
    cluster::{self, Dictionary},
};

/// Plan the configuration that the role ocp_bastion applies
///
/// Validates the role's variables, and fills in omitted ones from the files that the role wrote on
/// this host. The result contains the proxy's password. This module is internal to the role, and
/// may change in any release.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OcpBastionPlan {
    #[serde(flatten)]
    options: BastionOptions,
    /// The fact `ocp_powervs_cluster`, if it is set.
    published: Option<Dictionary>,
    /// Facts about the host.
    system: System,
}

impl Module for OcpBastionPlan {
    const NAME: &'static str = "ocp_bastion_plan";
    const EXAMPLES: &'static str = include_str!("ocp_bastion_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;
}

impl Query for OcpBastionPlan {
    type Api = NoApi;
    type Output = Bastion;

    fn observe(&self, _: &NoApi) -> Result<Bastion, Failure> {
        let choices = [self.options.cluster.as_ref(), self.published.as_ref()];
        let description = cluster::description(choices, "ocp_bastion")?;
        Bastion::plan(&self.options, &description, &self.system, &Stored::read()?)
    }
}
