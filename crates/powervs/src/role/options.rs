//! The variables that describe the cluster.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use slipway_module::{State, text};

use super::names::Kind;
use crate::values::{Address, IdPart, Name};

pub(super) const STOCK_NETWORK: &str = "ocp-net";
pub(super) const STOCK_FORWARDERS: [&str; 2] = ["8.8.8.8", "8.8.4.4"];
pub(super) const STOCK_PROCESSOR_TYPE: &str = "shared";
pub(super) const STOCK_VOLUME_SIZE: u32 = 300;
pub(super) const STOCK_VOLUME_TYPE: &str = "tier3";
/// etcd needs more than the 3 IOPS a GB of IBM's default tier.
pub(super) const ETCD_TIER: &str = "tier1";
const MOST_WORKERS: u32 = 2000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ClusterOptions {
    /// `absent` deletes the cluster's instances, addresses, public network and key, and its volumes
    /// with their data.
    #[serde(default)]
    pub(crate) state: State,
    /// The start of the cluster's id, in up to 14 characters. With `""` the id stands alone.
    #[schemars(extend("default" = "test-ocp"))]
    pub(super) cluster_id_prefix: Option<IdPart>,
    /// The rest of the id, in up to 14 characters. If omitted it is four hex digits that follow from
    /// the workspace and the prefix.
    pub(super) cluster_id: Option<IdPart>,
    /// The domain under which the cluster has its own. For `nip.io`, `xip.io` and `sslip.io` the
    /// cluster's public address is put before it.
    #[serde(default = "stock_domain")]
    pub(super) cluster_domain: String,
    /// The private network, which must exist.
    #[schemars(extend("x-creation-default" = STOCK_NETWORK))]
    pub(super) network_name: Option<Name>,
    /// Name servers for the public network, with `;` between them, or as a list.
    #[schemars(extend("x-creation-default" = STOCK_FORWARDERS.join("; ")))]
    dns_forwarders: Option<Value>,
    /// The bastions' `count` (1 or 2), `memory` and `processors`. Any of them may be omitted.
    #[schemars(extend("x-creation-default" = Size::stock(Kind::Bastion).shown()))]
    bastion: Option<Bounded<1, 2>>,
    /// The same for the bootstrap machine. A `count` of 0 retires it.
    #[schemars(extend("x-creation-default" = Size::stock(Kind::Bootstrap).shown()))]
    bootstrap: Option<Bounded<0, 1>>,
    /// The same for the masters, whose `count` is 3.
    #[schemars(extend("x-creation-default" = Size::stock(Kind::Master).shown()))]
    master: Option<Bounded<3, 3>>,
    /// The same for the workers. A lower `count` drains and deletes the last ones. A worker that is
    /// added is like the last one, but for what is given.
    #[schemars(extend("x-creation-default" = Size::stock(Kind::Worker).shown()))]
    worker: Option<Bounded<0, MOST_WORKERS>>,
    /// The image of new bastions. By default it is IBM's newest stock RHEL 9.
    pub(super) rhel_image_name: Option<Name>,
    /// The RHCOS image of new nodes, which must be in the workspace. A new cluster needs it. A node
    /// that is added later gets the image of the others by default.
    pub(super) rhcos_image_name: Option<Name>,
    /// `shared`, `capped` or `dedicated`.
    #[schemars(extend("x-creation-default" = STOCK_PROCESSOR_TYPE))]
    pub(super) processor_type: Option<String>,
    /// The machine that new instances run on. By default it is one that the datacenter offers.
    pub(super) system_type: Option<String>,
    /// The tier of every machine's boot volume. By default new masters and the bootstrap machine get
    /// `tier1`, which etcd needs, and the others IBM's `tier3`.
    pub(super) boot_volume_type: Option<String>,
    /// The health that a bastion must reach: `OK` or `WARNING`.
    #[schemars(extend("default" = "OK"))]
    pub(super) bastion_health_status: Option<String>,
    /// Powers new nodes off once they are made, so that they do not boot before the bastion serves
    /// DHCP and their ignition.
    #[serde(default)]
    pub(super) stop_new_nodes: bool,
    /// Starts every node that is stopped.
    #[serde(default)]
    pub(super) start_nodes: bool,
    /// `nfs` gives a single bastion a volume to export. Anything else gives none.
    #[schemars(extend("x-creation-default" = "nfs"))]
    pub(super) storage_type: Option<String>,
    /// The size of that volume in GiB.
    #[schemars(range(min = 1), extend("x-creation-default" = STOCK_VOLUME_SIZE))]
    pub(super) volume_size: Option<u32>,
    /// The tier of all data volumes.
    #[schemars(extend("x-creation-default" = STOCK_VOLUME_TYPE))]
    pub(super) volume_type: Option<String>,
    /// Whether the data volumes are shareable.
    #[schemars(extend("x-creation-default" = false))]
    pub(super) volume_shareable: Option<bool>,
    /// Gives each master a data volume of this size in GiB.
    master_volume_size: Option<String>,
    /// Gives each worker a data volume of this size in GiB. It stays when its worker is deleted.
    worker_volume_size: Option<String>,
    /// The public key to put on the machines, in place of the file's.
    pub(super) public_key: Option<String>,
    /// The file of that key, on the controller.
    #[schemars(extend("format" = "path", "x-creation-default" = "data/id_rsa.pub"))]
    pub(super) public_key_file: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct KeyFile {
    /// Where the role looked.
    pub(super) path: String,
    /// What it found, if anything.
    pub(super) text: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
struct Bounded<const LEAST: u32, const MOST: u32> {
    /// How many machines there are.
    #[schemars(range(min = LEAST, max = MOST))]
    count: Option<u32>,
    /// Each one's memory in GiB.
    #[schemars(range(min = 1))]
    memory: Option<f64>,
    /// Each one's cores.
    #[schemars(range(min = 0.25))]
    processors: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) count: Option<u32>,
    pub(super) memory: Option<f64>,
    pub(super) processors: Option<f64>,
}

impl Size {
    pub(super) fn stock(kind: Kind) -> Self {
        let (count, memory, processors) = match kind {
            Kind::Bastion => (1, 16.0, 1.0),
            Kind::Bootstrap => (1, 32.0, 0.5),
            Kind::Master => (3, 32.0, 0.5),
            Kind::Worker => (2, 32.0, 0.5),
        };
        Self { count: Some(count), memory: Some(memory), processors: Some(processors) }
    }

    fn shown(self) -> Value {
        json!({"count": self.count, "memory": self.memory, "processors": self.processors})
    }
}

impl<const LEAST: u32, const MOST: u32> From<Bounded<LEAST, MOST>> for Size {
    fn from(Bounded { count, memory, processors }: Bounded<LEAST, MOST>) -> Self {
        Self { count, memory, processors }
    }
}

impl ClusterOptions {
    pub(super) fn size(&self, kind: Kind) -> Size {
        let given = match kind {
            Kind::Bastion => self.bastion.map(Size::from),
            Kind::Bootstrap => self.bootstrap.map(Size::from),
            Kind::Master => self.master.map(Size::from),
            Kind::Worker => self.worker.map(Size::from),
        };
        given.unwrap_or_default()
    }

    pub(super) fn data_volume_size(&self, kind: Kind) -> Option<u32> {
        self.data_volume_text(kind)?.trim().parse().ok().filter(|size| *size > 0)
    }

    pub(super) fn forwarders(&self) -> Option<Vec<String>> {
        self.dns_forwarders.as_ref().map(text::words)
    }

    /// These are not declared as choices or numbers, since Ansible would then refuse `Shared` or `""`.
    pub(crate) fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        if self.cluster_id_prefix.is_none() && self.cluster_id.is_none() {
            faults.push("Give ocp_powervs_cluster_id_prefix or ocp_powervs_cluster_id.".to_owned());
        }
        let choices: [(_, _, &[&str]); 2] = [
            ("processor_type", &self.processor_type, &["shared", "capped", "dedicated"]),
            ("bastion_health_status", &self.bastion_health_status, &["OK", "WARNING"]),
        ];
        for (variable, given, choices) in choices {
            let is_choice =
                |text: &str| choices.iter().any(|it| it.eq_ignore_ascii_case(text.trim()));
            if !given.as_deref().is_none_or(is_choice) {
                faults.push(format!("ocp_powervs_{variable} must be {}.", text::one_of(choices)));
            }
        }
        for kind in [Kind::Master, Kind::Worker] {
            if self.data_volume_text(kind).is_some_and(|it| it.trim().parse::<u32>().is_err()) {
                faults
                    .push(format!("ocp_powervs_{kind}_volume_size must be a whole number of GiB."));
            }
        }
        let forwarders = self.forwarders().unwrap_or_default();
        let wrong = forwarders.iter().filter_map(|it| Address::check(it).err());
        faults.extend(wrong.map(|why| format!("ocp_powervs_dns_forwarders: {why}")));
        faults
    }

    fn data_volume_text(&self, kind: Kind) -> Option<&str> {
        match kind {
            Kind::Master => self.master_volume_size.as_deref(),
            Kind::Worker => self.worker_volume_size.as_deref(),
            Kind::Bastion | Kind::Bootstrap => None,
        }
    }
}

fn stock_domain() -> String {
    "ibm.com".to_owned()
}
