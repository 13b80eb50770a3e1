"""Nothing that removes a part of the provisioner takes data with it, or says what is not so."""

import pytest

from ..bed.processes import until
from ..kubernetes.site import IS_DEFAULT, pod_spec
from .site import ENFORCE, EXTERNAL, IN_CLUSTER, NFS_SERVER, SERVER

ERASE = {"state": "absent", "delete_data": True}
CSI = "nfs.csi.k8s.io"


def backing(nfs):
    return nfs.deployed("persistentvolumeclaims").get(NFS_SERVER)


def test_whatever_mounts_the_server_keeps_it_and_its_data(nfs):
    address = nfs.deploy(IN_CLUSTER)["server"]
    host = f"{NFS_SERVER}.{nfs.new_namespace}.svc.cluster.local"
    selector = nfs.deployed("services").get(NFS_SERVER)["spec"]["selector"]
    second = nfs.deployed("services").create(
        "files", spec={"selector": selector, "ports": [{"port": 2049}]}
    )

    def csi(handle, **attributes):
        return {"driver": CSI, "volumeHandle": handle, "volumeAttributes": attributes}

    nfs.add_volume("by-address", csi=csi("a", server=address, share="/"))
    nfs.add_volume("by-name", csi=csi(f"{host}#pvc-1#"))
    nfs.add_volume("by-service", nfs={"server": second["spec"]["clusterIP"], "path": "/"})
    nfs.add_volume("unrelated", csi=csi("b", server=SERVER, share="/"))
    nfs.add_class("files", provisioner=CSI, parameters={"server": host})
    nfs.api.objects("namespaces").patch(nfs.namespace, metadata={"labels": {ENFORCE: "privileged"}})
    inline = {"nfs": {"server": address, "path": "/"}}
    nfs.add_pod("inline", **inline)
    job = {"spec": {"template": {"spec": pod_spec(**inline) | {"restartPolicy": "Never"}}}}
    nfs.objects("cronjobs").create("backup", spec={"schedule": "0 0 29 2 *", "jobTemplate": job})

    others = f"CronJob {nfs.namespace}/backup, pod {nfs.namespace}/inline and storage class files"
    for task in (ERASE, EXTERNAL):
        nfs.objects_to_deploy(task, "volumes by-address, by-name and by-service.", others)
    assert nfs.deploy(IN_CLUSTER, mount_options=["nfsvers=3"])["changed"]

    # The data outlasts the server, and the volumes still need it.
    nfs.deploy(state="absent", force=True)
    nfs.objects_to_deploy(ERASE, "erase all of its server's data", "by-address")


@pytest.mark.parametrize("task", [{"state": "absent", "force": True}, EXTERNAL], ids=str)
def test_the_server_is_not_removed_while_it_alone_holds_its_claim(nfs, task):
    nfs.deploy(IN_CLUSTER)
    volume = backing(nfs)["spec"]["volumeName"]
    nfs.deployed("persistentvolumeclaims").delete(NFS_SERVER)
    nfs.objects_to_deploy(task, "Terminating", f"give volume {volume} reclaim_policy: Retain")

    nfs.run("persistent_volume", name=volume, reclaim_policy="Retain")
    removed = nfs.deploy(task)
    assert f"stays in volume {volume}" in " ".join(removed["warnings"])
    assert "The data is kept in claim" not in removed.get("msg", "")

    claim = {"namespace": nfs.new_namespace, "name": NFS_SERVER}
    nfs.run("persistent_volume", name=volume, claim=claim, rebind=True)
    nfs.deploy()
    assert backing(nfs)["spec"]["volumeName"] == volume


def test_a_deleted_backing_claim_is_rescued_under_its_volumes(nfs):
    address = nfs.deploy(IN_CLUSTER, storage_size="60Gi")["server"]
    nfs.claim()
    volume = backing(nfs)["spec"]["volumeName"]
    nfs.deployed("persistentvolumeclaims").delete(NFS_SERVER)
    nfs.refuses_to_deploy(IN_CLUSTER, "Terminating", f"volume {volume} has reclaim_policy: Retain")

    nfs.run("persistent_volume", name=volume, reclaim_policy="Retain")
    nfs.deployments.delete(NFS_SERVER)
    until(lambda: not backing(nfs), "the claim to go")
    nfs.objects_to_deploy({}, "start the NFS server empty", "rebind: true")
    claim = {"namespace": nfs.new_namespace, "name": NFS_SERVER}
    nfs.run("persistent_volume", name=volume, claim=claim, rebind=True)
    assert nfs.deploy()["server"] == address
    assert backing(nfs)["spec"]["volumeName"] == volume


