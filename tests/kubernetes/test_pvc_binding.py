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
    k8s.objects_to("pvc", "size 1Ti", "has 1T", name="data", size="1Ti", volume_name="disk")


@pytest.mark.parametrize(
    ("mistake", "saying"),
    [
        ({"volume_name": "dsik"}, "its volume, dsik, does not exist"),
        ({"storage_class": "fsat"}, "storage class fsat does not exist (there are fast and slow)"),
        ({"storage_class": None}, "no default"),
        ({"size": "5Gi"}, "size 5Gi but the volume has 1Gi"),
    ],
    ids=str,
)
def test_a_claim_that_cannot_bind_is_not_created_and_never_blocks_the_corrected_task(
    k8s, mistake, saying
):
    k8s.add_class("fast", provisioner="kubernetes.io/no-provisioner")
    k8s.add_class("slow")
    correct = {"name": "data", "size": "1Gi", "storage_class": "fast"}
    if "volume_name" in mistake:
        correct["volume_name"] = "disk"
    k8s.add_volume("disk", storageClassName="fast")
    k8s.objects_to("pvc", "not created", saying, **correct | mistake)

    # A task that does not wait may leave the volume to a later one.
    k8s.run("pvc", wait=False, **correct | mistake)
    assert k8s.run("pvc", check=True, **correct)["changed"]
    assert k8s.run("pvc", **correct)["pvc"]["volume_name"] == "disk"


def test_a_pending_claim_of_someone_elses_is_not_made_anew(k8s):
    k8s.add_claim("data", storageClassName="fsat")
    k8s.refuses("pvc", "state: absent", name="data", size="1Gi", storage_class="fast")


def test_with_the_documented_rights_a_claim_that_waits_for_its_pod_succeeds(k8s):
    k8s.add_class("lazy", volumeBindingMode="WaitForFirstConsumer")
    k8s.become_tenant("pvc", namespace=k8s.namespace)
    result = k8s.run("pvc", name="data", size="1Gi", storage_class="lazy", wait_timeout=20)
    assert "until a pod uses it" in result["msg"]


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
    taken = f"bound to claim {k8s.namespace}/taken"
    k8s.objects_to("pvc", taken, "Released", "rebind", claims=claims, size="1Gi")


def test_a_selector_that_matches_nothing_is_shown(k8s):
    k8s.add_volume("disk", metadata={"labels": {"tier": "cold"}})
    args = {"size": "1Gi", "storage_class": ""}
    run = k8s.start("pvc", name="hot", selector={"match_labels": {"tier": "hot"}}, **args)
    run.fails("matches its selector, {match_labels: {tier: hot}}")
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
    k8s.objects_to("pvc", '"" but the volume has manual', volume_name="manual", **args)
    k8s.add_class("standard", default=True)
    k8s.objects_to("pvc", 'standard but the volume has ""', volume_name="plain", **args)
    args |= {"volume_name": "plain", "storage_class": "", "volume_attributes_class": "gold"}
    k8s.objects_to("pvc", "volume_attributes_class gold", **args)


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
