use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, Module, Query};

use crate::{
    cluster::{self, Dictionary},
    host::ThisHost,
    install::{Install, InstallOptions},
};

/// Work out the tasks of the role ocp_install
///
/// Checks the cluster's description, sees how far its install has come on this host, and chooses what
/// to download. Its result may hold the proxy's password. It is for that role alone, and may change in
/// any release.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OcpInstallPlan {
    #[serde(flatten)]
    options: InstallOptions,
    /// What `ocp_powervs` published.
    published: Option<Dictionary>,
}

impl Module for OcpInstallPlan {
    const NAME: &'static str = "ocp_install_plan";
    const EXAMPLES: &'static str = include_str!("ocp_install_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;
}

impl Query for OcpInstallPlan {
    type Api = ThisHost;
    type Output = Install;

    fn observe(&self, _: &ThisHost) -> Result<Install, Failure> {
        let choices = [self.options.cluster.as_ref(), self.published.as_ref()];
        Install::plan(&self.options, &cluster::description(choices, "ocp_install")?)
    }
}
