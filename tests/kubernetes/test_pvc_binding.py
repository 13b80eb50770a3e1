"""Waiting for a claim to bind, and saying why it does not."""

import time

import pytest

from .site import DRIVER, NFS

ELSEWHERE = {"namespace": "elsewhere", "name": "other"}


def test_the_task_returns_when_the_claim_is_bound(k8s):
    k8s.add_class("fast")
    waiting = k8s.start_waiting("pvc", name="data", size="1Gi", storage_class="fast")
    k8s.add_volume("disk", "2Gi", storageClassName="fast")
    claim = waiting.succeeds()["pvc"]
    assert (claim["phase"], claim["volume_name"], claim["capacity"]) == ("Bound", "disk", "2Gi")


def test_a_claim_that_waits_for_its_first_pod_succeeds_and_says_so(k8s):
    k8s.add_class("lazy", volumeBindingMode="WaitForFirstConsumer")
    result = k8s.run("pvc", name="data", size="1Gi", storage_class="lazy")
    assert result["pvc"]["phase"] == "Pending"
    assert "until a pod uses it" in result["msg"]
    assert "WaitForFirstConsumer" in result["pvc"]["reason"]


def test_a_claim_too_large_for_its_volume_is_refused_with_both_sizes(k8s):
    k8s.add_volume("disk", "1T")
    k8s.refuses("pvc", "size 1Ti", "has 1T", name="data", size="1Ti", volume_name="disk")


def test_a_misspelt_volume_is_named(k8s):
    k8s.add_volume("disk")
    run = k8s.start("pvc", name="data", size="1Gi", volume_name="dsik")
    run.fails("its volume, dsik, does not exist", changed=True)


def test_a_missing_class_is_named_with_those_that_exist(k8s):
    k8s.add_class("fast")
    k8s.add_class("slow")
    run = k8s.start("pvc", name="data", size="1Gi", storage_class="fsat")
    run.fails("storage class fsat does not exist (there are fast and slow)", changed=True)


def test_no_class_and_no_default_is_explained(k8s):
    k8s.start("pvc", name="data", size="1Gi").fails("no default", changed=True)


@pytest.mark.parametrize("names_volume", [True, False])
@pytest.mark.parametrize(
    ("volume", "saying"),
    [
        ({"size": "1G"}, "size 1Gi but the volume has 1G"),
        ({"accessModes": ["ReadOnlyMany"]}, "[ReadWriteOnce] but the volume has [ReadOnlyMany]"),
        ({"volumeMode": "Block"}, "Filesystem but the volume has Block"),
        ({"claimRef": ELSEWHERE}, "reserved for claim elsewhere/other"),
    ],
)
def test_an_existing_claim_that_cannot_bind_is_diagnosed(k8s, names_volume, volume, saying):
    k8s.add_volume("disk", **volume)
    k8s.add_claim("data", storageClassName="", volumeName="disk" if names_volume else "")
    k8s.start("pvc", name="data").fails("cannot bind", "disk", saying)


def test_a_volume_of_another_class_is_diagnosed(k8s):
    k8s.add_volume("disk", storageClassName="slow")
    k8s.add_claim("data", storageClassName="fast", volumeName="disk")
    k8s.start("pvc", name="data").fails("storage_class fast but the volume has slow")


def test_a_taken_or_released_volume_is_diagnosed(k8s):
    k8s.add_bound_claim("taken")
    k8s.add_released_volume("released")
    claims = [{"name": "a", "volume_name": "taken"}, {"name": "b", "volume_name": "released"}]
    run = k8s.start("pvc", claims=claims, size="1Gi")
    run.fails(f"bound to claim {k8s.namespace}/taken", "Released", "rebind", changed=True)


