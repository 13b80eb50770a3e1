//! How the cluster's network plugin can tell a node's traffic from a pod's.

use std::{collections::HashSet, net::IpAddr};

use ipnet::IpNet;
use k8s_openapi::{Resource, api::core::v1::Node};
use serde::Deserialize;
use slipway_module::Failure;

use crate::{
    client::{
        Filter, Object, Objects, Partial, Raw, Reader,
        extensions::{CalicoPolicy, CalicoPool, CiliumPolicy},
    },
    workloads::PodView,
};

/// The plugins whose kinds the server has.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub(super) calico: bool,
    pub(super) cilium: bool,
    /// GKE's Dataplane V2 is Cilium without its policy kind.
    cilium_group: bool,
}

impl Kinds {
    pub(super) fn read(reader: &Reader) -> Result<Self, Failure> {
        reader.together(|| {
            Ok(Self {
                calico: reader.serves_kind::<CalicoPolicy>()?,
                cilium: reader.serves_kind::<CiliumPolicy>()?,
                cilium_group: reader.serves_group(CiliumPolicy::GROUP)?,
            })
        })
    }
}

pub(super) enum Plugin {
    Cilium,
    /// A node's tunnel address lies in one of the pools.
    Calico {
        pools: Vec<IpNet>,
    },
    OpenShift,
    /// Each node's pods get their addresses from the node's own range.
    NodeRanges(Vec<IpNet>),
    /// Flannel alone, which uses such ranges and enforces no policy.
    Flannel(Vec<IpNet>),
    /// With the reason why no rule is known to tell pods from nodes.
    Unknown(&'static str),
}

pub(super) struct Network {
    pub(super) plugin: Plugin,
    nodes: Objects<NodeView>,
}

impl Network {
    /// Calico's rules need its pools and the nodes only beside `allowed_clients`.
    pub(super) fn read(
        reader: &Reader,
        is_openshift: bool,
        has_allowed_clients: bool,
    ) -> Result<Self, Failure> {
        let known = |plugin| Ok(Self { plugin, nodes: Objects::default() });
        let with_nodes = |plugin| Ok(Self { plugin, nodes: reader.list(Filter::default())? });
        match Kinds::read(reader)? {
            Kinds { calico: true, cilium_group: true, .. } => {
                with_nodes(Plugin::Unknown("the cluster has the kinds of both Calico and Cilium"))
            }
            Kinds { cilium: true, .. } => known(Plugin::Cilium),
            Kinds { cilium_group: true, .. } => with_nodes(Plugin::Unknown(
                "the cluster runs Cilium without its own kind of policy",
            )),
            Kinds { calico: true, .. } if has_allowed_clients => {
                let pools: Objects<Raw<CalicoPool>> = reader.list(Filter::default())?;
                let ranges = pools
                    .iter()
                    .filter_map(|pool| pool.body["spec"]["cidr"].as_str()?.parse().ok());
                with_nodes(Plugin::Calico { pools: ranges.collect() })
            }
            Kinds { calico: true, .. } => known(Plugin::Calico { pools: Vec::new() }),
            _ if is_openshift => known(Plugin::OpenShift),
            _ => {
                let nodes = reader.list(Filter::default())?;
                let pods = reader.list(Filter {
                    namespace: Some("kube-system".to_owned()),
                    ..Filter::default()
                })?;
                Ok(Self { plugin: by_node_ranges(&nodes, &pods), nodes })
            }
        }
    }

    /// The nodes with no address in `ranges`, if the plugin's rules go by address.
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

/// Nodes may be given ranges that the plugin ignores, which the addresses of `pods` show.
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
        Plugin::Unknown("pods do not get their addresses from a range of their node's")
    } else if nodes.iter().any(is_plain_flannel) {
        Plugin::Flannel(ranges)
    } else {
        Plugin::NodeRanges(ranges)
    }
}

type NodeView = Partial<Node, NodeSpec, NodeStatus>;

impl Object for NodeView {
    const NOUN: &'static str = "node";
    const KEEPS_LABELS: bool = false;
    const IS_INERT: bool = true;
}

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
