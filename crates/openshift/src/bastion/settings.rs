//! Each setting is what its variable says, or else what the bastion has, or else the stock one.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use slipway_module::text;

use super::{
    BastionOptions, Stored,
    options::{STOCK_NFS_PATH, STOCK_PUBLIC_MTU, STOCK_REGISTRY_IMAGE, STOCK_SMT},
    proxy::Proxy,
};
use crate::{
    cluster::{Cluster, Dictionary},
    forms::{self, Faults, as_typed},
};

#[derive(Serialize, JsonSchema)]
#[expect(clippy::struct_excessive_bools, reason = "each is a variable of the role")]
pub(super) struct Settings {
    /// The name servers for other names.
    forwarders: Vec<String>,
    /// Whether those stand in place of the cluster's.
    has_own_forwarders: bool,
    /// The threads of each core.
    smt: u32,
    /// The MTU of the public interface.
    public_mtu: u32,
    /// The proxy by which the bastion reaches the internet.
    pub(super) proxy: Proxy,
    /// Whether it had one, and is to stop using it.
    drops_proxy: bool,
    /// Whether it runs squid.
    pub(super) has_squid: bool,
    /// Whether it serves time.
    pub(super) has_chrony: bool,
    /// Its own time servers.
    time_servers: Vec<TimeServer>,
    /// The folder to export.
    pub(super) nfs_path: String,
    /// Whether the first bastion runs a registry.
    pub(super) has_registry: bool,
    /// The registry's image.
    registry_image: String,
    /// The network behind Direct Link, or nothing.
    pub(super) direct_link: String,
}

#[derive(Serialize, JsonSchema)]
struct TimeServer {
    /// Its host.
    server: String,
    /// chrony's options for it.
    options: String,
}

impl Settings {
    pub(super) fn new(
        given: &BastionOptions,
        stored: &Stored,
        cluster: &Cluster,
        description: &Value,
        public_interface: Option<&str>,
    ) -> Self {
        let offer = stored.offer.as_ref();
        let (forwarders, has_own_forwarders) = forwarders(given, stored, description);
        let former_proxy = stored.proxy(cluster);
        let proxy = given.proxy.as_ref().map(Proxy::given).or_else(|| former_proxy.clone());
        let proxy = proxy.unwrap_or_default();
        let stored_mtu = public_interface.and_then(|it| stored.mtu_of(it));
        let stored_path = offer.and_then(|it| Some(it.nfs.as_ref()?.path.as_str()));
        let chosen = |given: &Option<String>, stored: Option<&str>, stock: &str| {
            given.as_deref().or(stored).unwrap_or(stock).trim().to_owned()
        };
        Self {
            forwarders,
            has_own_forwarders,
            smt: given.rhel_smt.or(stored.smt()).unwrap_or(STOCK_SMT),
            public_mtu: given.public_mtu.or(stored_mtu).unwrap_or(STOCK_PUBLIC_MTU),
            drops_proxy: former_proxy.is_some() && proxy.server.is_empty(),
            proxy,
            has_squid: given.setup_squid_proxy.or(stored.has_squid(cluster)).unwrap_or(true),
            has_chrony: given
                .chrony_config
                .unwrap_or(offer.is_none_or(|it| !it.time_servers.is_empty())),
            time_servers: match &given.chrony_config_servers {
                Some(servers) => servers.iter().map(TimeServer::given).collect(),
                None => stored.time_servers().map(TimeServer::new).collect(),
            },
            nfs_path: chosen(&given.nfs_path, stored_path, STOCK_NFS_PATH),
            has_registry: given
                .enable_local_registry
                .unwrap_or(offer.is_some_and(|it| it.registry.is_some())),
            registry_image: chosen(
                &given.local_registry_image,
                stored.registry_image(),
                STOCK_REGISTRY_IMAGE,
            ),
            direct_link: chosen(&given.ibm_cloud_dl_endpoint_net_cidr, stored.direct_link(), ""),
        }
    }

    pub(super) fn check(&self, faults: &mut Faults) {
        for address in &self.forwarders {
            faults.require("A DNS forwarder", address, forms::IPV4);
        }
        for it in &self.time_servers {
            faults.require("A time server", &it.server, forms::HOST_NAME);
            faults.allow("A time server's options", &it.options, forms::OPTIONS);
        }
        faults.allow("The proxy's server", &self.proxy.server, forms::HOST_NAME);
        faults.allow("The proxy's port", &self.proxy.port, forms::NUMBER);
        faults.require("ocp_bastion_nfs_path", &self.nfs_path, forms::PATH);
        faults.require("ocp_bastion_local_registry_image", &self.registry_image, forms::IMAGE);
        faults.allow(
            "ocp_bastion_ibm_cloud_dl_endpoint_net_cidr",
            &self.direct_link,
            forms::IPV4_RANGE,
        );
    }
}

/// The name servers, and whether they come from the role's own variable.
fn forwarders(given: &BastionOptions, stored: &Stored, cluster: &Value) -> (Vec<String>, bool) {
    let of_cluster = Some(&cluster["dns_forwarders"]).filter(|it| !it.is_null()).map(text::words);
    let current = stored.forwarders();
    let differs = !current.is_empty() && of_cluster.as_ref() != Some(&current);
    match given.dns_forwarders.as_ref().map(text::words) {
        Some(own) if own.is_empty() => (of_cluster.unwrap_or_default(), false),
        Some(own) => (own, true),
        None if stored.has_own_forwarders().unwrap_or(differs) => (current, true),
        None => (of_cluster.unwrap_or(current), false),
    }
}

impl TimeServer {
    fn given(entry: &Dictionary) -> Self {
        let value = |key| entry.get(key).map(as_typed).unwrap_or_default();
        Self::new((value("server").trim(), value("options").trim()))
    }

    fn new((server, options): (&str, &str)) -> Self {
        let options = if options.is_empty() { "iburst" } else { options };
        Self { server: server.to_owned(), options: options.to_owned() }
    }
}
