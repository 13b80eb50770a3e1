use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, Module, NoApi, Query};

use crate::{
    bastion::{Bastion, BastionOptions, Stored, System},
    cluster::{self, Dictionary},
};

/// Work out the configs of the role ocp_bastion
///
/// Checks the role's variables, and takes those that are omitted from the files that the role wrote
/// on this host. Its result holds the proxy's password. It is for that role alone, and may change in
/// any release.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OcpBastionPlan {
    #[serde(flatten)]
    options: BastionOptions,
    /// What `ocp_powervs` published.
    published: Option<Dictionary>,
    /// What is known of the host.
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
