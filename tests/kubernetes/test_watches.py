"""A wait is a watch, and outlives it."""

import time

from ..bed.cluster import Request
from ..bed.processes import until
from ..bed.relay import Relay

CLAIM = {"name": "data", "size": "1Gi", "storage_class": "fast"}
WATCH = Request("watch", "persistentvolumeclaims")


def binds(k8s, waiting):
    k8s.add_volume("disk", storageClassName="fast")
    return waiting.succeeds()["pvc"]["phase"] == "Bound"


def test_a_quiet_wait_does_not_poll(k8s):
    k8s.add_class("fast")
    with k8s.requests() as so_far:
        waiting = k8s.start_waiting("pvc", **CLAIM)
        until(lambda: WATCH in so_far(), "the claim's watch")
        time.sleep(3)
        reads = [request.verb for request in so_far() if request.resource == WATCH.resource]
    assert reads == ["get", "create", "watch"]
    assert binds(k8s, waiting)


def test_a_dropped_watch_is_taken_up_again(k8s):
    k8s.add_class("fast")
    with Relay(k8s.cluster.port) as relay, k8s.requests() as so_far:
        waiting = k8s.start("pvc", host=relay.url, **CLAIM)
        for count in (1, 2, 3):
            until(lambda count=count: so_far().count(WATCH) >= count, "a new watch")
            relay.cut()
        assert binds(k8s, waiting)


def test_a_wait_survives_a_restart_and_an_expired_watch(k8s):
    k8s.add_class("fast")
    k8s.add_claim("data", storageClassName="fast")
    until(lambda: "annotations" in k8s.claims.get("data")["metadata"], "the controller's mark")
    first = k8s.start_waiting("pvc", **CLAIM)
    k8s.add_claim("newer", storageClassName="other")
    version = k8s.claims.get("data")["metadata"]["resourceVersion"]

    k8s.cluster.api_server.stop()
    k8s.cluster.start_api_server()

    # A new server remembers nothing before its start, so the claim's own version has expired.
    expired = k8s.api.request("GET", f"{k8s.claims.path}?watch=1&resourceVersion={version}")
    assert expired["object"]["code"] == 410
    second = k8s.start_waiting("pvc", **CLAIM)
    assert binds(k8s, first)
    assert second.succeeds()["pvc"]["phase"] == "Bound"


def test_an_account_that_may_only_get_and_create_still_waits(k8s):
    k8s.add_class("fast")
    kubeconfig = k8s.grant(("persistentvolumeclaims", ["get", "create"]))
    assert binds(k8s, k8s.start_waiting("pvc", kubeconfig=kubeconfig, **CLAIM))