def test_a_selector_that_matches_nothing_is_shown(k8s):
    k8s.add_volume("disk", metadata={"labels": {"tier": "cold"}})
    args = {"size": "1Gi", "storage_class": ""}
    run = k8s.start("pvc", name="hot", selector={"match_labels": {"tier": "hot"}}, **args)
    run.fails("matches its selector, {match_labels: {tier: hot}}", changed=True)
    result = k8s.run("pvc", name="cold", selector={"match_labels": {"tier": "cold"}}, **args)
    assert result["pvc"]["volume_name"] == "disk"


def test_a_provisioners_final_error_ends_the_wait(k8s):
    k8s.add_class("fast")
    waiting = k8s.start_waiting("pvc", name="data", size="1Gi", storage_class="fast")
    k8s.add_event("data", "ProvisioningFailed", "rpc error: code = InvalidArgument desc = bad iops")
    waiting.fails("cannot bind", DRIVER, "bad iops", changed=True)


def test_a_time_out_says_what_it_waited_for_after_showing_progress(k8s):
    k8s.add_class("fast")
    k8s.add_claim("data", storageClassName="fast")
    k8s.add_event("data", "ProvisioningFailed", "quota exceeded")
    run = k8s.start("pvc", name="data", wait_timeout="4")
    result = run.fails("after 4 s (wait_timeout)", "is Pending", "quota exceeded")
    assert result["pvc"]["phase"] == "Pending"
    assert run.log.startswith("waiting ")
    assert "quota exceeded" in run.log


def test_a_lost_claim_is_restored_as_the_message_says(k8s):
    k8s.add_bound_claim("data")
    k8s.volumes.purge("data")
    k8s.await_phase(k8s.claims, "data", "Lost")
    k8s.run("persistent_volume", name="data", size="1Gi", nfs=NFS, claim={"name": "data"})
    args = {"name": "data", "size": "1Gi", "volume_name": "data"}
    k8s.start("pvc", **args).fails("is Lost", "remove the claim and create it again")
    k8s.run("pvc", state="absent", **args)
    assert k8s.run("pvc", **args)["pvc"]["phase"] == "Bound"


def test_a_claim_is_refused_if_the_class_it_would_get_is_not_its_volumes(k8s):
    k8s.add_volume("plain")
    k8s.add_volume("manual", storageClassName="manual")
    args = {"name": "data", "size": "1Gi"}
    k8s.refuses("pvc", '"" but the volume has manual', volume_name="manual", **args)
    k8s.add_class("standard", default=True)
    k8s.refuses("pvc", 'standard but the volume has ""', volume_name="plain", **args)
    args |= {"volume_name": "plain", "storage_class": "", "volume_attributes_class": "gold"}
    k8s.refuses("pvc", "volume_attributes_class gold", **args)


def test_a_claim_is_not_bound_to_a_reserved_volume_that_is_too_small(k8s):
    k8s.add_volume("disk", claimRef={"namespace": k8s.namespace, "name": "data"})
    run = k8s.start("pvc", name="data", size="5Gi", volume_name="disk", wait=False)
    run.fails("size 5Gi but the volume has 1Gi")


def test_a_reserved_volume_of_another_class_is_waited_for(k8s):
    reserved = {"namespace": k8s.namespace, "name": "data"}
    with k8s.cluster.controllers.paused():
        k8s.add_volume("disk", storageClassName="manual", claimRef=reserved)
        waiting = k8s.start_waiting("pvc", name="data", size="1Gi", storage_class="")
    assert waiting.succeeds()["pvc"]["volume_name"] == "disk"


def test_an_error_from_before_the_class_was_mended_is_ignored(k8s):
    k8s.add_class("fast")
    k8s.add_claim("data", storageClassName="fast")
    k8s.add_event("data", "ProvisioningFailed", "InvalidArgument: bad iops")
    # Times in the API are whole seconds.
    time.sleep(1.1)
    k8s.run("storage_class", name="fast", parameters={"iops": 1}, replace=True)
    assert "bad iops" not in k8s.start("pvc", name="data", wait_timeout=0).fails("Pending")["msg"]
