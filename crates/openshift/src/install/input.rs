//! Builds the input files of `openshift-install` for a new cluster.

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_module::{Failure, input, merge};

use super::Install;
use crate::{cluster::Dictionary, host};

const RELEASES: &str = "quay.io/openshift-release-dev";
const REGISTRY_PASSWORD: &str = "/etc/slipway/registry/password";
const REGISTRY_CERTIFICATE: &str = "/etc/slipway/registry/trust/certificate.pem";

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct InputOptions {
    /// With a mirror registry, the release's repository, under `quay.io/openshift-release-dev`.
    ocp_release_name: String,
    /// The cluster's network type.
    cni_network_provider: String,
    /// Settings that are merged over `install-config.yaml`, such as `capabilities` or `networking`.
    config: Dictionary,
}

impl Default for InputOptions {
    fn default() -> Self {
        Self {
            ocp_release_name: "ocp-release".to_owned(),
            cni_network_provider: "OVNKubernetes".to_owned(),
            config: Dictionary::new(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewCluster {
    /// Red Hat's pull secret, as text or a dictionary.
    #[schemars(extend("writeOnly" = true))]
    pull_secret: Option<Value>,
    /// The path on the controller where the role looked for the pull secret.
    pull_secret_file: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Input {
    /// The text of `install-config.yaml`.
    install_config: String,
    /// The pull secret, plus the mirror registry's credentials if there is one.
    pull_secret: Dictionary,
    /// The repository that the release is mirrored to, if there is one.
    mirror: Option<String>,
    /// The manifests to add.
    machine_configs: Vec<Manifest>,
    /// Whether the masters must be schedulable, because there are too few workers for two routers.
    masters_take_pods: bool,
}

#[derive(Serialize, JsonSchema)]
struct Manifest {
    /// The object's name.
    name: String,
    /// The manifest's text.
    content: String,
}

impl NewCluster {
    pub(super) fn pull_secret(&self) -> Result<Value, String> {
        let secret = match &self.pull_secret {
            None => {
                return Err(format!(
                    "There is no {}. Give ocp_install_pull_secret_file or ocp_install_pull_secret.",
                    self.pull_secret_file,
                ));
            }
            // Parse as YAML, because Ansible may have turned the JSON's double quotes into Python's
            // single quotes.
            Some(Value::String(text)) => {
                input::yaml(text.trim_start_matches(|c| c != '{')).unwrap_or_default()
            }
            Some(dictionary) => dictionary.clone(),
        };
        (Some(secret).filter(|it| it["auths"].is_object())).ok_or_else(|| {
            "The pull secret has no auths. Download it again from Red Hat.".to_owned()
        })
    }
}

impl Input {
    pub(super) fn new(
        install: &Install,
        options: &InputOptions,
        mut pull_secret: Value,
    ) -> Result<Self, Failure> {
        let Install { cluster, offer, .. } = install;
        let count = |role: &str| cluster.nodes.iter().filter(|node| node.role == role).count();
        let mut config = json!({
            "apiVersion": "v1",
            "metadata": {"name": cluster.id},
            "baseDomain": cluster.domain,
            "controlPlane": {"name": "master", "replicas": count("master")},
            "compute": [{"name": "worker", "replicas": 0}],
            "platform": {"none": {}},
            "networking": {
                "networkType": options.cni_network_provider,
                "machineNetwork": [{"cidr": cluster.cidr}],
                "clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}],
                "serviceNetwork": ["172.30.0.0/16"],
            },
        });
        if !cluster.public_key.is_empty() {
            config["sshKey"] = json!(cluster.public_key);
        }
        if !offer.proxy.is_empty() {
            let no_proxy = super::own_networks(cluster).join(",");
            config["proxy"] =
                json!({"httpProxy": offer.proxy, "httpsProxy": offer.proxy, "noProxy": no_proxy});
        }
        let mirror = offer.registry.as_ref().map(|registry| format!("{registry}/ocp4/openshift4"));
        if let Some(registry) = &offer.registry {
            let account = format!("mirror:{}", host::read_existing(REGISTRY_PASSWORD)?.trim());
            pull_secret["auths"][registry] = json!({"auth": BASE64_STANDARD.encode(account)});
            let source =
                |name: &str| json!({"source": format!("{RELEASES}/{name}"), "mirrors": [mirror]});
            config["imageDigestSources"] =
                json!([source(&options.ocp_release_name), source("ocp-v4.0-art-dev")]);
            config["additionalTrustBundle"] = host::read_existing(REGISTRY_CERTIFICATE)?.into();
        }
        config["pullSecret"] = pull_secret.to_string().into();
        merge(&mut config, options.config.clone().into());

        let has_settings = !offer.time_servers.is_empty() || !install.kernel_options.is_empty();
        let pools = ["master", "worker"].into_iter().filter(|_| has_settings);
        Ok(Self {
            install_config: yaml(&config),
            pull_secret: pull_secret.as_object().cloned().unwrap_or_default(),
            mirror,
            machine_configs: pools.map(|pool| machine_config(install, pool)).collect(),
            masters_take_pods: count("worker") < 2,
        })
    }
}

fn machine_config(Install { offer, kernel_options, .. }: &Install, pool: &str) -> Manifest {
    let mut ignition = json!({"ignition": {"version": "3.2.0"}});
    if !offer.time_servers.is_empty() {
        let servers = offer.time_servers.iter().map(|server| format!("server {server} iburst\n"));
        let chrony = servers.collect::<Vec<_>>().concat()
            + "driftfile /var/lib/chrony/drift\nmakestep 1.0 3\nrtcsync\nlogdir /var/log/chrony\n";
        let source =
            format!("data:text/plain;charset=utf-8;base64,{}", BASE64_STANDARD.encode(chrony));
        ignition["storage"]["files"] = json!([
            {"path": "/etc/chrony.conf", "mode": 0o644, "overwrite": true, "contents": {"source": source}},
        ]);
    }
    let name = format!("99-{pool}-slipway");
    let manifest = json!({
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": {"name": name, "labels": {"machineconfiguration.openshift.io/role": pool}},
        "spec": {"kernelArguments": kernel_options, "config": ignition},
    });
    Manifest { name, content: yaml(&manifest) }
}

/// Writes JSON, which is valid YAML and makes every value's type explicit. The `---` marker stops
/// ansible-core 2.16 from converting the text to a dictionary.
fn yaml(value: &Value) -> String {
    format!("---\n{value:#}\n")
}
