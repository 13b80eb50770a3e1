//! The role `ocp_powervs`: what its variables and the workspace come to.
//!
//! A variable that is given applies always. One that is omitted keeps what the cluster has, and its
//! stock value is only for what is being created.

mod facts;
mod inventory;
mod machines;
mod names;
mod objections;
mod options;
mod roster;
mod volumes;

use schemars::JsonSchema;
use slipway_module::{schema::role_only_but, secret::Secret};

pub(crate) use self::{
    facts::Facts,
    inventory::Inventory,
    options::{ClusterOptions, KeyFile},
    roster::Roster,
};

/// Build the machines for an OpenShift cluster in IBM Power Virtual Server
///
/// Makes a key, a public network, one bastion with an NFS volume or two with virtual addresses, and
/// then the bootstrap machine, masters and workers. It adds the bastions to the group `ocp_bastions`,
/// and publishes `ocp_powervs_cluster`. It does not install OpenShift. A cluster that exists is
/// changed only where a variable says so.
///
/// It was checked against IBM's SDK and a stand-in, not against IBM Cloud.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&["ibmcloud_api_key", "ibmcloud_region", "ibmcloud_zone", "service_instance_id", "wait_timeout"]))]
#[expect(dead_code, reason = "it only declares the role's variables")]
pub(crate) struct Variables {
    #[serde(flatten)]
    cluster: ClusterOptions,
    /// The user that Ansible signs in to the bastions as.
    #[schemars(extend("default" = "root"))]
    rhel_username: Option<String>,
    /// The private key that it signs in with, if that file exists. Else SSH uses its agent and its
    /// own settings.
    #[schemars(extend("format" = "path", "default" = "data/id_rsa"))]
    private_key_file: Option<String>,
    /// Whether a worker is drained, and its node deleted, before its machine is. A drain that fails
    /// stops the role.
    #[schemars(extend("default" = true))]
    drain: Option<bool>,
    /// The host that runs `oc` for that, in place of the first bastion.
    drain_host: Option<String>,
    /// The cluster's kubeconfig on that host: on the bastion, root's or else the user's. If there is no
    /// such file, the cluster has not been installed and there is nothing to drain.
    #[schemars(extend("default" = "~/.kube/config"))]
    kubeconfig: Option<String>,
    /// The most seconds that a drain may take.
    #[schemars(extend("default" = 600))]
    drain_timeout: Option<u32>,
    /// The most seconds to wait in each task.
    #[schemars(extend("default" = 3600))]
    wait_timeout: Option<u32>,
    /// Another name for the API key.
    ibmcloud_api_key: Option<Secret>,
    /// Another name for the region.
    ibmcloud_region: Option<String>,
    /// Another name for the zone.
    ibmcloud_zone: Option<String>,
    /// Another name for the workspace.
    service_instance_id: Option<String>,
}
