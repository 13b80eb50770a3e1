import pytest

from ..bed.google.documents import at
from ..playbooks import role_play
from .site import BILLING, HOST, KEY, PROJECT, REGION

OWN = "acme-dev-gke-clusters-0"
NET = {"vpc": "spoke", "subnet": "gke", "pods": "pods", "services": "services"}
VARIABLES = {
    "prefix": "acme",
    "environment": "dev",
    "folder_id": "folders/12",
    "billing_account_id": BILLING,
    "vpc_host_project": HOST,
    "clusters": {
        "shop": {"location": REGION, "net": NET | {"master_range": "172.17.0.0/28"}},
        "batch": {"location": f"{REGION}-b", "net": NET},
    },
    "nodepools": {"shop": {"web": {"node_count": 2}}, "batch": {"jobs": None}},
}
RANGES = "masterAuthorizedNetworksConfig.cidrBlocks"


def run_role(ansible, gke, **variables):
    playbook = role_play(gke.folder, "gke_multitenant", VARIABLES | variables)
    return ansible.play(playbook, **gke.connection)


def succeeds(process):
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def clusters_of(gke, project=OWN):
    return {path[2]: it for path, it in gke.container.clusters.items() if path[0] == project}


def test_the_example_builds_its_fleet_side_by_side(each_ansible, gke):
    gke.projects.add("acme-dev-network-0").services.append("compute.googleapis.com")
    at_once = []
    gke.google.before = lambda _: at_once.append([it.kind for it in gke.operations.running()])
    # Long enough for the second request to follow the first on a busy machine.
    gke.operations.seconds = 0.5
    succeeds(each_ansible.play("slipway.infra.examples.gke_multitenant", **gke.connection))
    assert ["CREATE_CLUSTER"] * 2 in at_once
    assert ["CREATE_NODE_POOL"] * 2 in at_once

    project, clusters = gke.projects.all[OWN], clusters_of(gke)
    assert project.fields["parent"] == "folders/123456789012"
    assert (project.fields["labels"]["team"], project.host) == ("platform", "acme-dev-network-0")
    assert {"dns.googleapis.com", "binaryauthorization.googleapis.com"} <= set(project.services)
    for path, wanted in {
        "releaseChannel.channel": ["STABLE", "REGULAR"],
        "defaultMaxPodsConstraint.maxPodsPerNode": ["110", "64"],
        "verticalPodAutoscaling.enabled": [True, True],
        "autoscaling.enableNodeAutoprovisioning": [None, True],
        "networkConfig.network": ["projects/acme-dev-network-0/global/networks/dev-spoke"] * 2,
        "networkConfig.dnsConfig.clusterDnsDomain": [f"{it}.gke.example.com" for it in clusters],
        "networkConfig.datapathProvider": ["ADVANCED_DATAPATH"] * 2,
        "networkConfig.defaultEnablePrivateNodes": [True, True],
        "workloadIdentityConfig.workloadPool": [f"{OWN}.svc.id.goog"] * 2,
        "endpoint": ["172.17.16.2", "172.17.16.18"],
    }.items():
        assert [at(cluster, path) for cluster in clusters.values()] == wanted, path
    assert [len(at(cluster, RANGES)) for cluster in clusters.values()] == [1, 3]
    assert {
        pool["name"]: (pool["config"]["tags"], pool["maxPodsConstraint"]["maxPodsPerNode"])
        for cluster in clusters.values()
        for pool in cluster["nodePools"]
    } == {
        "web": (["gke-node"], "110"),
        "search": (["gke-node"], "110"),
        "jobs": (["gke-node"], "32"),
    }


def test_variables_as_terraform_has_them_with_their_nulls(each_ansible, gke):
    cluster = dict.fromkeys(["cluster_autoscaling", "description", "dns_domain", "labels"])
    cluster |= {"location": REGION, "project_id": None, "net": dict.fromkeys(NET)}
    overrides = {"release_channel": "rapid", "max_pods_per_node": None}
    pool = dict.fromkeys(["node_count", "initial_node_count", "node_type", "preemptible"])
    variables = {
        "vpc_host_project": None,
        "dns_domain": None,
        "cluster_defaults": {"database_encryption_key": KEY, "vpc": "usual"},
        "clusters": {
            "shop": cluster | {"overrides": None},
            "guest": cluster
            | {"project_id": PROJECT, "dns_domain": "example.org", "network": "own"}
            | {"overrides": overrides | {"database_encryption_key": ""}},
        },
        "nodepools": {"guest": {"web": pool | {"overrides": {"image_type": "ubuntu_containerd"}}}},
    }
    succeeds(run_role(each_ansible, gke, **variables))
    clusters = [clusters_of(gke)["shop"], clusters_of(gke, PROJECT)["guest"]]
    for path, wanted in {
        "releaseChannel.channel": ["STABLE", "RAPID"],
        "defaultMaxPodsConstraint.maxPodsPerNode": ["110", "110"],
        "databaseEncryption.keyName": [KEY, None],
        "network": ["usual", "own"],
        "networkConfig.dnsConfig.clusterDnsDomain": [None, "guest.example.org"],
    }.items():
        assert [at(cluster, path) for cluster in clusters] == wanted, path
    assert gke.pool(cluster="guest")["config"]["imageType"] == "UBUNTU_CONTAINERD"


