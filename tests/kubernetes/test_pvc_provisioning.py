"""Which errors of a CSI provisioner end the wait for a claim."""

import pytest

from ..bed.csi import FINAL_ERRORS, PASSING_ERRORS, Provisioner

CLONE = {"dataSource": {"kind": "PersistentVolumeClaim", "name": "source"}}


def add_failing_claim(k8s, name, error, **spec):
    k8s.add_claim(name, storageClassName="fast", **spec)
    Provisioner(k8s.api, k8s.namespace, name).fails(error)


@pytest.mark.parametrize(
    ("cause", "spec"), [("no_clones", CLONE), ("small_clone", CLONE), ("unknown_parameter", {})]
)
def test_a_final_error_ends_the_wait(k8s, cause, spec):
    k8s.add_class("fast")
    k8s.add_bound_claim("source", "2Gi", "fast")
    add_failing_claim(k8s, "data", FINAL_ERRORS[cause], **spec)
    run = k8s.start("pvc", name="data", wait_timeout=12)
    assert "wait_timeout" not in run.fails("cannot bind", FINAL_ERRORS[cause])["msg"]


def test_only_the_final_errors_are_called_final(k8s):
    k8s.add_class("fast")
    for cause, error in (FINAL_ERRORS | PASSING_ERRORS).items():
        add_failing_claim(k8s, cause.replace("_", "-"), error)
    claims = k8s.run("pvc_info")["claims"]
    final = {it["name"].replace("-", "_") for it in claims if "cannot bind" in it["reason"]}
    assert final == set(FINAL_ERRORS)


def test_an_error_that_passes_is_waited_out(k8s):
    k8s.add_class("fast")
    add_failing_claim(k8s, "data", PASSING_ERRORS["snapshot_not_ready"])
    waiting = k8s.start_waiting("pvc", name="data")
    k8s.add_volume("disk", storageClassName="fast")
    assert waiting.succeeds()["pvc"]["phase"] == "Bound"
