//! How full the mounted claims are, according to the kubelets.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::client::{Key, Reader};
use slipway_module::Failure;

/// The figures of the file system that holds a claim. For NFS, that is the whole share.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Usage {
    /// The bytes in use.
    #[serde(alias = "usedBytes")]
    pub(crate) used_bytes: u64,
    /// The bytes that can still be written. A file system may reserve some of its capacity.
    #[serde(alias = "availableBytes")]
    pub(crate) available_bytes: u64,
    /// The size of the file system.
    #[serde(alias = "capacityBytes")]
    pub(crate) capacity_bytes: u64,
    /// The inodes in use, if the driver reports them.
    #[serde(alias = "inodesUsed")]
    pub(crate) inodes_used: Option<u64>,
    /// The free inodes, if the driver reports them.
    #[serde(alias = "inodesFree")]
    pub(crate) inodes_free: Option<u64>,
}

impl Usage {
    pub(crate) fn percent_of_bytes(&self) -> Option<u128> {
        percent(self.used_bytes, self.available_bytes)
    }

    pub(crate) fn percent_of_inodes(&self) -> Option<u128> {
        percent(self.inodes_used?, self.inodes_free?)
    }
}

/// `None` if both are zero, as they are for a block device, or for inodes where there is no limit.
fn percent(used: u64, free: u64) -> Option<u128> {
    (100 * u128::from(used)).checked_div(u128::from(used) + u128::from(free))
}

#[derive(Debug, Default)]
pub(crate) struct Usages {
    /// Only the claims that are mounted, and whose drivers report figures.
    pub(crate) by_claim: HashMap<Key, Usage>,
    /// One for each node that could not be read.
    pub(crate) failures: Vec<Failure>,
}

#[derive(Deserialize)]
struct NodeStats {
    pods: Option<Vec<PodStats>>,
}

#[derive(Deserialize)]
struct PodStats {
    #[serde(default)]
    volume: Vec<VolumeStats>,
}

#[derive(Deserialize)]
struct VolumeStats {
    #[serde(rename = "pvcRef")]
    claim: Option<ClaimName>,
    #[serde(flatten)]
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct ClaimName {
    namespace: String,
    name: String,
}

/// A kubelet measures about once a minute, so a claim that was just mounted may be missing.
pub(crate) fn read<'a>(reader: &Reader, nodes: impl IntoIterator<Item = &'a str>) -> Usages {
    let nodes = Vec::from_iter(BTreeSet::from_iter(nodes));
    let mut usages = Usages::default();
    for stats in reader.node_stats::<NodeStats>(&nodes) {
        match stats {
            Ok(stats) => usages.by_claim.extend(stats.of_claims()),
            Err(error) => usages.failures.push(error.into()),
        }
    }
    usages
}

impl NodeStats {
    fn of_claims(self) -> impl Iterator<Item = (Key, Usage)> {
        self.pods.into_iter().flatten().flat_map(|pod| pod.volume).filter_map(|volume| {
            let ClaimName { namespace, name } = volume.claim?;
            let usage = volume.usage.filter(|it| it.percent_of_bytes().is_some())?;
            Some((Key { namespace: Some(namespace), name }, usage))
        })
    }
}
