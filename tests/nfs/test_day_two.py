"""Repairs, updates, neighbours, verify and removal."""

import pytest

from ..bed.processes import until
from .site import (
    CLUSTER_ROLE,
    ELSEWHERE,
    EXTERNAL,
    IN_CLUSTER,
    MODES,
    NFS_SERVER,
    PROVISIONER,
)

SECOND = {"name": "example.com/second", "storage_class_name": "second"}
BACKING = ("persistentvolumeclaims", NFS_SERVER)


def objects(nfs, plural):
    is_global = plural.startswith(("cluster", "storageclasses"))
    return nfs.api.objects(plural) if is_global else nfs.deployed(plural)


def contents(nfs):
    def content(found):
        return found | {"metadata": found["metadata"]["labels"], "status": None}

    return {(kind, name): content(objects(nfs, kind).get(name)) for kind, name in nfs.made()}


def test_objects_edited_by_hand_are_repaired(nfs):
    nfs.deploy(IN_CLUSTER)
    before = contents(nfs)
    container = nfs.pod_spec()["containers"][0] | {"command": ["sleep"]}
    container["env"][1]["value"] = "192.0.2.77"
    pod = {"containers": [container], "hostNetwork": True, "nodeName": "elsewhere"}
    edited = {"replicas": 0, "paused": True, "template": {"spec": pod}}
    nfs.deployments.patch(PROVISIONER, spec=edited, metadata={"labels": None})
    nfs.deployments.patch(NFS_SERVER, spec={"strategy": {"type": "RollingUpdate"}})
    nfs.deployed("services").patch(NFS_SERVER, spec={"type": "NodePort", "selector": {"a": "b"}})
    everything = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    nfs.api.objects("clusterroles").patch(CLUSTER_ROLE, rules=[everything])
    bindings = nfs.api.objects("clusterrolebindings")
    bindings.delete(CLUSTER_ROLE)
    bindings.create(CLUSTER_ROLE, roleRef={"kind": "ClusterRole", "name": "view"})

    predicted = nfs.deploy(IN_CLUSTER, check=True)
    assert nfs.deploy(IN_CLUSTER)["diff"] == predicted["diff"]
    assert contents(nfs) == before


def test_deleted_objects_come_back_and_the_service_with_its_address(nfs):
    address = nfs.deploy(IN_CLUSTER)["server"]
    nfs.claim()
    made = nfs.made()
    for plural, name in made - {BACKING}:
        objects(nfs, plural).delete(name)
    assert nfs.deploy(IN_CLUSTER)["server"] == address
    assert nfs.made() == made


def test_no_update_changes_the_address_or_replaces_the_backing_claim(nfs):
    def identity():
        service, claim = (objects(nfs, kind).get(NFS_SERVER) for kind in ("services", BACKING[0]))
        return service["spec"]["clusterIP"], service["metadata"]["uid"], claim["metadata"]["uid"]

    nfs.deploy(IN_CLUSTER)
    nfs.claim()
    first, task = identity(), IN_CLUSTER | {"replace": True, "force": True, "delete_data": True}
    for update in (
        {"server_image": "example.com/server:2", "image": "example.com/provisioner:2"},
        {"export_path": "/srv", "mount_options": ["hard"], "labels": {"a": "b"}},
        {"on_delete": "retain", "reclaim_policy": "Retain", "replicas": 2, "storage_size": "60Gi"},
    ):
        task |= update
        assert nfs.deploy(task)["changed"]
        assert identity() == first
    nfs.refuses_to_deploy(task | {"storage_size": "10Gi"}, "Cannot shrink", "storage_size")
    nfs.refuses_to_deploy(task | {"storage_class": "other"}, "from disks to other", "delete_data")

    nfs.deploy(task, EXTERNAL)
    nfs.deploy(task, state="absent", delete_data=False)
    assert nfs.made() == {BACKING}
    assert nfs.deploy(task)["server"] == first[0]
    assert identity()[2] == first[2]


def test_the_backing_claim_grows_in_place(nfs):
    nfs.deploy(IN_CLUSTER)
    diff = nfs.deploy(IN_CLUSTER, storage_size="80Gi")["diff"]
    assert (diff["before"], diff["after"]) == ({"storage_size": "50Gi"}, {"storage_size": "80Gi"})
    assert objects(nfs, BACKING[0]).get(NFS_SERVER)["status"]["capacity"] == {"storage": "80Gi"}


