import pytest

from ..bed.api import now
from ..bed.processes import until
from .site import BOOTSTRAPPER, CLIENT, SERVING, WORKER

TASK = {"nodes": [WORKER], "domain": "shop.example.com"}
OWN = {"signer": SERVING, "names": ["worker-0", WORKER["ip"]]}
STRANGE = {
    "a stranger": ({"node": "worker-9"}, "worker-9 is not one of the nodes"),
    "another domain": ({"node": "worker-0.example.org"}, "is not one of the nodes"),
    "another sender": ({"sender": "mallory"}, "comes from mallory"),
    "another node's hand": (OWN | {"sender": "system:node:worker-9"}, "from system:node:worker-9"),
    "serving, from the bootstrapper": (OWN | {"sender": BOOTSTRAPPER}, "node-bootstrapper"),
    "another address": (OWN | {"names": ["worker-0", "192.168.25.2"]}, "names 192.168.25.2,"),
    "another name": (OWN | {"names": ["api.shop.example.com"]}, "names api.shop.example.com"),
    "a client with a name": ({"names": ["worker-0"]}, "names worker-0"),
    "another group": (
        {"subject": "CN=system:node:worker-0,O=system:nodes,O=admins"},
        "not for a node",
    ),
    "a person": ({"subject": "CN=admin,O=system:nodes"}, "not for a node"),
    "another usage": ({"usages": ["client auth", "cert sign"]}, "a usage"),
}


def test_a_node_is_let_in_request_by_request_while_a_stranger_waits(openshift):
    openshift.ask("stranger", node="worker-9")
    run = openshift.start_waiting("openshift_nodes", **TASK)
    openshift.ask("client")
    until(lambda: "client" in openshift.approved(), "the first approval")
    openshift.report("worker-0", is_ready=False)
    openshift.ask("serving", **OWN)
    until(lambda: "serving" in openshift.approved(), "the second approval")
    assert run.is_running
    openshift.report("worker-0")
    result = run.succeeds()
    assert (result["ready"], result["left_pending"]) == (["worker-0"], ["stranger"])
    assert openshift.approved() == {"client", "serving"}


@pytest.mark.parametrize("kind", STRANGE)
def test_any_other_request_is_left_pending_with_the_reason(openshift, kind):
    oddity, reason = STRANGE[kind]
    openshift.ask("odd", **oddity)
    result = openshift.run("openshift_nodes", **TASK, wait=False)
    assert (result["changed"], openshift.approved()) == (False, set())
    assert reason in result["warnings"][0]


def test_a_name_that_is_in_use_is_renewed_only_by_its_node(openshift):
    full = "worker-0.shop.example.com"
    openshift.report(full, is_ready=False)
    openshift.ask("impostor", node=full)
    openshift.ask("renewal", node=full, signer=CLIENT, sender=f"system:node:{full}")
    assert (
        "has joined already" in openshift.run("openshift_nodes", **TASK, wait=False)["warnings"][0]
    )
    assert openshift.approved() == {"renewal"}


def test_what_someone_denied_or_another_signer_has_is_not_touched(openshift):
    openshift.ask("denied")
    denial = {"status": {"conditions": [{"type": "Denied", "status": "True"}]}}
    openshift.api.request("PATCH", f"{openshift.certificates.path}/denied/approval", denial)
    openshift.ask("other", signer="example.com/other")
    result = openshift.run("openshift_nodes", **TASK, wait=False)
    assert (result["changed"], result["left_pending"]) == (False, [])


def test_a_time_out_names_each_node_that_is_missing(openshift):
    openshift.report("worker-0", is_ready=False)
    nodes = [WORKER, {"name": "worker-1", "addresses": ["fd00::1"]}]
    saying = "worker-0 is not Ready: Ready is False", "worker-1 has not joined"
    openshift.start("openshift_nodes", nodes=nodes, wait_timeout=1).fails(*saying)


def test_a_cluster_that_slept_past_its_certificates_is_recovered(openshift):
    """Its nodes are Ready on paper until the controller manager is back."""
    openshift.report("worker-0", minutes_ago=60 * 24 * 40)
    openshift.ask("client")
    openshift.start("openshift_nodes", **TASK, wait_timeout=0).fails("has not reported since")
    run = openshift.start_waiting("openshift_nodes", **TASK)
    openshift.report("worker-0", is_ready="Unknown", minutes_ago=60 * 24 * 40)
    until(lambda: "client" in openshift.approved(), "the approval")
    openshift.report("worker-0")
    openshift.start("openshift_nodes", **TASK, wait_timeout=0).fails("may yet ask for a serving")
    openshift.ask("serving", **OWN)
    assert run.succeeds()["ready"] == ["worker-0"]
    assert openshift.approved() == {"client", "serving"}


def test_a_node_whose_serving_certificate_has_lasted_is_not_waited_for_long(openshift):
    openshift.ask("client")
    approval = {"type": "Approved", "status": "True", "lastUpdateTime": now(minutes_ago=1.45)}
    path = f"{openshift.certificates.path}/client/approval"
    openshift.api.request("PATCH", path, {"status": {"conditions": [approval]}})
    openshift.report("worker-0")
    assert openshift.run("openshift_nodes", **TASK, wait_timeout=30)["ready"] == ["worker-0"]


@pytest.mark.parametrize(("is_ready", "minutes_ago"), [(True, 5), (False, 5), ("Unknown", 25)])
def test_nobody_gets_the_name_of_a_node_that_runs_or_restarts(openshift, is_ready, minutes_ago):
    openshift.report("worker-0", is_ready, minutes_ago)
    openshift.ask("impostor")
    (warning,) = openshift.run("openshift_nodes", **TASK, wait=False)["warnings"]
    assert openshift.approved() == set()
    assert "unreachable for 30 minutes" in warning
    assert "delete" not in warning


@pytest.mark.parametrize(
    ("task", "routers", "is_needed"),
    [
        ({}, {}, False),
        ({"leaving": ["worker-1"]}, {}, True),
        ({"leaving": ["worker-1"], "nodes": [WORKER | {"name": "worker-2"}]}, {}, False),
        ({"leaving": ["worker-1"], "room_for_routers": False}, {}, False),
        ({"leaving": ["worker-1"]}, {"replicas": 1}, False),
        ({"leaving": ["worker-1"]}, {"nodePlacement": {"nodeSelector": {}}}, False),
        ({}, {"replicas": 3}, False),
    ],
)
def test_the_masters_take_pods_only_if_a_router_has_no_worker(openshift, task, routers, is_needed):
    openshift.install()
    openshift.kinds["IngressController"].patch("default", spec=routers)
    for node in ("master-0", "master-1", "worker-0", "worker-1"):
        openshift.report(node)
    task = {"nodes": [], "room_for_routers": True, "wait": False} | task
    assert openshift.run("openshift_nodes", **task)["changed"] == is_needed
    assert openshift.has_schedulable_masters() == is_needed


def test_a_node_with_the_only_copy_of_the_registrys_images_may_not_leave(openshift):
    openshift.run_registry("worker-0", persistentVolumeClaim={"claimName": "registry-pvc"})
    openshift.run_registry("worker-1", emptyDir={})
    assert not openshift.run("openshift_nodes", nodes=[], leaving=["worker-0"])["changed"]
    saying = "Draining worker-1 would erase"
    openshift.refuses("openshift_nodes", saying, nodes=[], leaving=["worker-1"])
