"""Who may reach the in-cluster server. No network plugin runs here, so the policies are read."""

import ipaddress

import pytest

from ..bed import node
from ..bed.custom_resources import serving
from .site import EXTERNAL, IN_CLUSTER, NFS_SERVER, POLICY

NODES = "198.51.100.0/24"
CALICO, CILIUM = "crd.projectcalico.org/v1", "cilium.io/v2"


def policy(nfs):
    return nfs.deployed("networkpolicies").get(POLICY)["spec"]


def admitted(nfs, *addresses):
    def holds(cidr, address):
        return ipaddress.ip_address(address) in ipaddress.ip_network(cidr)

    def admits(block, address):
        excepted = any(holds(cidr, address) for cidr in block.get("except", []))
        return holds(block["cidr"], address) and not excepted

    [rule] = policy(nfs)["ingress"]
    return [it for it in addresses if any(admits(peer["ipBlock"], it) for peer in rule["from"])]


def server_labels(nfs):
    return nfs.deployments.get(NFS_SERVER)["spec"]["template"]["metadata"]["labels"]


@pytest.fixture
def second_node(nfs):
    yield lambda *ranges: node.add_node(nfs.api, "second", "203.0.113.7", *ranges)
    nfs.api.objects("nodes").delete("second")


def test_by_default_nodes_are_admitted_and_pods_are_not(nfs, second_node):
    with nfs.requests() as so_far:
        nfs.deploy(IN_CLUSTER)
        created = [it.resource for it in so_far() if it.verb == "create"]
    assert created.index("networkpolicies") < created.index("deployments")
    assert policy(nfs)["podSelector"] == {"matchLabels": server_labels(nfs)}
    nodes = [node.ADDRESS, "10.244.0.0", "10.244.0.1", "203.0.113.7", "10.244.1.0"]
    assert admitted(nfs, *nodes, "10.244.0.2", "10.244.0.254") == nodes

    second_node("10.244.1.0/24", "fd00:1::/64")
    assert nfs.deploy(IN_CLUSTER)["changed"]
    nodes += ["2001:db8::7", "fd00:1::1"]
    assert admitted(nfs, *nodes, "10.244.1.2", "fd00:1::2") == nodes

    nfs.deploy(EXTERNAL)
    assert nfs.deployed("networkpolicies").names() == []


def test_allowed_clients_are_kept_until_the_task_gives_others(nfs, second_node):
    nfs.deploy(IN_CLUSTER)
    diffs = nfs.deploy(IN_CLUSTER, allowed_clients=[NODES, "192.0.2.9"])["diff"]
    assert {"allowed_clients": ["192.0.2.9/32", NODES]} in [diff["after"] for diff in diffs]
    clients = [node.ADDRESS, "10.244.0.0", "192.0.2.9"]
    assert admitted(nfs, *clients, "192.0.2.8", "10.244.0.2") == clients
    nfs.deployed("networkpolicies").delete(POLICY)
    nfs.deploy(IN_CLUSTER)
    assert admitted(nfs, *clients, "192.0.2.8") == clients

    second_node("10.244.1.0/24")
    nfs.refuses_to_deploy(IN_CLUSTER, "leave out node second (203.0.113.7)")
    nfs.deploy(IN_CLUSTER, allowed_clients=[])
    assert admitted(nfs, "203.0.113.7", "10.244.1.2") == ["203.0.113.7"]
    assert not nfs.deploy(IN_CLUSTER)["changed"]


def test_pods_with_addresses_of_the_nodes_network_need_allowed_clients(nfs):
    pods = nfs.api.objects("pods", "kube-system")
    pods.create(
        "dns",
        spec={
            "nodeName": node.NAME,
            "containers": [{"name": "a", "image": "a"}],
            "volumes": [{"name": "a", "emptyDir": {}}],
        },
    )
    pods.set_status("dns", podIP="198.51.100.77")
    nfs.refuses_to_deploy(IN_CLUSTER, "Cannot keep pods", "Set allowed_clients")
    nfs.deploy(IN_CLUSTER, allowed_clients=NODES)
    assert admitted(nfs, node.ADDRESS, "192.0.2.1") == [node.ADDRESS]


