//! The variables that say what a bastion serves.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::cluster::Dictionary;

pub(super) const STOCK_SMT: u32 = 4;
pub(super) const STOCK_PUBLIC_MTU: u32 = 1450;
pub(super) const STOCK_NFS_PATH: &str = "/export";
pub(super) const STOCK_REGISTRY_IMAGE: &str = "docker.io/library/registry:2";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct BastionOptions {
    /// The cluster's `id`, `domain`, `cidr`, `gateway`, `bastions` (each with `name` and `ip`) and
    /// `nodes` (each with `name`, `role`, `ip` and `mac`), and optionally `vip`, `public_vip`,
    /// `nfs_wwn`, `mtu` and `dns_forwarders`. By default it is what `ocp_powervs` published.
    pub(crate) cluster: Option<Dictionary>,
    /// Name servers for other names, with `;` between them or as a list, in place of the cluster's.
    /// `[]` goes back to the cluster's.
    pub(super) dns_forwarders: Option<Value>,
    /// The threads of each core, on POWER.
    #[schemars(range(min = 1, max = 8), extend("x-creation-default" = STOCK_SMT))]
    pub(super) rhel_smt: Option<u32>,
    /// The MTU of the interface that has a bastion's `public_ip`.
    #[schemars(extend("x-creation-default" = STOCK_PUBLIC_MTU))]
    pub(super) public_mtu: Option<u32>,
    /// A proxy by which the bastion reaches the internet: its `server`, `port` (3128), `user` and
    /// `password`. Without squid, the cluster uses it too. `{}` stops using one.
    #[schemars(extend("x-secret-keys" = ["password"]))]
    pub(super) proxy: Option<Dictionary>,
    /// Whether squid lets the cluster's network reach the internet.
    #[schemars(extend("x-creation-default" = true))]
    pub(super) setup_squid_proxy: Option<bool>,
    /// Whether the bastions serve time to the nodes.
    #[schemars(extend("x-creation-default" = true))]
    pub(super) chrony_config: Option<bool>,
    /// The bastions' own time servers, each with its `server` and `options`, in place of the public
    /// pool. `[]` goes back to the pool.
    pub(super) chrony_config_servers: Option<Vec<Dictionary>>,
    /// Where the disk with the cluster's `nfs_wwn` is mounted and exported.
    #[schemars(extend("x-creation-default" = STOCK_NFS_PATH))]
    pub(super) nfs_path: Option<String>,
    /// Whether the first bastion runs a registry, into which `ocp_install` mirrors the release.
    #[schemars(extend("x-creation-default" = false))]
    pub(super) enable_local_registry: Option<bool>,
    /// The registry's image on RHEL, which has no package of it. It may be of version 2 or 3.
    #[schemars(extend("x-creation-default" = STOCK_REGISTRY_IMAGE))]
    pub(super) local_registry_image: Option<String>,
    /// A network behind IBM's Direct Link, which is then routed through the cluster's gateway. With
    /// `""` the route is gone after the next boot.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) ibm_cloud_dl_endpoint_net_cidr: Option<String>,
}
