import pytest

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