def test_only_absent_deletes_and_only_without_protection(ansible, gke):
    succeeds(run_role(ansible, gke))
    shop = {"shop": VARIABLES["clusters"]["shop"]}
    assert "changed=0" in succeeds(run_role(ansible, gke, clusters=shop, nodepools={}))
    assert "deletion_protection is on" in run_role(ansible, gke, state="absent").stdout
    assert list(clusters_of(gke)) == ["shop", "batch"]

    going = VARIABLES["clusters"]["batch"] | {"state": "absent", "deletion_protection": False}
    assert "changed=1" in succeeds(run_role(ansible, gke, clusters=shop | {"batch": going}))
    assert list(clusters_of(gke)) == ["shop"]
    succeeds(run_role(ansible, gke, state="absent", deletion_protection=False))
    assert (clusters_of(gke), OWN in gke.projects.all) == ({}, True)


@pytest.mark.parametrize(
    ("defaults", "saying"),
    [
        ({"cloudrun_config": True}, "retired the Cloud Run add-on"),
        ({"master_authorized_ranges": {"office": "8.8.8.0/24"}}, "8.8.8.0/24 is public"),
    ],
)
def test_what_gke_would_refuse_is_refused_before_the_project_is_made(
    ansible, gke, defaults, saying
):
    printed = run_role(ansible, gke, cluster_defaults=defaults).stdout
    assert ("gke_multitenant_clusters.shop: Cannot create" in printed, saying in printed) == (
        True,
        True,
    )
    assert not any(call.is_write for call in gke.google.calls)


def test_a_stock_value_that_the_user_gives_applies_to_what_exists(ansible, gke):
    gke.add_pool(config={"imageType": "UBUNTU_CONTAINERD"})
    variables = {
        "project": PROJECT,
        "clusters": {"shop": {"location": REGION}},
        "cluster_defaults": {"release_channel": "STABLE"},
        "nodepools": {"shop": {"web": None}},
        "nodepool_defaults": {"image_type": "COS_CONTAINERD"},
    }
    succeeds(ansible.play(role_play(gke.folder, "gke_multitenant", variables), **gke.connection))
    assert at(gke.cluster(), "releaseChannel.channel") == "STABLE"
    assert at(gke.pool(), "config.imageType") == "COS_CONTAINERD"


def test_the_groups_defaults_do_not_name_the_project_and_no_entry_is_masked(each_ansible, gke):
    pools = {"shop": {"web": {"node_taints": ["token=ours:NoSchedule"]}}}
    defaults = {"group/slipway.infra.gcp": {"project": PROJECT, "wait_timeout": 60}}
    variables = VARIABLES | {"nodepools": pools}
    playbook = role_play(gke.folder, "gke_multitenant", variables, module_defaults=defaults)
    succeeds(each_ansible.play(playbook, **gke.connection))
    assert at(clusters_of(gke)["shop"]["nodePools"][0], "config.taints")[0]["value"] == "ours"


def test_absent_succeeds_when_the_project_is_gone(ansible, gke):
    assert "changed=0" in succeeds(run_role(ansible, gke, state="absent"))


@pytest.mark.parametrize(
    ("variables", "saying"),
    [
        ({"nodepools": {"shpo": {"web": None}}}, "pools for shpo, which is not in"),
        ({"nodepools": {"shop": ["web"]}}, "gke_multitenant_nodepools.shop must be a dictionary"),
        ({"clusters": {"shop": {"net": "a"}}}, "clusters.shop.net must be a dictionary"),
        ({"prefix": ""}, "Give gke_multitenant_prefix and"),
        ({"nodepools": {"shop": {"web": {"spot": 7}}}}, "nodepools.shop.web: spot: 7 is not"),
    ],
)
def test_variables_of_the_wrong_shape_are_named_before_any_request(ansible, gke, variables, saying):
    assert saying in run_role(ansible, gke, **variables).stdout
    assert gke.google.calls == []
