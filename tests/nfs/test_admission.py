"""RBAC, Pod Security and OpenShift's constraints, as the real API server judges them."""

import pytest

from ..bed.custom_resources import serving
from .site import ENFORCE, EXTERNAL, IN_CLUSTER, NFS_SERVER, PROVISIONER

OPENSHIFT = "security.openshift.io"
VERBS = ["get", "list", "watch", "create", "update", "patch", "delete"]
RIGHTS = {
    "persistentvolumes": ["get", "list", "watch", "create", "delete"],
    "persistentvolumeclaims": ["get", "list", "watch", "update"],
    "storageclasses": ["get", "list", "watch"],
    "nodes": ["get"],
    "events": ["create", "patch"],
    "endpoints": [],
    "secrets": [],
    "pods": [],
}


def level(nfs):
    return nfs.api.objects("namespaces").get(nfs.new_namespace)["metadata"]["labels"].get(ENFORCE)


def add_namespace(nfs, level=None):
    nfs.api.objects("namespaces").create(
        nfs.new_namespace, {"labels": {ENFORCE: level} if level else {}}
    )


def test_the_provisioner_has_the_rights_it_needs_and_the_server_none(nfs):
    nfs.deploy(IN_CLUSTER)

    def rights(account, **where):
        def verbs(resource):
            group = "storage.k8s.io" if resource == "storageclasses" else ""
            return [verb for verb in VERBS if nfs.may(account, verb, resource, group, **where)]

        return {resource: verbs(resource) for resource in RIGHTS}

    at_home = {"namespace": nfs.new_namespace}
    assert rights(PROVISIONER) == RIGHTS
    assert rights(PROVISIONER, **at_home) == RIGHTS | {"endpoints": ["get", "create", "update"]}
    assert not any(rights(NFS_SERVER, **at_home).values())


@pytest.fixture
def openshift(nfs):
    """Serves OpenShift's security group, which is how the module recognises it."""
    kind = ("securitycontextconstraints", "SecurityContextConstraints", "Cluster")
    with serving(nfs.api, f"{OPENSHIFT}/v1", *kind):
        yield


def constraints(nfs, account):
    where = {"group": OPENSHIFT, "namespace": nfs.new_namespace}
    names = ["anyuid", "hostmount-anyuid", "privileged"]
    return [
        n for n in names if nfs.may(account, "use", "securitycontextconstraints", name=n, **where)
    ]


@pytest.mark.usefixtures("openshift")
def test_on_openshift_each_account_may_use_only_its_own_constraint(nfs):
    result = nfs.deploy(IN_CLUSTER)
    assert constraints(nfs, PROVISIONER) == ["hostmount-anyuid"]
    assert constraints(nfs, NFS_SERVER) == ["privileged"]
    assert len(result["objects"]) == len(nfs.made())
    # hostmount-anyuid admits no seccomp profile.
    assert "seccompProfile" not in str(nfs.pod_spec())
    assert not nfs.deploy(IN_CLUSTER)["changed"]
    nfs.deploy(IN_CLUSTER, state="absent", delete_data=True)
    assert nfs.made() == set()


def test_elsewhere_no_constraint_is_granted(nfs):
    nfs.deploy(IN_CLUSTER)
    assert constraints(nfs, PROVISIONER) == constraints(nfs, NFS_SERVER) == []


def test_a_namespace_of_ours_gets_the_level_it_needs_and_keeps_it(nfs):
    nfs.deploy(EXTERNAL)
    assert level(nfs) == "baseline"
    nfs.deploy(IN_CLUSTER)
    assert level(nfs) == "privileged"
    assert "its data stays" in nfs.deploy(EXTERNAL)["warnings"][0]
    assert level(nfs) == "privileged"


@pytest.mark.parametrize("enforced", ["privileged", "baseline", "restricted"])
def test_an_external_share_works_at_every_level(nfs, enforced):
    add_namespace(nfs, enforced)
    assert "warnings" not in nfs.deploy(EXTERNAL, verify=True)
    assert level(nfs) == enforced


@pytest.mark.parametrize("enforced", ["baseline", "restricted"])
def test_someone_elses_namespace_is_not_relabelled_for_the_server(nfs, enforced):
    add_namespace(nfs, enforced)
    nfs.refuses_to_deploy(
        IN_CLUSTER, f"level {enforced}", f"{nfs.new_namespace} {ENFORCE}=privileged"
    )


def test_a_rejection_by_the_clusters_default_names_the_label_that_cures_it(nfs):
    add_namespace(nfs)
    run = nfs.deploying(IN_CLUSTER)
    run.fails(
        "was rejected", 'violates PodSecurity "baseline', f"{ENFORCE}=privileged", changed=True
    )
    assert level(nfs) is None

    # The controller may not try again for minutes, unless its ReplicaSet changes.
    with nfs.cluster.controllers.paused():
        labels = {"labels": {ENFORCE: "privileged"}}
        nfs.api.objects("namespaces").patch(nfs.new_namespace, metadata=labels)
        nfs.deploy(IN_CLUSTER, wait=False)
    assert not nfs.deploy(IN_CLUSTER, annotations={})["changed"]
    replica_sets = nfs.deployed("replicasets").list()
    assert "retried-at-level" in str([each["metadata"]["annotations"] for each in replica_sets])
