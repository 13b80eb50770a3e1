"""What is refused because it cannot work, or because volumes would not survive it."""

import pytest

from ..bed.processes import until
from .site import ELSEWHERE, EXTERNAL, IN_CLUSTER, NFS_SERVER, SERVER

UNKNOWN_VARIABLE = "${.PVC.namespace}/${.PVC.volume}"


@pytest.mark.parametrize(
    ("first", "then", "saying"),
    [
        (EXTERNAL, ELSEWHERE, "path from /exports/a to /exports/b"),
        (EXTERNAL, EXTERNAL | {"external_server": "192.0.2.11"}, f"from {SERVER} to 192.0.2.11"),
        (EXTERNAL, IN_CLUSTER, f"server from {SERVER}"),
        (IN_CLUSTER, EXTERNAL, "mode from in_cluster to external"),
        (EXTERNAL, {"state": "absent"}, "Cannot remove provisioner nfs-client"),
    ],
    ids=["path", "server", "inwards", "outwards", "absent"],
)
def test_volumes_are_not_stranded_without_force(nfs, first, then, saying):
    nfs.node.exports["192.0.2.11"] = ["/exports/a"]
    nfs.deploy(first)
    volume = nfs.claim()["metadata"]["name"]
    nfs.objects_to_deploy(then, saying, f"volume {volume} (claim {nfs.namespace}/data)", "force")
    assert nfs.deploy(then, force=True)["changed"]
    assert not nfs.deploy(then)["changed"]
    assert nfs.volumes.get(volume)["status"]["phase"] == "Bound"


def test_a_volume_made_by_hand_on_the_server_counts(nfs):
    nfs.add_volume("manual", nfs={"server": nfs.deploy(IN_CLUSTER)["server"], "path": "/mine"})
    nfs.objects_to_deploy({"state": "absent"}, "volume manual")


def test_nested_directories_keep_on_delete_at_retain(nfs):
    nested = {"path_pattern": "${.PVC.namespace}/${.PVC.name}", "on_delete": "retain"}
    nfs.deploy(EXTERNAL, nested)
    made_by_it = {"annotations": {"pv.kubernetes.io/provisioned-by": "nfs-client"}}
    deep = {"server": SERVER, "path": "/exports/a/shop/data"}
    nfs.add_volume("deep", metadata=made_by_it, nfs=deep, storageClassName="nfs-client")
    archiving = EXTERNAL | {"replace": True, "on_delete": "archive"}
    nfs.refuses_to_deploy(archiving, "path_pattern", "on_delete: retain")
    nfs.objects_to_deploy(archiving | {"path_pattern": ""}, "nested", "volume deep")
    nfs.deploy(EXTERNAL, storage_class_name="flat")
    nfs.classes.delete("nfs-client")
    nfs.objects_to_deploy(EXTERNAL, "nested", "volume deep")


def test_a_shared_directory_keeps_on_delete_at_retain(nfs):
    nfs.deploy(EXTERNAL, path_pattern="${.PVC.namespace}", on_delete="retain")
    made_by_it = {"annotations": {"pv.kubernetes.io/provisioned-by": "nfs-client"}}
    shared = {"server": SERVER, "path": "/exports/a/shop"}
    for name in ("a", "b"):
        nfs.add_volume(name, metadata=made_by_it, nfs=shared, storageClassName="nfs-client")
    deleting = EXTERNAL | {"replace": True, "on_delete": "delete", "path_pattern": ""}
    nfs.objects_to_deploy(deleting, "nested or shared", "volumes a and b")


def test_the_own_server_is_no_external_one(nfs):
    own = {"external_server": nfs.deploy(IN_CLUSTER)["server"], "external_path": "/"}
    nfs.refuses_to_deploy(own | {"force": True}, "own in-cluster server")


def test_a_lost_backing_claim_is_not_replaced_by_an_empty_one(nfs):
    nfs.deploy(IN_CLUSTER)
    volume = nfs.claim()["metadata"]["name"]
    nfs.deployments.delete(NFS_SERVER)
    claims = nfs.deployed("persistentvolumeclaims")
    claims.delete(NFS_SERVER)
    until(lambda: not claims.get(NFS_SERVER), "the claim to go")
    nfs.objects_to_deploy(IN_CLUSTER, f"{NFS_SERVER} is gone", volume)
    assert nfs.deploy(IN_CLUSTER, force=True)["changed"]


def test_a_service_made_anew_by_hand_is_explained(nfs):
    address = nfs.deploy(IN_CLUSTER)["server"]
    nfs.claim()
    services = nfs.deployed("services")
    ports = services.get(NFS_SERVER)["spec"]["ports"]
    services.delete(NFS_SERVER)
    services.create("squatter", spec={"ports": ports, "clusterIP": address})
    services.create(NFS_SERVER, spec={"ports": ports})
    nfs.refuses_to_deploy(IN_CLUSTER, f"volumes mount {address}", "Delete it and run again")
    for name in ("squatter", NFS_SERVER):
        services.delete(name)
    assert nfs.deploy(IN_CLUSTER)["server"] == address


def test_nfsv3_volumes_keep_their_export_path_and_a_new_class_its_options(nfs):
    nfs.deploy(IN_CLUSTER, mount_options=["nfsvers=3"])
    volume = nfs.claim()["metadata"]["name"]
    assert nfs.deploy(IN_CLUSTER, storage_class_name="added")["path"] == "/exports"
    assert nfs.classes.get("added")["mountOptions"] == ["nfsvers=3"]
    assert nfs.deploy(IN_CLUSTER, mount_options=[])["path"] == "/"
    moved = IN_CLUSTER | {"export_path": "/srv"}
    nfs.objects_to_deploy(moved, "export_path from /exports to /srv", volume)


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"storage_class": "nfs-client"}, "which it serves"),
        (EXTERNAL | {"name": "example.com/NFS", "replicas": 2}, "elect a leader"),
        (EXTERNAL | {"mount_options": ["hard, nfsvers=3"]}, "an entry of its own"),
        (EXTERNAL | {"on_delete": "delete", "reclaim_policy": "Retain"}, "has no effect"),
        (EXTERNAL | {"on_delete": "retain", "path_pattern": UNKNOWN_VARIABLE}, "cannot expand"),
        (IN_CLUSTER | {"allowed_clients": ["198.51.100.0/33"]}, "address range"),
    ],
    ids=["own-class", "election", "mount-options", "on-delete", "pattern", "range"],
)
def test_what_cannot_work_is_refused(nfs, args, saying):
    nfs.refuses_to_deploy(args, saying)


def test_the_provisioner_is_not_asked_for_a_copy(nfs):
    nfs.deploy(EXTERNAL)
    nfs.claim()
    copy = {"name": "copy", "size": "1Gi", "storage_class": "nfs-client"}
    source = {"kind": "PersistentVolumeClaim", "name": "data"}
    nfs.refuses("pvc", "nfs-client cannot clone", data_source=source, **copy)
