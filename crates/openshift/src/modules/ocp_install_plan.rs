use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, Module, NoApi, Query};

use crate::{
    cluster::{self, Dictionary},
    install::{Install, InstallOptions, NewCluster},
};

/// Plan the tasks of the role ocp_install
///
/// Validates the cluster's description, reads the install's progress on this host, and chooses what
/// to download. The result may contain the pull secret and the proxy's password. This module is
/// internal to the role, and may change in any release.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OcpInstallPlan {
    #[serde(flatten)]
    options: InstallOptions,
    /// The fact `ocp_powervs_cluster`, if it is set.
    published: Option<Dictionary>,
    /// If set, also check that a new cluster can be installed, and build the installer's input.
    new_cluster: Option<NewCluster>,
}

impl Module for OcpInstallPlan {
    const NAME: &'static str = "ocp_install_plan";
    const EXAMPLES: &'static str = include_str!("ocp_install_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;
}

impl Query for OcpInstallPlan {
    type Api = NoApi;
    type Output = Install;

    fn observe(&self, _: &NoApi) -> Result<Install, Failure> {
        let choices = [self.options.cluster.as_ref(), self.published.as_ref()];
        Install::plan(
            &self.options,
            &cluster::description(choices, "ocp_install")?,
            self.new_cluster.as_ref(),
        )
    }
}
