"""Orders of events that random sequences meet too seldom for the short sample to cover them."""

import threading

import pytest

from ..bed.interceptor import Interceptor

CLAIM = {"name": "data", "size": "1Gi", "storage_class": ""}


def policy(k8s):
    return k8s.volumes.get("data")["spec"]["persistentVolumeReclaimPolicy"]


def reservation(k8s):
    return {"claimRef": {"namespace": k8s.namespace, "name": "data"}}


def add_available_volume(k8s, policy, **spec):
    k8s.add_volume("data", persistentVolumeReclaimPolicy=policy, **spec)
    k8s.await_phase(k8s.volumes, "data", "Available")


def test_delete_is_not_given_to_a_volume_whose_claim_went_between_two_reads(k8s):
    k8s.add_bound_claim("data")

    def treat(exchange):
        if "/persistentvolumes" in exchange.path and k8s.claims.get("data"):
            k8s.claims.delete("data")
            k8s.await_phase(k8s.volumes, "data", "Released")
        exchange.forward()

    with Interceptor(k8s.authority, treat) as proxy:
        task = CLAIM | {"volume_name": "data", "reclaim_policy": "Delete"}
        k8s.start("pvc", environment=k8s.connection | proxy.variables, **task).fails("Released")
    assert policy(k8s) == "Retain"


@pytest.mark.parametrize(("had", "wanted"), [("Retain", "Delete"), ("Delete", "Retain")])
def test_the_policy_is_set_when_the_claim_is_seen_to_bind_before_its_volume(k8s, had, wanted):
    add_available_volume(k8s, had)
    may_see_the_volume = threading.Event()

    def treat(exchange):
        if "/persistentvolumes?" in exchange.path and "watch=" in exchange.path:
            may_see_the_volume.wait()
        exchange.forward()

    with Interceptor(k8s.authority, treat) as proxy:
        task = CLAIM | {"volume_name": "data", "reclaim_policy": wanted}
        run = k8s.start("pvc", environment=k8s.connection | proxy.variables, **task)
        has_waited = any("is Bound to volume data" in line for line in run.process.stderr)
        may_see_the_volume.set()
        run.succeeds()
    assert (policy(k8s), has_waited) == (wanted, True)


def test_retain_is_given_to_a_reserved_volume_that_the_task_does_not_name(k8s):
    add_available_volume(k8s, "Delete", **reservation(k8s))
    k8s.run("pvc", reclaim_policy="Retain", wait=False, **CLAIM)
    assert policy(k8s) == "Retain"


def test_a_time_out_names_the_volume_that_waits_for_its_claim_to_go(k8s):
    k8s.add_bound_claim("data")
    k8s.claims.patch("data", metadata={"finalizers": ["example.com/backup"]})
    k8s.claims.delete("data")
    run = k8s.start("persistent_volume", name="data", state="absent", wait_timeout=1)
    run.fails("The volume data stays Bound", "example.com/backup")
