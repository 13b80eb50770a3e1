//! The network policy for the in-cluster server, which gives every client root access to all
//! volumes.
//!
//! Volumes are mounted by nodes, not by pods. So the default policy blocks pods and allows
//! everything else, including nodes that are added later.

use ipnet::IpNet;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Reader},
    manage::{Metadata, Plan, Slot},
};
use slipway_module::{Failure, text};

use super::{
    kinds,
    names::{COMPONENT, Component, INSTANCE, Names},
    network::{Network, Plugin, ServedKinds},
};

/// Evaluated before standard NetworkPolicies, to which Calico gives the order 1000.
const CALICO_ORDER: u32 = 500;

/// The server's policy, once for each kind of policy object.
pub(super) struct Policies {
    standard: Slot,
    calico: Slot,
    cilium: Slot,
}

impl Policies {
    pub(super) fn read(reader: &Reader, names: &Names) -> Result<Self, Failure> {
        let (served, key) = (ServedKinds::read(reader)?, names.network_policy());
        let slot = |is_served, kind, key| {
            if is_served { Slot::read(reader, kind, key) } else { Ok(Slot::vacant(kind, key)) }
        };
        // Calico prefixes a policy's name with its tier.
        let in_tier = Key { name: format!("default.{}", key.name), ..key.clone() };
        Ok(Self {
            calico: slot(served.calico, kinds::CALICO_POLICY, in_tier)?,
            cilium: slot(served.cilium, kinds::CILIUM_POLICY, key.clone())?,
            standard: Slot::read(reader, kinds::NETWORK_POLICY, key)?,
        })
    }

    pub(super) fn wanted(&self, network: &Network) -> Vec<&Slot> {
        let of_plugin = |plugin: &Plugin| -> &Slot {
            match plugin {
                Plugin::Calico { .. } => &self.calico,
                Plugin::Cilium => &self.cilium,
                _ => &self.standard,
            }
        };
        network.plugins.iter().map(of_plugin).collect()
    }

    /// The policies that this network does not use, or all of them if there is no server.
    pub(super) fn unwanted(&self, network: Option<&Network>) -> Vec<&Slot> {
        let wanted = network.map(|network| self.wanted(network)).unwrap_or_default();
        let mut all: Vec<&Slot> = vec![&self.standard, &self.calico, &self.cilium];
        all.retain(|policy| wanted.iter().all(|it| it.subject() != policy.subject()));
        all
    }

    /// An empty `allowed` selects the default policy.
    pub(super) fn plan(
        &self,
        names: &Names,
        network: &Network,
        allowed: &[IpNet],
        metadata: &Metadata,
        plan: &mut Plan,
    ) {
        check(network, allowed, plan);
        let labels = names.pod_labels(Component::Server);
        let standard = |own: Vec<Value>| {
            let peers: Vec<Value> =
                allowed.iter().map(|range| block(range, &[])).chain(own).collect();
            let spec = json!({
                "podSelector": {"matchLabels": labels, "matchExpressions": null},
                "policyTypes": ["Ingress"],
                "ingress": [{"from": (!is_open(allowed)).then_some(peers), "ports": null}],
            });
            self.standard.ensure(&json!({"spec": spec}), metadata)
        };
        plan.extend(network.plugins.iter().filter_map(|plugin| match plugin {
            Plugin::Cilium => self.cilium.ensure(&for_cilium(&labels, allowed), metadata),
            Plugin::Calico { pools } => {
                self.calico.ensure(&for_calico(names, pools, allowed), metadata)
            }
            Plugin::OpenShift => {
                let hosts =
                    json!({"matchLabels": {"policy-group.network.openshift.io/host-network": ""}});
                standard(vec![json!({"namespaceSelector": hosts, "podSelector": {}})])
            }
            Plugin::NodeRanges(ranges) | Plugin::Flannel(ranges) => {
                let outside = allowed.is_empty().then(|| all_except(ranges)).into_iter().flatten();
                standard(outside.chain(ranges.iter().map(own_addresses)).collect())
            }
            Plugin::CiliumWithoutItsKind | Plugin::Unknown(_) => standard(Vec::new()),
        }));
    }
}

/// A `/0` range means every client, even with a plugin that cannot match clients by address.
fn is_open(allowed: &[IpNet]) -> bool {
    allowed.iter().any(|range| range.prefix_len() == 0)
}

