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
