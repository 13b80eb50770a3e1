"""Growing a claim and changing its attributes class, with each step of a CSI driver between."""

import pytest

from ..bed.cluster import Request
from ..bed.csi import Modifier, OlderResizer, Resizer
from .site import PROVISIONED_THROUGH

TOO_LARGE = ("OutOfRange", "the largest disk has 64Ti")
BUSY = ("Internal", "the array is busy")
BAD_BLOCK = ("Internal", "resize2fs found a bad superblock")
BAD_IOPS = ("InvalidArgument", "iops must be at least 100")
with_each_resizer = pytest.mark.parametrize("resizer", [Resizer, OlderResizer], indirect=True)


@pytest.fixture
def resizer(k8s, request):
    k8s.add_expandable_claim("data")
    return getattr(request, "param", Resizer)(k8s.api, k8s.namespace, "data")


@pytest.fixture
def modifier(k8s):
    k8s.add_expandable_claim("data")
    return Modifier(k8s.api, k8s.namespace, "data")


def ask(k8s, **args):
    return k8s.run("pvc", name="data", wait=False, **args)


def briefly(k8s, **args):
    return k8s.start("pvc", name="data", wait_timeout=1, **args)


@with_each_resizer
def test_growing_waits_for_the_capacity(k8s, resizer):
    growing = k8s.start_waiting("pvc", name="data", size="2Gi")
    assert resizer.takes_up() == "2Gi"
    resizer.controller_expands(needs_node=False)
    result = growing.succeeds()
    assert result["pvc"]["capacity"] == "2Gi"
    assert (result["diff"]["before"], result["diff"]["after"]) == ({"size": "1Gi"}, {"size": "2Gi"})


@with_each_resizer
def test_a_growth_that_waits_for_a_restart_names_the_pod(k8s, resizer):
    k8s.add_pod("db-0", "data")
    ask(k8s, size="2Gi")
    resizer.grows_the_disk()
    briefly(k8s, size="2Gi").fails("has 1Gi of the 2Gi", "restart pod db-0")


@with_each_resizer
def test_a_growth_that_waits_for_its_next_pod_succeeds_with_a_warning(k8s, resizer):
    growing = k8s.start_waiting("pvc", name="data", size="2Gi")
    resizer.grows_the_disk()
    assert "when a pod next starts" in growing.succeeds()["warnings"][0]


def test_a_second_growth_is_not_done_while_the_first_awaits_its_pod(k8s, resizer):
    ask(k8s, size="2Gi")
    resizer.grows_the_disk()
    briefly(k8s, size="3Gi").fails("2Gi", "3Gi", "pod", changed=True)
    assert resizer.takes_up() is None

    resizer.node_expands()
    resizer.grows_the_disk()
    resizer.node_expands()
    assert briefly(k8s, size="3Gi").succeeds()["pvc"]["capacity"] == "3Gi"


@pytest.mark.parametrize("resizer", [OlderResizer], indirect=True)
def test_a_second_growth_waits_for_an_older_resizer_to_grow_the_disk(k8s, resizer):
    ask(k8s, size="2Gi")
    resizer.grows_the_disk()
    growing = k8s.start_waiting("pvc", name="data", size="3Gi")
    resizer.grows_the_disk()
    assert "when a pod next starts" in growing.succeeds()["warnings"][0]


def test_an_infeasible_growth_fails_and_a_corrected_size_succeeds(k8s, resizer):
    growing = k8s.start_waiting("pvc", name="data", size="900Ti")
    resizer.takes_up()
    resizer.controller_fails(*TOO_LARGE)
    growing.fails("cannot grow it that far", TOO_LARGE[1], changed=True)

    # The status still tells of the earlier size.
    waited = briefly(k8s, size="5Gi").fails("wait_timeout", changed=True)
    assert TOO_LARGE[1] not in waited["msg"]
    assert "that far" not in waited["msg"]
    growing = k8s.start_waiting("pvc", name="data", size="5Gi")
    resizer.grows_the_disk(needs_node=False)
    assert growing.succeeds()["pvc"]["capacity"] == "5Gi"


