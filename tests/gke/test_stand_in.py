"""The stand-in beside Google's documents and clients, and the modules on top of it."""

import pytest

from ..bed.google.documents import at
from .site import BILLING, CLUSTER, HOST, POOL, PROJECT, REGION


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