def test_flannel_alone_is_known_to_enforce_nothing(nfs):
    flannel = {"annotations": {"flannel.alpha.coreos.com/backend-type": "vxlan"}}
    nfs.api.objects("nodes").patch(node.NAME, metadata=flannel)
    nfs.refuses_to_deploy(IN_CLUSTER, "Flannel", "external_server")
    assert "Any pod" in nfs.deploy(IN_CLUSTER, allowed_clients=NODES)["warnings"][0]


def test_cilium_admits_its_nodes_as_entities(nfs):
    with serving(nfs.api, CILIUM, "ciliumnodes", "CiliumNode", "Cluster"):
        nfs.refuses_to_deploy(IN_CLUSTER, "Cilium without its own kind of policy")
        nfs.deploy(IN_CLUSTER, allowed_clients="0.0.0.0/0")
        assert policy(nfs)["ingress"] == [{}]
        assert "another node" in nfs.deploy(IN_CLUSTER, allowed_clients=NODES)["warnings"][0]
        with serving(nfs.api, CILIUM, "ciliumnetworkpolicies", "CiliumNetworkPolicy"):
            policies, nodes = (
                nfs.deployed("ciliumnetworkpolicies"),
                {"fromEntities": ["host", "remote-node"]},
            )
            nfs.deploy(IN_CLUSTER)
            assert policies.get(POLICY)["spec"]["ingress"] == [nodes, {"fromCIDR": [NODES]}]
            assert nfs.deployed("networkpolicies").names() == []
            nfs.deploy(IN_CLUSTER, allowed_clients=[])
            selected = {"matchLabels": server_labels(nfs)}
            assert policies.get(POLICY)["spec"] == {
                "endpointSelector": selected,
                "ingress": [nodes],
            }
            nfs.deploy(state="absent")
            assert policies.names() == []


def test_calico_denies_every_pod_and_admits_the_tunnels(nfs):
    def rules():
        policies = nfs.api.objects("networkpolicies", nfs.new_namespace, CALICO)
        spec = policies.get(f"default.{POLICY}")["spec"]
        terms = {f"{key} == '{value}'" for key, value in server_labels(nfs).items()}
        assert set(spec["selector"].split(" && ")) == terms
        return [(rule["action"], rule.get("source")) for rule in spec["ingress"]]

    no_pods = ("Deny", {"namespaceSelector": "all()"})
    with (
        serving(nfs.api, CALICO, "networkpolicies", "NetworkPolicy"),
        serving(nfs.api, CALICO, "ippools", "IPPool", "Cluster"),
    ):
        pools = nfs.api.objects("ippools", api_version=CALICO)
        pools.create("pods", apiVersion=CALICO, kind="IPPool", spec={"cidr": "192.168.0.0/16"})
        nfs.task(IN_CLUSTER)
        nfs.become_tenant("nfs-provisioner", "create-namespace")
        nfs.deploy(IN_CLUSTER)
        assert rules() == [no_pods, ("Allow", None)]
        nfs.deploy(IN_CLUSTER, allowed_clients=NODES)
        assert rules() == [
            ("Allow", {"nets": [NODES]}),
            no_pods,
            ("Allow", {"nets": ["192.168.0.0/16"]}),
        ]
        assert not nfs.deploy(IN_CLUSTER)["changed"]


def test_with_the_kinds_of_two_plugins_each_gets_its_policy(nfs):
    with (
        serving(nfs.api, CALICO, "networkpolicies", "NetworkPolicy"),
        serving(nfs.api, CILIUM, "ciliumnetworkpolicies", "CiliumNetworkPolicy"),
    ):
        made = [(it["kind"], it["name"]) for it in nfs.deploy(IN_CLUSTER)["objects"]]
        assert nfs.api.objects("networkpolicies", nfs.new_namespace, CALICO).names() != []
        assert nfs.deployed("ciliumnetworkpolicies").names() == [POLICY]
    policies = [("CiliumNetworkPolicy", POLICY), ("NetworkPolicy", f"default.{POLICY}")]
    assert [it for it in made if "Policy" in it[0]] == policies


def test_openshift_admits_the_host_network(nfs):
    kind = ("securitycontextconstraints", "SecurityContextConstraints", "Cluster")
    with serving(nfs.api, "security.openshift.io/v1", *kind):
        nfs.deploy(IN_CLUSTER)
        assert not nfs.deploy(IN_CLUSTER)["changed"]
    hosts = {"matchLabels": {"policy-group.network.openshift.io/host-network": ""}}
    assert policy(nfs)["ingress"] == [{"from": [{"namespaceSelector": hosts, "podSelector": {}}]}]
