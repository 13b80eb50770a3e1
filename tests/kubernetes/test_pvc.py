"""Creating, changing and deleting claims."""

import pytest

from ..bed.cluster import Request
from ..bed.processes import until

GET_CLAIM = Request("get", "persistentvolumeclaims")


def test_an_unchanged_claim_costs_one_get_whatever_its_spelling(k8s):
    k8s.add_bound_claim("data")
    with k8s.requests() as so_far:
        result = k8s.run("pvc", name="data", size="1024Mi", access_modes="rwo", storage_class="")
        assert so_far() == [GET_CLAIM]
    assert result == {
        "changed": False,
        "pvc": {
            "name": "data",
            "namespace": k8s.namespace,
            "phase": "Bound",
            "volume_name": "data",
            "size": "1Gi",
            "capacity": "1Gi",
            "storage_class": "",
            "access_modes": ["ReadWriteOnce"],
            "volume_mode": "Filesystem",
            "reason": None,
            "changed": False,
        },
    }


def test_an_empty_class_is_no_class_and_an_omitted_one_the_default(k8s):
    k8s.add_class("standard", default=True)
    until(
        lambda: k8s.claims.delete("a") or k8s.add_claim("a")["spec"].get("storageClassName"), "it"
    )
    claims = [{"name": "none", "storage_class": ""}, {"name": "usual"}]
    k8s.run("pvc", claims=claims, size="1Gi", wait=False)
    assert k8s.claims.get("none")["spec"]["storageClassName"] == ""
    assert k8s.claims.get("usual")["spec"]["storageClassName"] == "standard"


def test_check_mode_predicts_a_claim_in_a_namespace_that_is_not_there_yet(k8s):
    args = {"name": "data", "namespace": "not-yet", "size": "1Gi"}
    predicted = k8s.run("pvc", check=True, **args)
    assert predicted["changed"]
    assert predicted["diff"]["after"]["size"] == "1Gi"
    k8s.start("pvc", **args).fails("namespace not-yet does not exist", "create_namespace")


def test_every_option_reaches_the_server(k8s):
    selector = {"match_expressions": [{"key": "tier", "operator": "In", "values": ["b", "a"]}]}
    args = {
        "name": "data",
        "size": "1.1Gi",
        "access_modes": ["RWX", "ROX"],
        "storage_class_name": "fast",
        "selector": selector,
        "volume_mode": "Block",
        "volume_attributes_class": "gold",
        "wait": False,
    }
    assert "fractional byte" in k8s.run("pvc", **args)["warnings"][0]
    claim = k8s.claims.get("data")
    assert claim["spec"] == {
        "resources": {"requests": {"storage": "1181116006400m"}},
        "accessModes": ["ReadOnlyMany", "ReadWriteMany"],
        "storageClassName": "fast",
        "selector": {"matchExpressions": [{"key": "tier", "operator": "In", "values": ["a", "b"]}]},
        "volumeMode": "Block",
        "volumeAttributesClassName": "gold",
    }
    assert "slipway" in [entry["manager"] for entry in claim["metadata"]["managedFields"]]
    assert not k8s.run("pvc", **args)["changed"]


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"size": "1Gi"}, ["Cannot shrink", "from 2Gi to 1Gi"]),
        ({"size": "3Gi"}, ["Cannot grow", "no storage class"]),
        ({"access_modes": ["RWX"]}, ["access_modes from [ReadWriteOnce] to [ReadWriteMany]"]),
        ({"storage_class": "fast"}, ['storage_class from "" to fast', "migrate: true"]),
        ({"volume_name": "other"}, ["volume_name from data to other"]),
    ],
)
def test_what_cannot_change_in_place_is_refused(k8s, args, saying):
    k8s.add_bound_claim("data", "2Gi")
    k8s.refuses("pvc", f"claim {k8s.namespace}/data", *saying, name="data", **args)


def test_a_minimum_size_leaves_a_larger_claim_and_grows_a_smaller_one(k8s):
    k8s.add_expandable_claim("data", "2Gi")
    task = {"name": "data", "size_is_minimum": True, "wait": False}
    with k8s.requests() as so_far:
        result = k8s.run("pvc", size="1Gi", **task)
        assert so_far() == [GET_CLAIM]
    assert (result["changed"], result["pvc"]["size"]) == (False, "2Gi")
    assert k8s.run("pvc", size="3Gi", **task)["diff"]["after"] == {"size": "3Gi"}


