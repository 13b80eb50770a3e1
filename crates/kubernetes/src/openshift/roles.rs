//! The variables of the two roles, from which their `argument_specs.yml` and defaults are generated.
//! They run on hosts, so neither has connection options.

#![expect(dead_code, reason = "the roles' tasks read these variables, and Rust only declares them")]

use schemars::JsonSchema;
use serde_json::{Map, Value};
use slipway_module::{Role, schema::role_only_but, secret::Secret};

pub const OCP_BASTION: Role = Role::on_hosts::<Bastion>("ocp_bastion");
pub const OCP_INSTALL: Role = Role::on_hosts::<Install>("ocp_install");

type Dictionary = Map<String, Value>;

/// Give an OpenShift cluster the services of a user-provisioned install
///
/// Sets up DNS, DHCP, a load balancer, a web server for ignition files, a proxy, time, NFS, and
/// optionally a mirror registry, on one host or two that it has to itself. It needs root.
///
/// It was tested on Debian 12. The steps that only RHEL takes have not been run.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&[]))]
struct Bastion {
    /// The cluster's `id`, `domain`, `cidr`, `gateway`, `bastions` (each with `name` and `ip`) and
    /// `nodes` (each with `name`, `role`, `ip` and `mac`), and optionally `vip`, `public_vip`,
    /// `nfs_wwn`, `mtu` and `dns_forwarders`. By default it is what `ocp_powervs` published.
    cluster: Option<Dictionary>,
    /// Name servers for other names, with `;` between them or as a list, in place of the cluster's.
    dns_forwarders: Option<Value>,
    /// A Red Hat account to register with, on RHEL.
    rhel_subscription_username: Option<String>,
    /// Its password.
    rhel_subscription_password: Option<Secret>,
    /// An organization to register with instead.
    rhel_subscription_org: Option<String>,
    /// Its activation key.
    rhel_subscription_activationkey: Option<Secret>,
    /// The threads of each core, on POWER.
    #[schemars(range(min = 1, max = 8), extend("default" = 4))]
    rhel_smt: Option<u32>,
    /// The MTU of the interface that has a bastion's `public_ip`.
    #[schemars(extend("default" = 1450))]
    public_mtu: Option<u32>,
    /// A proxy by which the bastion reaches the internet: its `server`, `port` (3128), `user` and
    /// `password`. Without squid, the cluster uses it too.
    #[serde(default)]
    #[schemars(extend("x-secret-keys" = ["password"]))]
    proxy: Dictionary,
    /// Whether squid lets the cluster's network reach the internet.
    #[schemars(extend("default" = true))]
    setup_squid_proxy: Option<bool>,
    /// Whether the bastions serve time to the nodes.
    #[schemars(extend("default" = true))]
    chrony_config: Option<bool>,
    /// The bastions' own time servers, each with its `server` and `options`, in place of the public
    /// pool.
    #[serde(default)]
    chrony_config_servers: Vec<Dictionary>,
    /// Where the disk with the cluster's `nfs_wwn` is mounted and exported.
    #[schemars(extend("default" = "/export"))]
    nfs_path: Option<String>,
    /// Whether the first bastion runs a registry, into which `ocp_install` mirrors the release.
    #[serde(default)]
    enable_local_registry: bool,
    /// The registry's image on RHEL, which has no package of it.
    #[schemars(extend("default" = "docker.io/library/registry:2"))]
    local_registry_image: Option<String>,
    /// A network behind IBM's Direct Link, which is then routed through the cluster's gateway.
    ibm_cloud_dl_endpoint_net_cidr: Option<String>,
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
    /// The cluster, as for `ocp_bastion`, with the `public_key` and any `kernel_options` for its nodes.
    /// By default it is what `ocp_powervs` published.
    cluster: Option<Dictionary>,
    /// The inventory's hosts that serve the ignition files and balance the load. By default they are
    /// the group `ocp_bastions`, or else this host.
    bastions: Option<Vec<String>>,
    /// Red Hat's pull secret, as text or a dictionary, in place of the file's.
    #[schemars(extend("writeOnly" = true))]
    pull_secret: Option<Value>,
    /// Its file, on the controller. It is read only until the ignition files are made.
    #[schemars(extend("format" = "path", "default" = "data/pull-secret.txt"))]
    pull_secret_file: Option<String>,
    /// The URL of the installer's tarball, which decides the version. It is fetched once.
    #[schemars(extend("default" = "https://mirror.openshift.com/pub/openshift-v4/ppc64le/clients/ocp/stable/openshift-install-linux.tar.gz"))]
    openshift_install_tarball: Option<String>,
    /// The same for `oc`.
    #[schemars(extend("default" = "https://mirror.openshift.com/pub/openshift-v4/ppc64le/clients/ocp/stable/openshift-client-linux.tar.gz"))]
    openshift_client_tarball: Option<String>,
    /// A release image to install, in place of the installer's own.
    release_image_override: Option<String>,
    /// With a mirror registry, the tag of the release to mirror, such as `4.20.3-ppc64le`.
    ocp_release_tag: Option<String>,
    /// That release's repository, under `quay.io/openshift-release-dev`.
    #[schemars(extend("default" = "ocp-release"))]
    ocp_release_name: Option<String>,
    /// The cluster's network type.
    #[schemars(extend("default" = "OVNKubernetes"))]
    cni_network_provider: Option<String>,
    /// Settings that are merged over `install-config.yaml`, such as `capabilities` or `networking`.
    #[serde(default)]
    config: Dictionary,
    /// Kernel arguments for every node of a new cluster.
    #[serde(default)]
    rhcos_kernel_options: Vec<String>,
    /// The installer's log level.
    #[schemars(extend("default" = "info"))]
    installer_log_level: Option<String>,
    /// Stops once the ignition files are served, so that the nodes can be started.
    #[serde(default)]
    prepare_only: bool,
    /// The size of the image registry's claim on NFS.
    #[schemars(extend("default" = "100Gi"))]
    registry_size: Option<String>,
    /// A version to upgrade to afterwards.
    upgrade_version: Option<String>,
    /// The channel that has it.
    upgrade_channel: Option<String>,
    /// A proxy behind IBM's Direct Link, for the cluster to use once it is installed.
    ibm_cloud_http_proxy: Option<String>,
    /// The most seconds to wait for the nodes, and again for the operators.
    #[schemars(extend("default" = 3600))]
    wait_timeout: Option<u32>,
    /// The most seconds to wait for an upgrade.
    #[schemars(extend("default" = 10800))]
    upgrade_timeout: Option<u32>,
}
