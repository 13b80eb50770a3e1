"""The stand-in beside Google's documents, recordings and clients, and the modules on top of it."""

import pytest

from ..bed.google import recordings
from ..bed.google.clusters import IP_ENDPOINTS
from ..bed.google.documents import at
from .site import BILLING, CLUSTER, HOST, POOL, PROJECT, REGION

# What the modules read. The stand-in makes up the rest from one recording.
OF_A_CLUSTER = [
    "status",
    "resourceLabels",
    "networkConfig.network",
    "networkConfig.subnetwork",
    "networkConfig.defaultEnablePrivateNodes",
    "privateClusterConfig.masterIpv4CidrBlock",
    f"{IP_ENDPOINTS}.enablePublicEndpoint",
    f"{IP_ENDPOINTS}.authorizedNetworksConfig",
    "autoscaling.enableNodeAutoprovisioning",
    "autoscaling.resourceLimits",
    "databaseEncryption",
    "releaseChannel",
    "binaryAuthorization",
    "defaultMaxPodsConstraint",
]
OF_A_POOL = ["status", "locations", "management", "initialNodeCount", "config.imageType"]
LIMITS = {"cpu_min": 10, "cpu_max": 100, "memory_min": 100, "memory_max": 1000}
# What each recording asked for, in the module's options.
ASKED = {
    "labels": {"labels": {"label-one": "value-two"}, "cluster_autoscaling": LIMITS},
    "pool": {"network": "default", "private_nodes": False, "private_endpoint": False},
    "private": {
        "subnetwork": "recorded-subnet",
        "master_range": "172.16.2.32/28",
        "private_nodes": True,
        "private_endpoint": True,
        "master_authorized_ranges": {},
    },
}
OFF = ["enable_binary_authorization", "cloudrun_config", "vertical_pod_autoscaling"]


def replay(gke, name):
    """Yields each recorded exchange, the stand-in's operation, and its object afterwards."""
    found = {}
    for exchange in recordings.exchanges(name):
        path, body = exchange["path"].partition("/locations/")[2], exchange["body"]
        if "labelFingerprint" in body:
            body["labelFingerprint"] = found["labelFingerprint"]
        operation = gke.api(exchange["method"], path, body)
        gke.finish()
        made = body.get("cluster") or body.get("nodePool")
        found = gke.api("GET", f"{path}/{made['name']}" if made else path.partition(":")[0])
        yield exchange, operation, found


@pytest.mark.parametrize("name", recordings.NAMES)
def test_it_answers_the_recorded_requests_as_gke_did(gke, name):
    for exchange, operation, found in replay(gke, name):
        real = exchange["operation"]
        assert operation["operationType"] == real["operationType"]
        assert operation["targetLink"] == real["targetLink"]
        paths = OF_A_POOL if "nodePools" in exchange["path"] else OF_A_CLUSTER
        assert {it: at(found, it) for it in paths} == {
            it: at(exchange["afterwards"], it) for it in paths
        }


@pytest.mark.parametrize("name", recordings.NAMES)
def test_what_the_real_gke_answered_is_adopted_with_no_change(gke, name):
    *_, real = (
        it["afterwards"] for it in recordings.exchanges(name) if "nodePools" not in it["path"]
    )
    place = {"location": real["location"]}
    gke.container.clusters[PROJECT, real["location"], real["name"]] = real
    task = ASKED[name] | dict.fromkeys(OFF, False) | {"database_encryption_key": ""}
    assert gke.writes("gke_cluster", name=real["name"], **place, **task) == []
    task = {"image_type": "COS_CONTAINERD", "node_taints": [], "preemptible": False}
    assert (
        gke.writes("gke_node_pool", name="default-pool", cluster=real["name"], **place, **task)
        == []
    )


@pytest.mark.parametrize(
    ("update", "saying"),
    [
        ({"desiredMasterVersion": "1.34", "desiredReleaseChannel": {}}, "Only one update"),
        ({"desiredColour": "red"}, "there is no .update.desiredColour"),
        ({"desiredReleaseChannel": {"channel": "SLOW"}}, "cannot be SLOW"),
        ({"desiredMasterVersion": 1.34}, "is no string"),
        ({"desiredDatabaseEncryption": {"currentState": "CURRENT_STATE_ERROR"}}, "output only"),
    ],
)
def test_it_refuses_what_the_documents_do_not_allow(gke, update, saying):
    gke.add_cluster()
    with pytest.raises(AssertionError, match=saying):
        gke.api("PUT", f"{REGION}/clusters/shop", {"update": update})
    gke.google.breaches.clear()


def test_it_refuses_a_second_operation_and_notes_a_reply_that_departs_from_the_documents(gke):
    record = gke.add_cluster()
    gke.occupy("UPGRADE_MASTER")
    with pytest.raises(AssertionError, match="CLUSTER_ALREADY_HAS_OPERATION"):
        gke.api("DELETE", f"{REGION}/clusters/shop")
    record["status"] = "SLEEPING"
    gke.start("gke_cluster", **CLUSTER).fails()
    assert "cannot be SLEEPING" in gke.google.breaches.pop()


def test_googles_own_clients_read_what_the_modules_made(gke):
    gke.run("gcp_project", name=PROJECT, folder_id=12, vpc_host_project=HOST)
    gke.run("gke_cluster", **CLUSTER, release_channel="STABLE", max_pods_per_node=64, labels="a=b")
    gke.run("gke_node_pool", **POOL, node_taints=["a=b:NoSchedule"], spot=True)
    read = gke.google.read_by_official_clients(PROJECT, REGION, "shop")
    cluster, (pool,) = read["cluster"], read["cluster"]["node_pools"]
    assert (cluster["status"], cluster["resource_labels"]["a"]) == ("RUNNING", "b")
    assert at(cluster, "release_channel.channel") == "STABLE"
    assert at(pool, "max_pods_constraint.max_pods_per_node") == "64"
    assert at(pool, "config.taints") == [{"key": "a", "value": "b", "effect": "NO_SCHEDULE"}]
    kinds = ["CREATE_CLUSTER", "DELETE_NODE_POOL", "CREATE_NODE_POOL"]
    assert read["operations"] == [[kind, "DONE"] for kind in kinds]
    assert (read["project"]["parent"], read["host"]["name"]) == ("folders/12", HOST)
    assert read["billing"]["billingAccountName"].endswith(BILLING)
