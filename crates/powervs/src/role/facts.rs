//! What the role publishes as `ocp_powervs_cluster`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use slipway_cloud::Lenient;

use super::{
    Roster,
    names::{Host, Kind},
};
use crate::{cloud::Collection, instance::known};

/// These answer with the address that is in the name.
const WILDCARD_DOMAINS: [&str; 3] = ["nip.io", "xip.io", "sslip.io"];
const FIRST_BASTION: Host = Host { kind: Kind::Bastion, number: 0 };

#[derive(Serialize, JsonSchema)]
pub(crate) struct Facts {
    /// The cluster's id.
    id: String,
    /// The domain under which it has its own.
    domain: String,
    /// The private network's addresses.
    cidr: String,
    /// Its gateway.
    gateway: String,
    /// Its MTU.
    mtu: Option<u32>,
    /// The public network's addresses.
    public_cidr: String,
    /// The address for `api` and `*.apps` in public DNS.
    external_ip: String,
    /// The private address that two bastions share.
    vip: Option<String>,
    /// The public one.
    public_vip: Option<String>,
    /// The bastions.
    bastions: Vec<Bastion>,
    /// The bootstrap machine, the masters and the workers.
    nodes: Vec<Node>,
    /// The NFS volume's world wide name.
    nfs_wwn: Option<String>,
    /// The name servers for other names.
    dns_forwarders: Vec<String>,
    /// What the nodes need in order to use every path to their disks.
    kernel_options: [&'static str; 2],
    /// The key on the machines.
    public_key: Option<String>,
    /// The name of the masters' image, if the workspace still has it.
    rhcos_image: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Bastion {
    /// Its instance's name.
    name: String,
    /// Its address on the private network.
    ip: String,
    /// Its MAC address there.
    mac: String,
    /// Its address on the public network.
    public_ip: String,
    /// The address by which the internet reaches it.
    external_ip: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Node {
    /// Its host name.
    name: String,
    /// `bootstrap`, `master` or `worker`.
    role: String,
    /// Its address.
    ip: String,
    /// Its MAC address.
    mac: String,
}

impl Roster<'_> {
    pub(crate) fn facts(&self) -> Facts {
        let [private, public] =
            self.found.networks().map(|it| self.found.get(&Collection::Networks, &it));
        let vips = self.vips();
        let external_ip = known(&vips.unwrap_or(self.links(FIRST_BASTION))[1]["externalIP"]);
        let mut domain = self.options.cluster_domain.trim().to_lowercase();
        if WILDCARD_DOMAINS.contains(&domain.as_str()) {
            domain = format!("{external_ip}.{domain}");
        }
        let nfs = self.volume_of(FIRST_BASTION).map(|it| self.found.get(&Collection::Volumes, &it));
        Facts {
            id: self.found.names.id.clone(),
            domain,
            cidr: known(&private["cidr"]),
            gateway: known(&private["gateway"]),
            mtu: Some(private["mtu"].count()).filter(|mtu| *mtu > 0),
            public_cidr: known(&public["cidr"]),
            external_ip,
            vip: vips.map(|[private, _]| known(&private["ipAddress"])),
            public_vip: vips.map(|[_, public]| known(&public["ipAddress"])),
            bastions: self.of_kind(Kind::Bastion).map(|host| self.bastion(host)).collect(),
            nodes: self.node_hosts().map(|host| self.node(host)).collect(),
            nfs_wwn: nfs.map(|it| known(&it["wwn"]).to_lowercase()),
            dns_forwarders: self.forwarders(),
            kernel_options: ["rd.multipath=default", "root=/dev/disk/by-label/dm-mpath-root"],
            public_key: self.public_key().map(str::to_owned),
            rhcos_image: self.image_of_masters(),
        }
    }

    /// The address at which the nodes reach the bastions' services.
    pub(crate) fn service_ip(&self) -> String {
        known(&self.vips().unwrap_or(self.links(FIRST_BASTION))[0]["ipAddress"])
    }

    fn image_of_masters(&self) -> Option<String> {
        let first = self.found.hosts(Kind::Master).next().map(|host| &self.found.instances[&host]);
        let image = first.map(|it| it["imageID"].text()).or(self.image(Kind::Master))?;
        self.found.get(&Collection::Images, image)["name"].if_set()
    }

    fn bastion(&self, host: Host) -> Bastion {
        let [private, public] = self.links(host);
        Bastion {
            name: self.found.names.instance(host),
            ip: known(&private["ipAddress"]),
            mac: known(&private["macAddress"]),
            public_ip: known(&public["ipAddress"]),
            external_ip: public["externalIP"].if_set(),
        }
    }

    fn node(&self, host: Host) -> Node {
        let [link, _] = self.links(host);
        let (ip, mac) = (known(&link["ipAddress"]), known(&link["macAddress"]));
        Node { name: host.to_string(), role: host.kind.to_string(), ip, mac }
    }

    /// A machine's place on the private network and on the public one. Each is null until it has one.
    fn links(&self, host: Host) -> [&Value; 2] {
        let links = self.found.instances.get(&host).map_or(&[][..], |it| it["networks"].items());
        self.found.networks().map(|network| {
            // A list of instances gives a network's name, and not its id.
            let name = self.found.get(&Collection::Networks, &network)["name"].text();
            links.iter().find(|it| it["networkName"] == name).unwrap_or(&Value::Null)
        })
    }

    /// The same for the addresses that two bastions share.
    fn vips(&self) -> Option<[&Value; 2]> {
        let (networks, names) = (self.found.networks(), self.found.names.vips());
        let vip = |index: usize| {
            let interfaces = self.found.interfaces_of(&networks[index]);
            interfaces.map_or(&Value::Null, |it| self.found.get(&it, &names[index]))
        };
        self.has_two_bastions().then(|| [vip(0), vip(1)])
    }
}