def test_one_refusal_in_a_list_stops_every_write(k8s):
    k8s.add_bound_claim("old", "2Gi")
    k8s.refuses("pvc", "Cannot shrink", claims=[{"name": "new"}, {"name": "old"}], size="1Gi")
    k8s.refuses("pvc", "more than once", claims=[{"name": "a"}, {"name": "a"}], size="1Gi")


def test_a_list_is_returned_in_order_and_read_in_one_request(k8s):
    names = [f"claim-{number}" for number in range(30, 0, -1)]
    k8s.add_claim(names[3], "2Gi")
    args = {"claims": [{"name": name} for name in names], "size": "2Gi", "wait": False}
    claims = k8s.run("pvc", **args)["claims"]
    assert [(claim["name"], claim["changed"]) for claim in claims] == [
        (name, name != names[3]) for name in names
    ]
    with k8s.requests() as so_far:
        assert not k8s.run("pvc", **args)["changed"]
        assert so_far() == [Request("list", "persistentvolumeclaims")]


def test_only_our_own_labels_and_annotations_are_removed(k8s):
    k8s.add_claim("data", metadata={"labels": {"theirs": "1"}, "annotations": {"theirs": "1"}})
    for ours in ({"a": 1, "b": True}, {"b": True}):
        result = k8s.run("pvc", name="data", labels=ours, annotations=ours, wait=False)
    assert result["diff"]["before"] == {"labels": {"a": "1"}, "annotations": {"a": "1"}}
    assert not k8s.run("pvc", name="data", wait=False)["changed"]
    metadata = k8s.claims.get("data")["metadata"]
    assert metadata["labels"] == metadata["annotations"] == {"theirs": "1", "b": "true"}


def test_a_claim_in_use_is_not_deleted(k8s):
    k8s.add_bound_claim("data")
    k8s.add_pod("web-0", "data")
    k8s.add_pod("web-1", "data")
    k8s.objects_to("pvc", "pods web-0 and web-1", "force", name="data", state="absent")


def test_a_terminating_claim_is_never_called_present(k8s):
    k8s.add_bound_claim("data")
    k8s.add_pod("web-0", "data")
    deleted = k8s.run("pvc", name="data", state="absent", force=True, wait=False)
    assert (deleted["changed"], deleted["pvc"]["phase"]) == (True, "Terminating")
    k8s.refuses("pvc", "Terminating", "pod web-0", name="data", size="1Gi")

    deleting = k8s.start_waiting("pvc", name="data", state="absent", force=True)
    k8s.pods.delete("web-0")
    assert deleting.succeeds()["pvc"]["phase"] is None
    assert k8s.claims.get("data") is None


def test_a_claim_is_made_anew_once_its_predecessor_is_gone(k8s):
    old = k8s.add_claim("data", metadata={"finalizers": ["example.com/backup"]})
    k8s.claims.delete("data")
    creating = k8s.start_waiting("pvc", name="data", size="2Gi", wait=False)
    k8s.claims.purge("data")
    assert creating.succeeds()["changed"]
    assert k8s.claims.get("data")["metadata"]["uid"] != old["metadata"]["uid"]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(("policy", "warns"), [("Delete", True), ("Retain", False)])
def test_deleting_warns_when_the_data_goes_too(k8s, check, policy, warns):
    k8s.add_bound_claim("data", persistentVolumeReclaimPolicy=policy)
    result = k8s.run("pvc", check=check, name="data", state="absent")
    assert ("The data goes with claim" in str(result.get("warnings"))) == warns


def test_racing_runs_make_one_claim(k8s):
    runs = [k8s.start("pvc", name="data", size="1Gi", wait=False) for _ in range(6)]
    assert [run.succeeds()["changed"] for run in runs].count(True) == 1


def test_a_failure_midway_reports_what_was_written(k8s):
    quotas = k8s.objects("resourcequotas")
    quotas.create("small", spec={"hard": {"requests.storage": "5Gi"}})
    until(lambda: quotas.get("small")["status"].get("used"), "the quota")
    claims = [{"name": "fits", "size": "1Gi"}, {"name": "huge", "size": "1Ti"}]
    run = k8s.start("pvc", claims=claims, wait=False)
    run.fails(f"Cannot create claim {k8s.namespace}/huge", "exceeded quota", changed=True)
