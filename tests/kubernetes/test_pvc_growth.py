"""Growing a claim. The tests play the CSI driver's part, by the statuses that it would set."""

from ..bed.cluster import Request

AWAITS_NODE = [{"type": "FileSystemResizePending", "status": "True"}]


def test_growing_waits_for_the_capacity(k8s):
    k8s.add_expandable_claim("data")
    growing = k8s.start_waiting("pvc", name="data", size="2Gi")
    assert k8s.claims.get("data")["spec"]["resources"]["requests"]["storage"] == "2Gi"
    k8s.claims.set_status("data", capacity={"storage": "2Gi"})
    result = growing.succeeds()
    assert result["pvc"]["capacity"] == "2Gi"
    assert (result["diff"]["before"], result["diff"]["after"]) == ({"size": "1Gi"}, {"size": "2Gi"})


def test_a_growth_that_waits_for_a_restart_names_the_pod(k8s):
    k8s.add_expandable_claim("data")
    k8s.add_pod("db-0", "data")
    k8s.run("pvc", name="data", size="2Gi", wait=False)
    k8s.claims.set_status("data", conditions=AWAITS_NODE)
    run = k8s.start("pvc", name="data", size="2Gi", wait_timeout=1)
    run.fails("has 1Gi of the 2Gi", "restart pod db-0")


def test_a_growth_that_waits_for_its_next_pod_succeeds_with_a_warning(k8s):
    k8s.add_expandable_claim("data")
    growing = k8s.start_waiting("pvc", name="data", size="2Gi")
    k8s.claims.set_status("data", conditions=AWAITS_NODE)
    assert "when a pod next starts" in growing.succeeds()["warnings"][0]


def test_an_infeasible_growth_fails_and_can_be_scaled_back(k8s):
    k8s.add_expandable_claim("data")
    growing = k8s.start_waiting("pvc", name="data", size="900Ti")
    k8s.claims.set_status(
        "data", allocatedResourceStatuses={"storage": "ControllerResizeInfeasible"}
    )
    growing.fails("cannot grow it that far", changed=True)
    assert k8s.run("pvc", name="data", size="5Gi", wait=False)["pvc"]["size"] == "5Gi"


def test_someone_elses_growth_is_not_lowered(k8s):
    k8s.add_expandable_claim("data")
    k8s.claims.patch("data", spec={"resources": {"requests": {"storage": "5Gi"}}})
    k8s.refuses("pvc", "someone else is growing it", name="data", size="2Gi")


def test_a_class_without_expansion_and_an_unbound_claim_are_refused(k8s):
    k8s.add_class("fixed")
    k8s.add_bound_claim("bound", storage_class="fixed")
    k8s.add_claim("unbound", storageClassName="fixed")
    k8s.refuses("pvc", "fixed, does not have allow_volume_expansion", name="bound", size="2Gi")
    k8s.refuses("pvc", "only a bound claim", name="unbound", size="2Gi")


def test_growing_sends_one_write(k8s):
    k8s.add_expandable_claim("data")
    with k8s.requests() as so_far:
        k8s.run("pvc", name="data", size="2Gi", wait=False)
        assert so_far() == [
            Request("get", "persistentvolumeclaims"),
            Request("list", "storageclasses"),
            Request("patch", "persistentvolumeclaims"),
        ]