fn check(network: &Network, allowed: &[IpNet], plan: &mut Plan) {
    const EXPOSURE: &str = "the NFS server, which gives root access to every volume";
    const NO_POLICY: &str = "the network plugin is Flannel, which enforces no policy";
    const NO_NODES: &str = "the cluster runs Cilium without its own kind of policy, and Cilium does \
                            not match a node by its address unless policyCIDRMatchMode says so";
    if is_open(allowed) {
        return;
    }
    let outside = network.nodes_outside(allowed);
    if !allowed.is_empty() && !outside.is_empty() {
        return plan.refuse(format!(
            "The allowed_clients leave out {}, where no pod could mount a volume. Add a range that \
             contains every node.",
            text::named("node", outside),
        ));
    }
    let cannot =
        |why: &str, advice: &str| format!("Cannot keep pods from {EXPOSURE}: {why}. {advice}.");
    let trusting =
        "Use external_server. Or, if you trust every pod, set allowed_clients to 0.0.0.0/0";
    for plugin in &network.plugins {
        match (plugin, allowed) {
            (Plugin::Unknown(why), []) => plan.refuse(cannot(
                why,
                "Set allowed_clients to ranges that contain every node, including future ones. Any \
                 pod with an address in them can reach the server too",
            )),
            (Plugin::Flannel(_), []) => plan.refuse(cannot(NO_POLICY, trusting)),
            (Plugin::CiliumWithoutItsKind, []) => plan.refuse(cannot(NO_NODES, trusting)),
            (Plugin::Flannel(_), _) => plan.warn(format!("Any pod may be able to reach {EXPOSURE}: {NO_POLICY}.")),
            (Plugin::CiliumWithoutItsKind, _) => plan.warn(format!(
                "Check that a pod on another node than the NFS server's can mount a volume: {NO_NODES}."
            )),
            _ => {}
        }
    }
}

fn block(range: &IpNet, except: &[String]) -> Value {
    json!({"ipBlock": {"cidr": range.to_string(), "except": (!except.is_empty()).then_some(except)}})
}

/// One `ipBlock` for each IP family that pods use, which allows everything except `ranges`.
fn all_except(ranges: &[IpNet]) -> impl Iterator<Item = Value> {
    ["0.0.0.0/0", "::/0"].into_iter().filter_map(|everything| {
        let everything: IpNet = everything.parse().ok()?;
        let except: Vec<_> =
            ranges.iter().filter(|it| everything.contains(*it)).map(IpNet::to_string).collect();
        (!except.is_empty()).then(|| block(&everything, &except))
    })
}

/// A node's tunnel and its bridge have the first two addresses of its range.
fn own_addresses(range: &IpNet) -> Value {
    block(&IpNet::new_assert(range.network(), range.max_prefix_len() - 1), &[])
}

/// Cilium's CIDR rules match neither nodes nor pods, so nodes are allowed as entities.
fn for_cilium(labels: &Value, allowed: &[IpNet]) -> Value {
    let entities: &[&str] = if is_open(allowed) { &["all"] } else { &["host", "remote-node"] };
    let by_address = allowed.iter().map(|range| json!({"fromCIDR": [range.to_string()]}));
    let ingress: Vec<Value> =
        [json!({"fromEntities": entities})].into_iter().chain(by_address).collect();
    json!({"spec": {"endpointSelector": {"matchLabels": labels}, "ingress": ingress}})
}

/// Calico applies the first rule that matches.
fn for_calico(names: &Names, pools: &[IpNet], allowed: &[IpNet]) -> Value {
    let allow = |range: &IpNet| json!({"action": "Allow", "source": {"nets": [range.to_string()]}});
    let no_pods = json!({"action": "Deny", "source": {"namespaceSelector": "all()"}});
    let ingress: Vec<Value> = match allowed {
        [] => vec![no_pods, json!({"action": "Allow"})],
        _ => allowed.iter().map(allow).chain([no_pods]).chain(pools.iter().map(allow)).collect(),
    };
    let selector =
        format!("{INSTANCE} == '{}' && {COMPONENT} == '{}'", names.stem, Component::Server.label());
    json!({"spec": {"order": CALICO_ORDER, "selector": selector, "types": ["Ingress"], "ingress": ingress}})
}
