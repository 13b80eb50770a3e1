"""Every Kubernetes case works with the rights in docs/rbac.yml, and no others."""

import pytest

from .cases import CASES
from .test_conformance import run_role

ROLES = {
    "pvc": ["pvc"],
    "pvc_copy": ["pvc", "transfer"],
    "statefulset_storage": ["pvc", "transfer", "statefulset-storage"],
    "pvc_info": ["pvc-info"],
    "persistent_volume": ["persistent-volume"],
    "storage_class": ["storage-class"],
    "nfs_provisioner": ["nfs-provisioner", "create-namespace"],
    "k8s": ["k8s"],
    "k8s_json_patch": ["k8s"],
    "k8s_info": ["k8s"],
    "k8s_scale": ["k8s-scale"],
    "k8s_drain": ["k8s-drain"],
    "k8s_log": ["k8s-log"],
    "openshift_nodes": ["openshift-nodes"],
    "openshift_version": ["openshift-version"],
    "static_volumes": ["pvc", "persistent-volume", "create-namespace"],
    "volume_snapshot": ["volume-snapshot"],
    "volume_snapshot_class": ["volume-snapshot-class"],
    "storage_info": ["storage-info"],
}
BOUND_IN_A_NAMESPACE = {"pvc", "pvc-info", "transfer", "statefulset-storage", "volume-snapshot"}


@pytest.mark.parametrize("case", [case for case in CASES if case.is_on_kubernetes], ids=str)
def test_the_documented_rights_are_enough(case, new_site, request):
    with new_site(case.site) as site:
        args = case.prepared(site)
        roles = ROLES[case.name] + ["create-namespace"] * bool(args.get("create_namespace"))
        if {"migrate", "recover", "moved_from"} & args.keys():
            roles += ["transfer", "swap-volumes"]
        is_confined = set(roles) <= BOUND_IN_A_NAMESPACE
        if case.name in ("pvc", "pvc_copy") and "reclaim_policy" in args.get("destination", args):
            site.become_tenant("pvc-reclaim-policy")
        site.become_tenant(*roles, namespace=site.namespace if is_confined else None)
        if case.is_role:
            results, _ = run_role(case, site, args, False, request.getfixturevalue("ansible"))
        else:
            results = [site.run(case.name, **args)]
        assert any(result["changed"] for result in results) == case.changes
