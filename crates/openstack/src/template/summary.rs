use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::labels::Labels;

/// Under the names that openstack.cloud returns.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct TemplateSummary {
    /// The template's id. In check mode, a new one's is `(not yet known)`.
    id: String,
    /// The same as `id`.
    uuid: String,
    /// Its name.
    name: String,
    /// As the option `coe`.
    coe: Option<String>,
    /// As the option `image`.
    image_id: Option<String>,
    /// As the option `flavor`.
    flavor_id: Option<String>,
    /// As the option `master_flavor`.
    master_flavor_id: Option<String>,
    /// As the option `keypair`.
    keypair_id: Option<String>,
    /// As the option `external_network`.
    external_network_id: Option<String>,
    /// As the option `fixed_network`.
    fixed_network: Option<String>,
    /// As the option `fixed_subnet`.
    fixed_subnet: Option<String>,
    /// As the option `dns_nameserver`.
    dns_nameserver: Option<String>,
    /// As the option `network_driver`.
    network_driver: Option<String>,
    /// As the option `volume_driver`.
    volume_driver: Option<String>,
    /// As the option `docker_storage_driver`.
    docker_storage_driver: Option<String>,
    /// As the option `docker_volume_size`.
    docker_volume_size: Option<u32>,
    /// As the option `floating_ip_enabled`.
    #[serde(alias = "floating_ip_enabled")]
    is_floating_ip_enabled: Option<bool>,
    /// As the option `master_lb_enabled`.
    #[serde(alias = "master_lb_enabled")]
    is_master_lb_enabled: Option<bool>,
    /// As the option `labels`.
    labels: Labels,
    /// As the option `apiserver_port`.
    apiserver_port: Option<u16>,
    /// As the option `http_proxy`.
    http_proxy: Option<String>,
    /// As the option `https_proxy`.
    https_proxy: Option<String>,
    /// As the option `no_proxy`.
    no_proxy: Option<String>,
    /// As the option `insecure_registry`.
    insecure_registry: Option<String>,
    /// As the option `registry_enabled`.
    #[serde(alias = "registry_enabled")]
    is_registry_enabled: Option<bool>,
    /// As the option `tls_disabled`.
    #[serde(alias = "tls_disabled")]
    is_tls_disabled: Option<bool>,
    /// As the option `server_type`.
    server_type: Option<String>,
    /// As the option `driver`.
    driver: Option<String>,
    /// As the option `public`.
    #[serde(alias = "public")]
    is_public: Option<bool>,
    /// As the option `hidden`.
    #[serde(alias = "hidden")]
    is_hidden: Option<bool>,
    /// As the option `tags`.
    tags: Option<String>,
    /// The image's distribution, which decides the driver.
    cluster_distro: Option<String>,
    /// When it was created.
    created_at: Option<String>,
    /// When it was last changed.
    updated_at: Option<String>,
}
