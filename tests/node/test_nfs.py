"""The in-cluster NFS server, with real pods and real NFS traffic."""

from ..bed.processes import until


def test_a_pod_writes_through_the_server_to_its_backing_volume(node):
    node.add_disk_class("disks")
    task = {"namespace": node.new_namespace, "storage_class": "disks", "storage_size": "64Mi"}
    assert node.run("nfs_provisioner", wait_timeout=90, **task)["changed"]
    assert not node.run("nfs_provisioner", **task)["changed"]
    wanted = {"size": "1Mi", "access_modes": ["RWX"], "storage_class": "nfs-client"}
    volume = node.run("pvc", name="shared", wait_timeout=60, **wanted)["pvc"]["volume_name"]

    script = "echo hello > /shared/greeting; df --output=fstype,source -a /shared"
    log = node.run_pod(script, {"/shared": "shared"})

    name = f"{node.namespace}-shared-{volume}"
    [service] = node.api.objects("services", node.new_namespace).list()
    assert log.split()[-2:] == ["fuse.nfs", f"{service['spec']['clusterIP']}:/{name}"]
    [backing] = node.api.objects("persistentvolumeclaims", node.new_namespace).names()
    share = node.files_of(backing, node.new_namespace)
    assert (share / name / "greeting").read_text() == "hello\n"
    made = [share / name, share / name / "greeting"]
    assert [it.stat().st_mode & 0o777 for it in made] == [0o777, 0o644]

    node.claims.delete("shared")
    until(lambda: not node.volumes.get(volume), "the volume to go")
    assert not (share / name).exists()
    assert (share / f"archived-{name}" / "greeting").read_text() == "hello\n"
