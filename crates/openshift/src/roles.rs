//! The variables of the two roles, from which their `argument_specs.yml` and defaults are generated.
//! They run on hosts, so neither has connection options.

#![expect(dead_code, reason = "the roles' tasks read these variables, and Rust only declares them")]

use schemars::JsonSchema;
use serde_json::Value;
use slipway_module::{Program, Role, schema::role_only_but, secret::Secret};

use crate::{
    bastion::BastionOptions,
    install::InstallOptions,
    modules::{ocp_bastion_plan::OcpBastionPlan, ocp_install_plan::OcpInstallPlan},
};

pub const ROLES: &[Role] = &[
    Role::on_hosts::<Bastion>("ocp_bastion").planned_by(Program::query::<OcpBastionPlan>()),
    Role::on_hosts::<Install>("ocp_install").planned_by(Program::query::<OcpInstallPlan>()),
];

/// Give an OpenShift cluster the services of a user-provisioned install
///
/// Sets up DNS, DHCP, a load balancer, a web server for ignition files, a proxy, time, NFS, and
/// optionally a mirror registry, on one host or two that it has to itself. It needs root. A
/// bastion that exists is changed only where a variable says so.
///
/// It was tested on Debian 12, and has not been run on RHEL.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&[]))]
struct Bastion {
    #[serde(flatten)]
    services: BastionOptions,
    /// A Red Hat account to register with, on RHEL.
    rhel_subscription_username: Option<String>,
    /// Its password.
    rhel_subscription_password: Option<Secret>,
    /// An organization to register with instead.
    rhel_subscription_org: Option<String>,
    /// Its activation key.
    rhel_subscription_activationkey: Option<Secret>,
}

/// Install OpenShift on machines that wait for their ignition files
///
/// Run it as root on one bastion. It makes the ignition files once, waits for the bootstrap, lets the
/// expected nodes join, and gives the cluster storage. A run that was interrupted resumes. It takes the
/// proxy, time servers, NFS export and mirror from what `ocp_bastion` set up on that host.
///
/// It has never been run against real OpenShift: a stand-in played `openshift-install`.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&[]))]
struct Install {
    #[serde(flatten)]
    planned: InstallOptions,
    /// The inventory's hosts that serve the ignition files and balance the load. By default they are
    /// the group `ocp_bastions`, or else this host.
    bastions: Option<Vec<String>>,
    /// Red Hat's pull secret, as text or a dictionary, in place of the file's.
    #[schemars(extend("writeOnly" = true))]
    pull_secret: Option<Value>,
    /// Its file, on the controller. It is read only until the ignition files are made.
    #[schemars(extend("format" = "path", "default" = "data/pull-secret.txt"))]
    pull_secret_file: Option<String>,
    /// A release image to install, in place of the installer's own.
    release_image_override: Option<String>,
    /// The installer's log level.
    #[schemars(extend("default" = "info"))]
    installer_log_level: Option<String>,
    /// Stops once the ignition files are served, so that the nodes can be started.
    #[serde(default)]
    prepare_only: bool,
    /// The size of the image registry's claim on NFS, when that is made.
    #[schemars(extend("default" = "100Gi"))]
    registry_size: Option<String>,
    /// Accepts an image registry on `emptyDir`, which loses every image whenever its pod restarts.
    /// Without an export the registry is then turned on, and an upgrade or a change of proxy may
    /// erase it.
    #[serde(default)]
    ephemeral_registry: bool,
    /// A version to upgrade to afterwards.
    upgrade_version: Option<String>,
    /// The channel that has it.
    upgrade_channel: Option<String>,
    /// A proxy behind IBM's Direct Link, for the cluster to use once it is installed.
    ibm_cloud_http_proxy: Option<String>,
    /// The most seconds to wait for the nodes, and again for the operators and for the nodes to restart.
    #[schemars(extend("default" = 3600))]
    wait_timeout: Option<u32>,
    /// The most seconds to wait for an upgrade.
    #[schemars(extend("default" = 10800))]
    upgrade_timeout: Option<u32>,
}