def test_the_event_of_an_earlier_size_is_not_blamed_on_this_one(k8s, resizer):
    ask(k8s, size="900Ti")
    resizer.takes_up()
    resizer.controller_fails(*TOO_LARGE)
    ask(k8s, size="5Gi")
    assert resizer.takes_up() == "5Gi"
    assert TOO_LARGE[1] not in briefly(k8s, size="5Gi").fails("wait_timeout")["msg"]


@with_each_resizer
@pytest.mark.parametrize("error", [BUSY, ("ResourceExhausted", "no quota is left")], ids=str)
def test_an_error_that_may_pass_is_shown_and_then_forgotten(k8s, resizer, error):
    ask(k8s, size="2Gi")
    resizer.takes_up()
    resizer.controller_fails(*error)
    briefly(k8s, size="2Gi").fails("wait_timeout", error[1])
    resizer.grows_the_disk()
    assert error[1] not in briefly(k8s, size="2Gi").succeeds()["warnings"][0]


@with_each_resizer
def test_a_request_is_not_lowered_once_the_disk_has_grown(k8s, resizer):
    ask(k8s, size="5Gi")
    resizer.grows_the_disk()
    k8s.refuses("pvc", "already", "5Gi", name="data", size="2Gi", wait_timeout=1)


def test_a_request_is_not_lowered_while_the_driver_may_be_meeting_it(k8s, resizer):
    ask(k8s, size="5Gi")
    resizer.takes_up()
    resizer.controller_fails("DeadlineExceeded", "context deadline exceeded")
    k8s.refuses("pvc", "5Gi", name="data", size="2Gi", wait_timeout=1)


def test_a_request_is_lowered_after_the_driver_has_turned_it_down(k8s, resizer):
    ask(k8s, size="5Gi")
    resizer.takes_up()
    resizer.controller_fails(*BUSY)
    assert ask(k8s, size="2Gi")["changed"]
    assert resizer.takes_up() == "2Gi"


def test_a_request_is_lowered_to_the_size_that_the_disk_has(k8s, resizer):
    ask(k8s, size="2Gi")
    resizer.grows_the_disk()
    ask(k8s, size="5Gi")
    assert briefly(k8s, size="2Gi").succeeds()["pvc"]["size"] == "2Gi"


def test_the_nodes_error_is_shown_and_not_an_earlier_one(k8s, resizer):
    k8s.add_pod("db-0", "data")
    ask(k8s, size="2Gi")
    resizer.takes_up()
    resizer.controller_fails(*BUSY)
    resizer.grows_the_disk()
    resizer.node_fails(*BAD_BLOCK)
    assert BUSY[1] not in briefly(k8s, size="2Gi").fails(BAD_BLOCK[1])["msg"]


def test_the_nodes_error_is_shown_after_its_pod_has_gone(k8s, resizer):
    ask(k8s, size="2Gi")
    resizer.grows_the_disk()
    resizer.node_fails(*BAD_BLOCK)
    result = briefly(k8s, size="2Gi").result()
    assert BAD_BLOCK[1] in (result["msg"] if result.get("failed") else result["warnings"][0])


def test_a_smaller_size_is_no_cure_for_a_file_system_that_cannot_grow(k8s, resizer):
    k8s.add_pod("db-0", "data")
    ask(k8s, size="20Ti")
    resizer.grows_the_disk()
    resizer.node_fails("OutOfRange", "ext4 ends at 16Ti")
    assert "smaller size" not in briefly(k8s, size="20Ti").fails("ext4 ends at 16Ti")["msg"]
    k8s.refuses("pvc", "already", "20Ti", name="data", size="10Ti", wait_timeout=1)

    # The resizer at once hands it back to the node, so Infeasible is seldom seen.
    resizer.grows_the_disk()
    briefly(k8s, size="20Ti").fails("ext4 ends at 16Ti")


