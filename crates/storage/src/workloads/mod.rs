//! The storage-related fields of pods and their controllers.

mod controllers;
mod pods;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, de::IgnoredAny};
use slipway_kubernetes::client::Key;

pub(crate) use self::{
    controllers::{Controllers, Workload},
    pods::{PodView, pod_names},
};

/// The spec of a pod, or of a controller's pod template.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodSpec {
    pub(crate) node_name: Option<String>,
    pub(crate) host_network: bool,
    volumes: Vec<PodVolume>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodVolume {
    name: String,
    persistent_volume_claim: Option<ClaimSource>,
    ephemeral: Option<IgnoredAny>,
    nfs: Option<NfsSource>,
    csi: Option<CsiSource>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaimSource {
    claim_name: String,
}

#[derive(Clone, Debug, Deserialize)]
struct NfsSource {
    server: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CsiSource {
    volume_attributes: BTreeMap<String, String>,
}

impl PodSpec {
    fn claim_names(&self) -> BTreeSet<&str> {
        let sources = self.volumes.iter().filter_map(|it| it.persistent_volume_claim.as_ref());
        sources.map(|source| source.claim_name.as_str()).collect()
    }

    /// The fields of the pod's inline volumes that can contain a server's address.
    pub(crate) fn inline_sources(&self) -> impl Iterator<Item = &str> {
        self.volumes.iter().flat_map(|volume| {
            let attributes = volume.csi.iter().flat_map(|csi| csi.volume_attributes.values());
            volume.nfs.iter().map(|nfs| &nfs.server).chain(attributes).map(String::as_str)
        })
    }
}

/// Whether a controller is the given Deployment or one of its ReplicaSets, which are named
/// `<deployment>-<suffix>`.
pub(crate) fn is_of_deployment(kind: &str, name: &str, deployment: &str) -> bool {
    match kind {
        "ReplicaSet" => name.rsplit_once('-').is_some_and(|(stem, _)| stem == deployment),
        _ => kind == "Deployment" && name == deployment,
    }
}

/// The number of the replica for which a StatefulSet's template made the claim, if it did.
pub(crate) fn ordinal_in(set: &Key, template: &str, claim: &Key) -> Option<u64> {
    let ordinal = claim.name.strip_prefix(&format!("{template}-{}-", set.name))?;
    ordinal
        .parse()
        .ok()
        .filter(|it: &u64| set.namespace == claim.namespace && it.to_string() == ordinal)
}
