//! How the cluster's network plugin can distinguish node traffic from pod traffic.

use std::{collections::HashSet, net::IpAddr};

use ipnet::IpNet;
use k8s_openapi::api::core::v1::Node;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Dynamic, Filter, Kind, Object, ObjectMeta, Objects, Reader},
    typed_view,
};
use slipway_module::Failure;

use super::kinds;
use crate::workloads::PodView;

/// Which network plugins' CRDs the API server serves.
#[derive(Clone, Copy)]
pub(super) struct ServedKinds {
    pub(super) calico: bool,
    pub(super) cilium: bool,
    cilium_group: bool,
}

impl ServedKinds {
    pub(super) fn read(reader: &Reader) -> Result<Self, Failure> {
        reader.together(|| {
            Ok(Self {
                calico: reader.serves(kinds::CALICO_POLICY)?,
                cilium: reader.serves(kinds::CILIUM_POLICY)?,
                cilium_group: reader.serves_group(kinds::CILIUM_POLICY.group())?,
            })
        })
    }
}

pub(super) enum Plugin {
    Cilium,
    /// Cilium without the CiliumNetworkPolicy kind, as in GKE's Dataplane V2.
    CiliumWithoutItsKind,
    /// A node's tunnel address lies in one of the pools.
    Calico {
        pools: Vec<IpNet>,
    },
    OpenShift,
    /// Each node's pods get their addresses from the node's own range.
    NodeRanges(Vec<IpNet>),
    /// Plain Flannel, which uses per-node ranges and does not enforce network policies.
    Flannel(Vec<IpNet>),
    /// No known rule distinguishes pods from nodes. Holds the reason.
    Unknown(&'static str),
}

pub(super) struct Network {
    /// CRDs remain after their plugin is removed, so if both Calico's and Cilium's exist, either
    /// plugin may be the active one.
    pub(super) plugins: Vec<Plugin>,
    nodes: Objects<NodeView>,
}

impl Network {
    pub(super) fn read(
        reader: &Reader,
        is_openshift: bool,
        has_allowed_clients: bool,
    ) -> Result<Self, Failure> {
        let kinds = ServedKinds::read(reader)?;
        let mut plugins = Vec::new();
        if kinds.cilium_group {
            plugins.push(if kinds.cilium { Plugin::Cilium } else { Plugin::CiliumWithoutItsKind });
        }
        if kinds.calico {
            let pools = if has_allowed_clients { calico_pools(reader)? } else { Vec::new() };
            plugins.push(Plugin::Calico { pools });
        }
        if plugins.is_empty() && is_openshift {
            plugins.push(Plugin::OpenShift);
        }
        let matches_by_address =
            |plugin: &Plugin| !matches!(plugin, Plugin::Cilium | Plugin::OpenShift);
        let needs_nodes =
            plugins.is_empty() || has_allowed_clients && plugins.iter().any(matches_by_address);
        let nodes = if needs_nodes { reader.list(Filter::default())? } else { Objects::default() };
        if plugins.is_empty() {
            let system = Filter { namespace: Some("kube-system".to_owned()), ..Filter::default() };
            plugins.push(by_node_ranges(&nodes, &reader.list(system)?));
        }
        Ok(Self { plugins, nodes })
    }

    /// The nodes with no address in `ranges`. Empty unless the plugin's rules match by address.
    pub(super) fn nodes_outside(&self, ranges: &[IpNet]) -> Vec<String> {
        let outside = self.nodes.iter().filter_map(|node| {
            let addresses = node.status.addresses.iter().filter(|it| it.r#type == "InternalIP");
            let addresses: Vec<IpAddr> =
                addresses.filter_map(|it| it.address.parse().ok()).collect();
            let is_inside =
                addresses.iter().any(|it| ranges.iter().any(|range| range.contains(it)));
            addresses.first().filter(|_| !is_inside).map(|it| format!("{} ({it})", node.name()))
        });
        outside.collect()
    }
}

fn calico_pools(reader: &Reader) -> Result<Vec<IpNet>, Failure> {
    let pools: Objects<Dynamic> = reader.list_of(kinds::CALICO_POOL, Filter::default())?;
    Ok(pools.iter().filter_map(|pool| pool.body["spec"]["cidr"].as_str()?.parse().ok()).collect())
}

/// Nodes may have `podCIDRs` that the plugin ignores. The addresses of `pods` show whether it does.
fn by_node_ranges(nodes: &Objects<NodeView>, pods: &Objects<PodView>) -> Plugin {
    let ranges = nodes.iter().flat_map(|node| &node.spec.pod_ranges);
    let ranges: Vec<IpNet> = ranges.filter_map(|range| range.parse().ok()).collect();
    let names: HashSet<&str> = nodes.iter().map(Object::name).collect();
    let is_placed =
        |pod: &&PodView| pod.spec.node_name.as_deref().is_some_and(|it| names.contains(it));
    let mut addresses = (pods.iter().filter(is_placed))
        .filter(|pod| !pod.spec.host_network && !pod.has_finished())
        .filter_map(|pod| pod.status.address.as_deref()?.parse::<IpAddr>().ok());
    // k3s adds a controller that enforces policies.
    let is_plain_flannel = |node: &NodeView| {
        node.annotation("flannel.alpha.coreos.com/backend-type").is_some()
            && node.annotation("k3s.io/node-args").is_none()
    };
    if names.is_empty() {
        Plugin::Unknown("the cluster has no node yet")
    } else if ranges.is_empty()
        || addresses.any(|it| !ranges.iter().any(|range| range.contains(&it)))
    {
        Plugin::Unknown("pods do not get their addresses from their node's podCIDRs")
    } else if nodes.iter().any(is_plain_flannel) {
        Plugin::Flannel(ranges)
    } else {
        Plugin::NodeRanges(ranges)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeView {
    metadata: ObjectMeta,
    spec: NodeSpec,
    status: NodeStatus,
}

typed_view!(NodeView: Kind::of::<Node>().called("node").inert(), KEEPS_LABELS = false);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeSpec {
    #[serde(rename = "podCIDRs")]
    pod_ranges: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeStatus {
    addresses: Vec<NodeAddress>,
}

#[derive(Debug, Deserialize)]
struct NodeAddress {
    r#type: String,
    address: String,
}