def test_upstreams_own_manifests_are_adopted(nfs):
    nfs.api.objects("namespaces").create(nfs.new_namespace)
    labels = {"app": PROVISIONER}
    pod = {"containers": [{"name": PROVISIONER, "image": "example.com/old"}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    uid = nfs.deployments.create(PROVISIONER, spec=spec)["metadata"]["uid"]
    nfs.add_class("nfs-client", provisioner="nfs-client", parameters={"archiveOnDelete": "false"})
    assert not nfs.deploy(state="absent")["changed"]

    archiving = EXTERNAL | {"on_delete": "archive"}
    nfs.refuses_to_deploy(archiving, "on_delete from delete to archive", "existing volumes too")
    nfs.deploy(EXTERNAL)
    assert nfs.deployments.get(PROVISIONER)["metadata"]["uid"] == uid
    assert nfs.claim()


@pytest.mark.parametrize("first", MODES.values(), ids=MODES)
def test_two_provisioners_share_a_namespace(nfs, first):
    nfs.deploy(first)
    of_the_first = nfs.made()
    second = nfs.deploy(IN_CLUSTER, SECOND)
    assert nfs.claim("b", "second")["spec"]["nfs"]["server"] == second["server"]
    assert nfs.claim("a")["spec"]["nfs"]["server"] != second["server"]

    nfs.deploy(SECOND, state="absent", force=True, delete_data=True)
    assert nfs.made() == of_the_first
    assert not nfs.deploy(first)["changed"]


def test_a_second_provisioner_needs_names_of_its_own(nfs):
    nfs.deploy(EXTERNAL)
    for state in ("present", "absent"):
        other = ELSEWHERE | {"namespace": nfs.namespace, "state": state}
        nfs.refuses_to_deploy(other, f"runs in namespace {nfs.new_namespace}")
    nfs.refuses_to_deploy(ELSEWHERE | {"storage_class_name": "second"}, "its own name")
    taking_its_class = ELSEWHERE | {"name": "second", "replace": True}
    nfs.refuses_to_deploy(taking_its_class, "belongs to provisioner nfs-client")


def test_removal_waits_for_a_volume_that_is_being_disposed_of(nfs):
    nfs.deploy(EXTERNAL)
    nfs.claim()
    nfs.node.disposes = False
    nfs.run("pvc", name="data", state="absent")
    removing = nfs.start_waiting("nfs_provisioner", **nfs.task(state="absent"))
    assert nfs.classes.get("nfs-client")
    nfs.node.disposes = True
    removing.succeeds()
    assert nfs.volumes.names() == []


def test_absent_removes_all_but_the_namespace_and_the_data(nfs):
    nfs.deploy(IN_CLUSTER, mount_options=["hard"], replicas=2)
    leader = {"annotations": {"control-plane.alpha.kubernetes.io/leader": "{}"}}
    nfs.deployed("endpoints").create("nfs-client", leader)

    result = nfs.deploy(state="absent")
    assert "The data is kept" in result["msg"]
    assert [(each["kind"], each["name"]) for each in result["objects"]] == [
        ("PersistentVolumeClaim", NFS_SERVER)
    ]
    assert (nfs.made(), nfs.deployed("pods").names()) == ({BACKING}, [])
    until(lambda: not nfs.deployed("endpoints").names(), "the endpoints to go")

    assert "The data goes with claim" in nfs.deploy(state="absent", delete_data=True)["warnings"][0]
    assert nfs.made() == set()
    assert nfs.api.objects("namespaces").get(nfs.new_namespace)["status"]["phase"] == "Active"


def test_verify_is_no_change_and_leaves_nothing(nfs):
    awkward = {"reclaim_policy": "Retain", "volume_binding_mode": "WaitForFirstConsumer"}
    nfs.deploy(EXTERNAL, awkward)
    made = nfs.made()
    for check in (True, False):
        with nfs.requests() as so_far:
            result = nfs.deploy(EXTERNAL, verify=True, check=check)
            assert (("create", "persistentvolumeclaims") in so_far()) != check
        assert not result["changed"]
        assert "warnings" not in result
        assert (nfs.made(), nfs.volumes.names()) == (made, [])


def test_a_failed_verify_gives_the_provisioners_error_and_leaves_nothing(nfs):
    nfs.deploy(EXTERNAL)
    made = nfs.made()
    nfs.node.share_is_writable = False
    nfs.deploying(EXTERNAL, verify=True).fails("failed verify", "permission denied")
    assert (nfs.made(), nfs.volumes.names()) == (made, [])


def test_what_an_interrupted_verify_left_proves_nothing_and_is_cleared(nfs):
    nfs.deploy(EXTERNAL)
    made = nfs.made()
    nfs.node.disposes = False
    interrupted = nfs.deploying(EXTERNAL, verify=True)
    until(nfs.volumes.names, "the scratch volume")
    interrupted.process.kill()
    interrupted.process.communicate()
    nfs.node.disposes, nfs.node.share_is_writable = True, False
    nfs.deploying(EXTERNAL, verify=True).fails("failed verify")
    assert (nfs.made(), nfs.volumes.names()) == (made, [])


def test_the_lock_of_an_earlier_releases_verify_is_taken_over(nfs):
    nfs.deploy(EXTERNAL)
    made = nfs.made()
    name, held = "nfs-client-provisioner-verify", {"slipway.infra/verified-by": "18f0c0ffee"}
    metadata = {"annotations": held, "finalizers": ["example.com/hold"]}
    nfs.classes.create(name, metadata, provisioner="example.com/stale")
    run = nfs.deploying(EXTERNAL, verify=True, clock_speed=2)
    until(lambda: "deletionTimestamp" in nfs.classes.get(name)["metadata"], "the lock's deletion")
    nfs.classes.patch(name, metadata={"finalizers": None})
    assert not run.succeeds()["changed"]
    assert (nfs.made(), nfs.classes.get(name)) == (made, None)


def test_a_change_can_be_undone_before_the_controllers_have_seen_it(nfs):
    first = EXTERNAL | {"mount_options": ["hard"]}
    nfs.deploy(first)
    claims = nfs.deployed("persistentvolumeclaims")
    [old] = claims.list()
    with nfs.cluster.controllers.paused():
        nfs.deploy(ELSEWHERE, wait=False)
        undoing = nfs.start_waiting("nfs_provisioner", **nfs.task(first))
    assert undoing.succeeds()["changed"]
    [new] = claims.list()
    assert new["metadata"]["name"] == old["metadata"]["name"]
    assert new["metadata"]["uid"] != old["metadata"]["uid"]
