use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::client::{Cluster, Dynamic, Key, Kind, Reader};
use slipway_module::{Failure, Module, Query};

use crate::{cluster::Dictionary, running::kinds};

const REGISTRY_CLAIM: &str = "registry-pvc";

/// Plan the changes that the role ocp_install makes to a running cluster
///
/// Reads the settings of the image registry and the proxy. The result may contain the proxy's
/// password. This module is internal to the role, and may change in any release.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OcpInstallClusterPlan {
    /// Whether the bastion has an NFS export.
    has_export: bool,
    /// Whether an earlier run set up the cluster's storage. If so, the user's later changes to it
    /// are kept.
    has_had_storage: bool,
    /// Whether an image registry on `emptyDir` is accepted.
    ephemeral_registry: bool,
    /// The proxy for the cluster to use.
    http_proxy: Option<String>,
    /// The domains and networks that bypass the proxy.
    #[serde(default)]
    bypass_proxy: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Needs {
    /// Whether to make the NFS provisioner's StorageClass the default.
    default_class: bool,
    /// The PersistentVolumeClaim to create for the image registry, if any.
    registry_claim: Option<&'static str>,
    /// The patch that enables the image registry, if any.
    registry_patch: Option<Dictionary>,
    /// Whether to record that the cluster's initial storage has been set up.
    storage_mark: bool,
    /// The patch that sets the proxy, if any.
    proxy_patch: Option<Dictionary>,
    /// The reason, if any, why `proxy_patch` must not be applied.
    proxy_obstacle: Option<&'static str>,
}

impl Module for OcpInstallClusterPlan {
    const NAME: &'static str = "ocp_install_cluster_plan";
    const EXAMPLES: &'static str = include_str!("ocp_install_cluster_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;
}

impl Query for OcpInstallClusterPlan {
    type Api = Cluster;
    type Output = Needs;

    fn observe(&self, reader: &Reader) -> Result<Needs, Failure> {
        let registry = spec_of(reader, kinds::IMAGE_REGISTRY)?;
        let mut storage = registry["storage"].as_object().into_iter().flatten();
        let lacks_storage = storage.all(|(key, _)| key == "managementState");
        let is_ephemeral = registry["storage"].get("emptyDir").is_some();

        let is_first_storage = self.has_export && !self.has_had_storage && lacks_storage;
        let claim = Key::within("openshift-image-registry", REGISTRY_CLAIM);
        // An existing claim is left alone, so that it keeps its size.
        let needs_claim =
            is_first_storage && reader.get_all::<PersistentVolumeClaim>([&claim])?.lacks(&claim);
        let new_storage = if self.has_export {
            is_first_storage.then(|| json!({"pvc": {"claim": REGISTRY_CLAIM}}))
        } else {
            (lacks_storage && self.ephemeral_registry).then(|| json!({"emptyDir": {}}))
        };

        let proxy_patch = self.proxy_patch(reader)?;
        let would_erase =
            proxy_patch.is_some() && is_ephemeral && registry["managementState"] != "Removed";
        Ok(Needs {
            default_class: is_first_storage,
            registry_claim: needs_claim.then_some(REGISTRY_CLAIM),
            registry_patch: new_storage
                .map(|it| patch(json!({"managementState": "Managed", "storage": it}))),
            storage_mark: self.has_export && !is_ephemeral,
            proxy_patch,
            proxy_obstacle: (would_erase && !self.ephemeral_registry).then_some(
                "A change of proxy restarts every node, which would erase the image registry's \
                 images: they are on emptyDir. Copy those that you need to another registry, and \
                 set ocp_install_ephemeral_registry to true.",
            ),
        })
    }
}

impl OcpInstallClusterPlan {
    fn proxy_patch(&self, reader: &Reader) -> Result<Option<Dictionary>, Failure> {
        let Some(url) = self.http_proxy.as_deref().map(str::trim) else { return Ok(None) };
        let current = spec_of(reader, kinds::PROXY)?;
        let listed = current["noProxy"].as_str().unwrap_or_default().split(',');
        let mut bypassed = Vec::new();
        for entry in listed.chain(self.bypass_proxy.iter().map(String::as_str)) {
            if !entry.is_empty() && !bypassed.contains(&entry) {
                bypassed.push(entry);
            }
        }
        let wanted = [("httpProxy", url), ("httpsProxy", url), ("noProxy", &bypassed.join(","))];
        let differs = wanted.iter().any(|(field, value)| current[field] != *value);
        Ok(differs.then(|| patch(Value::from_iter(wanted))))
    }
}

/// OpenShift keeps each of these settings in one object, named `cluster`.
fn spec_of(reader: &Reader, kind: Kind) -> Result<Value, Failure> {
    let key = Key::global("cluster");
    let found = reader.get_all_of::<Dynamic>(kind, [&key])?;
    let missing = || {
        Failure::new(format!("There is no {}. Check OpenShift's operators.", kind.subject(&key)))
    };
    Ok(found.get(&key).ok_or_else(missing)?.body["spec"].clone())
}

fn patch(spec: Value) -> Dictionary {
    Dictionary::from_iter([("spec".to_owned(), spec)])
}