def test_someone_elses_growth_is_not_lowered(k8s):
    k8s.add_expandable_claim("data")
    k8s.claims.patch("data", spec={"resources": {"requests": {"storage": "5Gi"}}})
    k8s.refuses("pvc", "someone else is growing it", name="data", size="2Gi")


def test_a_class_without_expansion_and_an_unbound_claim_are_refused(k8s):
    k8s.add_class("fixed")
    k8s.add_bound_claim("bound", storage_class="fixed", csi={"driver": "a", "volumeHandle": "a"})
    k8s.add_claim("unbound", storageClassName="fixed")
    k8s.objects_to("pvc", "fixed, does not have allow_volume_expansion", name="bound", size="2Gi")
    k8s.refuses("pvc", "only a bound claim", name="unbound", size="2Gi")


def test_a_volume_that_no_driver_can_expand_is_refused_whatever_its_class_allows(k8s):
    k8s.add_class("files", allowVolumeExpansion=True)
    k8s.add_bound_claim("data", storage_class="files")
    k8s.refuses("pvc", "no driver can expand volume data, of kind nfs", name="data", size="2Gi")
    k8s.become_tenant("pvc", namespace=k8s.namespace)
    k8s.refuses("pvc", "made by hand", "force", name="data", size="2Gi")
    made_by = {PROVISIONED_THROUGH: "cluster.local/files"}
    k8s.claims.patch("data", metadata={"annotations": made_by})
    k8s.refuses("pvc", "cluster.local/files, cannot expand", name="data", size="2Gi")


@pytest.mark.parametrize("size", [None, "1Gi", "2Gi", "3Gi"])
def test_a_request_that_can_never_be_met_succeeds_with_a_warning(k8s, size):
    k8s.add_class("files", allowVolumeExpansion=True)
    k8s.add_bound_claim("data", storage_class="files")
    k8s.claims.patch("data", spec={"resources": {"requests": {"storage": "3Gi"}}})
    result = briefly(k8s, size=size).succeeds()
    [warning] = result["warnings"]
    assert (result["changed"], "will not get more" in warning) == (False, True)


def test_growing_sends_one_write(k8s):
    k8s.add_expandable_claim("data")
    with k8s.requests() as so_far:
        k8s.run("pvc", name="data", size="2Gi", wait=False)
        assert so_far() == [
            Request("get", "persistentvolumeclaims"),
            Request("list", "storageclasses"),
            Request("get", "persistentvolumes"),
            Request("patch", "persistentvolumeclaims"),
        ]


def test_a_change_of_attributes_waits_for_the_driver(k8s, modifier):
    changing = k8s.start_waiting("pvc", name="data", volume_attributes_class="gold")
    modifier.takes_up()
    modifier.succeeds()
    assert changing.succeeds()["changed"]


def test_rejected_attributes_fail_with_the_drivers_reason_and_others_succeed(k8s, modifier):
    changing = k8s.start_waiting("pvc", name="data", volume_attributes_class="gold")
    modifier.takes_up()
    modifier.fails(*BAD_IOPS)
    changing.fails("gold", BAD_IOPS[1], changed=True)

    changing = k8s.start_waiting("pvc", name="data", volume_attributes_class="silver")
    modifier.takes_up()
    assert BAD_IOPS[1] not in briefly(k8s).fails("silver")["msg"]
    modifier.succeeds()
    assert changing.succeeds()["changed"]


def test_a_time_out_on_attributes_gives_the_drivers_error(k8s, modifier):
    ask(k8s, volume_attributes_class="gold")
    modifier.takes_up()
    modifier.fails(*BUSY)
    briefly(k8s, volume_attributes_class="gold").fails("wait_timeout", BUSY[1])


def test_a_missing_attributes_class_is_named_as_the_cause(k8s, modifier):
    ask(k8s, volume_attributes_class="glod")
    modifier.finds_no_class()
    briefly(k8s, volume_attributes_class="glod").fails("glod", "exist")
