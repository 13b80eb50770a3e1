//! The variables of the role, from which its `argument_specs.yml` and defaults are generated.

use schemars::JsonSchema;
use serde_json::{Map, Value};
use slipway_module::{Role, State, schema::role_only_but, secret::Secret};

use crate::cloud::PowerVs;

pub const OCP_POWERVS: Role = Role::new::<Variables, PowerVs>("ocp_powervs");

type Dictionary = Map<String, Value>;

/// Build the machines for an OpenShift cluster in IBM Power Virtual Server
///
/// Makes a key, a public network, one bastion with an NFS volume or two with virtual addresses, and
/// then the bootstrap machine, masters and workers. It adds the bastions to the group `ocp_bastions`,
/// and publishes `ocp_powervs_cluster`. It does not install OpenShift.
///
/// It was checked against IBM's SDK and a stand-in, not against IBM Cloud.
#[derive(JsonSchema)]
#[schemars(transform = role_only_but(&["ibmcloud_api_key", "ibmcloud_region", "ibmcloud_zone", "service_instance_id", "wait_timeout"]))]
#[expect(dead_code, reason = "the role's tasks read these variables, and Rust only declares them")]
struct Variables {
    /// `absent` deletes the cluster's instances, addresses, public network and key, and its volumes
    /// with their data.
    #[serde(default)]
    state: State,
    /// The start of the cluster's id, in up to 14 characters. With `""` the id stands alone.
    #[schemars(extend("default" = "test-ocp"))]
    cluster_id_prefix: Option<String>,
    /// The rest of the id, in up to 14 characters. If omitted it is four hex digits that follow from
    /// the workspace and the prefix.
    cluster_id: Option<String>,
    /// The domain under which the cluster has its own. For `nip.io`, `xip.io` and `sslip.io` the
    /// cluster's public address is put before it.
    #[schemars(extend("default" = "ibm.com"))]
    cluster_domain: Option<String>,
    /// The private network, which must exist.
    #[schemars(extend("default" = "ocp-net"))]
    network_name: Option<String>,
    /// Name servers for the public network, with `;` between them, or as a list.
    #[schemars(extend("default" = "8.8.8.8; 8.8.4.4"))]
    dns_forwarders: Option<Value>,
    /// The bastions' `count` (1 or 2), `memory` and `processors`. They are merged over the default.
    #[schemars(extend("default" = {"count": 1, "memory": 16, "processors": 1}))]
    bastion: Option<Dictionary>,
    /// The same for the bootstrap machine. A `count` of 0 retires it.
    #[schemars(extend("default" = {"count": 1, "memory": 32, "processors": 0.5}))]
    bootstrap: Option<Dictionary>,
    /// The same for the masters, whose `count` is 3.
    #[schemars(extend("default" = {"count": 3, "memory": 32, "processors": 0.5}))]
    master: Option<Dictionary>,
    /// The same for the workers. A lower `count` drains and deletes the last ones.
    #[schemars(extend("default" = {"count": 2, "memory": 32, "processors": 0.5}))]
    worker: Option<Dictionary>,
    /// The image of new bastions.
    #[schemars(extend("default" = "rhel-8.3"))]
    rhel_image_name: Option<String>,
    /// The image of new nodes.
    #[schemars(extend("default" = "rhcos-4.6"))]
    rhcos_image_name: Option<String>,
    /// `shared`, `capped` or `dedicated`.
    #[schemars(extend("default" = "shared"))]
    processor_type: Option<String>,
    /// The machine that new instances run on.
    #[schemars(extend("default" = "s922"))]
    system_type: Option<String>,
    /// The health that a bastion must reach: `OK` or `WARNING`.
    #[schemars(extend("default" = "OK"))]
    bastion_health_status: Option<String>,
    /// Powers new nodes off once they are made, so that they do not boot before the bastion serves
    /// DHCP and their ignition.
    #[serde(default)]
    stop_new_nodes: bool,
    /// Starts every node that is stopped.
    #[serde(default)]
    start_nodes: bool,
    /// `nfs` gives a single bastion a volume to export. Anything else gives none.
    #[schemars(extend("default" = "nfs"))]
    storage_type: Option<String>,
    /// The size of that volume in GiB.
    #[schemars(extend("default" = 300))]
    volume_size: Option<u32>,
    /// The tier of all data volumes.
    #[schemars(extend("default" = "tier3"))]
    volume_type: Option<String>,
    /// Whether the data volumes are shareable.
    #[serde(default)]
    volume_shareable: bool,
    /// Gives each master a data volume of this size in GiB.
    master_volume_size: Option<String>,
    /// Gives each worker a data volume of this size in GiB. It stays when its worker is deleted.
    worker_volume_size: Option<String>,
    /// The public key to put on the machines, in place of the file's.
    public_key: Option<String>,
    /// The file of that key, on the controller.
    #[schemars(extend("format" = "path", "default" = "data/id_rsa.pub"))]
    public_key_file: Option<String>,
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