def test_removing_one_class_leaves_the_other_and_the_provisioner(nfs):
    nfs.deploy(EXTERNAL)
    made = nfs.made()
    nfs.deploy(EXTERNAL, storage_class_name="second")
    nfs.claim("kept")
    volume = nfs.claim("data", "second")["metadata"]["name"]
    task = {"state": "absent", "storage_class_name": "second"}
    nfs.objects_to_deploy(task, "remove storage class second", volume)
    nfs.refuses_to_deploy(task | {"delete_data": True, "force": True}, "Cannot delete_data")

    nfs.run("pvc", name="data", state="absent")
    assert "serves storage class nfs-client" in nfs.deploy(task)["msg"]
    assert not nfs.deploy(task)["changed"]
    assert nfs.made() == made


@pytest.mark.parametrize("name", ["nfs-client", "made-by-hand"])
def test_storage_class_does_not_strand_the_provisioners_volumes(nfs, name):
    nfs.deploy(EXTERNAL)
    nfs.add_class("made-by-hand", provisioner="nfs-client", parameters={"onDelete": "retain"})
    volume = nfs.claim("data", name)["metadata"]["name"]
    erasing = {"parameters": {"onDelete": "delete"}, "replace": True}
    for task in ({"state": "absent"}, erasing):
        nfs.objects_to("storage_class", f"volume {volume}", "Retain", name=name, **task)
    nfs.run("pvc", name="data", reclaim_policy="Retain")
    assert nfs.run("storage_class", name=name, state="absent")["changed"]


def test_a_workload_with_a_name_like_the_servers_keeps_the_backing_claim(nfs):
    nfs.deploy(IN_CLUSTER)
    job = {"spec": {"template": {"spec": pod_spec(NFS_SERVER) | {"restartPolicy": "Never"}}}}
    spec = {"schedule": "0 0 29 2 *", "jobTemplate": job}
    nfs.deployed("cronjobs").create(f"{NFS_SERVER}-backup", spec=spec)
    nfs.objects_to_deploy(ERASE, f"CronJob {NFS_SERVER}-backup")


def test_other_modules_leave_the_provisioners_marks(nfs):
    nfs.deploy(IN_CLUSTER, default_class=True)
    nfs.run("storage_class", name="nfs-client", labels={"a": "b"}, annotations={"a": "b"})
    theirs = {"labels": {"a": "b"}, "annotations": {"a": "b"}}
    nfs.run("pvc", name=NFS_SERVER, namespace=nfs.new_namespace, **theirs)
    assert nfs.classes.get("nfs-client")["metadata"]["annotations"][IS_DEFAULT] == "true"
    assert not nfs.deploy(IN_CLUSTER, default_class=True)["changed"]


def test_a_class_that_has_lost_its_marks_is_still_removed(nfs):
    nfs.deploy(EXTERNAL, default_class=True)
    nfs.classes.patch("nfs-client", metadata={"labels": None})
    nfs.deploy(state="absent")
    assert nfs.classes.names() == []


def test_deleting_a_claim_says_what_becomes_of_its_directory(nfs):
    def deletion():
        path = nfs.claim()["spec"]["nfs"]["path"]
        result = nfs.run("pvc", name="data", state="absent")
        until(lambda: not nfs.volumes.names(), "the volume to go")
        return path, " ".join([*result.get("warnings", []), result.get("msg", "")])

    nfs.deploy(EXTERNAL)
    path, said = deletion()
    assert f"as {SERVER}:{path.replace('/a/', '/a/archived-')}" in said
    assert "The data goes" not in said
    nfs.deploy(EXTERNAL, on_delete="retain", replace=True)
    path, said = deletion()
    assert f"stays in {SERVER}:{path}" in said


def test_a_claim_that_is_being_deleted_says_that_its_directory_will_be_archived(nfs):
    nfs.deploy(EXTERNAL)
    nfs.claim()
    nfs.add_pod("web", "data")
    nfs.claims.delete("data")
    nfs.refuses("pvc", "Its directory is archived when they stop", name="data")


def test_delete_data_says_when_it_deletes_none(nfs):
    nfs.deploy(IN_CLUSTER)
    volume = backing(nfs)["spec"]["volumeName"]
    nfs.run("persistent_volume", name=volume, reclaim_policy="Retain")
    assert f"not the data: volume {volume}" in nfs.deploy(ERASE)["warnings"][0]
    nfs.deploy(EXTERNAL)
    assert "nothing on an external share" in nfs.deploy(EXTERNAL, ERASE)["warnings"][0]
