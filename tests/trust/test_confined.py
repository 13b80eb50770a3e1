"""An account that is confined to one namespace."""

import pytest

from ..kubernetes.test_watches import CLAIM

CLAIMS = "persistentvolumeclaims"
VERBS = ["get", "list", "watch", "create", "patch", "delete"]


@pytest.mark.parametrize(
    ("verb", "args"),
    [
        ("get", {"name": "data"}),
        ("list", {"claims": [{"name": f"c{number}"} for number in range(20)], "state": "absent"}),
        ("create", {"name": "new", "size": "1Gi"}),
        ("patch", {"name": "data", "labels": {"a": "b"}}),
        ("delete", {"name": "data", "state": "absent", "force": True}),
    ],
)
def test_a_403_names_the_verb_and_the_resource(k8s, verb, args):
    k8s.add_bound_claim("data")
    kubeconfig = k8s.grant((CLAIMS, [other for other in VERBS if other != verb]))
    saying = f'cannot {verb} resource "{CLAIMS}"', "Grant that right"
    k8s.start("pvc", kubeconfig=kubeconfig, **args).fails(*saying)


def test_only_the_diagnosis_is_poorer(k8s):
    k8s.become_tenant("pvc", namespace=k8s.namespace)
    poorer = k8s.start("pvc", wait_timeout=1, **CLAIM).fails("wait_timeout", "data", changed=True)
    assert "does not exist" not in poorer["msg"]
    k8s.become_tenant("diagnosis")
    k8s.start("pvc", **CLAIM).fails("storage class fast does not exist")


def test_an_account_that_cannot_see_pods_deletes_only_by_force(k8s):
    k8s.add_bound_claim("data")
    args = {"name": "data", "state": "absent", "kubeconfig": k8s.grant((CLAIMS, VERBS))}
    k8s.refuses("pvc", "Grant list on pods, or set force", **args)
    assert k8s.run("pvc", force=True, **args)["changed"]
