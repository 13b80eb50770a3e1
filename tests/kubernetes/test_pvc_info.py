from ..bed.processes import until
from .site import pod_spec


def names(result):
    return [claim["name"] for claim in result["claims"]]


def test_claims_come_with_their_users_and_reasons(k8s):
    k8s.add_bound_claim("bound")
    k8s.add_pod("web-0", "bound")
    k8s.add_claim("stuck", volumeName="nowhere")
    result = k8s.run("pvc_info")
    bound, stuck = result["claims"]
    assert not result["changed"]
    assert (bound["phase"], bound["used_by"], bound["reason"]) == ("Bound", ["web-0"], None)
    assert (stuck["phase"], stuck["used_by"]) == ("Pending", [])
    assert "nowhere, does not exist" in stuck["reason"]


def test_workloads_count_while_they_are_scaled_down_or_suspended(k8s):
    k8s.add_bound_claim("shared", persistentVolumeReclaimPolicy="Delete")
    for name in ("data-db-7", "data-db-x", "dropped"):
        k8s.add_claim(name)
    spec = k8s.claims.get("dropped")["spec"]
    template = {"metadata": {"name": "data"}, "spec": spec}
    k8s.add_controller("statefulsets", "db", pod_spec(), volumeClaimTemplates=[template])
    job = {"template": {"spec": pod_spec("shared") | {"restartPolicy": "Never"}}}
    nightly = {"schedule": "@daily", "suspend": True, "jobTemplate": {"spec": job}}
    k8s.objects("cronjobs").create("nightly", spec=nightly)
    # Its first revision stays behind as a ReplicaSet.
    k8s.add_controller("deployments", "web", pod_spec("dropped"), replicas=0)
    until(k8s.objects("replicasets").names, "the first revision")
    k8s.objects("deployments").patch("web", spec={"template": {"spec": pod_spec("shared")}})
    until(lambda: k8s.claims.get("data-db-0"), "the StatefulSet's claim")

    claims = {it["name"]: it for it in k8s.run("pvc_info")["claims"]}
    assert {
        name: [(it["kind"], it["name"], it["active"]) for it in claim["workloads"]]
        for name, claim in claims.items()
    } == {
        "data-db-0": [("StatefulSet", "db", True)],
        "data-db-7": [("StatefulSet", "db", False)],
        "data-db-x": [],
        "dropped": [],
        "shared": [("Deployment", "web", False), ("CronJob", "nightly", False)],
    }
    assert [claims[it]["reclaim_policy"] for it in ("shared", "dropped")] == ["Delete", None]

    k8s.become_tenant("pvc-info", namespace=k8s.namespace)
    (shared,) = k8s.run("pvc_info", name="shared")["claims"]
    assert (shared["reclaim_policy"], shared["used_by"], shared["workloads"]) == (None, None, None)


def test_claims_are_chosen_by_name_label_and_namespace(k8s):
    for name, tier in (("a", "hot"), ("b", "warm"), ("c", "cold")):
        k8s.add_claim(name, metadata={"labels": {"tier": tier}})
    assert names(k8s.run("pvc_info", name="b")) == ["b"]
    assert names(k8s.run("pvc_info", name="z")) == []
    assert names(k8s.run("pvc_info", label_selector="tier in (hot, warm),tier!=hot")) == ["b"]
    assert names(k8s.run("pvc_info", namespace="default")) == []
    assert names(k8s.run("pvc_info", namespace="default", all_namespaces=True, name="c")) == ["c"]


def test_a_selector_stays_a_selector(k8s):
    k8s.add_claim("a")
    k8s.start("pvc_info", label_selector="a&watch=true").fails("Cannot list", "a&watch")
