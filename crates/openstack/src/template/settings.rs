//! A template's fields. They deserialize from option names or API names, and serialize to API
//! names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_module::{View, fields, fields::show};

use crate::{labels::Labels, magnum::with_api_fields};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct TemplateSettings {
    /// The container orchestration engine, normally `kubernetes`. Required to create the template.
    #[schemars(extend("enum" = ["kubernetes", "swarm", "mesos"]))]
    pub(super) coe: Option<String>,
    /// The nodes' image, by name or id. Required to create the template.
    #[serde(rename(serialize = "image_id"), alias = "image_id")]
    #[schemars(extend("x-aliases" = ["image_id"]))]
    pub(super) image: Option<String>,
    /// The workers' flavor.
    #[serde(rename(serialize = "flavor_id"), alias = "flavor_id")]
    #[schemars(extend("x-aliases" = ["flavor_id"]))]
    flavor: Option<String>,
    /// The masters' flavor.
    #[serde(rename(serialize = "master_flavor_id"), alias = "master_flavor_id")]
    #[schemars(extend("x-aliases" = ["master_flavor_id"]))]
    master_flavor: Option<String>,
    /// The key pair for SSH to the nodes. An empty string clears it.
    #[serde(rename(serialize = "keypair_id"), alias = "keypair_id")]
    #[schemars(extend("x-aliases" = ["keypair_id"], "x-keep-empty" = true))]
    keypair: Option<String>,
    /// The external network that gives the clusters outside access.
    #[serde(rename(serialize = "external_network_id"), alias = "external_network_id")]
    #[schemars(extend("x-aliases" = ["external_network_id"]))]
    external_network: Option<String>,
    /// An existing network for the nodes. Without one, each cluster gets its own network. An empty
    /// string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    fixed_network: Option<String>,
    /// The subnet of `fixed_network` for the nodes. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    fixed_subnet: Option<String>,
    /// The nodes' DNS servers, separated by commas. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    dns_nameserver: Option<String>,
    /// The pod network driver, such as `calico`.
    network_driver: Option<String>,
    /// The driver for persistent volumes, such as `cinder`. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    volume_driver: Option<String>,
    /// The container runtime's storage driver, such as `overlay2`. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    docker_storage_driver: Option<String>,
    /// The size in GB of each node's volume for images and containers.
    #[schemars(range(min = 1))]
    docker_volume_size: Option<u32>,
    /// Whether the API server gets a floating IP. With the Heat driver, each node gets one too. If
    /// omitted, a new template has this enabled.
    #[schemars(extend("x-aliases" = ["is_floating_ip_enabled"]))]
    floating_ip_enabled: Option<bool>,
    /// Whether the masters are behind a load balancer. Required for more than one master.
    #[schemars(extend("x-aliases" = ["is_master_lb_enabled"]))]
    master_lb_enabled: Option<bool>,
    /// Settings for Magnum's driver. They are replaced as a whole, so a key that you omit is
    /// removed.
    labels: Option<Labels>,
    /// The port of the clusters' API servers.
    #[schemars(range(min = 1024))]
    apiserver_port: Option<u16>,
    /// The nodes' proxy for HTTP. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) http_proxy: Option<String>,
    /// The nodes' proxy for HTTPS. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) https_proxy: Option<String>,
    /// The hosts that the nodes reach without a proxy, separated by commas. An empty string clears
    /// it.
    #[schemars(extend("x-keep-empty" = true))]
    no_proxy: Option<String>,
    /// A registry that the nodes may use without TLS. An empty string clears it.
    #[schemars(extend("x-keep-empty" = true))]
    insecure_registry: Option<String>,
    /// Whether each cluster runs its own container registry.
    #[schemars(extend("x-aliases" = ["is_registry_enabled"]))]
    registry_enabled: Option<bool>,
    /// Whether TLS is disabled on the clusters' API servers.
    #[schemars(extend("x-aliases" = ["is_tls_disabled"]))]
    tls_disabled: Option<bool>,
    /// Whether the nodes are virtual machines or bare metal.
    #[schemars(extend("enum" = ["vm", "bm"]))]
    server_type: Option<String>,
    /// The Magnum cluster driver to use, if the cloud has several.
    driver: Option<String>,
    /// Whether every project may use the template. Requires an administrator.
    #[schemars(extend("x-aliases" = ["is_public"]))]
    public: Option<bool>,
    /// Whether the template is hidden from other projects. Requires an administrator.
    #[schemars(extend("x-aliases" = ["is_hidden"]))]
    hidden: Option<bool>,
    /// Tags, separated by commas. An empty string clears them.
    #[schemars(extend("x-keep-empty" = true))]
    tags: Option<String>,
}

fields!(TemplateSettings {
    coe: InPlace,
    image: InPlace,
    flavor: InPlace,
    master_flavor: InPlace,
    keypair: InPlace,
    external_network: InPlace,
    fixed_network: InPlace,
    fixed_subnet: InPlace,
    dns_nameserver: InPlace,
    network_driver: InPlace,
    volume_driver: InPlace,
    docker_storage_driver: InPlace,
    docker_volume_size: InPlace,
    floating_ip_enabled: InPlace,
    master_lb_enabled: InPlace,
    labels: InPlace,
    apiserver_port: InPlace,
    http_proxy: InPlace,
    https_proxy: InPlace,
    no_proxy: InPlace,
    insecure_registry: InPlace,
    registry_enabled: InPlace,
    tls_disabled: InPlace,
    server_type: InPlace,
    driver: InPlace,
    public: InPlace,
    hidden: InPlace,
    tags: InPlace,
});

impl TemplateSettings {
    /// Magnum's defaults for a new template. The default `network_driver` depends on the cloud.
    pub(super) fn magnum_defaults() -> Value {
        json!({
            "server_type": "vm",
            "floating_ip_enabled": true,
            "master_lb_enabled": false,
            "registry_enabled": false,
            "tls_disabled": false,
            "public": false,
            "hidden": false,
        })
    }

    /// Reads the API's fields. A clearable field that is unset becomes an empty string.
    pub(super) fn of(fields: &Value) -> Self {
        let mut settings: Self = with_api_fields(fields, &());
        for text in [
            &mut settings.keypair,
            &mut settings.fixed_network,
            &mut settings.fixed_subnet,
            &mut settings.dns_nameserver,
            &mut settings.volume_driver,
            &mut settings.docker_storage_driver,
            &mut settings.http_proxy,
            &mut settings.https_proxy,
            &mut settings.no_proxy,
            &mut settings.insecure_registry,
            &mut settings.tags,
        ] {
            text.get_or_insert_default();
        }
        settings.labels.get_or_insert_default();
        settings
    }

    pub(super) fn to_create(&self, name: &str) -> Value {
        let mut fields: View = show(self).as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| value != "");
        fields.insert("name".to_owned(), name.into());
        fields.into()
    }
}
