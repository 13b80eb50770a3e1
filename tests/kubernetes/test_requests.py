"""What a task asks of the server. On a real network that decides its speed."""

import threading
from collections import Counter

import pytest

from ..bed.interceptor import Interceptor
from ..bed.processes import until
from ..nfs.site import EXTERNAL, IN_CLUSTER, PROVISIONER

CLAIMS = "persistentvolumeclaims"
NEW = {"size": "1Gi", "storage_class": "none", "wait": False}


def listed(count):
    return NEW | {"claims": [{"name": f"data-{number}"} for number in range(count)]}


def requests(k8s, **args):
    with k8s.requests() as so_far:
        k8s.run("pvc", **args)
        return Counter(so_far())


def test_a_new_claim_takes_three_reads_and_a_write(k8s):
    """Its class shows whether a deleted claim of its name may have left a volume."""
    assert requests(k8s, name="data", **NEW) == {
        ("get", CLAIMS): 1,
        ("list", "storageclasses"): 1,
        ("get", "namespaces"): 1,
        ("create", CLAIMS): 1,
    }


def test_a_list_is_read_at_once_unless_it_is_short(k8s):
    assert requests(k8s, **listed(20)) == {
        ("list", CLAIMS): 1,
        ("list", "storageclasses"): 1,
        ("get", "namespaces"): 1,
        ("create", CLAIMS): 20,
    }
    assert requests(k8s, **listed(9)) == {("list", CLAIMS): 1}
    assert requests(k8s, **listed(8)) == {("get", CLAIMS): 8}


def test_one_watch_serves_a_whole_list(k8s):
    k8s.add_class("none")
    k8s.run("pvc", **listed(20))
    with k8s.requests() as so_far:
        k8s.start("pvc", **listed(20) | {"wait": True, "wait_timeout": 2}).fails("wait_timeout")
        assert [it.verb for it in so_far() if it.resource == CLAIMS] == ["list", "watch"]


@pytest.mark.parametrize(
    ("args", "waves"),
    [(EXTERNAL, [16]), (IN_CLUSTER | {"mount_options": ["hard"]}, [20, 5])],
    ids=["external", "in_cluster with a mount"],
)
def test_an_unchanged_provisioner_is_read_side_by_side(nfs, args, waves):
    nfs.deploy(args)
    # No request is answered until the whole of its wave has come.
    barriers = [it for size in waves for it in [threading.Barrier(size, timeout=30)] * size]

    def in_waves(exchange):
        barriers[exchange.number].wait()
        exchange.forward()

    with Interceptor(nfs.authority, in_waves) as proxy:
        assert not nfs.deploy(args, environment=nfs.connection | proxy.variables)["changed"]
    assert len(proxy.seen) == sum(waves)


def test_an_object_that_no_controller_acts_on_is_watched_only_as_it_goes(nfs):
    def watched(so_far):
        return {it.resource for it in so_far() if it.verb == "watch"} & {"roles", "rolebindings"}

    with nfs.requests() as so_far:
        nfs.deploy(EXTERNAL)
        assert watched(so_far) == set()
        roles = nfs.deployed("roles")
        roles.patch(PROVISIONER, metadata={"finalizers": ["example.com/audit"]})
        removing = nfs.deploying(state="absent")
        assert until(lambda: watched(so_far), "the role's watch") == {"roles"}
    roles.purge(PROVISIONER)
    assert removing.succeeds()["changed"]


@pytest.fixture
def crowded(k8s):
    """The server has three seats for `tenant`, and turns away whatever finds them taken."""
    levels, schemas = map(k8s.api.objects, ["prioritylevelconfigurations", "flowschemas"])
    limit = {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0}
    limit["limitResponse"] = {"type": "Reject"}
    levels.create("few", spec={"type": "Limited", "limited": limit})
    anything = {field: ["*"] for field in ("verbs", "apiGroups", "resources", "namespaces")}
    rule = {"subjects": [{"kind": "User", "user": {"name": "tenant"}}], "resourceRules": [anything]}
    schemas.create("tenant", spec={"priorityLevelConfiguration": {"name": "few"}, "rules": [rule]})
    until(lambda: schemas.get("tenant")["status"], "the limit to take effect")
    k8s.become_tenant("pvc", namespace=k8s.namespace)
    yield k8s
    schemas.delete("tenant")
    levels.delete("few")


def test_a_list_yields_to_a_server_that_has_no_room(crowded):
    creates = requests(crowded, **listed(60))["create", CLAIMS]
    assert len(crowded.claims.list()) == 60
    # Each refusal takes one write out of flight.
    assert 60 < creates <= 60 + 32
